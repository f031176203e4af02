"""Surfaces that lie just over another, as a road does on the ground. Panda's depth is too rough to tell them apart."""

import numpy as np

from pie_scene.render.drawing.arrays import Array, cross, dot, unit, where
from pie_scene.render.drawing.raster import NOTHING
from pie_scene.render.drawing.threads import in_strips
from pie_scene.render.drawing.triangles import Triangles
from pie_scene.render.drawing.view import Projection

_CLOSE, _LARGE = 2, 8
"""In samples."""


def decal_layers(triangles: Triangles, projection: Projection, among: Array, samples_high: int) -> list[Array]:
    """Of planes that are stacked closely, all but the lowest, with neighbours in different layers."""
    view = projection.view
    first, second, third = (triangles.corners[among] @ view.axes[2]).T
    depths = np.maximum(np.maximum(abs(first), abs(second)), abs(third)) if view.perspective else np.ones(len(among))
    sample = depths * 2 * view.half_height / samples_high
    large = triangles.widths[among] > _LARGE * sample
    among, sample = among[large], sample[large]
    first, second, third = triangles.corners[among].transpose(1, 2, 0)
    normals = unit(cross(second - first, third - first) * np.where(projection.facing[among], 1, -1))
    bearings = np.round(normals.T * 1000) @ (1, 2**12, 2**24)
    heights = dot(normals, first)
    order = np.lexsort((heights, bearings))
    among, sample, gaps = among[order], sample[order], np.diff(heights[order], prepend=-np.inf)
    apart = (np.diff(bearings[order], prepend=np.inf) != 0) | (gaps > _CLOSE * sample)
    steps = np.cumsum((gaps > sample / 1000) & (np.diff(triangles.piece[among], prepend=NOTHING) != 0))
    levels = steps - np.maximum.accumulate(np.where(apart, steps, 0))
    return [layer for odd in (1, 0) if len(layer := among[(levels > 0) & (levels % 2 == odd)])]


def lay_over(grid: Array, decals: Array, projection: Projection, xs: Array, ys: Array) -> None:
    """Put each decal in the grid wherever it is truly nearer."""

    def in_strip(strip: slice) -> None:
        under, over = grid[strip], decals[strip]
        rows, columns = where((over != NOTHING) & (over != under))
        numbers, x, y = over[rows, columns], xs[columns], ys[strip][rows]
        nearer = projection.depth(numbers, x, y) < projection.depth(under[rows, columns], x, y)
        under[rows[nearer], columns[nearer]] = numbers[nearer]

    in_strips(in_strip, len(grid))
