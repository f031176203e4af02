"""The `scene` namespace. Units are glTF's: metres, right-handed, Y up. Angles are Euler degrees, intrinsic YXZ."""

import re
from typing import Annotated, ClassVar, Literal, Self, get_args, get_origin

from pydantic import AfterValidator, ConfigDict, Field, WithJsonSchema, field_serializer, model_validator

from pie_contracts.bus.wire import AUTHORED
from pie_contracts.model import Arguments, JsonObject, Model, Vector3, either
from pie_contracts.world.components import (
    MAX_COORDINATE,
    SETTABLE,
    ComponentName,
    Components,
    Coordinates,
    Layer,
    Primitive,
)
from pie_contracts.world.placement import Align, Scatter, Side, Size

MAX_NAME_LENGTH = 200


def _usable_in_a_path(name: str) -> str:
    if "/" in name or not name.strip():
        raise ValueError('a name cannot be blank or contain "/". To put an object under another, set `parent`')
    return name


LEVELS_FOLDER = "pie/scenes"
FIRST_LEVEL = "main"
"""It exists before it has a file."""


def as_file_name(name: str) -> str:
    """The name of a level or a prefab, if it can be a file's on every system."""
    if not re.fullmatch(r"\w([\w -]{0,58}[\w-])?", name) or re.fullmatch(r"(?i)con|prn|aux|nul|(com|lpt)\d", name):
        raise ValueError("give a name of up to 60 letters, digits, spaces, - and _, with no folder and no .json")
    return name


def _undescribed(schema: JsonObject) -> None:
    schema.pop("description", None)
    for field in schema["properties"].values():
        field.pop("description", None)
    schema["properties"] |= {name: {"type": "object"} for name in ("components", "align", "scatter")}


_SHORT_OUTLINES = {"button": "text, anchor, ...", "bar": "value, max, follow, ...", "image": "path, color, ..."}
_SHORT_OUTLINES |= {"audio": "path, volume, ...", "joint": "type, connected, anchor, axis, ..."}
"""For components whose fields are many, and told by tool_search."""
_SHORT_OUTLINES |= {"animator": "clip, speed, loop, ..."}


def _component_outlines() -> JsonObject:
    """Only the fields' names and choices. Their full schemas would be most of what a model reads on every turn."""
    outlines = {
        name: ", ".join(
            f"{field.alias} ({'|'.join(get_args(field.annotation))})"
            if get_origin(field.annotation) is Literal
            else str(field.alias)
            for attribute, field in kind.model_fields.items()
            if attribute not in ("enabled", "index", "grounded", "started_at")
        )
        for name, kind in SETTABLE.items()
    } | {"data": "The game's own keys and values."}
    outlines |= _SHORT_OUTLINES
    return {name: {"type": ["object", "null"], "description": outline} for name, outline in outlines.items()}


Name = Annotated[str, Field(max_length=MAX_NAME_LENGTH), AfterValidator(_usable_in_a_path)]
FileName = Annotated[str, AfterValidator(as_file_name)]
Tags = Annotated[list[Annotated[str, Field(min_length=1, max_length=64)]], Field(max_length=64)]
_NUMBER = {"type": "number"}
Color = Annotated[
    str | list[float] | dict[str, float],
    WithJsonSchema(
        {
            "anyOf": [
                {"type": "string"},
                {"type": "array", "items": _NUMBER, "minItems": 3, "maxItems": 4},
                {"type": "object", "properties": dict.fromkeys("rgba", _NUMBER)},
            ]
        }
    ),
]
ComponentEdits = Annotated[
    dict[str, JsonObject | None], WithJsonSchema({"type": "object", "properties": _component_outlines()})
]
"""For each component, the fields to set, or None to remove it. The provider checks them."""


class InWorld(Arguments):
    """Arguments about a world. The kernel stamps the call with it, so a provider reads `call.stamp.world`."""

    world: str | None = Field(default=None, description='"play" for the running game.')


class InLevel(InWorld):
    """Arguments about a level, which the kernel stamps the call with too."""

    level: FileName | None = Field(default=None, description="By default, the one that you are working in.")


_TARGET = 'An id, a path ("House/Door") or a unique name.'


NO_PARENT = "/"


def _with_nulls(edit: JsonObject) -> JsonObject:
    """The edit as a provider reads it: what `remove` names is null in `components`, and no parent is "".

    A model needs the other spellings, since it sends null and "" for arguments that it means to leave out.
    Raises a `ValueError` if the edit also sets what it removes.
    """
    if edit.get("parent") == NO_PARENT:
        edit = edit | {"parent": ""}
    if not edit.get("remove"):
        return {key: value for key, value in edit.items() if key != "remove"} if "remove" in edit else edit
    components = dict(edit.get("components") or {})
    for path in edit["remove"]:
        name, dot, field = path.partition(".")
        if dot and name in edit["remove"]:
            continue
        fields = components.get(name) or {}
        if not isinstance(fields, dict) or (fields.get(field) is not None if dot else fields):
            raise ValueError(f'"{path[:100]}" is in `remove`, and `components` sets it. Give only one')
        components[name] = fields | {field: None} if dot else None
    return edit | {"components": components}


def is_empty_batch(arguments: JsonObject) -> bool:
    """Whether these arguments of `scene_object_edit` ask for nothing, as a loop that found nothing to do gives."""
    given = {key for key, value in arguments.items() if value is not None} - {"world", "level"}
    return given == {"edits"} and not arguments["edits"]


class Edit(Arguments):
    """One change to one object."""

    # As an item of `edits` it would repeat every description, and a model reads the schema on every turn.
    model_config = ConfigDict(json_schema_extra=_undescribed)

    action: Literal["create", "update", "duplicate", "destroy", "revert", "unlink"] | None = Field(
        default=None, description="Or give `edits`. The last two are for a prefab's instance."
    )
    target: str | None = Field(default=None, min_length=1, description=f"{_TARGET} Not for create.")
    name: Name | None = None
    primitive: Primitive | None = Field(
        default=None,
        description="Centred, 1 m across. A capsule is 2 m tall, a plane lies flat, a quad faces +Z. None: a group.",
    )
    prefab: FileName | None = Field(default=None, description="For create: a saved prefab, which it follows.")
    position: Coordinates | None = Field(default=None, description="[x, y, z] in metres from its parent. Y is up.")
    rotation: Coordinates | None = Field(default=None, description="Degrees about [x, y, z], in YXZ order.")
    scale: Coordinates | None = None
    color: Color | None = Field(
        default=None,
        description='A CSS name or "#rrggbb(aa)". On a group, it colours its meshes.',
    )
    parent: str | None = Field(
        default=None,
        description='It keeps its local transform. "/" detaches it.',
        json_schema_extra={"type": ["string", "null"]},
    )
    on: str | None = Field(
        default=None,
        min_length=1,
        description="Stand it on this object, at `position`'s x and z if given. Also: beside, size, align, scatter.",
    )
    beside: str | None = Field(default=None, min_length=1, description="Put it next to this object, bottoms level.")
    side: Side | None = Field(default=None, description="With `beside`. Right (+X) by default. Front is +Z.")
    gap: float | None = Field(default=None, ge=-1e6, le=1e6, description="With `beside`: metres between them.")
    size: Size | None = Field(
        default=None,
        description="Scale it to [x, y, z] metres, where 0 keeps proportion, or its longest side to one number.",
    )
    align: Align | None = Field(default=None, description='Such as {"to": "Wall", "x": "center", "y": "min"}.')
    scatter: Scatter | None = Field(
        default=None, description='For create and duplicate: many, with no overlaps. Such as {"count": 20}, with `on`.'
    )
    active: bool | None = Field(default=None, description="False hides it and everything under it.")
    tags: Tags | None = Field(default=None, description="Replaces its tags.")
    layer: Layer | None = None
    components: ComponentEdits | None = Field(
        default=None,
        description="To add or change: material, light, camera, rigidBody, collider, characterController, joint, "
        "animator, audio, particles, environment, text, button, bar, image, data (any keys). "
        'Such as {"light": {"type": "spot"}}. Fields left out stay; tool_search lists them. '
        "Cameras and lights point along -Z.",
    )
    remove: list[str] | None = Field(
        default=None, description='Components to remove ("light"), or fields to clear ("light.range", "data.hp").'
    )

    @model_validator(mode="before")
    @classmethod
    def _spelled_with_nulls(cls, edit: object) -> object:
        return _with_nulls(edit) if isinstance(edit, dict) else edit


class EditScene(Edit, InLevel):
    """The arguments of `scene_object_edit`: one edit, or a batch of them."""

    empty_values: ClassVar = {
        "tags": "either",
        "edits": "either",
        "components.*": "either",
        "components.*.*": "absent",
        "components.collider.ignoreLayers": "either",
        "components.text.text": "either",
        "components.button.text": "either",
        "components.bar.text": "either",
        "components.data.*": "meant",
    }

    model_config = ConfigDict(json_schema_extra=None)

    edits: list[Edit] | None = Field(
        default=None,
        max_length=10_000,
        description="Several instead of one, all or nothing. One can name what an earlier one made.",
    )


class _Near(Arguments):
    position: Coordinates
    radius: float = Field(ge=0)


class QueryScene(InLevel):
    """The arguments of `scene_query`."""

    name: str | None = Field(default=None, description="The whole name, in any case. * stands for any text.")
    path: str | None = Field(default=None, description='From the top: "House/Door", "House/*", "**/Door".')
    tag: str | None = None
    layer: Layer | None = None
    component: ComponentName | None = None
    near: _Near | None = Field(default=None, description="Its origin is this near, in the world.")
    include: list[Literal["tags", "bounds", "transform", "components"]] | None = Field(
        default=None, description="More about each. `transform` is parent, position, rotation, scale and active."
    )
    limit: int = Field(default=20, ge=1, description="At most 500.")
    cursor: str | None = Field(default=None, description="From the last page.")


class InspectObject(InLevel):
    """The arguments of `scene_object_inspect`."""

    target: str = Field(min_length=1, description=_TARGET)


class CastRay(InLevel):
    """The arguments of `scene_raycast`."""

    origin: Coordinates = Field(description="Where it starts, in the world.")
    direction: Coordinates | None = Field(default=None, description="Of any length. Give this or `to`.")
    to: Coordinates | None = Field(default=None, description="Where it ends.")
    max_distance: float | None = Field(default=None, gt=0, description="In metres.")
    layers: list[Layer] | None = Field(default=None, description="Only objects on these layers can be hit.")
    ignore: list[str] = Field(
        default=[], max_length=1000, description="Objects to pass through, with all under them: ids, paths or names."
    )

    _has_one_aim = either("direction", "to")

    @model_validator(mode="after")
    def _has_direction(self) -> Self:
        if self.direction == (0, 0, 0) or self.to == self.origin:
            raise ValueError("the ray has no direction: `direction` cannot be zero, nor `to` the same as `origin`")
        return self


class FindOverlaps(InLevel):
    """The arguments of `scene_overlap`."""

    position: Coordinates | None = Field(default=None, description="The centre of the sphere or box, in the world.")
    radius: float | None = Field(default=None, ge=0, le=MAX_COORDINATE, description="For a sphere. 0 is a point.")
    size: Coordinates | None = Field(default=None, description="For a box: its whole width, height and depth.")
    rotation: Coordinates | None = Field(default=None, description="Of the box: degrees about [x, y, z].")
    target: str | None = Field(
        default=None, min_length=1, description=f"Instead of a shape: an object, with all under it. {_TARGET}"
    )
    layers: list[Layer] | None = Field(default=None, description="Only objects on these layers are found.")
    ignore: list[str] = Field(
        default=[], max_length=1000, description="Objects to leave out, with all under them: ids, paths or names."
    )
    triggers: bool = Field(default=False, description="Find trigger colliders too.")
    limit: int = Field(default=100, ge=1, description="At most 500.")
    cursor: str | None = Field(default=None, description="From the last page.")

    @model_validator(mode="after")
    def _has_one_shape(self) -> Self:
        given = {name for name in ("position", "radius", "size", "target") if getattr(self, name) is not None}
        if given not in ({"position", "radius"}, {"position", "size"}, {"target"}):
            raise ValueError("give `position` and `radius` for a sphere, `position` and `size` for a box, or `target`")
        if self.size and min(self.size) < 0:
            raise ValueError("`size` cannot be negative")
        if self.target and self.rotation:
            raise ValueError("`rotation` is for a box. A `target` is taken as it stands")
        return self


class SavePrefab(InLevel):
    """The arguments of `scene_prefab_save`."""

    target: str = Field(min_length=1, description=_TARGET)
    name: FileName | None = Field(
        default=None, description="The prefab's name. By default, the object's, without an instance's number."
    )


class DeletePrefab(InLevel):
    """The arguments of `scene_prefab_delete`."""

    name: FileName = Field(description="The prefab's name, as scene_list has it.")


class OpenLevel(Arguments):
    """The arguments of `scene_open`."""

    name: FileName = Field(description='Such as "main", which is pie/scenes/main.json.')
    create: bool = Field(default=False, description="Make it, empty, if there is none of that name.")


class ImportModel(InLevel):
    """The arguments of `scene_import`."""

    path: str = Field(min_length=1, description="A .glb or .gltf file: absolute, or relative to the project.")
    name: Name | None = Field(default=None, description="The root object's name. By default, the file's.")


class ExportScene(InLevel):
    """The arguments of `scene_export`."""

    path: str = Field(min_length=1, description="The .glb or .gltf file to write, inside the project.")


class ObjectRef(Model):
    """The three ways to name an object."""

    id: str
    name: str
    path: str


class Found(ObjectRef):
    """An object, with its position in the world."""

    world_position: Vector3


class Bounds(Model):
    """A box along the world's axes."""

    min: Vector3
    max: Vector3
    center: Vector3
    size: Vector3


class Match(Found):
    """An object that a query found. It has the fields after `distance` only if `include` asked for them."""

    distance: float | None = Field(default=None, description="From the position of `near`, or of an overlap.")
    tags: list[str] | None = None
    bounds: Bounds | None = None
    parent: str | None = Field(default=None, description="Its parent's id.")
    position: Vector3 | None = None
    rotation: Vector3 | None = None
    scale: Vector3 | None = None
    active: bool | None = None
    components: JsonObject | None = Field(default=None, description="Fields that have their defaults may be left out.")


class ObjectInfo(Found):
    """All of one object's own values."""

    parent: str | None = Field(default=None, description="Its parent's id.")
    active: bool
    tags: list[str]
    layer: int = 0
    position: Vector3
    rotation: Vector3
    scale: Vector3
    components: Components
    child_count: int


class BriefObject(ObjectInfo):
    """An object whose components, on the wire, leave out the fields that have their defaults."""

    @field_serializer("components")
    def _without_defaults(self, components: Components) -> JsonObject:
        return components.model_dump(exclude_defaults=True)


class SceneResult(Model):
    """What the result of every scene tool has."""

    world: str = AUTHORED
    level: str | None = Field(default=None, description="The built-in level that it is about.")
    summary: str = Field(description="One sentence for people.")
    truncated: str | None = Field(default=None, description="What was left out, and how to get it.")
    notices: list[str] | None = Field(default=None, description="What the user should know about the level's file.")


class Page(SceneResult):
    """One page of a query's matches."""

    total: int
    results: list[Match]
    cursor: str | None = None


Clips = Annotated[
    dict[str, float] | None, Field(description="The model's clips, for an `animator`, and their lengths in seconds.")
]


class Override(Model):
    """An object of an instance, and the fields in which it differs from its prefab."""

    id: str
    path: str
    fields: list[str]


class InstanceInfo(Model):
    """How an object, with all under it, stands to the prefab that it follows."""

    name: str = Field(description="The prefab's.")
    root: str = Field(description="The id of the instance's root.")
    overrides: list[Override]
    added: list[str] | None = Field(default=None, description="The paths of objects that the prefab does not have.")
    removed: list[str] | None = Field(default=None, description="For the root: the names of parts that it lacks.")


class Inspected(ObjectInfo, SceneResult):
    """The result of `scene_object_inspect`."""

    active_in_hierarchy: bool
    prefab: InstanceInfo | None = None
    children: list[ObjectRef]
    bounds: Bounds | None = Field(default=None, description="Of its mesh and the visible meshes under it.")
    clips: Clips = None
    played_by: str | None = Field(default=None, description="The id of the object whose animator is to play `clips`.")


class RayHit(SceneResult):
    """The result of `scene_raycast`."""

    hit: bool
    object: ObjectRef | None = None
    point: Vector3 | None = None
    normal: Vector3 | None = Field(default=None, description="Of the surface, on the side that the ray came from.")
    distance: float | None = None


class SavedPrefab(SceneResult):
    """The result of `scene_prefab_save`."""

    prefab: str
    path: str
    object_count: int
    updated_instances: int = Field(default=0, description="In all levels, besides the object that was saved.")


class DeletedPrefab(SceneResult):
    """The result of `scene_prefab_delete`."""

    prefab: str
    path: str
    unlinked_instances: int = Field(description="In all levels.")


class OpenedLevel(SceneResult):
    """The result of `scene_open`."""

    level: str
    path: str
    object_count: int
    created: bool


class Library(SceneResult):
    """The project's levels, prefabs, images and sounds."""

    level: str = Field(description="The one that is open.")
    levels: list[str]
    prefabs: list[str]
    images: list[str] = Field(default=[], description="Their paths: the first 200.")
    sounds: list[str] = Field(default=[], description="Likewise.")


class Edited(SceneResult):
    """The result of `scene_object_edit`."""

    objects: list[BriefObject] = Field(description="What the edits made or changed, as read back.")
    created: int
    updated: int
    destroyed: int
    created_ids: list[str] | None = Field(
        default=None, description="For a list of edits: the new objects that its edits were about, oldest first."
    )


class ModelCounts(Model):
    """How many of each kind of part a glTF has."""

    nodes: int
    meshes: int
    materials: int
    textures: int
    skins: int
    animations: int
    cameras: int


class Imported(SceneResult):
    """The result of `scene_import` and of `scene_upload`."""

    objects: list[BriefObject] = Field(description="The model's root, then its nodes.")
    asset: str
    counts: ModelCounts
    clips: Clips = None
    warnings: list[str]


class Exported(SceneResult):
    """The result of `scene_export`."""

    path: str
    size_bytes: int
    counts: ModelCounts
    warnings: list[str]
