"""Between an object's local transform and the rigid pose that physics has. Shear is left out."""

import math
from functools import lru_cache
from typing import NamedTuple

from pie_contracts import Vector3
from pie_contracts.world.transforms import Basis, basis_of, cross, dot, euler_of, quaternion_of, scaled, transformed
from pie_host_game.poses import Poses
from pie_host_world.scene import SceneObject
from pie_host_world.transforms import TOP_SPACE, child_space

Quaternion = tuple[float, float, float, float]

MAX_REACH = 1e6
"""Rapier's numbers have 32 bits, so nothing is simulated that is further out than this, or larger."""


class Placement(NamedTuple):
    """An object's transform in the world."""

    position: Vector3
    rotation: Quaternion
    scale: Vector3


class _ParentSpace(NamedTuple):
    basis: Basis
    origin: Vector3
    inverse: Basis | None


def within_reach(vector: Vector3) -> bool:
    return math.hypot(*vector) <= MAX_REACH


def placement_of(poses: Poses, item: SceneObject) -> Placement | None:
    """In the world. None if it is out of reach, or if an ancestor is scaled flat."""
    position, rotation, scale = poses.transform(item)
    quaternion = quaternion_of(rotation)
    if item.parent is not None:
        basis, origin, inverse = _parent_space(poses, item)
        x, y, z = basis_of(quaternion)
        x, y, z = transformed(basis, x), transformed(basis, y), transformed(basis, z)
        if not (inverse and (axes := _upright(x, y))):
            return None
        position, quaternion = transformed(basis, position, origin), quaternion_of(euler_of(axes))
        scale = scale[0] * dot(x, axes[0]), scale[1] * dot(y, axes[1]), scale[2] * dot(z, axes[2])
    return Placement(position, quaternion, scale) if within_reach(position) else None


def local_pose(poses: Poses, item: SceneObject, position: Vector3, turn: Quaternion) -> tuple[Vector3, Vector3] | None:
    """The position and Euler rotation that put it there under its parent."""
    axes = basis_of(turn)
    if item.parent is None:
        return position, euler_of(axes)
    _, origin, inverse = _parent_space(poses, item)
    if not inverse:
        return None
    local = _upright(transformed(inverse, axes[0]), transformed(inverse, axes[1]))
    offset = position[0] - origin[0], position[1] - origin[1], position[2] - origin[2]
    return local and (transformed(inverse, offset), euler_of(local))


def _parent_space(poses: Poses, item: SceneObject) -> _ParentSpace:
    _, *ancestors = poses.scene.lineage(item)
    return _space_under(*map(poses.transform, reversed(ancestors)))


@lru_cache(maxsize=256)
def _space_under(*transforms: tuple[Vector3, Vector3, Vector3]) -> _ParentSpace:
    """From the top down. Most parents stand still while their children move."""
    basis, origin = TOP_SPACE
    for transform in transforms:
        basis, origin = child_space((basis, origin), *transform)
    return _ParentSpace(basis, origin, _inverse(basis))


def _upright(x: Vector3, y: Vector3) -> Basis | None:
    """The rotation whose x axis is along `x`, and whose y axis is as near to `y` as it can be."""
    z = cross(x, y)
    if not 1e-100 < (area := math.hypot(*z)) < math.inf:
        return None
    x, z = scaled(x, 1 / math.hypot(*x)), scaled(z, 1 / area)
    return x, cross(z, x), z


def _inverse(basis: Basis) -> Basis | None:
    x, y, z = basis
    volume = dot(x, cross(y, z))
    if not (volume and all(1 / MAX_REACH <= math.hypot(*axis) <= MAX_REACH for axis in basis)):
        return None
    a, b, c = (scaled(row, 1 / volume) for row in (cross(y, z), cross(z, x), cross(x, y)))
    return (a[0], b[0], c[0]), (a[1], b[1], c[1]), (a[2], b[2], c[2])
