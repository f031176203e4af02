"""The fields of components as flat keys, such as `mass`, derived from the components' own schemas."""

from functools import cache

from pie_contracts import JsonObject
from pie_contracts.world.components import SETTABLE
from pie_llm.compact_mode.scene.level import LevelObject, LevelView

_NOT_FLAT = ("enabled", "index", "grounded", "color", "height", "size", "shape", "follow", "above", "order")
"""Not for a person to set, or the words of other actions."""
_LEFT_OUT = {"material": ("texture", "tileSize", "fog"), "text": ("range", "alwaysVisible")}
"""These need what compact mode cannot set: an image, fog, or `follow`."""
_MAX_DATA_KEYS = 40
SWITCHES = {"physics": "rigidBody", "collider": "collider", "controller": "characterController", "light": "light"}
"""Keys that add or remove a whole component."""


@cache
def _declared() -> dict[str, dict[str, JsonObject]]:
    """For each field of one plain value: its schema in each component that has it."""
    fields: dict[str, dict[str, JsonObject]] = {}
    for component, kind in SETTABLE.items():
        if component in ("animator", "button", "bar", "image", "audio", "joint", "environment", "particles"):
            continue
        for name, schema in kind.model_json_schema()["properties"].items():
            schema = schema | schema.get("anyOf", [{}])[0]
            if name not in (*_NOT_FLAT, *_LEFT_OUT.get(component, ())) and schema.get("type") != "array":
                fields.setdefault(name, {})[component] = schema
    return fields


def schemas(level: LevelView) -> dict[str, JsonObject]:
    """With the keys of the level's own `data`."""
    found: dict[str, JsonObject] = {}
    for name, owners in _declared().items():
        choices = [choice for schema in owners.values() for choice in schema.get("enum", ())]
        found[name] = {"enum": choices} if choices else {"type": next(iter(owners.values()))["type"]}
    data = {key: value for item in level for key, value in (item.component("data") or {}).items()}
    for key, value in list(data.items())[:_MAX_DATA_KEYS]:
        if kind := {bool: "boolean", int: "number", float: "number", str: "string"}.get(type(value)):
            found.setdefault(key, {"type": kind})
    return found


def holder(item: LevelObject, field: str) -> str:
    """The component in which this object has the field, or would get it."""
    owners = _declared().get(field)
    if not owners or field in (item.component("data") or {}):
        return "data"
    return next((name for name in owners if item.component(name) is not None), next(iter(owners)))


def value_of(item: LevelObject, field: str) -> object:
    """None if it has no such component."""
    if (values := item.component(component := holder(item, field))) is None:
        return None
    return values.get(field, _declared().get(field, {}).get(component, {}).get("default"))
