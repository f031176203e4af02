"""Between Blender's transforms (Z up, scene units) and the contract's (Y up, metres, degrees in YXZ order).

Each object has a frame: the rotation from the contract's local axes to Blender's. A light or a camera points along
its own -Z in both, so its frame is the identity. In Blender a local transform is `parent's frame @ local @ frame⁻¹`.
"""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import bpy
from bpy.types import Object
from mathutils import Euler, Matrix, Quaternion, Vector

from .notes import note, notes_of

Z_UP = Matrix(((1, 0, 0), (0, 0, -1), (0, 1, 0))).freeze()
_NO_ROTATION = Matrix.Identity(3).freeze()
_IDENTITY = Matrix.Identity(4).freeze()
_TOLERANCE = 1e-5


class Pose(NamedTuple):
    """A local transform, in the contract's axes and units."""

    position: Sequence[float] = (0, 0, 0)
    rotation: Sequence[float] = (0, 0, 0)
    scale: Sequence[float] = (1, 1, 1)


def metres_per_unit() -> float:
    units = bpy.context.scene.unit_settings
    return 1.0 if units.system == "NONE" else tidy(units.scale_length)


def tidy(number: float, places: int = 6) -> float:
    """Without the noise of 32-bit floats, and never a number that JSON lacks."""
    return round(float(f"{number:.7g}"), places) + 0.0 if math.isfinite(number) else 0.0


def to_blender(point: Sequence[float]) -> Vector:
    return Z_UP @ Vector(point) / metres_per_unit()


def from_blender(point: Vector) -> list[float]:
    return _tidied(Z_UP.transposed() @ point * metres_per_unit())


def world_matrix(obj: Object | None) -> Matrix:
    """As `matrix_world`, which Blender does not keep up for an object that is hidden."""
    matrix = Matrix.Identity(4)
    while obj:
        if obj.constraints or obj.parent_type != "OBJECT":
            return obj.matrix_world @ matrix
        matrix = _offset(obj) @ obj.matrix_basis @ matrix
        obj = obj.parent
    return matrix


def world_position(obj: Object) -> list[float]:
    return from_blender(world_matrix(obj).translation)


def read_pose(obj: Object) -> Pose:
    if _is_plain(obj):  # A matrix would forget which axes are mirrored, and all about an axis of scale 0.
        location, rotation, scale = obj.location, _own_rotation(obj), obj.scale
    else:
        location, quaternion, scale = (_offset(obj) @ obj.matrix_basis).decompose()
        rotation = quaternion.to_matrix()
    outer, own = _frame(obj.parent).transposed(), _frame(obj)
    rotation = outer @ rotation @ own
    as_given = notes_of(obj).get("rotation")
    return Pose(
        _tidied(outer @ location * metres_per_unit()),
        as_given if as_given and _is_close(_rotation_matrix(as_given), rotation) else _angles(rotation),
        _tidied(_scale_in(own, scale)),
    )


def write_pose(obj: Object, pose: Pose) -> None:
    """Its rotation mode stays, and so does its parent inverse unless that would take a shear to cancel."""
    outer, own = _frame(obj.parent), _frame(obj)
    location = outer @ Vector(pose.position) / metres_per_unit()
    rotation, scale = outer @ _rotation_matrix(pose.rotation) @ own.transposed(), _scale_in(own, pose.scale)
    was = read_pose(obj)
    rotated, scaled = list(was.rotation) != list(pose.rotation), list(was.scale) != list(pose.scale)
    if _is_plain(obj):
        obj.location, obj.scale = location, scale if scaled else obj.scale
        if rotated:
            _set_own_rotation(obj, rotation)
    elif not (rotated or scaled):
        obj.location = _offset(obj).inverted_safe() @ location - obj.delta_location
    else:
        local = Matrix.LocRotScale(location, rotation, scale)
        basis = _offset(obj).inverted_safe() @ local
        if not _is_close(Matrix.LocRotScale(*basis.decompose()), basis):
            cancelled = obj.matrix_parent_inverse @ _offset(obj).inverted_safe()
            obj.matrix_parent_inverse, basis = _IDENTITY if obj.parent_type == "OBJECT" else cancelled, local
        obj.matrix_basis = basis
    if obj.parent_type != "OBJECT":  # The offset of a bone or a vertex is read from `matrix_world`.
        bpy.context.view_layer.update()
    if rotated:
        note(obj, rotation=None)
        if list(read_pose(obj).rotation) != list(pose.rotation):
            note(obj, rotation=list(pose.rotation))


def put_under(obj: Object, parent: Object | None, pose: Pose) -> None:
    obj.parent, obj.parent_type, obj.matrix_parent_inverse = parent, "OBJECT", _IDENTITY
    write_pose(obj, pose)


def _frame(obj: Object | None) -> Matrix:
    return _NO_ROTATION if obj and obj.type in ("LIGHT", "CAMERA") else Z_UP


def _scale_in(frame: Matrix, scale: Sequence[float]) -> list[float]:
    x, y, z = scale
    return [x, z, y] if frame is Z_UP else [x, y, z]


def _offset(obj: Object) -> Matrix:
    """What Blender puts between the parent and the object's own location, rotation and scale."""
    if not obj.parent:
        return _IDENTITY
    if obj.parent_type == "OBJECT":
        return obj.matrix_parent_inverse
    return obj.parent.matrix_world.inverted_safe() @ obj.matrix_world @ obj.matrix_basis.inverted_safe()


def _is_plain(obj: Object) -> bool:
    deltas = (*obj.delta_location, *obj.delta_rotation_euler, *obj.delta_rotation_quaternion[1:])
    return bool(_offset(obj) == _IDENTITY and not any(deltas) and obj.delta_scale[:] == (1, 1, 1))


def _own_rotation(obj: Object) -> Matrix:
    if obj.rotation_mode == "QUATERNION":
        return obj.rotation_quaternion.normalized().to_matrix()
    if obj.rotation_mode == "AXIS_ANGLE":
        return Quaternion(obj.rotation_axis_angle[1:], obj.rotation_axis_angle[0]).to_matrix()
    return obj.rotation_euler.to_matrix()


def _set_own_rotation(obj: Object, rotation: Matrix) -> None:
    if obj.rotation_mode == "QUATERNION":
        obj.rotation_quaternion = rotation.to_quaternion()
    elif obj.rotation_mode == "AXIS_ANGLE":
        axis, angle = rotation.to_quaternion().to_axis_angle()
        obj.rotation_axis_angle = (angle, *axis)
    else:
        obj.rotation_euler = rotation.to_euler(obj.rotation_mode)


def _rotation_matrix(degrees: Sequence[float]) -> Matrix:
    """Blender names an order by the fixed axes, so its ZXY is intrinsic YXZ."""
    return Euler([math.radians(angle % 360) for angle in degrees], "ZXY").to_matrix()


def _angles(rotation: Matrix) -> list[float]:
    level = math.hypot(rotation[1][0], rotation[1][1])
    if level > _TOLERANCE:
        yaw, roll = math.atan2(rotation[0][2], rotation[2][2]), math.atan2(rotation[1][0], rotation[1][1])
    else:
        yaw, roll = math.atan2(-rotation[2][0], rotation[0][0]), 0
    return [tidy(math.degrees(angle), 4) for angle in (math.atan2(-rotation[1][2], level), yaw, roll)]


def _is_close(one: Matrix, other: Matrix) -> bool:
    return all(math.dist(a, b) <= _TOLERANCE * max(1, b.length) for a, b in zip(one, other, strict=True))


def _tidied(numbers: Iterable[float]) -> list[float]:
    return [tidy(number) for number in numbers]
