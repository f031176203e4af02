"""Whether a glTF's structure is sound: enough that nothing later can trip over it. This is not a full validator."""

from typing import Annotated, Any, Literal, TypeVar

from pydantic import ConfigDict, FailFast, Field, ValidationError

from pie_contracts import Model
from pie_contracts.errors import explain, field_path
from pie_contracts.model import JsonObject
from pie_scene.gltf.document import Document, GltfError
from pie_scene.gltf.limits import MAX_ACCESSOR_BYTES, check_amount, check_instances
from pie_scene.gltf.references import KNOWN_EXTENSIONS, REFERENCES, references
from pie_scene.scene import MAX_NEW_OBJECTS

_COMPONENT_BYTES = {5120: 1, 5121: 1, 5122: 2, 5123: 2, 5125: 4, 5126: 4}
_INDEX_FORMATS: dict[int, Literal["B", "H", "I"]] = {5121: "B", 5123: "H", 5125: "I"}
_COMPONENTS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT2": 4, "MAT3": 9, "MAT4": 16}

_Item = TypeVar("_Item")
_Many = Annotated[list[_Item], FailFast()]  # An error for each of a million items would take gigabytes.
_Size = Annotated[int, Field(ge=0, lt=2**63)]


class _Part(Model):
    """These models only check types. A default says that a field may be absent, and nothing reads it."""

    model_config = ConfigDict(strict=True, validate_by_name=False)
    name: str = ""
    extensions: dict[str, JsonObject] = {}


class _Buffer(_Part):
    byte_length: _Size
    uri: str = ""


class _View(_Part):
    buffer: int
    byte_offset: _Size = 0
    byte_length: _Size = Field(ge=1)
    byte_stride: _Size = 0


class _Stored(_Part):
    buffer_view: int
    byte_offset: _Size = 0


class _Places(_Stored):
    component_type: Literal[5121, 5123, 5125]


class _Sparse(_Part):
    count: _Size = Field(ge=1)
    indices: _Places
    values: _Stored


class _Accessor(_Part):
    byte_offset: _Size = 0
    component_type: int
    count: _Size = Field(ge=1)
    type: str
    sparse: _Sparse | None = None


class _Image(_Part):
    uri: str = ""


class _Material(_Part):
    pbr_metallic_roughness: JsonObject = {}


class _Primitive(_Part):
    attributes: dict[str, int] = Field(min_length=1)


class _Mesh(_Part):
    primitives: _Many[_Primitive] = Field(min_length=1)


class _Node(_Part):
    children: _Many[int] = []
    matrix: _Many[float] = Field(default=[], min_length=16, max_length=16)
    translation: _Many[float] = Field(default=[], min_length=3, max_length=3)
    rotation: _Many[float] = Field(default=[], min_length=4, max_length=4)
    scale: _Many[float] = Field(default=[], min_length=3, max_length=3)


class _Perspective(_Part):
    yfov: float


class _Orthographic(_Part):
    xmag: float
    ymag: float


class _Camera(_Part):
    type: Literal["perspective", "orthographic"]
    perspective: _Perspective | None = None
    orthographic: _Orthographic | None = None


class _Skin(_Part):
    joints: _Many[int] = Field(min_length=1)


class _Target(_Part):
    path: str


class _Channel(_Part):
    sampler: _Size
    target: _Target


class _Sampler(_Part):
    input: int
    output: int


class _Animation(_Part):
    channels: _Many[_Channel]
    samplers: _Many[_Sampler]


class _Scene(_Part):
    nodes: _Many[int] = []


class _Lists(_Part):
    lights: _Many[_Part] = []
    variants: _Many[_Part] = []


class _Gltf(Model):
    model_config = _Part.model_config
    extensions: dict[str, _Lists] = {}
    extensions_used: _Many[str] = []
    extensions_required: _Many[str] = []
    scene: _Size = 0
    scenes: _Many[_Scene] = []
    nodes: _Many[_Node] = []
    meshes: _Many[_Mesh] = []
    materials: _Many[_Material] = []
    textures: _Many[_Part] = []
    samplers: _Many[_Part] = []
    images: _Many[_Image] = []
    cameras: _Many[_Camera] = []
    skins: _Many[_Skin] = []
    animations: _Many[_Animation] = []
    accessors: _Many[_Accessor] = []
    buffer_views: _Many[_View] = []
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


def check_references(document: Document) -> None:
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


def check_data(document: Document) -> None:
    """Once the buffers are packed: no accessor reads past its view, and no triangle past its vertices."""
    accessors = document.items("accessors")
    for position, accessor in enumerate(accessors):
        _check_accessor(document, accessor, f"accessors[{position}]")
    # Before any data is read: many accessors may share it.
    check_amount(sum(map(_bytes_of, accessors)), MAX_ACCESSOR_BYTES, "bytes in its accessors")
    check_instances(document)
    _check_sparse_places(document)
    largest: dict[int, int] = {}
    for position, mesh in enumerate(document.items("meshes")):
        for primitive in mesh["primitives"]:
            if (indices := primitive.get("indices")) is None:
                continue
            if indices not in largest:
                largest[indices] = _largest_index(document, accessors[indices])
            vertices = min(accessors[index]["count"] for index in primitive["attributes"].values())
            if largest[indices] >= vertices:
                raise GltfError(f"meshes[{position}] uses vertex {largest[indices]}, out of range for {vertices}")


def _bytes_of(accessor: JsonObject) -> int:
    count: int = accessor["count"]
    return count * _COMPONENT_BYTES.get(accessor["componentType"], 0) * _COMPONENTS.get(accessor["type"], 0)


def _check_accessor(document: Document, accessor: JsonObject, name: str) -> None:
    count = accessor["count"]
    if not (size := _bytes_of(accessor) // count):
        raise GltfError(f"{name} has an unknown `type` or `componentType`")
    if "bufferView" in accessor:
        _check_fit(document, accessor, count, size, name)
    if sparse := accessor.get("sparse"):
        places, changed = sparse["indices"], sparse["count"]
        if changed > count:
            raise GltfError(f"{name}.sparse has a count of {changed:,}, and the accessor has only {count:,}")
        _check_fit(document, places, changed, _COMPONENT_BYTES[places["componentType"]], f"{name}.sparse.indices")
        _check_fit(document, sparse["values"], changed, size, f"{name}.sparse.values")


def _check_sparse_places(document: Document) -> None:
    for position, accessor in enumerate(document.items("accessors")):
        if sparse := accessor.get("sparse"):
            last = _largest_index(document, sparse["indices"] | {"count": sparse["count"]})
            if last >= accessor["count"]:
                raise GltfError(f"accessors[{position}].sparse changes element {last:,} of {accessor['count']:,}")


def _check_fit(document: Document, holder: JsonObject, count: int, size: int, name: str) -> None:
    view = document.item("bufferViews", holder["bufferView"])
    stride = view.get("byteStride") or size
    if stride < size:
        raise GltfError(f"{name} has elements of {size} bytes, and its buffer view has a `byteStride` of {stride}")
    if (end := holder.get("byteOffset", 0) + (count - 1) * stride + size) > view["byteLength"]:
        raise GltfError(
            f"{name} has a count of {count:,}, which needs {end:,} bytes, "
            f"and its buffer view has {view['byteLength']:,}"
        )


def _largest_index(document: Document, accessor: JsonObject) -> int:
    kind = accessor["componentType"]
    if "bufferView" not in accessor or "sparse" in accessor or kind not in _INDEX_FORMATS:
        return 0
    data = document.view(accessor["bufferView"])[accessor.get("byteOffset", 0) :]
    indices = data[: accessor["count"] * _COMPONENT_BYTES[kind]].cast(_INDEX_FORMATS[kind])
    step = 1_000_000  # One call of `max` keeps the interpreter to itself.
    return max(max(indices[start : start + step]) for start in range(0, len(indices), step))
