"""The few shapes of JSON Schema that compact mode's answers are made of."""

from collections.abc import Iterable

from pie_contracts import JsonObject

MAX_ACTIONS = 12
TEXT: JsonObject = {"type": "string", "minLength": 1, "maxLength": 200}
NUMBER: JsonObject = {"type": "number"}
SWITCH: JsonObject = {"type": "boolean"}


def one_of(values: Iterable[str | float]) -> JsonObject:
    return {"enum": list(dict.fromkeys(values))}


def form(required: JsonObject, optional: JsonObject | None = None) -> JsonObject:
    properties = required | {name: schema for name, schema in (optional or {}).items() if name not in required}
    return {"type": "object", "properties": properties, "required": [*required], "additionalProperties": False}


def list_of_actions(forms: list[JsonObject]) -> JsonObject:
    return {"type": "array", "items": {"anyOf": forms}, "minItems": 1, "maxItems": MAX_ACTIONS}


NOTHING = form({"nothing": {"const": True}})
"""In place of an empty list, which a small model is drawn to."""
