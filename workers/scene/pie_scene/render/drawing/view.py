"""A point of view, and triangles as they are seen from it. Screen coordinates run from -1 to 1, rightwards and up."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pie_scene.render.drawing.arrays import Array, column, rows_at, unit
from pie_scene.render.drawing.clipping import Plane, clipped
from pie_scene.render.drawing.raster import NOTHING, OVERLAP, SLICE, Raster

_MAX_SLICES = 6
_OVERSCAN = 4
_WHOLE = (1.0, -1.0)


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
        first, second, third = projected.transpose(1, 0, 2)
        normal = np.cross(second - first, third - first)
        offset = np.einsum("ij,ij->i", normal, first)
        nearest = np.minimum(np.minimum(first[:, 2], second[:, 2]), third[:, 2])
        farthest = np.maximum(np.maximum(first[:, 2], second[:, 2]), third[:, 2])
        if view.perspective:  # Then 1 / depth is linear across the screen, and otherwise depth itself is.
            self.facing = offset > 0
            plane = normal / offset[:, None]
            limits = [1 / farthest, 1 / np.maximum(nearest, view.near)]
        else:
            self.facing = normal[:, 2] > 0
            plane = np.column_stack([-normal[:, :2], offset]) / normal[:, 2:]
            limits = [nearest, farthest]
        beyond = 0 if view.perspective else np.inf
        self._planes = np.vstack([np.column_stack([plane, *limits]), [0, 0, 0, beyond, beyond]]).astype(np.float32)
        self._drawable = np.isfinite(plane).all(axis=1) & (farthest > view.near) & (nearest < view.far)

    def depth(self, triangles: Array, x: Array, y: Array) -> Array:
        """Infinite for `NOTHING`."""
        plane = self._planes.take(triangles, axis=0)
        linear = plane[..., 0] * x + plane[..., 1] * y + plane[..., 2]
        linear = np.minimum(np.maximum(linear, plane[..., 3]), plane[..., 4])
        return 1 / linear if self.view.perspective else linear

    def weights(self, triangles: Array, x: Array, y: Array) -> Array:
        """Of each triangle's three corners. They may be negative just outside it."""
        edges = rows_at(self._edges, triangles)
        weights: Array = edges[:, 0] * x + edges[:, 1] * y + edges[:, 2]
        weights /= weights[0] + weights[1] + weights[2]
        return weights

    @cached_property
    def _edges(self) -> Array:
        corners = self._corners.copy()
        if not self.view.perspective:
            corners[..., 2] = 1
        edges = np.cross(np.roll(corners, -1, axis=1), np.roll(corners, -2, axis=1))
        return np.asarray(edges / np.abs(edges).max(axis=(1, 2), keepdims=True), np.float32)

    def nearest(self, among: Array, width: int, height: int, band: tuple[float, float] = _WHOLE) -> Array:
        """The number of the nearest triangle at each sample. `band` is the screen y of the top and of the bottom."""
        view, among = self.view, among[self._drawable[among]]
        corners = self._corners[among]
        edge = corners[..., 2] if view.perspective else 1
        top, bottom = band
        corners[..., 1] = (corners[..., 1] - edge * (top + bottom) / 2) * 2 / (top - bottom)
        wide, high = 1 + _OVERSCAN / width, 1 + _OVERSCAN / height
        sides = [(1, 0, wide), (-1, 0, wide), (0, 1, high), (0, -1, high)]
        planes: list[Plane] = [(x, y, reach, 0) if view.perspective else (x, y, 0, reach) for x, y, reach in sides]
        corners, among = clipped(corners, among, planes + _between(view.near, view.far))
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


def _between(near: float, far: float) -> list[Plane]:
    return [(0, 0, 1, -near), (0, 0, -1, far)]
