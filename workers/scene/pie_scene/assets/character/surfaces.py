"""The rounded shapes that the character is made of."""

import math
from collections.abc import Callable
from typing import NamedTuple

from pie_contracts import Vector3
from pie_contracts.world.transforms import basis_of, cross, quaternion_of, scaled, transformed

_Ring = tuple[float, float]
"""A radius and a height."""


class Surface(NamedTuple):
    """Triangles that share their corners, anticlockwise from outside."""

    points: list[Vector3]
    triangles: list[tuple[int, int, int]]

    def bent(self, move: Callable[[float, float, float], Vector3]) -> "Surface":
        return Surface([move(*point) for point in self.points], self.triangles)

    def at(self, origin: Vector3, rotation: Vector3 = (0, 0, 0)) -> "Surface":
        basis = basis_of(quaternion_of(rotation))
        return self.bent(lambda *point: transformed(basis, point, origin))

    def inflated(self, size: Vector3, squareness: float) -> "Surface":
        """What lay on a sphere of radius 1 then lies on a `blob`."""

        def inflate(x: float, y: float, z: float) -> Vector3:
            reach = math.hypot(x, y, z) / sum(abs(each) ** squareness for each in (x, y, z)) ** (1 / squareness)
            return x * reach * size[0], y * reach * size[1], z * reach * size[2]

        return self.bent(inflate)

    def mirrored(self) -> "Surface":
        return Surface([(-x, y, z) for x, y, z in self.points], [(a, c, b) for a, b, c in self.triangles])

    def normals(self) -> list[Vector3]:
        sums = [(0.0, 0.0, 0.0)] * len(self.points)
        for corners in self.triangles:
            (ax, ay, az), (bx, by, bz), (cx, cy, cz) = (self.points[corner] for corner in corners)
            x, y, z = cross((bx - ax, by - ay, bz - az), (cx - ax, cy - ay, cz - az))
            for corner in corners:
                sums[corner] = sums[corner][0] + x, sums[corner][1] + y, sums[corner][2] + z
        return [scaled(each, 1 / math.hypot(*each)) for each in sums]


def lathe(rings: list[_Ring], sides: int) -> Surface:
    """About the vertical, from the top down. A ring with no radius is one point, and a last like the first joins it."""
    points: list[Vector3] = []
    rows: dict[_Ring, list[int]] = {}
    for radius, y in dict.fromkeys(rings):
        angles = [math.tau * side / sides for side in range(sides if radius else 1)]
        rows[radius, y] = [len(points) + side % len(angles) for side in range(sides + 1)]
        points += [(radius * math.sin(angle), y, radius * math.cos(angle)) for angle in angles]
    triangles = []
    for upper, lower in zip(map(rows.__getitem__, rings), map(rows.__getitem__, rings[1:]), strict=False):
        for side in range(sides):
            triangles += [(upper[side], lower[side], upper[side + 1]), (upper[side + 1], lower[side], lower[side + 1])]
    return Surface(points, [each for each in triangles if len(set(each)) == 3])


def blob(width: float, height: float, depth: float, *, squareness: float = 2, sides: int = 10) -> Surface:
    """Given half its size each way. It is an ellipsoid, or with more squareness a box with round edges."""
    return lathe(_arc(1, 0, 0, 180, sides // 2 + 1), sides).inflated((width, height, depth), squareness)


def limb(top: float, bottom: float, length: float) -> Surface:
    """It hangs from the origin, has round ends of these radii, and has rings between them to bend at."""
    between = [(top + (bottom - top) * step / 4, -length * step / 4) for step in (1, 2, 3)]
    return lathe([*_arc(top, 0, 0, 90, 2), *between, *_arc(bottom, -length, 90, 180, 2)], 8)


def hoop(radius: float, thickness: float, height: float, sides: int = 14) -> Surface:
    turns = [math.tau * (step % 6) / 6 for step in range(7)]
    return lathe([(radius + thickness * math.sin(turn), height * math.cos(turn)) for turn in turns], sides)


def dome(degrees: float, sides: int = 18) -> Surface:
    """The top of a sphere of radius 1, down to this angle, with a lip that turns inwards."""
    rings = _arc(1, 0, 0, degrees, 6)
    return lathe([*rings, _ring(0.96, 0, degrees + 4), _ring(0.7, 0, degrees)], sides)


def _arc(radius: float, y: float, start: float, end: float, steps: int) -> list[_Ring]:
    return [_ring(radius, y, start + (end - start) * step / steps) for step in range(steps + 1)]


def _ring(radius: float, y: float, degrees: float) -> _Ring:
    """Of a sphere about `y`, at this angle from its top."""
    tilt = math.radians(degrees)
    return round(radius * math.sin(tilt), 9), y + radius * math.cos(tilt)
