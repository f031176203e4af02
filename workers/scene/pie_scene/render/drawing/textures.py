"""Images on surfaces."""

import copy
import io
import math
from typing import Self

import numpy as np
from PIL import Image

from pie_contracts import JsonObject
from pie_host_storage.images import upright_rgba
from pie_host_world.gltf.tiling import CLAMP, MIRROR, NEAREST
from pie_scene.render.drawing.arrays import Array, rows_at

_MAX_SIDE = 2048
_MAX_TEXELS = 32 * _MAX_SIDE**2


class Texture:
    """A mipmapped image, with its wrapping and filtering."""

    def __init__(self, data: bytes, among: int) -> None:
        """The more images its model has, the smaller each is kept."""
        side = min(_MAX_SIDE, math.isqrt(_MAX_TEXELS // among))
        image = upright_rgba(Image.open(io.BytesIO(data)))
        image.thumbnail((side, side))
        levels = [image]
        while max(levels[-1].size) > 1:
            levels.append(levels[-1].reduce(2))
        self._texels = np.concatenate([np.asarray(level).reshape(-1, 4) for level in levels])
        self._sizes = np.array([level.size for level in levels], np.int32)
        self._starts = np.cumsum([0, *self._sizes.prod(axis=1)[:-1]])
        self._wraps: tuple[object, object] = None, None
        self._blocky = False
        self.has_holes = bool((self._texels[: image.width * image.height, 3] < 128).any())
        self.longest_side = max(image.size)

    def under(self, sampler: JsonObject) -> Self:
        """It shares the texels."""
        twin = copy.copy(self)
        twin._wraps = sampler.get("wrapS"), sampler.get("wrapT")
        twin._blocky = sampler.get("magFilter") == NEAREST
        return twin

    def sample(self, uv: Array, footprint: Array) -> Array:
        """(4, n), as stored, from 0 to 1. `footprint` is how far uv moves in one pixel."""
        texels = np.fmax(footprint * int(self._sizes[0].max()), 1)
        level = np.minimum(np.log2(texels), len(self._sizes) - 1).astype(np.intp)
        width, height = size = rows_at(self._sizes, level)
        place = np.nan_to_num(uv * size.astype(np.float32) - 0.5)
        corner = np.floor(place)
        across, down = np.round(place - corner) if self._blocky else place - corner
        x, y = corner.astype(np.int32)
        left, right = (_wrapped(x + step, width, self._wraps[0]) for step in (0, 1))
        rows = (self._starts[level] + _wrapped(y + step, height, self._wraps[1]) * width for step in (0, 1))
        upper, lower = (
            rows_at(self._texels, row + left) * (1 - across) + rows_at(self._texels, row + right) * across
            for row in rows
        )
        blended: Array = (upper + (lower - upper) * down) / 255
        return blended


def _wrapped(index: Array, size: Array, mode: object) -> Array:
    if mode == CLAMP:
        wrapped: Array = np.clip(index, 0, size - 1)
    elif mode == MIRROR:
        wrapped = np.minimum(index % (2 * size), (-1 - index) % (2 * size))
    else:
        wrapped = index % size
    return wrapped
