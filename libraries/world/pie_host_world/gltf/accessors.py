"""A glTF's vertex data as arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pie_contracts import JsonObject
from pie_host_world.gltf.document import FAN, LIST, STRIP, GltfDocument, GltfError

Array = NDArray[Any]

_TYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
_MAX_UNSTORED_VALUES = 10_000_000


def read_accessor(document: GltfDocument, index: int, rows: Array | None = None) -> Array:
    """(count, width), or only those rows, with normalized integers as fractions."""
    accessor = document.item("accessors", index)
    kind, shape = _TYPES[accessor["componentType"]], (accessor["count"], _WIDTHS[accessor["type"]])
    if "bufferView" not in accessor and shape[0] > _MAX_UNSTORED_VALUES:
        raise GltfError("an accessor with no data is too long")
    values = _stored(document, accessor, kind, shape) if "bufferView" in accessor else np.zeros(shape, kind)
    if sparse := accessor.get("sparse"):
        places = _stored(document, sparse["indices"], _TYPES[sparse["indices"]["componentType"]], (sparse["count"], 1))
        values = values.copy()
        values[places.ravel()] = _stored(document, sparse["values"], kind, (sparse["count"], shape[1]))
    return normalized(values if rows is None else values[rows], accessor)


def normalized(values: Array, accessor: JsonObject) -> Array:
    kind = _TYPES[accessor["componentType"]]
    return np.maximum(values / np.iinfo(kind).max, -1) if accessor.get("normalized") else values


def triangle_indices(document: GltfDocument, part: JsonObject) -> Array:
    """(m, 3). Points and lines have none."""
    if (mode := part.get("mode", LIST)) not in (LIST, STRIP, FAN) or "POSITION" not in part["attributes"]:
        return np.empty((0, 3), np.intp)
    vertices = document.item("accessors", part["attributes"]["POSITION"])["count"]
    if "indices" not in part:
        indices = np.arange(vertices)
    elif (indices := read_accessor(document, part["indices"]).ravel()).dtype.kind != "u" or indices.max() >= vertices:
        raise GltfError("its indices do not fit its vertices")
    if mode == LIST:
        return indices[: len(indices) // 3 * 3].reshape(-1, 3)
    step = np.arange(len(indices) - 2)
    places = (step, step + 1 + step % 2, step + 2 - step % 2) if mode == STRIP else (step + 1, step + 2, step * 0)
    corners = indices.take(np.stack(places, axis=1))
    # A strip jumps from one run to the next by repeating a vertex.
    proper: Array = corners[(corners != np.roll(corners, 1, axis=1)).all(axis=1)]
    return proper


def _stored(document: GltfDocument, holder: JsonObject, kind: str, shape: tuple[int, int]) -> Array:
    """numpy refuses a shape that would run past the view."""
    view, size = holder["bufferView"], np.dtype(kind).itemsize
    stride = document.item("bufferViews", view).get("byteStride") or size * shape[1]
    return np.ndarray(shape, kind, document.view(view), holder.get("byteOffset", 0), (stride, size))
