"""What "on top of" and "beside" mean, judged by bounds."""

import itertools
import math
from collections.abc import Sequence

from pie_cli.evaluation.world import GradedObject
from pie_contracts.world.scene import Bounds

_CONTACT = 0.06
_REACH = 2.5
"""The widest gap, in metres, between two things that are beside each other."""


def is_placed(relation: str, item: GradedObject, other: GradedObject) -> bool:
    a, b = _bounds(item), _bounds(other)
    if relation == "onTopOf":
        over = all(b.min[axis] - _CONTACT <= a.center[axis] <= b.max[axis] + _CONTACT for axis in (0, 2))
        return over and abs(a.min[1] - b.max[1]) <= _CONTACT
    x, y, z = _gaps(a, b)
    return max(x, z) > -_CONTACT and math.hypot(max(x, 0), max(z, 0)) <= _REACH and y < _CONTACT


def any_overlap(items: Sequence[GradedObject]) -> bool:
    return any(max(_gaps(a, b)) < -_CONTACT for a, b in itertools.combinations(map(_bounds, items), 2))


def kept_its_base(before: GradedObject, after: GradedObject) -> bool:
    """Whether it moved only up or down, by as much as leaves it standing where it stood."""
    stayed = all(abs(before.world_position[axis] - after.world_position[axis]) < 1e-3 for axis in (0, 2))
    return stayed and abs(_bounds(before).min[1] - _bounds(after).min[1]) <= _CONTACT


def _gaps(a: Bounds, b: Bounds) -> list[float]:
    """Along each axis. Where they overlap, it is negative."""
    return [max(a.min[axis] - b.max[axis], b.min[axis] - a.max[axis]) for axis in range(3)]


def _bounds(item: GradedObject) -> Bounds:
    """Without a mesh, its own bounds are a point. A parent's bounds hold its children's."""
    point = item.world_position
    return item.bounds or Bounds(min=point, max=point, center=point, size=(0, 0, 0))
