"""A tool's schema as providers take it. They refuse a whole request over one that is valid but unusual.

What is offered may allow more than the real schema does, since calls are checked against the real one.
"""

import re

from pie_contracts import Capability, JsonObject
from pie_contracts.bus.codec import to_json
from pie_contracts.bus.schema_walk import resolve_reference
from pie_llm.endpoint import Endpoint

_BASIC = {"type", "description", "properties", "required", "items", "anyOf", "enum", "default"}
_BASIC |= {"minimum", "maximum", "minItems", "maxItems"}
_USUAL = _BASIC | {"title", "additionalProperties", "format", "pattern", "minLength", "maxLength", "examples"}
_SIMPLE_PATTERN = re.compile(r"\^(?!.*(\\[a-zA-Z]|\(\?)).*\$")
"""llama.cpp makes a grammar of it, and knows no classes such as \\S, no lookaround, and no partial match."""
_MAX_REPEATS = 1000  # A grammar spells each one out.
_MAX_REFERENCES = 200  # Each may hold several more.


def functions(tools: list[Capability], endpoint: Endpoint, schema_key: str = "parameters") -> list[JsonObject]:
    basic = endpoint.compat.basic_schemas
    return [
        {
            "name": tool.name,
            "description": tool.description,
            schema_key: simplified_schema(tool.input_schema, basic=basic),
        }
        for tool in tools
    ]


def simplified_schema(schema: JsonObject, *, basic: bool = False) -> JsonObject:
    """An object at the top, with no references and only common keywords. `basic` is Gemini's subset of those."""
    top = _Simplifier(schema, basic).simple({key: value for key, value in schema.items() if key != "enum"}, ())
    properties = dict(top.get("properties") or {})
    for branch in top.pop("anyOf", ()):
        for name, option in branch.get("properties", {}).items():
            known = properties.setdefault(name, option)
            if known != option:
                properties[name] = {"anyOf": [known, option]}
    top.pop("enum", None)
    return top | {"type": "object", "properties": properties}


class _Simplifier:
    """Rewrites one schema with its references inlined, and only the keywords that providers accept."""

    def __init__(self, root: JsonObject, basic: bool) -> None:
        self._root = root
        self._basic = basic
        self._references_left = _MAX_REFERENCES

    def simple(self, given: object, within: tuple[str, ...]) -> JsonObject:
        """`within` has the references that are being written out. One that leads back into itself allows anything."""
        if not isinstance(given, dict):
            return {}
        schema = self._own(given, within)
        parts = [self.simple(part, within) for part in given.get("allOf", ())]
        if (reference := str(given.get("$ref"))).startswith("#/") and reference not in within and self._references_left:
            self._references_left -= 1
            parts.append(self.simple(resolve_reference(self._root, reference), (*within, reference)))
        for part in parts:
            schema = _both(part, schema)
        kind = schema.get("type")
        if kind == "array" or (isinstance(kind, list) and "array" in kind):
            schema.setdefault("items", {})
        return _narrowed_to_basic(schema) if self._basic else schema

    def _own(self, given: JsonObject, within: tuple[str, ...]) -> JsonObject:
        schema = {key: value for key, value in given.items() if key in (_BASIC if self._basic else _USUAL)}
        if isinstance(properties := given.get("properties"), dict):
            schema["properties"] = {name: self.simple(each, within) for name, each in properties.items()}
        if "patternProperties" in given:
            schema.pop("additionalProperties", None)
        elif isinstance(schema.get("additionalProperties"), dict):
            schema["additionalProperties"] = self.simple(given["additionalProperties"], within)
        if options := given.get("anyOf") or given.get("oneOf"):
            schema["anyOf"] = [self.simple(option, within) for option in options]
        items = given.get("items")
        if places := given.get("prefixItems") or (items if isinstance(items, list) else None):
            each = (self.simple(place, within) for place in (*places, *([items] if isinstance(items, dict) else ())))
            kinds = list({to_json(kind): kind for kind in each}.values())
            schema["items"] = kinds[0] if len(kinds) == 1 else {"anyOf": kinds}
        elif "items" in given:
            schema["items"] = self.simple(items, within)
        if "const" in given:
            schema["enum"] = [given["const"]]
        for exclusive, bound, step in ("exclusiveMinimum", "minimum", 1), ("exclusiveMaximum", "maximum", -1):
            if type(value := given.get(exclusive)) in (int, float):
                is_whole = given.get("type") == "integer" and isinstance(value, int)
                schema[bound] = given[exclusive] + step if is_whole else value
        if not _SIMPLE_PATTERN.fullmatch(str(schema.get("pattern"))):
            schema.pop("pattern", None)
        for key in ("maxLength", "maxItems"):
            if schema.get(key, 0) > _MAX_REPEATS:
                del schema[key]
        return schema


def _both(first: JsonObject, second: JsonObject) -> JsonObject:
    both = first | second
    if "properties" in first and "properties" in second:
        both["properties"] = first["properties"] | second["properties"]
        both.pop("additionalProperties", None)
    if "required" in first and "required" in second:
        both["required"] = [*dict.fromkeys([*first["required"], *second["required"]])]
    return both


def _narrowed_to_basic(schema: JsonObject) -> JsonObject:
    """One type at a time, only words in an enum, and nothing required that is not described."""
    if isinstance(kinds := schema.get("type"), list):
        kinds = [kind for kind in kinds if kind != "null"]
        schema = {key: value for key, value in schema.items() if key != "type"}
        schema |= {"type": kinds[0]} if len(kinds) == 1 else {}
    if values := schema.get("enum"):
        if all(isinstance(value, str) for value in values):
            schema["type"] = "string"
        else:
            schema["description"] = f"{schema.get('description', '')} One of {to_json(schema.pop('enum'))}.".lstrip()
    if "required" in schema:
        schema["required"] = [name for name in schema["required"] if name in schema.get("properties", ())]
    return schema
