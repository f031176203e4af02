"""Expected positions, computed from the contract's definition. It shares no code with any provider."""

import math
from collections.abc import Sequence
from typing import NamedTuple

Point = Sequence[float]


class Pose(NamedTuple):
    """A local transform."""

    position: Point = (0, 0, 0)
    rotation: Point = (0, 0, 0)
    scale: Point = (1, 1, 1)


def rotated(point: Point, degrees: Point) -> list[float]:
    """Intrinsic YXZ is a turn about the fixed Z, then the fixed X, then the fixed Y."""
    result = list(point)
    for axis in (2, 0, 1):
        sin, cos = math.sin(math.radians(degrees[axis])), math.cos(math.radians(degrees[axis]))
        u, v = (axis + 1) % 3, (axis + 2) % 3
        result[u], result[v] = result[u] * cos - result[v] * sin, result[u] * sin + result[v] * cos
    return result


def placed(point: Point, ancestors: Sequence[Pose]) -> list[float]:
    """A local point, taken out through these ancestors. The outermost is the first."""
    for pose in reversed(ancestors):
        scaled = [part * factor for part, factor in zip(point, pose.scale, strict=True)]
        point = [part + shift for part, shift in zip(rotated(scaled, pose.rotation), pose.position, strict=True)]
    return list(point)


def axes(degrees: Point) -> list[list[float]]:
    """A rotation as the directions that it gives X, Y and Z, which are the same however its angles are spelled."""
    return [rotated(axis, degrees) for axis in ((1, 0, 0), (0, 1, 0), (0, 0, 1))]
