"""Each action of `unity_scene_object_edit`, as one `scene_object_edit`."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator
from pydantic.alias_generators import to_camel

from pie_contracts import Arguments, JsonObject, Vector3
from pie_contracts.world.scene import ObjectInfo
from pie_gateway.unity.alias import invalid
from pie_gateway.unity.components import component_type
from pie_gateway.unity.refs import Target, space_under
from pie_gateway.unity.space import ZERO, ParentSpace, mirror_position
from pie_sdk import Call

UNTAGGED = "Untagged"

Axes = tuple[float | None, float | None, float | None]

_POSITION, _ROTATION, _SCALE = ("x", "y", "z"), ("rot_x", "rot_y", "rot_z"), ("scale_x", "scale_y", "scale_z")
_TRANSFORM = ("apply_position", *_POSITION, "apply_rotation", *_ROTATION, "apply_scale", *_SCALE)
_ARGUMENTS_BY_ACTION: dict[str, tuple[str, ...]] = {
    "create_scene_object": ("name", "primitive_type", "parent_ref", "parent_name", *_TRANSFORM),
    "destroy_scene_object": ("target",),
    "set_transform": ("target", *_TRANSFORM),
    "set_active": ("target", "active"),
    "set_name": ("target", "name"),
    "set_parent": ("target", "parent_ref", "parent_name"),
    "set_tag_layer": ("target", "tag", "layer"),
    "add_component": ("target", "component_type"),
    "remove_component": ("target", "component_type"),
    "set_component_enabled": ("target", "component_type", "enabled"),
    "set_component_property": ("target", "component_type", "property_name", "value"),
}
_UNSET = dict.fromkeys(_SCALE, 1) | {"active": True, "enabled": True, "layer": -1}


def _is_set(name: str, value: object) -> bool:
    """A C# program sends every field of its payload. One that it did not set is blank, or as in `_UNSET`."""
    if name in _UNSET:
        return value not in (None, _UNSET[name])
    return bool(value.address if isinstance(value, Target) else value)


class EditObject(Arguments):
    """The arguments of `unity_scene_object_edit`: the fields of every action together."""

    action: Literal[*_ARGUMENTS_BY_ACTION]  # type: ignore[valid-type]
    target: Target | None = Field(default=None, description="For every action but create_scene_object.")
    name: str | None = None
    primitive_type: str | None = Field(default=None, description="cube, sphere, capsule, cylinder, plane or quad.")
    parent_ref: Target | None = None
    parent_name: str | None = Field(default=None, description="A path, or a name that only one object has.")
    apply_position: bool | None = Field(default=None, description="False makes set_transform ignore x, y and z.")
    x: float | None = Field(default=None, description="In Unity's world space. A missing axis stays as it is.")
    y: float | None = None
    z: float | None = None
    apply_rotation: bool | None = Field(default=None, description="False ignores rotX, rotY and rotZ.")
    rot_x: float | None = Field(default=None, description="Degrees, in Unity's world space.")
    rot_y: float | None = None
    rot_z: float | None = None
    apply_scale: bool | None = Field(default=None, description="False ignores scaleX, scaleY and scaleZ.")
    scale_x: float | None = Field(default=None, description="Relative to the parent.")
    scale_y: float | None = None
    scale_z: float | None = None
    active: bool | None = None
    tag: str | None = Field(default=None, description=f"It replaces the object's tags. {UNTAGGED} clears them.")
    layer: int | None = None
    component_type: str | None = None
    enabled: bool | None = None
    property_name: str | None = None
    value: Any = None

    @model_validator(mode="after")
    def _has_no_unused_argument(self) -> Self:
        for name in sorted(self.model_fields_set - {"action", *_ARGUMENTS_BY_ACTION[self.action]}):
            if _is_set(name, getattr(self, name)):
                takes = ", ".join(map(to_camel, _ARGUMENTS_BY_ACTION[self.action]))
                raise ValueError(f"{self.action} does not use `{to_camel(name)}`. It takes {takes}")
        return self

    @property
    def parent(self) -> str | None:
        return (self.parent_ref and self.parent_ref.address) or self.parent_name or None

    def required(self, name: str) -> Any:
        if (value := getattr(self, name)) is None:
            raise invalid(f"{self.action} needs `{to_camel(name)}`.")
        return value

    def axes(self, names: tuple[str, str, str], apply: bool | None) -> Axes | None:
        """None if this part of the transform is to stay as it is."""
        x, y, z = (getattr(self, name) for name in names)
        given = (x, y, z) != (None, None, None)
        if apply and not given and self.action == "set_transform":
            raise invalid(f"An apply flag is set, but there is none of {', '.join(map(to_camel, names))}.")
        return (x, y, z) if given and apply is not False else None


async def creation(args: EditObject, call: Call) -> JsonObject:
    space = await space_under(call, args.parent)
    edit: JsonObject = {"action": "create", "name": args.name or None, "parent": args.parent}
    edit["primitive"] = (args.primitive_type or "").lower() or None
    edit["position"] = space.local_position(_with_axes((args.x, args.y, args.z), ZERO))
    return edit | _rotation_and_scale(args, space, ZERO, (1, 1, 1))


async def change(args: EditObject, item: ObjectInfo, call: Call) -> JsonObject:
    if args.action == "destroy_scene_object":
        return {"action": "destroy", "target": item.id}
    return {"action": "update", "target": item.id} | await _fields(args, item, call)


async def _fields(args: EditObject, item: ObjectInfo, call: Call) -> JsonObject:
    match args.action:
        case "set_transform":
            return _transform(args, item, await space_under(call, item.parent))
        case "set_active":
            return {"active": args.required("active")}
        case "set_name":
            return {"name": args.required("name")}
        case "set_parent":
            if not args.parent:
                raise invalid("set_parent needs `parentRef` or `parentName`. To detach, use scene_object_edit.")
            return {"parent": args.parent}
        case "set_tag_layer":
            return _tag_and_layer(args)
        case "add_component":
            return component_type(args.required("component_type")).add_to(item)
        case "set_component_property":
            component = component_type(args.required("component_type"))
            return component.set_on(item, args.required("property_name"), args.required("value"))
        case "remove_component":
            return component_type(args.required("component_type")).remove_from(item)
        case _:
            return component_type(args.required("component_type")).enable_on(item, args.required("enabled"))


def _tag_and_layer(args: EditObject) -> JsonObject:
    fields: JsonObject = {} if args.layer in (None, _UNSET["layer"]) else {"layer": args.layer}
    if args.tag:
        fields["tags"] = [] if args.tag == UNTAGGED else [args.tag]
    if not fields:
        raise invalid("set_tag_layer needs `tag` or `layer`.")
    return fields


def _transform(args: EditObject, item: ObjectInfo, space: ParentSpace) -> JsonObject:
    fields = _rotation_and_scale(args, space, item.rotation, item.scale)
    if position := args.axes(_POSITION, args.apply_position):
        fields["position"] = space.local_position(_with_axes(position, mirror_position(item.world_position)))
    if not fields:
        raise invalid("set_transform would change nothing. Give coordinates, and do not set their apply flag to false.")
    return fields


def _rotation_and_scale(args: EditObject, space: ParentSpace, rotation: Vector3, scale: Vector3) -> JsonObject:
    fields: JsonObject = {}
    if angles := args.axes(_ROTATION, args.apply_rotation):
        fields["rotation"] = space.local_rotation(_with_axes(angles, space.world_rotation(rotation)))
    if factors := args.axes(_SCALE, args.apply_scale):
        fields["scale"] = _with_axes(factors, scale)
    return fields


def _with_axes(given: Axes, present: Vector3) -> Vector3:
    x, y, z = (old if new is None else new for new, old in zip(given, present, strict=True))
    return x, y, z
