"""What a provider of the `scene` namespace serves so that a viewer can show a world live, and add models to it.

`scene_watch` is an rpc that is read-only, `summed` and has no timeout. `scene_asset` is read-only and `summed`.
`scene_upload` is an import like `scene_import`, and gives an `Imported` too.
"""

from pydantic import Field, field_serializer

from pie_contracts.model import JsonObject, Model, Vector3
from pie_contracts.world.components import Components
from pie_contracts.world.frames import Packed
from pie_contracts.world.scene import InLevel, InWorld, Name
from pie_contracts.world.sounds import SoundUpdate

PAGE_OBJECTS = 1000
ASSET_PART_BYTES = 2 * 2**20
"""A reply should have no more than these, so that it holds up neither a provider nor a viewer."""


class WatchScene(InWorld):
    """The arguments of `scene_watch`."""

    cursor: str | None = Field(default=None, max_length=200, description="From the last reply.")
    wait_seconds: float = Field(default=0, ge=0, le=600, description="How long to wait if nothing has changed.")


class WatchedObject(Model):
    """The whole of one object. Any field that has its default may be left out, in its components too."""

    id: str
    name: str
    order: int = Field(default=0, description="Siblings are listed by this, and then by name.")
    parent: str | None = Field(default=None, description="Its parent's id. The parent may come in a later page.")
    active: bool = True
    layer: int = 0
    tags: list[str] = Field(default=[])
    prefab: str | None = Field(default=None, description="The one that it follows, as an instance or a part of one.")
    position: Vector3 = (0.0, 0.0, 0.0)
    rotation: Vector3 = (0.0, 0.0, 0.0)
    scale: Vector3 = (1.0, 1.0, 1.0)
    components: Components = Field(
        default=Components(), description="A `mesh` with an `index` is that mesh of the .glb in `source.asset`."
    )


class SceneUpdate(Model):
    """What has changed since the cursor. A provider may answer any cursor with `reset`, and may resend any object."""

    world: str
    level: str = Field(description="The name of the level or file. A viewer frames the scene afresh when it changes.")
    cursor: str = Field(description="For the next call. It need only be good once.")
    reset: bool = Field(default=False, description="There is nothing but what this and its `more` pages have.")
    more: bool = Field(default=False, description="Another page is ready, and will come with no wait.")
    frame: int = Field(default=0, description="Of a running game, at 60 a second. Particles are drawn as of then.")
    objects: list[WatchedObject] = Field(default=[], description="Those that are new or changed.")
    moved: dict[str, list[float]] = Field(
        default={},
        description="Optional, in place of an object that has only moved: its position, rotation and scale, by id. "
        "In a running game, a change of velocity or of `grounded` need not be told.",
    )
    removed: list[str] = Field(default=[], description="The id of each object that is gone, children included.")
    sounds: SoundUpdate | None = Field(default=None, description="Of a running game, if any have begun or changed.")

    @field_serializer("objects")
    def _without_defaults(self, objects: list[WatchedObject]) -> list[JsonObject]:
        return [item.model_dump(exclude_defaults=True) for item in objects]


class ReadAsset(InWorld):
    """The arguments of `scene_asset`."""

    asset: str = Field(
        min_length=1, description="An object's `source.asset`, which changes with its contents, or an image or sound."
    )
    offset: int = Field(default=0, ge=0, description="How many bytes the caller has already.")


class AssetPart(Model):
    """Part of a .glb that needs no other file. A viewer reads its meshes, materials and skins, and not its nodes."""

    data: Packed = Field(description="From `offset` on: as many bytes as the provider likes.")
    size_bytes: int = Field(description="Of the whole file.")


class UploadModel(InLevel):
    """The arguments of `scene_upload`."""

    name: Name = Field(description="For the root object. A number is added if it is in use.")
    data: Packed = Field(description="A .glb, or a .gltf that needs no other file.")
