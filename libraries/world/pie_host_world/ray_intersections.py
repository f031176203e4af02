"""Where a ray enters a shape that is centred on the origin. A ray that starts inside a solid does not hit it."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from pie_contracts import Vector3
from pie_contracts.world.transforms import cross, dot

if TYPE_CHECKING:
    from pie_host_world.gltf.triangles import Triangles

_EDGE = 1e-7
"""Triangles overlap by this much, so that a ray cannot slip between two."""
_TRIANGLES_AT_ONCE = 100_000


class Ray(NamedTuple):
    """A half-line. Distances are in lengths of its direction, so they are the same in every space."""

    origin: Vector3
    direction: Vector3

    def at(self, distance: float) -> Vector3:
        (x, y, z), (dx, dy, dz) = self
        return x + dx * distance, y + dy * distance, z + dz * distance

    def seen_from(self, point: Vector3) -> "Ray":
        x, y, z = self.origin
        return Ray((x - point[0], y - point[1], z - point[2]), self.direction)

    def passes_within(self, radius: float, point: Vector3) -> bool:
        """For a direction of length 1."""
        return math.hypot(*cross(*self.seen_from(point))) <= radius


class Hit(NamedTuple):
    """Where a ray enters a shape."""

    distance: float
    normal: Vector3


def hit_shape(ray: Ray, kind: str, size: Vector3) -> Hit | None:
    """A sphere, an upright capsule or cylinder, or otherwise a box."""
    radius = max(size[0], size[2]) / 2
    match kind:
        case "sphere":
            hits = _ball(ray, max(size) / 2)
        case "capsule":
            hits = _capsule(ray, radius, max(0, size[1] / 2 - radius))
        case "cylinder":
            hits = _cylinder(ray, radius, size[1] / 2)
        case _:
            hits = _box(ray, size)
    # Each shape is convex, so the line enters it once. If that is behind the origin, the ray is inside or past it.
    entry = min(hits, default=None)
    return entry if entry and entry.distance >= 0 else None


def _ball(ray: Ray, radius: float) -> Iterator[Hit]:
    if speed := dot(ray.direction, ray.direction):
        closest = -dot(*ray) / speed
        if (depth := radius * radius - dot(ray.at(closest), ray.at(closest))) >= 0:
            distance = closest - math.sqrt(depth / speed)
            yield Hit(distance, ray.at(distance))


def _tube(ray: Ray, radius: float, half_height: float) -> Iterator[Hit]:
    from_above = Ray(*((x, 0.0, z) for x, _, z in ray))
    return (hit for hit in _ball(from_above, radius) if abs(ray.at(hit.distance)[1]) <= half_height)


def _capsule(ray: Ray, radius: float, half_height: float) -> Iterator[Hit]:
    yield from _tube(ray, radius, half_height)
    for y in (-half_height, half_height):
        yield from _ball(ray.seen_from((0, y, 0)), radius)


def _cylinder(ray: Ray, radius: float, half_height: float) -> Iterator[Hit]:
    yield from _tube(ray, radius, half_height)
    yield from (hit for hit in _face(ray, 1, half_height) if math.hypot(*ray.at(hit.distance)[::2]) <= radius)


def _box(ray: Ray, size: Vector3) -> Iterator[Hit]:
    for axis in range(3):
        for hit in _face(ray, axis, size[axis] / 2):
            point = ray.at(hit.distance)
            if all(abs(point[other]) <= size[other] / 2 * (1 + _EDGE) for other in (axis - 1, axis - 2)):
                yield hit


def _face(ray: Ray, axis: int, offset: float) -> Iterator[Hit]:
    """Of two planes across this axis, the one that faces the ray."""
    if step := ray.direction[axis]:
        side = -math.copysign(1, step)
        x, y, z = (side * (axis == each) for each in range(3))
        yield Hit((side * offset - ray.origin[axis]) / step, (x, y, z))


def hit_triangles(ray: Ray, triangles: "Triangles") -> Hit | None:
    """From either side, by Möller and Trumbore's method."""
    import numpy as np

    vertices, indices = triangles
    origin, direction = np.array(ray.origin), np.array(ray.direction)
    hits = []
    for first in range(0, len(indices), _TRIANGLES_AT_ONCE):
        a, b, c = vertices[indices[first : first + _TRIANGLES_AT_ONCE].T].astype(np.float64)
        with np.errstate(all="ignore"):  # A triangle that is seen edge on divides by zero, and fails every test.
            normals, across = np.cross(b - a, c - a), np.cross(origin - a, direction)
            facing = -(normals @ direction)
            u, v = ((c - a) * across).sum(axis=1) / facing, ((a - b) * across).sum(axis=1) / facing
            distances = ((origin - a) * normals).sum(axis=1) / facing
            inside = np.flatnonzero((u >= -_EDGE) & (v >= -_EDGE) & (u + v <= 1 + _EDGE) & (distances >= 0))
        if inside.size:
            best = inside[distances[inside].argmin()]
            hits.append(Hit(float(distances[best]), tuple((normals[best] * np.sign(facing[best])).tolist())))
    return min(hits, default=None)
