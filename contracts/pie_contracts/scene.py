"""The `scene` namespace. Units are glTF's: metres, right-handed, Y up. Angles are Euler degrees, intrinsic YXZ."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, ConfigDict, Field, WithJsonSchema, model_validator

from pie_contracts.model import Arguments, JsonObject, Model, Vector3

AUTHORED = "authored"
MAX_COORDINATE = 1e15
MAX_NAME_LENGTH = 200


def _within_range(vector: Vector3) -> Vector3:
    if max(map(abs, vector)) > MAX_COORDINATE:
        raise ValueError(f"each number must be between -{MAX_COORDINATE:g} and {MAX_COORDINATE:g}")
    return vector


def _usable_in_a_path(name: str) -> str:
    if "/" in name or not name.strip():
        raise ValueError('a name cannot be blank or contain "/". To put an object under another, set `parent`')
    return name


def _undescribed(schema: JsonObject) -> None:
    schema.pop("description", None)
    for field in schema["properties"].values():
        field.pop("description", None)


Coordinates = Annotated[Vector3, AfterValidator(_within_range)]
Name = Annotated[str, Field(max_length=MAX_NAME_LENGTH), AfterValidator(_usable_in_a_path)]
Tags = Annotated[list[Annotated[str, Field(min_length=1, max_length=64)]], Field(max_length=64)]
Primitive = Literal["cube", "sphere", "capsule", "cylinder", "plane", "quad"]
Projection = Literal["perspective", "orthographic"]
ComponentName = Literal["mesh", "material", "camera", "skin", "source"]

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


class Frozen(Model):
    """Part of a scene. It is replaced, never changed, and a misspelled field is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid")


class Mesh(Frozen):
    primitive: Primitive | None = None
    index: int | None = Field(default=None, ge=0, description="Which mesh of the object's source asset.")

    @model_validator(mode="after")
    def _has_one_shape(self) -> Self:
        if (self.primitive is None) == (self.index is None):
            raise ValueError("a mesh has either a `primitive` or an `index`")
        return self


class Material(Frozen):
    color: str = Field(pattern=r"^#([0-9a-fA-F]{2}){3,4}$", description="sRGB, as #rrggbb or #rrggbbaa.")


class Camera(Frozen):
    """It looks along its own -Z."""

    projection: Projection = "perspective"
    fov: float | None = Field(default=None, ge=0.001, lt=180, description="Perspective: the vertical angle.")
    height: float | None = Field(default=None, ge=1e-9, le=MAX_COORDINATE, description="Orthographic: the view's.")
    aspect: float | None = Field(default=None, ge=1e-9, le=1e9, description="Width over height.")
    near: float = Field(ge=0)
    far: float | None = Field(default=None, description="Without it, a perspective camera sees for ever.")

    @model_validator(mode="after")
    def _can_see(self) -> Self:
        if self.far is not None and self.far <= self.near:
            raise ValueError("`far` must be more than `near`")
        if self.projection == "perspective" and not (self.fov and self.near and self.height is None):
            raise ValueError("a perspective camera has a `fov`, a `near` above 0, and no `height`")
        if self.projection == "orthographic" and not (self.height and self.far and self.fov is None):
            raise ValueError("an orthographic camera has a `height`, a `far`, and no `fov`")
        return self


class Skin(Frozen):
    index: int = Field(ge=0, description="Which skin of the object's source asset.")
    joints: tuple[str, ...] = Field(description="The ids of the objects that bend the mesh.")


class Source(Frozen):
    """Where an imported object came from."""

    asset: str = Field(description="A .glb, relative to the project.")
    node: int | None = Field(default=None, ge=0, description="Which of its nodes. The model's root has none.")
    model: str = Field(description="The id of the model's root. Objects that share it are animated together.")


class Components(Frozen):
    mesh: Mesh | None = None
    material: Material | None = None
    camera: Camera | None = None
    skin: Skin | None = None
    source: Source | None = None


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


class EditScene(Edit):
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


class QueryScene(Arguments):
    name: str | None = Field(default=None, description="The whole name, in any case. * stands for any text.")
    path: str | None = Field(default=None, description='Such as "House/Door". "House/*" is every child of House.')
    tag: str | None = Field(default=None, description="A tag that it has.")
    component: ComponentName | None = Field(default=None, description="A component that it has.")
    near: Near | None = Field(default=None, description="Its origin is within `radius` metres of this world position.")
    limit: int = Field(default=20, ge=1, description="How many to return. A page has at most 500.")
    cursor: str | None = Field(default=None, description="From the last page, to get the next.")


class InspectObject(Arguments):
    target: str = Field(min_length=1, description=_TARGET)


class ImportModel(Arguments):
    path: str = Field(min_length=1, description="A .glb or .gltf file: absolute, or relative to the project.")
    name: Name | None = Field(default=None, description="The root object's name. By default, the file's.")


class ExportScene(Arguments):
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
