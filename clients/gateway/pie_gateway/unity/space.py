"""Unity's left-handed world space, and the scene's right-handed local one.

Z is mirrored, and not X as model importers have it, so that a camera looks and a quad faces the way it does in Unity.
Both turn in YXZ order, so the mirror only changes the signs of the angles about X and Y.
"""

import math
from collections.abc import Iterable, Sequence
from functools import reduce

from pie_contracts import Vector3
from pie_contracts.world.scene import ObjectInfo
from pie_gateway.unity.alias import wrong

Matrix = tuple[Vector3, Vector3, Vector3]
"""Its rows."""

ZERO: Vector3 = (0.0, 0.0, 0.0)


def mirror_position(position: Vector3) -> Vector3:
    """From either side to the other."""
    return _vector((position[0], position[1], -position[2]))


def mirror_rotation(angles: Vector3) -> Vector3:
    """From either side to the other."""
    return _vector((-angles[0], -angles[1], angles[2]))


class Frame:
    """Where an object's ancestors put it. `local_` values are the scene's, and `world_` values are Unity's."""

    def __init__(self, ancestors: Sequence[ObjectInfo]) -> None:
        """The outermost comes first."""
        self._ancestors = ancestors
        turns = [_matrix(each.rotation) for each in ancestors if any(each.rotation)]
        self._turn = reduce(_product, turns) if turns else None

    def local_position(self, world: Vector3) -> Vector3:
        point = mirror_position(world)
        for each in self._ancestors:
            if not all(each.scale):
                raise wrong(f'"{each.path}" has a scale of 0, so nothing under it can be given a world position.')
            offset = _vector(a - b for a, b in zip(point, each.position, strict=True))
            unturned = _apply(_inverse(_matrix(each.rotation)), offset)
            point = _vector(a / b for a, b in zip(unturned, each.scale, strict=True))
        return _vector(round(value, 13) for value in point) if self._ancestors else point

    def local_rotation(self, world: Vector3) -> Vector3:
        angles = mirror_rotation(world)
        return _angles(_product(_inverse(self._turn), _matrix(angles))) if self._turn else angles

    def world_rotation(self, local: Vector3) -> Vector3:
        """The angles as they were set if no ancestor is turned, and otherwise from 0 to 360, as Unity gives them."""
        if not self._turn:
            return mirror_rotation(local)
        angles = mirror_rotation(_angles(_product(self._turn, _matrix(local))))
        return _vector(round(angle % 360, 5) % 360 for angle in angles)


def _vector(values: Iterable[float]) -> Vector3:
    x, y, z = values
    return x + 0.0, y + 0.0, z + 0.0  # Which makes a negative zero a plain one.


def _matrix(angles: Vector3) -> Matrix:
    (sx, sy, sz), (cx, cy, cz) = ([f(math.radians(angle)) for angle in angles] for f in (math.sin, math.cos))
    return (
        (cy * cz + sy * sx * sz, sy * sx * cz - cy * sz, sy * cx),
        (cx * sz, cx * cz, -sx),
        (cy * sx * sz - sy * cz, sy * sz + cy * sx * cz, cy * cx),
    )


def _angles(m: Matrix) -> Vector3:
    level = math.hypot(m[0][2], m[2][2])
    if level > 1e-8:
        yaw, roll = math.atan2(m[0][2], m[2][2]), math.atan2(m[1][0], m[1][1])
    else:  # Straight up or down, yaw and roll are the same turn.
        yaw, roll = math.atan2(-m[2][0], m[0][0]), 0.0
    return _vector(round(math.degrees(angle), 9) for angle in (math.atan2(-m[1][2], level), yaw, roll))


def _inverse(rotation: Matrix) -> Matrix:
    x, y, z = map(_vector, zip(*rotation, strict=True))
    return x, y, z


def _apply(matrix: Matrix, vector: Vector3) -> Vector3:
    return _vector(sum(a * b for a, b in zip(row, vector, strict=True)) for row in matrix)


def _product(left: Matrix, right: Matrix) -> Matrix:
    x, y, z = (_apply(_inverse(right), row) for row in left)
    return x, y, z
