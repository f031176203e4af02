"""Vectors and colours in bulk. What is worked out for each pixel has its components first: (3, n)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

BATCH = 32_768
"""So many samples' temporaries stay in the processor's cache."""


def dot(a: Array, b: Array) -> Array:
    product: Array = a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
    return product


def cross(a: Array, b: Array) -> Array:
    return np.array([a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]])


def unit(vectors: Array) -> Array:
    """A vector of no length stays so."""
    scaled: Array = vectors / np.maximum(np.sqrt(dot(vectors, vectors)), np.finfo(vectors.dtype).tiny)
    return scaled


def column(values: Any) -> Array:
    """One vector or colour, shaped to combine with many."""
    return np.asarray(values, np.float32)[:, None]


def rows_at(table: Array, indices: Array) -> Array:
    """Those rows of an (m, ...) table, as (..., n)."""
    return np.ascontiguousarray(np.moveaxis(table.take(indices, axis=0), 0, -1))


def put(vectors: Array, at: Array, values: Array) -> None:
    """A component at a time, which numpy does several times faster."""
    for component, value in zip(vectors, values, strict=True):
        component[at] = value


def where(mask: Array) -> tuple[Array, Array]:
    """The rows and columns at which it is true. `nonzero` takes several times as long."""
    return np.divmod(np.flatnonzero(mask), max(mask.shape[1], 1))


def to_linear_light(srgb: Array) -> Array:
    return np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)


def to_srgb(light: Array) -> Array:
    return np.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)
