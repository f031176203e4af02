"""Shadow maps, for the sun and for lamps."""

import math
from functools import reduce
from itertools import pairwise

import numpy as np

from pie_scene.render.drawing.arrays import Array, column, dot
from pie_scene.render.drawing.casters import Casters
from pie_scene.render.drawing.threads import THREADS
from pie_scene.render.drawing.view import Projection, View, axes_towards

_SUN_TEXELS, _SPOT_TEXELS, _POINT_TEXELS = 1280, 1024, 512
_CASCADE = 3.5
_MAX_CASCADES = 4
_CELL = 8
_STEPS = np.arange(-2, 3)
_PROBES = np.array([(0, 0), (-2, -2), (-2, 2), (2, -2), (2, 2), (-1, 0), (1, 0), (0, -1), (0, 1)])
_MAX_SPOT_ANGLE = math.radians(65)


class ShadowMap:
    """The depth of the nearest surface at each texel, as a light sees it."""

    def __init__(self, view: View, casters: Casters, size: int) -> None:
        self._view, self._size = view, size
        projection = Projection(view, corners := casters.seen_by(view, size))
        nearest = projection.nearest(np.arange(len(corners)), size, size)
        self._texels = THREADS.submit(lambda: (projection.depths(nearest).ravel(), _plain_cells(nearest).ravel()))

    def light(self, points: Array, faces: Array) -> tuple[Array, Array, Array]:
        """Which of the points it covers, and for each of those how much light reaches it, and the finest detail."""
        view, size, (depths, plain) = self._view, self._size, self._texels.result()
        texel: Array | float = 2 * max(view.half_width, view.half_height) / size
        if view.perspective:
            texel = texel * dot(points - column(view.origin), column(view.axes[2]))
        x, y, depth = view.locate(points + faces * (2.8 * texel))  # Lifted, or a surface would shade itself.
        depth = depth - texel
        covered = (np.maximum(np.abs(x), np.abs(y)) < 1 - 6 / size) & (depth > view.near)
        if not covered.all():
            x, y, depth, texel = (np.broadcast_to(each, x.shape)[covered] for each in (x, y, depth, texel))
        across, down = (1 + x) * (size / 2), (1 - y) * (size / 2)
        rows, columns = down.astype(np.intp), across.astype(np.intp)
        middle = rows * size + columns
        light = (depths.take(middle) > depth).astype(np.float32)
        is_plain = plain.take(rows // _CELL * (size // _CELL) + columns // _CELL)
        unsure = np.flatnonzero(~is_plain)
        probes = depths.take(middle[unsure] + (_PROBES @ (size, 1))[:, None]) > depth[unsure]
        edge = unsure[probes.any(axis=0) != probes.all(axis=0)]
        taps = depths.take(middle[edge] + (_STEPS[:, None] * size + _STEPS)[..., None]) > depth[edge]
        light[edge] = (taps * _blur(down[edge] % 1)[:, None] * _blur(across[edge] % 1)).sum(axis=(0, 1))
        return covered, light, (is_plain * np.float32(2 * _CELL) + len(_STEPS)) * texel


def _plain_cells(grid: Array) -> Array:
    """For each square cell of texels, whether it and the eight around it show one triangle only."""
    rows = grid.reshape(-1, _CELL, grid.shape[1])
    extremes = []
    for extreme in (np.minimum, np.maximum):
        cells = np.pad(
            reduce(extreme, extreme.reduce(rows, axis=1).reshape(-1, _CELL).T).reshape(len(rows), -1), 1, "edge"
        )
        cells = reduce(extreme, (cells[:-2], cells[1:-1], cells[2:]))
        extremes.append(reduce(extreme, (cells[:, :-2], cells[:, 1:-1], cells[:, 2:])))
    return np.asarray(extremes[0] == extremes[1])


def _blur(within: Array) -> Array:
    """The weights of five texels in a row, for points so far across the middle one."""
    weights: Array = np.maximum(2.5 - np.abs(column(_STEPS) + 0.5 - within), 0)
    weights /= weights.sum(axis=0)
    return weights


def light_through(maps: list[ShadowMap], points: Array, faces: Array) -> tuple[Array, Array]:
    """From 0 to 1, and how wide a shadow's finest detail may be. The first map that covers a point decides."""
    light, detail = np.ones(points.shape[1], np.float32), np.full(points.shape[1], np.inf, np.float32)
    left = np.arange(len(light))
    for shadow in maps:
        covered, found, finest = shadow.light(points, faces)
        at = left[covered]
        light[at], detail[at] = found, finest
        rest = np.flatnonzero(~covered)
        left, points, faces = left[rest], points.take(rest, axis=1), faces.take(rest, axis=1)
    return light, detail


def sun_maps(direction: Array, casters: Casters, seen: Array, depths: Array) -> list[ShadowMap]:
    """Fitted to the (3, n) points in view, with finer maps for those at lesser `depths`."""
    axes = axes_towards(direction)
    if not (outline := axes[:2] @ casters.outline().T).size:
        return []
    least, most = outline.min(axis=1), outline.max(axis=1)
    near, far = float(depths.min()), float(depths.max())
    cascades = min(max(math.ceil(math.log(far / near, _CASCADE)), 1), _MAX_CASCADES)
    maps = []
    for start, end in pairwise(np.geomspace(near, far, cascades + 1)):
        local = axes @ seen[:, (depths >= start * 0.9) & (depths <= end * 1.1)]
        low = np.maximum(local[:2].min(axis=1, initial=np.inf), least)
        high = np.minimum(local[:2].max(axis=1, initial=-np.inf), most)
        if (high > low).all():
            half = np.maximum(high - low, (high - low).max() / 2) * 0.55
            middle = np.array([*(low + high) / 2, local[2].max()])
            view = View(middle @ axes, axes, half[0], half[1], False, -math.inf, np.ptp(local[2]) + half.max())
            maps.append(ShadowMap(view, casters, _SUN_TEXELS))
    return maps


def lamp_maps(position: Array, direction: Array, half_angle: float, casters: Casters, reach: float) -> list[ShadowMap]:
    if half_angle <= _MAX_SPOT_ANGLE:
        directions, half, size = [direction], math.tan(half_angle) * 1.05, _SPOT_TEXELS
    else:
        directions, half, size = [*np.eye(3), *-np.eye(3)], 1.05, _POINT_TEXELS
    views = (View(position, axes_towards(each), half, half, True, reach / 4000, reach) for each in directions)
    return [ShadowMap(view, casters, size) for view in views]
