"""The `scene` namespace. Units are glTF's: metres, right-handed, Y up. Angles are Euler degrees, intrinsic YXZ."""

from typing import Annotated, Literal

from pydantic import AfterValidator, ConfigDict, Field, WithJsonSchema

from pie_contracts.components import ComponentName, Components, Coordinates, Primitive, Projection
from pie_contracts.model import Arguments, JsonObject, Model, Vector3
from pie_contracts.wire import AUTHORED

MAX_NAME_LENGTH = 200


def _usable_in_a_path(name: str) -> str:
    if "/" in name or not name.strip():
        raise ValueError('a name cannot be blank or contain "/". To put an object under another, set `parent`')
    return name


def _undescribed(schema: JsonObject) -> None:
    schema.pop("description", None)
    for field in schema["properties"].values():
        field.pop("description", None)


Name = Annotated[str, Field(max_length=MAX_NAME_LENGTH), AfterValidator(_usable_in_a_path)]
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


class MeshEdit(Arguments):
    primitive: Primitive


class MaterialEdit(Arguments):
    color: Color


class CameraEdit(Arguments):
    projection: Projection | None = None
    fov: float | None = None
    height: float | None = None
    aspect: float | None = None
    near: float | None = None
    far: float | None = None


class ComponentEdits(Arguments):
    mesh: MeshEdit | None = None
    material: MaterialEdit | None = None
    camera: CameraEdit | None = None


class InWorld(Arguments):
    """The kernel stamps the call with this world, so a provider reads `call.stamp.world`."""

    world: str | None = Field(default=None, description='"play" for the running game. By default, the saved level.')


_TARGET = 'An id, a path such as "House/Door", or a name that only one object has.'


class Edit(Arguments):
    # As an item of `edits` it would repeat every description, and a model reads the schema on every turn.
    model_config = ConfigDict(json_schema_extra=_undescribed)

    action: Literal["create", "update", "duplicate", "destroy"] | None = Field(
        default=None, description="Required, unless `edits` is given."
    )
    target: str | None = Field(default=None, min_length=1, description=f"{_TARGET} Not for create.")
    name: Name | None = Field(default=None, description="The name to give it. A new object gets one by default.")
    primitive: Primitive | None = Field(
        default=None,
        description="Its shape, centred and 1 m across. A capsule is 2 m tall, a plane lies flat, a quad faces +Z. "
        "Without it, create makes an empty group.",
    )
    position: Coordinates | None = Field(default=None, description="[x, y, z] in metres from its parent. Y is up.")
    rotation: Coordinates | None = Field(default=None, description="Degrees about [x, y, z], in YXZ order.")
    scale: Coordinates | None = Field(default=None, description="Factors along [x, y, z].")
    color: Color | None = Field(
        default=None,
        description='A CSS name, "#rrggbb(aa)", or [r, g, b(, a)] from 0 to 1. On a group, it colours its meshes.',
    )
    parent: str | None = Field(
        default=None,
        description='The object to put it under, keeping its local transform. "" or null detaches it.',
        json_schema_extra={"type": ["string", "null"]},
    )
    active: bool | None = Field(default=None, description="False hides it and everything under it.")
    tags: Tags | None = Field(default=None, description="Replaces its tags.")
    components: ComponentEdits | None = Field(
        default=None, description="Components to add or change. A camera looks along -Z; fov is vertical, in degrees."
    )


class EditScene(Edit, InWorld):
    model_config = ConfigDict(json_schema_extra=None)

    edits: list[Edit] | None = Field(
        default=None,
        min_length=1,
        max_length=10_000,
        description="Several edits instead of one: in order, all or nothing. One can name what an earlier one made.",
    )


class Near(Arguments):
    position: Coordinates
    radius: float = Field(ge=0)


class QueryScene(InWorld):
    name: str | None = Field(default=None, description="The whole name, in any case. * stands for any text.")
    path: str | None = Field(default=None, description='Such as "House/Door". "House/*" is every child of House.')
    tag: str | None = Field(default=None, description="A tag that it has.")
    component: ComponentName | None = Field(default=None, description="A component that it has.")
    near: Near | None = Field(default=None, description="Its origin is within `radius` metres of this world position.")
    limit: int = Field(default=20, ge=1, description="How many to return. A page has at most 500.")
    cursor: str | None = Field(default=None, description="From the last page, to get the next.")


class InspectObject(InWorld):
    target: str = Field(min_length=1, description=_TARGET)


class ImportModel(InWorld):
    path: str = Field(min_length=1, description="A .glb or .gltf file: absolute, or relative to the project.")
    name: Name | None = Field(default=None, description="The root object's name. By default, the file's.")


class ExportScene(InWorld):
    path: str = Field(min_length=1, description="The .glb or .gltf file to write, inside the project.")


class ObjectRef(Model):
    id: str
    name: str
    path: str


class Found(ObjectRef):
    world_position: Vector3


class ObjectInfo(Found):
    parent: str | None = Field(default=None, description="Its parent's id.")
    active: bool
    tags: list[str]
    position: Vector3
    rotation: Vector3
    scale: Vector3
    components: Components
    child_count: int


class SceneResult(Model):
    world: str = AUTHORED
    summary: str = Field(description="One sentence for people.")
    truncated: str | None = Field(default=None, description="What was left out, and how to get it.")
    notices: list[str] | None = Field(default=None, description="What the user should know about the level's file.")


class Page(SceneResult):
    total: int
    results: list[Found]
    cursor: str | None = None


class Inspected(ObjectInfo, SceneResult):
    active_in_hierarchy: bool
    children: list[ObjectRef]


class Edited(SceneResult):
    objects: list[ObjectInfo] = Field(description="What the edits made or changed, as read back.")
    created: int
    updated: int
    destroyed: int


class ModelCounts(Model):
    nodes: int
    meshes: int
    materials: int
    textures: int
    skins: int
    animations: int
    cameras: int


class Imported(SceneResult):
    objects: list[ObjectInfo] = Field(description="The model's root, then its nodes.")
    asset: str
    counts: ModelCounts
    warnings: list[str]


class Exported(SceneResult):
    path: str
    size_bytes: int
    counts: ModelCounts
    warnings: list[str]
