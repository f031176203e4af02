"""The short form of a tool's schema, which a model reads in every request. `tool_search` gives the whole one."""

from collections.abc import Collection

from pie_contracts import JsonObject

_KEPT = ("type", "enum", "const", "required")


def brief_schema(schema: JsonObject, rare: Collection[str]) -> JsonObject:
    """Without the rare arguments, limits, defaults, or descriptions of the arguments' own fields.

    A call is still checked by the whole schema, and an error names the limit that it broke.
    """
    if "$defs" in schema:
        return schema
    brief = _shape(schema, rare)
    for name, argument in brief.get("properties", {}).items():
        if isinstance(whole := schema["properties"][name], dict) and "description" in whole:
            argument["description"] = whole["description"]
    return brief


def _shape(schema: object, rare: Collection[str]) -> JsonObject:
    """Of several alternatives, one is enough: text, if that is among them."""
    if not isinstance(schema, dict):
        return {}
    if options := [_shape(each, rare) for each in schema.get("anyOf") or schema.get("oneOf") or ()]:
        return next((each for each in options if each.get("type") == "string"), {"anyOf": options})
    shape = {key: schema[key] for key in _KEPT if key in schema}
    if isinstance(types := shape.get("type"), list) and len(others := [*filter("null".__ne__, types)]) == 1:
        shape["type"] = others[0]
    if "items" in schema:
        shape["items"] = _shape(schema["items"], rare)
    if "properties" in schema:
        kept = (name for name in schema["properties"] if name not in rare or name in schema.get("required", ()))
        shape["properties"] = {name: _shape(schema["properties"][name], rare) for name in kept}
    if schema.get("properties") and not shape["properties"]:  # Otherwise a server may allow it no fields.
        shape = {"type": "object", "additionalProperties": True}
    if schema.get("additionalProperties"):
        shape["additionalProperties"] = True
    return shape
