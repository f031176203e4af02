"""Surfaces that lie just over another, as a road does on the ground. Panda's depth is too rough to tell them apart."""

import numpy as np

from pie_scene.render.drawing.arrays import Array, unit
from pie_scene.render.drawing.raster import NOTHING
from pie_scene.render.drawing.triangles import Triangles
from pie_scene.render.drawing.view import Projection

_CLOSE, _LARGE = 2, 8
"""In samples."""


def decal_layers(triangles: Triangles, projection: Projection, among: Array, samples_high: int) -> list[Array]:
    """Of planes that are stacked closely, all but the lowest, with neighbours in different layers."""
    view, corners = projection.view, triangles.corners[among]
    first, second, third = corners.transpose(1, 0, 2)
    normals = np.cross(second - first, third - first) * np.where(projection.facing[among], 1, -1)[:, None]
    depths = np.abs(view.project(corners)[..., 2]).max(axis=1) if view.perspective else np.ones(len(among))
    sample = depths * 2 * view.half_height / samples_high
    large = np.linalg.norm(normals, axis=1) > (_LARGE * sample) ** 2
    among, sample, normals = among[large], sample[large], unit(normals[large].T).T
    bearings = np.round(normals * 1000) @ (1, 2**12, 2**24)
    heights = np.einsum("ij,ij->i", normals, first[large])
    order = np.lexsort((heights, bearings))
    among, sample, gaps = among[order], sample[order], np.diff(heights[order], prepend=-np.inf)
    apart = (np.diff(bearings[order], prepend=np.inf) != 0) | (gaps > _CLOSE * sample)
    steps = np.cumsum((gaps > sample / 1000) & (np.diff(triangles.piece[among], prepend=NOTHING) != 0))
    levels = steps - np.maximum.accumulate(np.where(apart, steps, 0))
    return [layer for odd in (1, 0) if len(layer := among[(levels > 0) & (levels % 2 == odd)])]


def lay_over(grid: Array, decals: Array, projection: Projection, xs: Array, ys: Array) -> None:
    """Put each decal in the grid wherever it is truly nearer."""
    rows, columns = np.divmod(np.flatnonzero((decals != NOTHING) & (decals != grid)), grid.shape[1])
    over, under = (projection.depth(each[rows, columns], xs[columns], ys[rows]) for each in (decals, grid))
    at = rows[over < under], columns[over < under]
    grid[at] = decals[at]
