"""Tools other than the scene's edits, as actions: a line for the prompt and a form for the answer, from each schema."""

import re

from pie_contracts import Capability, JsonObject
from pie_host_project.settings import CHAT_WORKER, DEFAULT_WORKERS
from pie_llm.apis.schemas import simplified_schema
from pie_llm.compact_mode.schema import form
from pie_llm.compact_mode.words import stems_of, words_of

SIMPLE_BUILT_INS = {
    "scene_screenshot": r"screen ?shot|picture|snapshot",
    "scene_import": r"import|\.glb|\.gltf",
    "scene_export": r"export",
    "scene_open": r"(open|switch|load|new)\b.*\b(level|scene)",
    "scene_prefab_save": r"as a prefab|(save|make)\b.*\bprefab",
    "play_start": r"play|(run|start)\b.*\bgame",
    "play_stop": r"stop\b.*\b(game|play|playing)",
}
"""The host's own tools that a small model can use, each shown only beside a request that names it."""
_USERS_WORKERS = ("tools", "extensions", "mcp")
_HOST_OWNERS = {"kernel", CHAT_WORKER, *DEFAULT_WORKERS} - {*_USERS_WORKERS}
_COMMON = {*stems_of("string number integer boolean with that this from make object")}
_MAX_TOOLS = 8
_MAX_DESCRIPTION = 100
_MAX_CHOICES = 8


def is_the_users(tool: Capability) -> bool:
    return tool.owner not in _HOST_OWNERS and tool.ns != "scene"


def built_ins_for(request: str) -> list[str]:
    return [name for name, words in SIMPLE_BUILT_INS.items() if re.search(rf"(?i)\b({words})\b", request)]


def relevance(tool: Capability, request: str) -> int:
    """How many of the request's words its name, description and arguments have. Those of its name count most."""
    said = {*stems_of(request)}
    about = {*stems_of(" ".join(word for word in words_of(line(tool)) if len(word) > 3))} - _COMMON
    return 3 * len(said & {*stems_of(tool.name)}) + len(said & about)


def shortlist(tools: list[Capability], request: str, *, tiny: bool) -> list[Capability]:
    """All of them if they are few, so that the prompt stays the same. Otherwise those nearest to the request.

    A tiny model calls whatever it is shown, so it sees only tools whose first word a plain command has.
    """
    if tiny:
        said = {*stems_of(request)} if not re.search(r"(?i)n't|\b(not|never)\b|^\W*(wh\w+|how)\b", request) else set()
        tools = [tool for tool in tools if said & {*stems_of(tool.name)[:1]}]
    if len(tools) <= _MAX_TOOLS:
        return tools
    return sorted(tools, key=lambda tool: -relevance(tool, request))[:_MAX_TOOLS]


def line(tool: Capability) -> str:
    """Such as `spawn(kind: goblin|orc, count?: integer) Spawn enemies.`"""
    schema = _arguments(tool)
    required = schema.get("required", ())
    arguments = ", ".join(
        f"{name}{'' if name in required else '?'}: {_type_of(each)}" for name, each in schema["properties"].items()
    )
    return f"{tool.name}({arguments}) {_description(tool)}".strip()


def form_of(tool: Capability) -> JsonObject:
    return form({tool.name: _shape(_arguments(tool)) | {"type": "object"}})


def _description(tool: Capability) -> str:
    return tool.description.partition("\n")[0].partition(". ")[0][:_MAX_DESCRIPTION].rstrip(".") + "."


def _arguments(tool: Capability) -> JsonObject:
    """Of a built-in tool, only the required ones and a path: a small model fills in whatever it is shown."""
    schema = simplified_schema(tool.input_schema)
    if tool.name in SIMPLE_BUILT_INS:
        kept = {*schema.get("required", ()), "path"}
        schema["properties"] = {name: each for name, each in schema["properties"].items() if name in kept}
    return schema


def _shape(schema: JsonObject, depth: int = 6) -> JsonObject:
    """Of a simplified schema, only the keywords that shape a value. The kernel checks the call against the real one."""
    if not depth:
        return {}
    if options := schema.get("anyOf"):
        return {"anyOf": [_shape(each, depth - 1) for each in options]}
    kept: JsonObject = {key: schema[key] for key in ("type", "enum", "minItems", "maxItems") if key in schema}
    if items := schema.get("items"):
        kept["items"] = _shape(items, depth - 1)
    if isinstance(properties := schema.get("properties"), dict):
        inner = {name: _shape(each, depth - 1) for name, each in properties.items()}
        kept |= form({name: inner[name] for name in schema.get("required", ()) if name in inner}, inner)
    return kept


def _type_of(schema: JsonObject) -> str:
    plain = _shape(schema)
    plain = next((each for each in plain.get("anyOf", ()) if each.get("type") != "null"), plain)
    if choices := plain.get("enum"):
        return "|".join(map(str, choices[:_MAX_CHOICES])) + "|…" * (len(choices) > _MAX_CHOICES)
    if "properties" in plain:
        return f"{{{', '.join(plain['properties'])}}}"
    return f"[{_type_of(plain['items'])}]" if "items" in plain else str(plain.get("type", "any"))
