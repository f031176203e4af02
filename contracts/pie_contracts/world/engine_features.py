"""The parts of an edit that every engine is sent, and refusing the others for an engine that does not name them.

An engine reads the fields that it knows, and so would pass over any that is added later. Listing the basic ones here
makes each new action, argument, component and field an error by name, with no change to any engine.
"""

from collections.abc import Collection, Iterator
from functools import cache

from pie_contracts.errors import ErrorCode, PieError
from pie_contracts.model import JsonObject
from pie_contracts.world.components import SETTABLE
from pie_contracts.world.edits import batch_error

_ACTIONS = ("create", "update", "duplicate", "destroy")
_ARGUMENTS = (
    "action target name primitive prefab position rotation scale color parent active tags layer components remove"
)
_FIELDS = {
    "mesh": "primitive index",
    "material": "color metallic roughness emissive",
    "light": "type color intensity range innerAngle outerAngle",
    "camera": "projection fov height aspect near far background",
    "rigidBody": "type mass gravityScale linearDamping angularDamping lockRotation velocity angularVelocity",
    "collider": "shape size center trigger friction restitution ignoreLayers",
    "characterController": "radius height keys speed jumpSpeed stepHeight maxSlope velocity grounded",
    "text": "text anchor offset size color background",
}
BASIC_COMPONENTS = tuple(_FIELDS)
_BASIC = {
    *(f"action.{action}" for action in _ACTIONS),
    *_ARGUMENTS.split(),
    *("world", "level"),
    *(f"components.{name}.{field}" for name, fields in _FIELDS.items() for field in ["enabled", *fields.split()]),
}


def check_supported(arguments: JsonObject, engine: str, supports: Collection[str]) -> None:
    """`arguments` are those of `scene_object_edit`, normalized."""
    for position, edit in enumerate(arguments.get("edits") or [arguments]):
        if feature := next((each for each in _features(edit) if each not in _BASIC and each not in supports), None):
            advice = "Give a `position` and a `scale` instead." if "." not in feature else "Leave it out."
            error = PieError(ErrorCode.UNSUPPORTED, f"{engine} does not support `{feature}`. {advice}")
            raise batch_error(position, error) if arguments.get("edits") else error


@cache
def _defaults(name: str) -> JsonObject:
    return SETTABLE[name].model_construct().model_dump(mode="json")


def check_markup(arguments: JsonObject, engine: str, supports: Collection[str]) -> None:
    """`arguments` are those of `scene_screenshot`."""
    for name in "colliders", "names", "route":
        if arguments.get(name) and f"screenshot.{name}" not in supports:
            raise PieError(ErrorCode.UNSUPPORTED, f"{engine} cannot draw `{name}` on a screenshot. Leave it out.")


def _features(edit: JsonObject) -> Iterator[str]:
    """An engine's own components are not among them, nor a field at its default, which asks for nothing."""
    yield f"action.{edit['action']}"
    yield from (name for name, value in edit.items() if value is not None)
    for name, fields in (edit.get("components") or {}).items():
        if name in _FIELDS:
            usual = _defaults(name)
            asked = (field for field, value in (fields or {}).items() if value not in (None, usual.get(field)))
            yield from (f"components.{name}.{field}" for field in asked)
        elif name in SETTABLE:
            yield f"components.{name}"
