"""Reading a field of all of a mesh's or a curve's items at once."""

import zlib
from typing import Any

import numpy as np
from bpy.types import bpy_prop_collection
from numpy.typing import NDArray


def read_array(items: bpy_prop_collection, field: str, width: int, kind: type = np.float32) -> NDArray[Any]:
    rows: NDArray[Any] = np.empty((len(items), width), kind)
    items.foreach_get(field, rows.ravel())
    return rows


def checksum(items: bpy_prop_collection, field: str, width: int) -> int:
    return zlib.crc32(read_array(items, field, width).tobytes())
