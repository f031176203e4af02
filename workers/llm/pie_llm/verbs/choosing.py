"""One turn of a tiny model: a single constrained choice, then the tool's own words."""

import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from pie_contracts.codec import parse_json, to_json
from pie_contracts.llm import Complete
from pie_contracts.messages import AssistantMessage, Message, Text, ToolResultMessage, UserMessage, text_of
from pie_contracts.model import JsonObject
from pie_contracts.verbs import KnownName, Verb
from pie_llm.local.constrained import Ask
from pie_llm.reply import Reply, read_arguments
from pie_llm.verbs.matching import Known, Value, command_in, fit, is_cued, phrases_in
from pie_llm.verbs.playing import is_a_character, latest_said

CallTool = Callable[[str, JsonObject], Awaitable[object]]

_NONE = "none"


@dataclass(frozen=True)
class _Form:
    tool: str
    verb: Verb


async def answer(request: Complete, reply: Reply, ask: Ask, call_tool: CallTool) -> AssistantMessage:
    last = latest_said(request)
    if isinstance(last, ToolResultMessage):
        # Asked again, such a model repeats its action, or claims one that failed.
        summary = last.details.get("summary") if isinstance(last.details, dict) and not last.is_error else None
        if not (summary or last.is_error) and is_a_character(request):
            summary = _spoken(text_of(last))
        reply.write("text", str(summary or text_of(last) or f"{last.tool_name} returned nothing."))
        return reply.finish()

    forms = _forms(request)
    command = command_in(text_of(last)) if isinstance(last, UserMessage) else None
    if command and (offers := await _offers(command, forms, request, call_tool)):
        chosen = await ask(_question(command, forms), _schema(offers))
        reply.usage = chosen.usage
        if decision := _decision(text_of(chosen), offers):
            form = forms[decision.pop("verb")]
            block = reply.begin("toolCall")
            block.name = form.tool
            reply.extend(block, to_json(form.verb.fixed | decision))
            return reply.finish()
    reply.write("text", _refusal(forms))
    return reply.finish()


def _spoken(result: str) -> str:
    """A player is not read a tool's data."""
    try:
        value = parse_json(result)
    except ValueError:
        value = result
    return value if isinstance(value, str) and value.strip() else "Done."


def _forms(request: Complete) -> dict[str, _Form]:
    forms: dict[str, _Form] = {}
    for tool in request.tools:
        for verb in tool.verbs or ():
            forms[f"{tool.name}_{verb.name}" if verb.name in (*forms, _NONE) else verb.name] = _Form(tool.name, verb)
    return forms


async def _offers(
    command: str, forms: dict[str, _Form], request: Complete, call_tool: CallTool
) -> dict[str, dict[str, list[Value]]]:
    cued = {label: form.verb for label, form in forms.items() if is_cued(form.verb, command)}
    known = await _known_names(command, list(cued.values()), request, call_tool)
    fits = {label: fit(verb, command, known) for label, verb in cued.items()}
    return {label: values for label, values in fits.items() if values is not None}


async def _known_names(command: str, verbs: list[Verb], request: Complete, call_tool: CallTool) -> Known:
    """Asking about each phrase costs the same however many things there are, which listing them would not."""
    harmless = {tool.name for tool in request.tools if tool.read_only}
    blanks = (blank for verb in verbs for blank in verb.blanks.values())
    lookups = {(blank.tool, blank.argument) for blank in blanks if isinstance(blank, KnownName)}
    known: dict[tuple[str, str], list[str]] = {}
    for tool, argument in lookups:
        for phrase in phrases_in(command) if tool in harmless else ():
            found = await call_tool(tool, {argument: phrase})
            if isinstance(found, dict) and found.get("results"):
                known.setdefault((tool, argument), []).append(phrase)
    return known


def _question(command: str, forms: dict[str, _Form]) -> Complete:
    """The examples are the same for every command, so the server reads them only once."""
    examples: list[tuple[int, str, JsonObject]] = [(0, "Hello, how are you?", {"verb": _NONE})]
    for label, form in forms.items():
        for rank, prompt in enumerate(form.verb.examples):
            examples.append((rank, prompt, {"verb": label} | form.verb.examples[prompt]))
    messages: list[Message] = []
    # Interleaved, because it leans towards whichever verb it has just seen several of.
    for _, prompt, decision in sorted(examples, key=lambda example: example[0]):
        messages.append(UserMessage(content=[Text(text=prompt)]))
        messages.append(AssistantMessage(content=[Text(text=json.dumps(decision, ensure_ascii=False))]))
    messages.append(UserMessage(content=[Text(text=command)]))
    return Complete(system=f"Write each command as JSON. The verbs are: {', '.join(forms)}.", messages=messages)


def _schema(offers: dict[str, dict[str, list[Value]]]) -> JsonObject:
    options: dict[str, dict[str, list[Value]]] = {**offers, _NONE: {}}
    return {
        "oneOf": [
            {
                "type": "object",
                "properties": {"verb": {"const": label}, **{name: {"enum": each} for name, each in values.items()}},
                "required": ["verb", *values],
                "additionalProperties": False,
            }
            for label, values in options.items()
        ]
    }


def _decision(text: str, offers: dict[str, dict[str, list[Value]]]) -> JsonObject | None:
    """None unless the answer is one of the offers."""
    try:
        decision = read_arguments(text)
    except ValueError:
        return None
    values = offers.get(str(decision.get("verb")))
    if values is None or decision.keys() != {"verb", *values}:
        return None
    return decision if all(decision[name] in each for name, each in values.items()) else None


def _refusal(forms: dict[str, _Form]) -> str:
    if not forms:
        return "I changed nothing. I am a very small model, and no tool here has a form that I can use."
    examples = "".join(f"\n- {next(iter(form.verb.examples))}" for form in forms.values())
    return (
        "I changed nothing. I am a very small model, and manage one simple command at a time. "
        f"Call things that exist by their exact names. For example:{examples}"
    )
