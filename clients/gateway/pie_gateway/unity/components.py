"""Unity's component types and properties, as the scene's."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from pie_contracts import ErrorCode, PieError, Vector3
from pie_contracts.components import ComponentName
from pie_contracts.errors import did_you_mean
from pie_contracts.model import JsonObject
from pie_contracts.scene import ObjectInfo
from pie_gateway.unity.alias import unsupported, wrong
from pie_gateway.unity.space import mirror_position, mirror_rotation

Setter = Callable[[Any], JsonObject]
"""Gives the fields of a `scene_object_edit` that set a property to this value."""


@dataclass(frozen=True)
class ComponentType:
    name: str
    ours: ComponentName | None
    """None if every object has it."""
    properties: dict[str, Setter] = field(default_factory=dict)
    addition: JsonObject | None = None

    def is_on(self, item: ObjectInfo) -> bool:
        return self.ours is None or getattr(item.components, self.ours) is not None

    def add_to(self, item: ObjectInfo) -> JsonObject:
        if self.is_on(item):
            raise wrong(f'"{item.path}" already has a {self.name}.')
        if not self.addition:
            raise unsupported(f"A {self.name} cannot be added by itself. Create the object with a `primitiveType`.")
        return self.addition

    def set_on(self, item: ObjectInfo, name: str, value: object) -> JsonObject:
        if not self.is_on(item):
            raise PieError(ErrorCode.NOT_FOUND, f'"{item.path}" has no {self.name}.')
        if name not in self.properties:
            hint = did_you_mean(name, self.properties) or f" These can: {', '.join(self.properties) or 'none'}."
            raise unsupported(f"{self.name}.{name} cannot be set in this scene.{hint}")
        return self.properties[name](value)


def _number(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise wrong("`value` must be a number.")
    return value


def _vector(value: object) -> Vector3:
    parts = [value.get(axis) for axis in "xyz"] if isinstance(value, dict) else value
    if not isinstance(parts, list) or len(parts) != 3 or not all(type(part) in (int, float) for part in parts):
        raise wrong("`value` must have the numbers `x`, `y` and `z`.")
    return parts[0], parts[1], parts[2]


def _projection(orthographic: object) -> str:
    if not isinstance(orthographic, bool):
        raise wrong("`value` must be true or false.")
    return "orthographic" if orthographic else "perspective"


def _camera(**fields: object) -> JsonObject:
    return {"components": {"camera": fields}}


_TYPES = (
    ComponentType(
        "Transform",
        None,
        {
            "localPosition": lambda value: {"position": mirror_position(_vector(value))},
            "localEulerAngles": lambda value: {"rotation": mirror_rotation(_vector(value))},
            "localScale": lambda value: {"scale": _vector(value)},
        },
    ),
    ComponentType("MeshFilter", "mesh"),
    ComponentType("MeshRenderer", "mesh", {"material.color": lambda value: {"color": value}}),
    ComponentType("SkinnedMeshRenderer", "skin", {"material.color": lambda value: {"color": value}}),
    ComponentType(
        "Camera",
        "camera",
        {
            "fieldOfView": lambda value: _camera(fov=_number(value)),
            "nearClipPlane": lambda value: _camera(near=_number(value)),
            "farClipPlane": lambda value: _camera(far=_number(value)),
            "aspect": lambda value: _camera(aspect=_number(value)),
            "orthographic": lambda value: _camera(projection=_projection(value)),
            "orthographicSize": lambda value: _camera(height=2 * _number(value)),  # Unity's is half the height.
        },
        addition=_camera(),
    ),
)


def component_type(name: str) -> ComponentType:
    for each in _TYPES:
        if name.casefold().removeprefix("unityengine.") == each.name.casefold():
            return each
    raise unsupported(f'This scene has no component type "{name}". It has {", ".join(each.name for each in _TYPES)}.')


def types_on(item: ObjectInfo) -> list[str]:
    return [f"UnityEngine.{each.name}" for each in _TYPES if each.is_on(item)]
