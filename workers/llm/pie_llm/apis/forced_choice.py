"""The tools of a request that must choose, narrowed to the values that are legal."""

from pie_contracts import Capability, JsonObject
from pie_contracts.agent.characters import LegalAction
from pie_contracts.bus.codec import to_json
from pie_contracts.workers.llm import Complete


def legal_tools(request: Complete) -> list[tuple[Capability, list[LegalAction]]]:
    pairs = ((tool, [each for each in request.choose or () if each.tool == tool.name]) for tool in request.tools)
    return [(tool, actions) for tool, actions in pairs if actions]


def narrowed_schema(schema: JsonObject, values: dict[str, list[object]]) -> JsonObject:
    properties = dict(schema.get("properties", {}))
    for name, allowed in values.items():
        declared = properties[name] if isinstance(properties.get(name), dict) else {}
        kept = {key: declared[key] for key in ("type", "description") if key in declared}
        properties[name] = kept | {"enum": allowed}
    return schema | {"properties": properties, "required": [*dict.fromkeys([*schema.get("required", ()), *values])]}


def narrowed_request(request: Complete, *, forced: bool) -> Complete:
    """Providers refuse alternatives at the top of a schema, so which values go together is said in words."""
    if not request.choose:
        return request
    tools = []
    for tool, actions in legal_tools(request):
        in_all = [name for name in actions[0].values if all(name in action.values for action in actions)]
        values = {name: _distinct([value for action in actions for value in action.values[name]]) for name in in_all}
        description = tool.description
        if len(actions) > 1 and all(action.values for action in actions):
            description += "\nThe arguments must come from one of these lines:"
            description += "".join(f"\n{to_json(action.values)}" for action in actions)
        schema = narrowed_schema(tool.input_schema, values)
        tools.append(tool.model_copy(update={"input_schema": schema, "description": description}))
    system = request.system if forced else f"{request.system}\n\nAnswer with exactly one tool call.".lstrip()
    return request.model_copy(update={"tools": tools, "system": system})


def _distinct(values: list[object]) -> list[object]:
    return list({to_json(value): value for value in values}.values())
