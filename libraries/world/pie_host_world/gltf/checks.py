"""Whether a glTF's structure is sound: enough that nothing later can trip over it. This is not a full validator."""

from typing import Annotated, Any, Literal, TypeVar

from pydantic import ConfigDict, FailFast, Field, ValidationError

from pie_contracts import JsonObject, Model
from pie_contracts.errors import explain, field_path
from pie_host_world.gltf.document import GltfDocument, GltfError
from pie_host_world.gltf.limits import check_amount
from pie_host_world.gltf.references import KNOWN_EXTENSIONS, REFERENCES, references
from pie_host_world.scene import MAX_NEW_OBJECTS

_Item = TypeVar("_Item")
_Many = Annotated[list[_Item], FailFast()]  # An error for each of a million items would take gigabytes.
_Size = Annotated[int, Field(ge=0, lt=2**63)]


class _Property(Model):
    """The base of the models below, which only check types. A default says that a field may be absent."""

    model_config = ConfigDict(strict=True, validate_by_name=False)
    name: str = ""
    extensions: dict[str, JsonObject] = {}


class _Buffer(_Property):
    byte_length: _Size
    uri: str = ""


class _BufferView(_Property):
    buffer: int
    byte_offset: _Size = 0
    byte_length: _Size = Field(ge=1)
    byte_stride: _Size = 0


class _Stored(_Property):
    buffer_view: int
    byte_offset: _Size = 0


class _SparseIndices(_Stored):
    component_type: Literal[5121, 5123, 5125]


class _Sparse(_Property):
    count: _Size = Field(ge=1)
    indices: _SparseIndices
    values: _Stored


class _Accessor(_Property):
    byte_offset: _Size = 0
    component_type: int
    count: _Size = Field(ge=1)
    type: str
    sparse: _Sparse | None = None


class _Image(_Property):
    uri: str = ""


class _Material(_Property):
    pbr_metallic_roughness: JsonObject = {}


class _Primitive(_Property):
    attributes: dict[str, int] = Field(min_length=1)


class _Mesh(_Property):
    primitives: _Many[_Primitive] = Field(min_length=1)


class _Node(_Property):
    children: _Many[int] = []
    matrix: _Many[float] = Field(default=[], min_length=16, max_length=16)
    translation: _Many[float] = Field(default=[], min_length=3, max_length=3)
    rotation: _Many[float] = Field(default=[], min_length=4, max_length=4)
    scale: _Many[float] = Field(default=[], min_length=3, max_length=3)


class _Perspective(_Property):
    yfov: float


class _Orthographic(_Property):
    xmag: float
    ymag: float


class _Camera(_Property):
    type: Literal["perspective", "orthographic"]
    perspective: _Perspective | None = None
    orthographic: _Orthographic | None = None


class _Skin(_Property):
    joints: _Many[int] = Field(min_length=1)


class _Target(_Property):
    path: str


class _Channel(_Property):
    sampler: _Size
    target: _Target


class _Sampler(_Property):
    input: int
    output: int


class _Animation(_Property):
    channels: _Many[_Channel]
    samplers: _Many[_Sampler]


class _Scene(_Property):
    nodes: _Many[int] = []


class _Lists(_Property):
    lights: _Many[_Property] = []
    variants: _Many[_Property] = []


class _Gltf(Model):
    model_config = _Property.model_config
    extensions: dict[str, _Lists] = {}
    extensions_used: _Many[str] = []
    extensions_required: _Many[str] = []
    scene: _Size = 0
    scenes: _Many[_Scene] = []
    nodes: _Many[_Node] = []
    meshes: _Many[_Mesh] = []
    materials: _Many[_Material] = []
    textures: _Many[_Property] = []
    samplers: _Many[_Property] = []
    images: _Many[_Image] = []
    cameras: _Many[_Camera] = []
    skins: _Many[_Skin] = []
    animations: _Many[_Animation] = []
    accessors: _Many[_Accessor] = []
    buffer_views: _Many[_BufferView] = []
    buffers: _Many[_Buffer] = []


def check_types(json: Any) -> None:
    asset = json.get("asset") if isinstance(json, dict) else None
    if not isinstance(asset, dict) or "version" not in asset:
        raise GltfError("it is not glTF, which has an `asset` with a `version`")
    if not str(asset["version"]).startswith("2."):
        raise GltfError(f"it is glTF {str(asset['version'])[:20]}, and only glTF 2 is supported")
    if isinstance(nodes := json.get("nodes"), list):
        check_amount(len(nodes), MAX_NEW_OBJECTS, "nodes")
    try:
        required = _Gltf.model_validate(json).extensions_required
    except ValidationError as error:
        raise GltfError(explain(error).removesuffix(".")) from None
    if unknown := sorted(set(required) - KNOWN_EXTENSIONS):
        raise GltfError(f"it requires the extension {', '.join(unknown[:5])}, which is not supported")


def check_references(document: GltfDocument) -> None:
    for collection in REFERENCES:
        for position, item in enumerate(document.items(collection)):
            for holder, key, target, steps in references(collection, item):
                _check_index(holder[key], document.items(target), target, collection, position, *steps)
    if "scene" in document.json:
        _check_index(document.json["scene"], document.items("scenes"), "scenes", "scene")
    for position, animation in enumerate(document.items("animations")):
        for number, channel in enumerate(animation["channels"]):
            steps = ("animations", position, "channels", number, "sampler")
            _check_index(channel["sampler"], animation["samplers"], "samplers", *steps)
    for position, camera in enumerate(document.items("cameras")):
        if not camera.get(camera["type"]):
            raise GltfError(f"cameras[{position}] has no `{camera['type']}`")


def _check_index(index: object, items: list[JsonObject], target: str, *steps: str | int) -> None:
    if type(index) is not int or not 0 <= index < len(items):
        raise GltfError(f"{field_path(steps)} is {str(index)[:20]}, which is out of range for {len(items)} {target}")
