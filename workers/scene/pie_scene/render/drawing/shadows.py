"""Shadow maps, for the sun and for lamps."""

import math
from itertools import pairwise

import numpy as np

from pie_scene.render.drawing.arrays import Array, column, dot
from pie_scene.render.drawing.view import Projection, View, axes_towards, centres

_SUN_TEXELS, _SPOT_TEXELS, _POINT_TEXELS = 1280, 1024, 512
_CASCADE = 3.5
_MAX_CASCADES = 4
_STEPS = np.arange(-2, 3)
_PROBES = [(0, 0), (-2, -2), (-2, 2), (2, -2), (2, 2), (-1, 0), (1, 0), (0, -1), (0, 1)]
_MAX_SPOT_ANGLE = math.radians(65)


class ShadowMap:
    """The depth of the nearest surface at each texel, as a light sees it."""

    def __init__(self, view: View, casters: Array, size: int) -> None:
        self._view, self._size = view, size
        projection = Projection(view, casters)
        # A lamp shines out of the bulb that it is in, since that shows it only the backs of its faces.
        among = np.flatnonzero(projection.facing) if view.perspective else np.arange(len(casters))
        nearest, across = projection.nearest(among, size, size), centres(size)
        rows = [slice(top, top + 32) for top in range(0, size, 32)]
        self._depths = np.concatenate([projection.depth(nearest[at], across, -across[at, None]) for at in rows]).ravel()

    def light(self, points: Array, faces: Array) -> tuple[Array, Array]:
        """Which of the points it covers, and how much light reaches each of those."""
        view, size = self._view, self._size
        texel: Array | float = 2 * max(view.half_width, view.half_height) / size
        if view.perspective:
            texel = texel * dot(points - column(view.origin), column(view.axes[2]))
        x, y, depth = view.locate(points + faces * (2.8 * texel))  # Lifted, or a surface would shade itself.
        depth = depth - texel
        covered = (np.maximum(np.abs(x), np.abs(y)) < 1 - 6 / size) & (depth > view.near)
        across, down, depth = (1 + x[covered]) * (size / 2), (1 - y[covered]) * (size / 2), depth[covered]
        middle = down.astype(np.intp) * size + across.astype(np.intp)
        probes = [self._depths.take(middle + (row * size + step)) > depth for row, step in _PROBES]
        light = probes[0].astype(np.float32)
        edge = np.flatnonzero(np.logical_or.reduce(probes) != np.logical_and.reduce(probes))
        taps = self._depths.take(middle[edge] + (_STEPS[:, None] * size + _STEPS)[..., None]) > depth[edge]
        light[edge] = (taps * _blur(down[edge] % 1)[:, None] * _blur(across[edge] % 1)).sum(axis=(0, 1))
        return covered, light


def _blur(within: Array) -> Array:
    """The weights of five texels in a row, for points so far across the middle one."""
    weights: Array = np.maximum(2.5 - np.abs(column(_STEPS) + 0.5 - within), 0)
    weights /= weights.sum(axis=0)
    return weights


def light_through(maps: list[ShadowMap], points: Array, faces: Array) -> Array:
    """From 0 to 1. The first map that covers a point decides."""
    light = np.ones(points.shape[1], np.float32)
    left = np.arange(len(light))
    for shadow in maps:
        covered, found = shadow.light(points, faces)
        light[left[covered]] = found
        rest = np.flatnonzero(~covered)
        left, points, faces = left[rest], points.take(rest, axis=1), faces.take(rest, axis=1)
    return light


def sun_maps(direction: Array, casters: Array, seen: Array, depths: Array) -> list[ShadowMap]:
    """Fitted to the (3, n) points in view, with finer maps for those at lesser `depths`."""
    axes = axes_towards(direction)
    if direction[1] < 0:  # Then the ground shades nothing, and the maps need cover only what stands on it.
        casters = casters[(casters[..., 1] > seen[1].min() + 1e-4 * np.abs(seen).max()).any(axis=1)]
    if not len(casters):
        return []
    outline = axes[:2] @ casters.reshape(-1, 3).T
    near, far = float(depths.min()), float(depths.max())
    cascades = min(max(math.ceil(math.log(far / near, _CASCADE)), 1), _MAX_CASCADES)
    maps = []
    for start, end in pairwise(np.geomspace(near, far, cascades + 1)):
        local = axes @ seen[:, (depths >= start * 0.9) & (depths <= end * 1.1)]
        low = np.maximum(local[:2].min(axis=1, initial=np.inf), outline.min(axis=1))
        high = np.minimum(local[:2].max(axis=1, initial=-np.inf), outline.max(axis=1))
        if (high > low).all():
            half = np.maximum(high - low, (high - low).max() / 2) * 0.55
            middle = np.array([*(low + high) / 2, local[2].max()])
            view = View(middle @ axes, axes, half[0], half[1], False, -math.inf, np.ptp(local[2]) + half.max())
            maps.append(ShadowMap(view, casters, _SUN_TEXELS))
    return maps


def lamp_maps(position: Array, direction: Array, half_angle: float, casters: Array, reach: float) -> list[ShadowMap]:
    if half_angle <= _MAX_SPOT_ANGLE:
        directions, half, size = [direction], math.tan(half_angle) * 1.05, _SPOT_TEXELS
    else:
        directions, half, size = [*np.eye(3), *-np.eye(3)], 1.05, _POINT_TEXELS
    views = (View(position, axes_towards(each), half, half, True, reach / 4000, reach) for each in directions)
    return [ShadowMap(view, casters, size) for view in views]
