"""How a material's texture lies on a primitive. The workbench's viewport/textures.ts does the same in a shader."""

import math

from pie_contracts import Vector3
from pie_contracts.world.components import Material, Primitive

CLAMP, MIRROR, _REPEAT, NEAREST, _LINEAR, _MIPMAPPED = 33071, 33648, 10497, 9728, 9729, 9987
_MAX_CRISP_SIDE = 32
"""An image this small is pixel art, and is not smoothed when it is enlarged."""
_DOWN_THE_SIDE = {"sphere": math.pi / 2, "capsule": math.pi / 2 + 1, "cylinder": 1}

Sampler = tuple[tuple[str, int], ...]
"""The fields of glTF's."""
Tiles = tuple[tuple[float, float], ...]
"""For each of a primitive's surfaces, in their order: how many copies go across it, and down it."""


def tiles_on(primitive: Primitive, material: Material, scale: Vector3) -> Tiles:
    """`scale` is the length of each of the object's axes in the world."""
    x, y, z = (length / (material.tile_size or 1) for length in scale)
    side = max(math.floor(math.pi * (x + z) / 2 + 0.5), 1), y * _DOWN_THE_SIDE.get(primitive, 0)  # Whole, for no seam.
    tiles: Tiles = {
        "cube": ((z, y), (z, y), (x, y), (x, y), (x, z), (x, z)),
        "plane": ((x, z),),
        "quad": ((x, y),),
        "cylinder": ((x, z), side, (x, z)),
    }.get(primitive, (side,))
    return (given,) * len(tiles) if (given := _given_tiling(primitive, material)) else tiles


def sampler_of(primitive: Primitive, material: Material, longest_side: int) -> Sampler:
    """A picture that is fitted once must not show its other edge along its own."""
    wrap = CLAMP if _given_tiling(primitive, material) == (1, 1) else _REPEAT
    enlarged = NEAREST if longest_side <= _MAX_CRISP_SIDE else _LINEAR
    return ("magFilter", enlarged), ("minFilter", _MIPMAPPED), ("wrapS", wrap), ("wrapT", wrap)


def _given_tiling(primitive: Primitive, material: Material) -> tuple[float, float] | None:
    return material.tiling or ((1, 1) if primitive == "quad" and not material.tile_size else None)
