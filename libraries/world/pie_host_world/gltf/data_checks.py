"""Whether a glTF's accessors and indices fit the data that it has."""

from typing import Literal

from pie_contracts import JsonObject
from pie_host_world.gltf.document import GltfDocument, GltfError
from pie_host_world.gltf.limits import MAX_ACCESSOR_BYTES, check_amount, check_instances

_COMPONENT_BYTES = {5120: 1, 5121: 1, 5122: 2, 5123: 2, 5125: 4, 5126: 4}
_INDEX_FORMATS: dict[int, Literal["B", "H", "I"]] = {5121: "B", 5123: "H", 5125: "I"}
_COMPONENTS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT2": 4, "MAT3": 9, "MAT4": 16}


def check_data(document: GltfDocument) -> None:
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


def _check_accessor(document: GltfDocument, accessor: JsonObject, name: str) -> None:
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


def _check_sparse_places(document: GltfDocument) -> None:
    for position, accessor in enumerate(document.items("accessors")):
        if sparse := accessor.get("sparse"):
            last = _largest_index(document, sparse["indices"] | {"count": sparse["count"]})
            if last >= accessor["count"]:
                raise GltfError(f"accessors[{position}].sparse changes element {last:,} of {accessor['count']:,}")


def _check_fit(document: GltfDocument, holder: JsonObject, count: int, size: int, name: str) -> None:
    view = document.item("bufferViews", holder["bufferView"])
    stride = view.get("byteStride") or size
    if stride < size:
        raise GltfError(f"{name} has elements of {size} bytes, and its buffer view has a `byteStride` of {stride}")
    if (end := holder.get("byteOffset", 0) + (count - 1) * stride + size) > view["byteLength"]:
        raise GltfError(
            f"{name} has a count of {count:,}, which needs {end:,} bytes, "
            f"and its buffer view has {view['byteLength']:,}"
        )


def _largest_index(document: GltfDocument, accessor: JsonObject) -> int:
    kind = accessor["componentType"]
    if "bufferView" not in accessor or "sparse" in accessor or kind not in _INDEX_FORMATS:
        return 0
    data = document.view(accessor["bufferView"])[accessor.get("byteOffset", 0) :]
    indices = data[: accessor["count"] * _COMPONENT_BYTES[kind]].cast(_INDEX_FORMATS[kind])
    step = 1_000_000  # One call of `max` keeps the interpreter to itself.
    return max(max(indices[start : start + step]) for start in range(0, len(indices), step))
