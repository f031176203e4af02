"""Unity's component types and properties, as the scene's."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from pie_contracts import ErrorCode, JsonObject, PieError, Vector3
from pie_contracts.errors import did_you_mean
from pie_contracts.world.components import ComponentName
from pie_contracts.world.scene import ObjectInfo
from pie_gateway.unity.alias import invalid, unsupported
from pie_gateway.unity.space import mirror_position, mirror_rotation

Setter = Callable[[Any], JsonObject]
"""Gives the fields of a `scene_object_edit` that set a property to this value."""


@dataclass(frozen=True)
class ComponentType:
    """A Unity component type. Its methods give the fields of a `scene_object_edit`."""

    name: str
    ours: ComponentName | None
    """The scene's component. None for Transform, which every object has."""
    properties: dict[str, Setter] = field(default_factory=dict)
    initial: JsonObject | None = None
    """The values of a new one, if one can be added."""
    shape: str | None = None
    """A collider's shape, since Unity has a type for each."""

    def is_on(self, item: ObjectInfo) -> bool:
        if self.shape:
            return self.shape == _collider_shape(item)
        return self.ours is None or item.components.get(self.ours) is not None

    def add_to(self, item: ObjectInfo) -> JsonObject:
        if self.is_on(item) or (self.shape and item.components.collider):
            raise invalid(f'"{item.path}" already has a {"collider" if self.shape else self.name}.')
        if self.initial is None:
            raise unsupported(f"A {self.name} cannot be added by itself. Create the object with a `primitiveType`.")
        return {"components": {self.ours: self.initial}}

    def remove_from(self, item: ObjectInfo) -> JsonObject:
        return {"components": {self._part_of(item, "removed"): None}}

    def enable_on(self, item: ObjectInfo, enabled: bool) -> JsonObject:
        return {"components": {self._part_of(item, "enabled or disabled"): {"enabled": enabled}}}

    def set_on(self, item: ObjectInfo, name: str, value: object) -> JsonObject:
        self._require(item)
        if name == "enabled":
            return self.enable_on(item, _flag(value))
        if name not in self.properties:
            hint = did_you_mean(name, self.properties) or f" These can: {', '.join(self.properties) or 'none'}."
            raise unsupported(f"{self.name}.{name} cannot be set in this scene.{hint}")
        return self.properties[name](value)

    def _require(self, item: ObjectInfo) -> None:
        if not self.is_on(item):
            raise PieError(ErrorCode.NOT_FOUND, f'"{item.path}" has no {self.name}.')

    def _part_of(self, item: ObjectInfo, verb: str) -> ComponentName:
        self._require(item)
        if not self.ours:
            raise unsupported(f"A {self.name} cannot be {verb}. Use set_active to hide the object.")
        return "mesh" if self.ours == "skin" else self.ours


def _collider_shape(item: ObjectInfo) -> str | None:
    collider, mesh = item.components.collider, item.components.mesh
    if not collider:
        return None
    shape = collider.shape if collider.shape != "auto" else (mesh.primitive or "mesh") if mesh else "box"
    return "box" if shape == "cube" else shape if shape in ("box", "sphere", "capsule") else "mesh"


def _number(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise invalid("`value` must be a number.")
    return value


def _vector(value: object) -> Vector3:
    parts = [value.get(axis) for axis in "xyz"] if isinstance(value, dict) else value
    if not isinstance(parts, list) or len(parts) != 3 or not all(type(part) in (int, float) for part in parts):
        raise invalid("`value` must have the numbers `x`, `y` and `z`.")
    return parts[0], parts[1], parts[2]


def _flag(value: object) -> bool:
    if not isinstance(value, bool):
        raise invalid("`value` must be true or false.")
    return value


def _sets(component: ComponentName, name: str, convert: Callable[[Any], object] = _number) -> Setter:
    return lambda value: {"components": {component: {name: convert(value)}}}


def _mirrored(value: object) -> Vector3:
    return mirror_position(_vector(value))


def _collider(name: str, shape: str, **properties: Setter) -> ComponentType:
    shared = {"isTrigger": _sets("collider", "trigger", _flag), "center": _sets("collider", "center", _mirrored)}
    return ComponentType(name, "collider", shared | properties, initial={"shape": shape}, shape=shape)


_TYPES = (
    ComponentType(
        "Transform",
        None,
        {
            "localPosition": lambda value: {"position": _mirrored(value)},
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
            "fieldOfView": _sets("camera", "fov"),
            "nearClipPlane": _sets("camera", "near"),
            "farClipPlane": _sets("camera", "far"),
            "aspect": _sets("camera", "aspect"),
            "orthographic": _sets("camera", "projection", lambda on: "orthographic" if _flag(on) else "perspective"),
            "orthographicSize": _sets("camera", "height", lambda value: 2 * _number(value)),  # Unity's is half.
        },
        initial={},
    ),
    ComponentType(
        "Light",
        "light",
        {
            "type": _sets("light", "type", lambda value: str(value).lower()),
            "color": _sets("light", "color", lambda value: value),
            "intensity": _sets("light", "intensity"),
            "range": _sets("light", "range"),
            # Unity's angles are the whole cone's.
            "spotAngle": _sets("light", "outerAngle", lambda value: _number(value) / 2),
            "innerSpotAngle": _sets("light", "innerAngle", lambda value: _number(value) / 2),
        },
        initial={"range": 10},
    ),
    ComponentType(
        "Rigidbody",
        "rigidBody",
        {
            "mass": _sets("rigidBody", "mass"),
            "useGravity": _sets("rigidBody", "gravityScale", lambda value: int(_flag(value))),
            "isKinematic": _sets("rigidBody", "type", lambda value: "kinematic" if _flag(value) else "dynamic"),
            "freezeRotation": _sets("rigidBody", "lockRotation", _flag),
            **dict.fromkeys(("drag", "linearDamping"), _sets("rigidBody", "linearDamping")),
            **dict.fromkeys(("angularDrag", "angularDamping"), _sets("rigidBody", "angularDamping")),
            **dict.fromkeys(("velocity", "linearVelocity"), _sets("rigidBody", "velocity", _mirrored)),
        },
        initial={},
    ),
    _collider("BoxCollider", "box", size=_sets("collider", "size", _vector)),
    _collider("SphereCollider", "sphere", radius=_sets("collider", "size", lambda value: [2 * _number(value)] * 3)),
    _collider("CapsuleCollider", "capsule"),
    _collider("MeshCollider", "mesh"),
    ComponentType(
        "CharacterController",
        "characterController",
        {
            "radius": _sets("characterController", "radius"),
            "height": _sets("characterController", "height"),
            "stepOffset": _sets("characterController", "stepHeight"),
            "slopeLimit": _sets("characterController", "maxSlope"),
        },
        initial={},
    ),
)


def component_type(name: str) -> ComponentType:
    for each in _TYPES:
        if name.casefold().removeprefix("unityengine.") == each.name.casefold():
            return each
    raise unsupported(f'This scene has no component type "{name}". It has {", ".join(each.name for each in _TYPES)}.')


def types_on(item: ObjectInfo) -> list[str]:
    return [f"UnityEngine.{each.name}" for each in _TYPES if each.is_on(item)]
