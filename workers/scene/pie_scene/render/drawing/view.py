"""A point of view, and triangles as they are seen from it. Screen coordinates run from -1 to 1, rightwards and up."""

import math
from dataclasses import dataclass, replace

import numpy as np

from pie_scene.render.drawing.arrays import Array, column, cross, dot, unit
from pie_scene.render.drawing.clipping import Plane, clipped
from pie_scene.render.drawing.raster import NOTHING, OVERLAP, SLICE, Raster

_MAX_SLICES = 6
_OVERSCAN = 4
_WINDOW_STEP = 256
"""A window's sides are multiples of this, so that its buffer can be used again."""

Window = tuple[slice, slice]
"""Some rows and columns of a grid of samples."""


@dataclass(frozen=True)
class View:
    """A camera's position, axes and frustum."""

    origin: Array
    axes: Array
    """Its rows are right, up and forward."""
    half_width: float
    half_height: float
    """In perspective, these are measured one metre ahead."""
    perspective: bool
    near: float
    far: float = math.inf

    @property
    def _to_screen(self) -> Array:
        return np.asarray(self.axes / [[self.half_width], [self.half_height], [1]])

    def project(self, points: Array) -> Array:
        """(..., 3) points as x, y and depth. In perspective, x and y are still to be divided by depth."""
        projected: Array = (points.reshape(-1, 3) - self.origin) @ self._to_screen.T
        return projected.reshape(points.shape)

    def centred(self) -> "View":
        """For points that are measured from its origin."""
        return replace(self, origin=np.zeros(3))

    def misses(self, boxes: Array) -> Array:
        """For each of (n, 8, 3) boxes, whether it is surely out of sight."""
        x, y, depth = np.ascontiguousarray(self.project(boxes).T)
        edge = depth if self.perspective else 1
        beyond = [x > edge, -x > edge, y > edge, -y > edge, depth < self.near, depth > self.far]
        return np.asarray(np.any([side.all(axis=0) for side in beyond], axis=0))

    def faces(self, corners: Array, normals: Array) -> Array:
        """For each of (n, 3, 3) triangles with (3, n) normals, whether it sees the front."""
        return dot(normals, (corners[:, 0] - self.origin).T if self.perspective else self.axes[2]) < 0

    def locate(self, points: Array) -> tuple[Array, Array, Array]:
        """The screen x, y and depth of (3, n) points."""
        x, y, depth = self._to_screen.astype(np.float32) @ (points - column(self.origin))
        return (x / depth, y / depth, depth) if self.perspective else (x, y, depth)

    def across(self, x: Array, y: Array) -> Array:
        return np.asarray(column(self.axes[0] * self.half_width) * x + column(self.axes[1] * self.half_height) * y)

    def rays(self, x: Array, y: Array) -> Array:
        ahead = column(self.axes[2])
        return unit(self.across(x, y) + ahead) if self.perspective else np.broadcast_to(ahead, (3, len(x)))

    def points(self, x: Array, y: Array, depth: Array) -> Array:
        spread = depth if self.perspective else 1
        points: Array = self.across(x, y) * spread + column(self.axes[2]) * depth + column(self.origin)
        return points


def axes_towards(forward: Array) -> Array:
    """Upright. Looking straight up or down, +X is to the right."""
    forward = unit(forward / np.abs(forward).max())
    right = unit(np.cross(forward, (0, 1, 0))) if math.hypot(forward[0], forward[2]) > 1e-6 else np.eye(3)[0]
    return np.array([right, np.cross(right, forward), forward])


def centres(samples: int) -> Array:
    """Of so many samples from -1 to 1."""
    return ((np.arange(samples) + 0.5) * (2 / samples) - 1).astype(np.float32)


class Projection:
    """Triangles in screen space. Panda snaps corners to samples and rounds depth, so what is exact is found here."""

    def __init__(self, view: View, corners: Array) -> None:
        self.view = view
        self._corners = projected = view.project(corners)
        first, second, third = np.ascontiguousarray(projected.transpose(1, 2, 0))
        normal = cross(second - first, third - first)
        offset = dot(normal, first)
        nearest = np.minimum(np.minimum(first[2], second[2]), third[2])
        farthest = np.maximum(np.maximum(first[2], second[2]), third[2])
        if view.perspective:  # Then 1 / depth is linear across the screen, and otherwise depth itself is.
            self.facing = offset > 0
            plane = normal / offset
            limits = [1 / farthest, 1 / np.maximum(nearest, view.near)]
        else:
            self.facing = normal[2] > 0
            plane = np.array([-normal[0], -normal[1], offset]) / normal[2]
            limits = [nearest, farthest]
        beyond = 0 if view.perspective else np.inf
        self._planes = np.vstack([np.array([*plane, *limits]).T, [0, 0, 0, beyond, beyond]]).astype(
            np.float32, order="C"
        )
        self._drawable = np.isfinite(plane).all(axis=0) & (farthest > view.near) & (nearest < view.far)

    def depth(self, triangles: Array, x: Array, y: Array) -> Array:
        """Infinite for `NOTHING`."""
        linear = self._linear_depth(triangles, x, y)
        return 1 / linear if self.view.perspective else linear

    def _linear_depth(self, triangles: Array, x: Array, y: Array) -> Array:
        plane = self._planes.take(triangles, axis=0)
        linear = plane[..., 0] * x + plane[..., 1] * y + plane[..., 2]
        return np.asarray(np.minimum(np.maximum(linear, plane[..., 3]), plane[..., 4]))

    def depths(self, grid: Array) -> Array:
        """At every sample of a grid of triangles. It is worked out at the ends of each run of one in a row."""
        height, width = grid.shape
        is_first = np.ones(grid.shape, bool)
        np.not_equal(grid[:, 1:], grid[:, :-1], out=is_first[:, 1:])
        rows, columns = np.divmod(starts := np.flatnonzero(is_first), width)
        lengths, xs = np.diff(starts, append=grid.size), centres(width)
        ends = xs[np.array([columns, columns + lengths - 1])]
        first, last = self._linear_depth(grid[rows, columns], ends, -centres(height)[rows])
        slope = np.nan_to_num((last - first) / (ends[1] - ends[0]), posinf=0, neginf=0)
        depths = np.repeat(slope, lengths).reshape(grid.shape)
        depths *= xs
        depths += np.repeat(first - slope * ends[0], lengths).reshape(grid.shape)
        return 1 / depths if self.view.perspective else depths

    def edges(self) -> Array:
        """(n, 3, 3): for each corner, the factors of x, y and 1 in its weight."""
        first, second, third = corners = self._corners.transpose(1, 2, 0).copy()
        if not self.view.perspective:
            corners[:, 2] = 1
        edges = np.array([cross(second, third), cross(third, first), cross(first, second)])
        return np.ascontiguousarray((edges / np.abs(edges).max(axis=(0, 1))).transpose(2, 0, 1), np.float32)

    def window_around(self, among: Array, width: int, height: int, rows: slice) -> Window | None:
        """Some of these rows and of the columns, outside which these triangles are not seen."""
        corners, _ = self._within(among, width, height, (rows, slice(0, width)))
        if not len(corners):
            return None
        x, y = (corners[..., at] / (corners[..., 2] if self.view.perspective else 1) for at in (0, 1))
        return _span(-y, rows), _span(x, slice(0, width))

    def _within(self, among: Array, width: int, height: int, window: Window) -> tuple[Array, Array]:
        """What is left of them in a window, in its own screen space."""
        view, among = self.view, among[self._drawable[among]]
        corners = self._corners.take(among, axis=0)
        edge = corners[..., 2] if view.perspective else 1
        rows, columns = window
        planes: list[Plane] = []
        for axis, part, whole, sign in ((0, columns, width, 1), (1, rows, height, -1)):
            if (size := part.stop - part.start) != whole:
                middle = sign * ((part.start + part.stop) / whole - 1)
                corners[..., axis] = (corners[..., axis] - edge * middle) * (whole / size)
            reach = 1 + _OVERSCAN / size
            sides = [(side * (1 - axis), side * axis) for side in (1, -1)]
            planes += [(x, y, reach, 0) if view.perspective else (x, y, 0, reach) for x, y in sides]
        return clipped(corners, among, planes + _between(view.near, view.far))

    def nearest(self, among: Array, width: int, height: int, window: Window | None = None) -> Array:
        """The number of the nearest triangle at each sample of a grid, or of a window on it."""
        view, (rows, columns) = self.view, window or (slice(0, height), slice(0, width))
        corners, among = self._within(among, width, height, (rows, columns))
        width, height = columns.stop - columns.start, rows.stop - rows.start
        if not len(among):
            return np.full((height, width), NOTHING, np.int32)
        raster = Raster(width, height, perspective=view.perspective)
        near, far = corners[..., 2].min(), corners[..., 2].max()
        if view.perspective:
            near = max(near / OVERLAP, far / SLICE**_MAX_SLICES)
            for index in reversed(range(math.ceil(math.log(far / near, SLICE)))):
                start = near * SLICE**index
                within, numbers = clipped(corners, among, _between(start / OVERLAP, start * SLICE))
                raster.draw(within / start, numbers)
        else:
            margin = (far - near + view.half_height) / 100
            corners[..., 2] = (corners[..., 2] - near + margin) / (far - near + 2 * margin)
            raster.draw(corners, among)
        return raster.numbers()


def _span(places: Array, within: slice) -> slice:
    """The samples that hold these places, which run from -1 to 1 over all of them."""
    size = within.stop - within.start
    first, last = ((place + 1) / 2 * size for place in (places.min(), places.max()))
    length = min(math.ceil((last - first + 2 * _OVERSCAN) / _WINDOW_STEP) * _WINDOW_STEP, size)
    start = within.start + min(max(math.floor(first) - _OVERSCAN // 2, 0), size - length)
    return slice(start, start + length)


def _between(near: float, far: float) -> list[Plane]:
    return [(0, 0, 1, -near), (0, 0, -1, far)]
