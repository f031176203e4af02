"""Decoding a model's meshes into arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pie_contracts import Vector3
from pie_contracts.model import JsonObject
from pie_scene.gltf.document import Document, GltfError

Triangles = tuple[NDArray[np.float32], NDArray[np.uint32]]
"""Vertices (n, 3), and the indices of each triangle's corners (m, 3), anticlockwise from the front."""

_TYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC3": 3}
_LIST, _STRIP, _FAN = 4, 5, 6
_MAX_UNSTORED_VALUES = 10_000_000
# An import checks a model's structure, and not every field that is read here.
_MALFORMED = (GltfError, LookupError, TypeError, ValueError, OverflowError)


def triangles_of(model: Document, mesh: int) -> Triangles | None:
    """All of its parts together, without points and lines. None if a part is compressed or malformed."""
    vertices, corners, first = [], [], 0
    try:
        for part in _parts(model, mesh):
            if (mode := part.get("mode", _LIST)) not in (_LIST, _STRIP, _FAN):
                continue
            if "KHR_draco_mesh_compression" in part.get("extensions", {}) and not _is_stored(model, part):
                return None
            vertices.append(_positions(model, part))
            corners.append(_corners(_indices(model, part, len(vertices[-1])), mode) + np.uint32(first))
            first += len(vertices[-1])
    except _MALFORMED:
        return None
    if not sum(map(len, corners)):
        return None
    triangles = np.concatenate(vertices), np.concatenate(corners)
    for array in triangles:
        array.flags.writeable = False
    return triangles


def bounds_of(model: Document, mesh: int) -> tuple[Vector3, Vector3] | None:
    try:
        points = np.concatenate([_extremes(model, part) for part in _parts(model, mesh)])
    except _MALFORMED:
        return None
    return tuple(points.min(axis=0).tolist()), tuple(points.max(axis=0).tolist())


def _parts(model: Document, mesh: int) -> list[JsonObject]:
    return [part for part in model.item("meshes", mesh)["primitives"] if "POSITION" in part["attributes"]]


def _is_stored(model: Document, part: JsonObject) -> bool:
    return bool(model.item("accessors", part["attributes"]["POSITION"]).keys() & {"bufferView", "sparse"})


def _extremes(model: Document, part: JsonObject) -> NDArray[np.float32]:
    if _is_stored(model, part):
        return _positions(model, part)
    accessor = model.item("accessors", part["attributes"]["POSITION"])
    return _as_points(np.array([accessor["min"], accessor["max"]], dtype=np.float64), accessor)


def _positions(model: Document, part: JsonObject) -> NDArray[np.float32]:
    accessor = model.item("accessors", part["attributes"]["POSITION"])
    return _as_points(_values(model, accessor), accessor)


def _as_points(values: NDArray[Any], accessor: JsonObject) -> NDArray[np.float32]:
    if accessor.get("normalized"):
        values = np.maximum(values / np.iinfo(_TYPES[accessor["componentType"]]).max, -1)
    with np.errstate(over="ignore"):
        points = values.astype(np.float32)
    if points.shape[1:] != (3,) or not np.isfinite(points).all():
        raise GltfError("its positions are not three finite numbers each")
    return points


def _indices(model: Document, part: JsonObject, vertices: int) -> NDArray[np.uint32]:
    if "indices" not in part:
        return np.arange(vertices, dtype=np.uint32)
    indices = _values(model, model.item("accessors", part["indices"])).ravel()
    if indices.dtype.kind != "u" or indices.max() >= vertices:
        raise GltfError("its indices do not fit its vertices")
    return indices.astype(np.uint32)


def _corners(indices: NDArray[np.uint32], mode: int) -> NDArray[np.uint32]:
    if mode == _LIST:
        return indices[: len(indices) // 3 * 3].reshape(-1, 3)
    step = np.arange(max(0, len(indices) - 2))
    odd = step % 2
    places = (step, step + 1 + odd, step + 2 - odd) if mode == _STRIP else (step + 1, step + 2, step * 0)
    corners = indices[np.stack(places, axis=1)]
    # A strip jumps from one run to the next by repeating a vertex.
    proper: NDArray[np.uint32] = corners[(corners != np.roll(corners, 1, axis=1)).all(axis=1)]
    return proper


def _values(model: Document, accessor: JsonObject) -> NDArray[Any]:
    kind, shape = accessor["componentType"], (accessor["count"], _WIDTHS[accessor["type"]])
    if "bufferView" in accessor:
        values = _array(model, accessor, kind, shape)
    elif shape[0] <= _MAX_UNSTORED_VALUES:
        values = np.zeros(shape, _TYPES[kind])
    else:
        raise GltfError("an accessor with no data is too long")
    if sparse := accessor.get("sparse"):
        places = _array(model, sparse["indices"], sparse["indices"]["componentType"], (sparse["count"], 1))
        values = values.copy()
        values[places.ravel()] = _array(model, sparse["values"], kind, (sparse["count"], shape[1]))
    return values


def _array(model: Document, holder: JsonObject, kind: int, shape: tuple[int, int]) -> NDArray[Any]:
    """numpy refuses a shape that would run past the view."""
    index, number = holder["bufferView"], np.dtype(_TYPES[kind])
    stride = model.item("bufferViews", index).get("byteStride") or number.itemsize * shape[1]
    return np.ndarray(shape, number, model.view(index), holder.get("byteOffset", 0), (stride, number.itemsize))
