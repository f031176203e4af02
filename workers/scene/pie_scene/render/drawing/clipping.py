"""Cutting triangles to a view. Panda would do it in single precision, which cracks a wide ground."""

import numpy as np

from pie_scene.render.drawing.arrays import Array

Plane = tuple[float, float, float, float]
"""It keeps the side where ax + by + cz + d is not negative."""


def clipped(corners: Array, numbers: Array, planes: list[Plane]) -> tuple[Array, Array]:
    """What is left of (n, 3, 3) triangles, and the number of the one that each came from."""
    table = np.array(planes)
    outside = (table[:, :3] @ corners.reshape(-1, 3).T < -table[:, 3:]).reshape(len(planes), -1, 3)
    first, second, third = outside.transpose(2, 0, 1)
    if not (is_cut := (first | second | third).any(axis=0)).any():
        return corners, numbers
    partly = is_cut & ~(first & second & third).any(axis=0)
    pieces, sources = _cut(corners[partly], numbers[partly], planes)
    whole = np.flatnonzero(~is_cut)
    return np.concatenate([corners.take(whole, axis=0), pieces]), np.concatenate([numbers[whole], sources])


def _cut(corners: Array, numbers: Array, planes: list[Plane]) -> tuple[Array, Array]:
    for *normal, offset in planes:
        heights = (corners.reshape(-1, 3) @ normal + offset).reshape(-1, 3)
        inside = heights >= 0
        kept = inside[:, 0].astype(np.int8) + inside[:, 1] + inside[:, 2]
        if (kept == 3).all():
            continue
        tips, bases = np.flatnonzero(kept == 1), np.flatnonzero(kept == 2)
        tip, left, right = _from_the_top(corners[tips], heights[tips])
        top, second, cut = _from_the_top(corners[bases], heights[bases])
        pieces = [
            (tip[0], _crossing(tip, left), _crossing(tip, right)),
            (top[0], second[0], _crossing(top, cut)),
            (second[0], _crossing(second, cut), _crossing(top, cut)),
        ]
        corners = np.concatenate([corners[kept == 3], *(np.stack(piece, axis=1) for piece in pieces)])
        numbers = np.concatenate([numbers[kept == 3], numbers[tips], numbers[bases], numbers[bases]])
    return corners, numbers


def _from_the_top(corners: Array, heights: Array) -> list[tuple[Array, Array]]:
    rows = np.arange(len(corners))
    return [(corners[rows, at], heights[rows, at, None]) for at in np.argsort(-heights, axis=1).T]


def _crossing(kept: tuple[Array, Array], lost: tuple[Array, Array]) -> Array:
    (inner, above), (outer, below) = kept, lost
    point: Array = (outer * above - inner * below) / (above - below)
    return point
