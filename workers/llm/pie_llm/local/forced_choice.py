"""A local model's choice among legal actions, under a grammar that allows nothing else.

It is put as plain text, since a model's template may have no place for tools. The tool is chosen first, and then its
arguments, so that each tool's schema stays the root that its references expect.
"""

import math

from pie_contracts import Capability, JsonObject
from pie_contracts.agent.characters import LegalAction
from pie_contracts.agent.messages import AssistantMessage, Text, UserMessage, text_of
from pie_contracts.bus.codec import to_json
from pie_contracts.bus.schema_walk import definitions_of, map_subschemas
from pie_contracts.workers.llm import Complete
from pie_llm.apis.constraint import Constraint
from pie_llm.apis.forced_choice import legal_tools, narrowed_schema
from pie_llm.compact_mode.asking import ModelAsker
from pie_llm.compact_mode.schema import form, one_of
from pie_llm.errors import model_error
from pie_llm.reply.builder import read_arguments

_MAX_TEXT_CHARACTERS = 120
_MAX_LIST_ITEMS = 4
_STEPS = 10


async def choose(request: Complete, asker: ModelAsker) -> AssistantMessage:
    room = asker.model.context_window // 2  # In characters: with the conversation's share, about half of the window.
    legal = {tool.name: (tool, actions) for tool, actions in legal_tools(request)}
    if not legal:
        raise model_error("`choose` names none of the request's tools.")
    menu = "\n".join(f"- {name}: {_first_line(tool)[: room // len(legal)]}" for name, (tool, _) in legal.items())
    spoken = asker.as_plain_text(request)

    async def answer(question: str, schema: JsonObject) -> JsonObject:
        spoken.messages.append(UserMessage(content=[Text(text=question)]))
        said = await asker.ask(spoken, Constraint(asker.model.max_tokens, schema))
        spoken.messages.append(said)
        try:
            return read_arguments(text_of(said))
        except ValueError:
            raise model_error("Its choice was cut off by the token limit.") from None

    name = next(iter(legal))
    if len(legal) > 1:
        names = form({"action": one_of(legal)})
        name = (await answer(f"Your actions are:\n{menu}\nWhich one do you take now?", names))["action"]
    tool, actions = legal[name]
    schema, arguments = _arguments_schema(tool, actions, asker.tiny), {}
    if any(each["properties"] for each in schema["anyOf"]):
        wanted = to_json([each["properties"] for each in schema["anyOf"]])[:room]
        arguments = await answer(f"You {name}: {_first_line(tool)[:200]} Give its arguments as JSON: {wanted}", schema)
    asker.reply.add_call(name, arguments)
    return asker.reply.finish()


def _first_line(tool: Capability) -> str:
    return tool.description.partition("\n")[0]


def _arguments_schema(tool: Capability, actions: list[LegalAction], tiny: bool) -> JsonObject:
    declared = _decodable(tool.input_schema, tiny)
    forms = []
    for action in actions:
        narrowed = narrowed_schema(declared, action.values)
        required, properties = narrowed["required"], narrowed["properties"]
        names = required if tiny else properties  # A tiny model fills in what it is shown.
        forms.append(form({name: properties.get(name, {}) for name in names}) | {"required": required})
    return {"anyOf": forms} | definitions_of(declared)


def _decodable(schema: JsonObject, tiny: bool) -> JsonObject:
    """Without what llama.cpp's grammars refuse. For a tiny model, also with an end to all that it could run on with."""
    done = map_subschemas(schema, lambda each: _decodable(each, tiny), booleans=False)
    if not (str(done.get("pattern")).startswith("^") and str(done.get("pattern")).endswith("$")):
        done.pop("pattern", None)
    if not tiny or "enum" in done or "const" in done:
        return done
    match done.get("type"):
        case "string":
            least = done.get("minLength", 1 if done.get("maxLength") != 0 else 0)
            done |= {
                "minLength": least,
                "maxLength": max(least, min(done.get("maxLength", math.inf), _MAX_TEXT_CHARACTERS)),
            }
        case "array":
            done.setdefault("maxItems", max(done.get("minItems", 0), _MAX_LIST_ITEMS))
        case "number":
            return _whole_steps(done)
    return done


def _whole_steps(number: JsonObject) -> JsonObject:
    """A grammar holds only integers to their bounds."""
    low, high = (number.get(key, number.get(f"exclusive{key.title()}")) for key in ("minimum", "maximum"))
    if low is not None and high is not None:
        return {"enum": [round(low + (high - low) * step / _STEPS, 9) for step in range(1, _STEPS)]}
    if low is not None:
        return {"type": "integer", "minimum": math.floor(low) + 1}
    return number if high is None else {"type": "integer", "maximum": math.ceil(high) - 1}
