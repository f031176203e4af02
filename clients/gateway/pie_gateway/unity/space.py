"""Unity's left-handed world space, and the scene's right-handed local one.

Z is mirrored, and not X as model importers have it, so that a camera looks and a quad faces the way it does in Unity.
Both rotate in YXZ order, so the mirror only changes the signs of the angles about X and Y.
"""

from collections.abc import Iterable, Sequence
from functools import reduce

from pie_contracts import Vector3
from pie_contracts.world.scene import ObjectInfo
from pie_contracts.world.transforms import Basis, basis_of, euler_of, quaternion_of, tidy, transformed
from pie_gateway.unity.alias import invalid

ZERO: Vector3 = (0.0, 0.0, 0.0)


def mirror_position(position: Vector3) -> Vector3:
    """From either side to the other."""
    return _vector((position[0], position[1], -position[2]))


def mirror_rotation(angles: Vector3) -> Vector3:
    """From either side to the other."""
    return _vector((-angles[0], -angles[1], angles[2]))


class ParentSpace:
    """Where an object's ancestors put it. `local_` values are the scene's, and `world_` values are Unity's."""

    def __init__(self, ancestors: Sequence[ObjectInfo]) -> None:
        """The outermost comes first."""
        self._ancestors = ancestors
        bases = [_rotation(each.rotation) for each in ancestors if any(each.rotation)]
        self._basis = reduce(_product, bases) if bases else None

    def local_position(self, world: Vector3) -> Vector3:
        point = mirror_position(world)
        for each in self._ancestors:
            if not all(each.scale):
                raise invalid(f'"{each.path}" has a scale of 0, so nothing under it can be given a world position.')
            offset = _vector(a - b for a, b in zip(point, each.position, strict=True))
            unrotated = transformed(_inverse(_rotation(each.rotation)), offset)
            point = _vector(a / b for a, b in zip(unrotated, each.scale, strict=True))
        return tidy(point, 13) if self._ancestors else point

    def local_rotation(self, world: Vector3) -> Vector3:
        angles = mirror_rotation(world)
        return euler_of(_product(_inverse(self._basis), _rotation(angles)), 9) if self._basis else angles

    def world_rotation(self, local: Vector3) -> Vector3:
        """The angles as they were set if no ancestor is rotated, and otherwise from 0 to 360, as Unity gives them."""
        if not self._basis:
            return mirror_rotation(local)
        angles = mirror_rotation(euler_of(_product(self._basis, _rotation(local)), 9))
        return _vector(round(angle % 360, 5) % 360 for angle in angles)


def _vector(values: Iterable[float]) -> Vector3:
    x, y, z = values
    return x + 0.0, y + 0.0, z + 0.0  # Which makes a negative zero a plain one.


def _rotation(angles: Vector3) -> Basis:
    return basis_of(quaternion_of(angles))


def _inverse(rotation: Basis) -> Basis:
    x, y, z = map(_vector, zip(*rotation, strict=True))
    return x, y, z


def _product(outer: Basis, inner: Basis) -> Basis:
    x, y, z = (transformed(outer, axis) for axis in inner)
    return x, y, z
