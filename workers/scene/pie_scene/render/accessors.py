"""A glTF's vertex data as arrays."""

import numpy as np

from pie_contracts.model import JsonObject
from pie_scene.gltf.document import Document
from pie_scene.render.arrays import Array

_TYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
_LIST, _STRIP, _FAN = 4, 5, 6


def read_accessor(document: Document, index: int) -> Array:
    """(count, width), with normalized integers as fractions."""
    accessor = document.item("accessors", index)
    kind, shape = _TYPES[accessor["componentType"]], (accessor["count"], _WIDTHS[accessor["type"]])
    values = _stored(document, accessor, kind, shape) if "bufferView" in accessor else np.zeros(shape, kind)
    if sparse := accessor.get("sparse"):
        places = _stored(document, sparse["indices"], _TYPES[sparse["indices"]["componentType"]], (sparse["count"], 1))
        values = values.copy()
        values[places.ravel()] = _stored(document, sparse["values"], kind, (sparse["count"], shape[1]))
    return np.maximum(values / np.iinfo(kind).max, -1) if accessor.get("normalized") else values


def triangle_indices(document: Document, part: JsonObject) -> Array:
    """(m, 3). Points and lines have none."""
    if (mode := part.get("mode", _LIST)) not in (_LIST, _STRIP, _FAN) or "POSITION" not in part["attributes"]:
        return np.empty((0, 3), np.intp)
    if "indices" in part:
        indices = read_accessor(document, part["indices"]).ravel()
    else:
        indices = np.arange(document.item("accessors", part["attributes"]["POSITION"])["count"])
    if mode == _LIST:
        return indices[: len(indices) // 3 * 3].reshape(-1, 3)
    step = np.arange(len(indices) - 2)
    places = (step, step + 1 + step % 2, step + 2 - step % 2) if mode == _STRIP else (step + 1, step + 2, step * 0)
    return indices.take(np.stack(places, axis=1))


def _stored(document: Document, holder: JsonObject, kind: str, shape: tuple[int, int]) -> Array:
    view, size = holder["bufferView"], np.dtype(kind).itemsize
    stride = document.item("bufferViews", view).get("byteStride") or size * shape[1]
    return np.ndarray(shape, kind, document.view(view), holder.get("byteOffset", 0), (stride, size))
