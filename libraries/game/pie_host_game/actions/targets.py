"""Where objects are and which way they face, read without rebuilding the scene."""

import math

from pie_contracts import ErrorCode, PieError, Vector3
from pie_host_game.physics.placement import Placement, placement_of, within_reach, world_position
from pie_host_game.physics.vectors import rotated
from pie_host_game.poses import Poses
from pie_host_world.scene import SceneObject


class ObjectHandle:
    """An object that an action names. It follows the object by id, and raises once that is destroyed."""

    def __init__(self, poses: Poses, target: str) -> None:
        self.id = poses.lookups[target].id
        self.name = f'"{poses.scene.objects[self.id].name}"'
        self._poses = poses

    @property
    def item(self) -> SceneObject:
        try:
            return self._poses.scene.objects[self.id]
        except KeyError:
            raise PieError(ErrorCode.NOT_FOUND, f"{self.name} was destroyed.") from None

    @property
    def active(self) -> bool:
        item = self.item
        return item.active if item.parent is None else self._poses.lookups[self.id].active

    @property
    def bodies(self) -> frozenset[str]:
        return self._poses.lookups[self.item.id].bodies

    @property
    def position(self) -> Vector3:
        return position_in_reach(self._poses, self.item)

    @property
    def place(self) -> Placement:
        return _place_in_reach(self._poses, self.item)


Target = ObjectHandle | Vector3


def target_of(poses: Poses, target: str | Vector3) -> Target:
    return ObjectHandle(poses, target) if isinstance(target, str) else target


def position_of(target: Target) -> Vector3:
    return target.position if isinstance(target, ObjectHandle) else target


def position_in_reach(poses: Poses, item: SceneObject) -> Vector3:
    if not (position := world_position(poses, item)):
        raise _out_of_reach(item)
    return position


def bearing_of(poses: Poses, item: SceneObject, point: Vector3) -> float:
    """Degrees to turn left so as to face it. A model's front is +Z, but a camera's or a light's is -Z."""
    position, (pitch, heading, _), _ = poses.transform(item)
    if item.parent is not None or not (-90 < pitch < 90 and within_reach(position)):
        place = _place_in_reach(poses, item)
        position, (front_x, _, front_z) = place.position, rotated(place.rotation, (0.0, 0.0, 1.0))
        heading = math.degrees(math.atan2(front_x, front_z))
    x, z, has = point[0] - position[0], point[2] - position[2], item.components
    if math.hypot(x, z) < 1e-6:
        return 0
    if not has.mesh and (has.camera or has.light):
        heading -= 180
    return (math.degrees(math.atan2(x, z)) - heading + 180) % 360 - 180


def ground_distance(a: Vector3, b: Vector3) -> float:
    return math.hypot(a[0] - b[0], a[2] - b[2])


def towards(start: Vector3, end: Vector3, metres: float) -> Vector3:
    """That far along the line as seen from above, but not past its end."""
    x, y, z = start
    if metres >= (length := math.hypot(end[0] - x, end[2] - z)):
        return end
    part = metres / length
    return x + (end[0] - x) * part, y + (end[1] - y) * part, z + (end[2] - z) * part


def _place_in_reach(poses: Poses, item: SceneObject) -> Placement:
    if not (place := placement_of(poses, item)):
        raise _out_of_reach(item)
    return place


def _out_of_reach(item: SceneObject) -> PieError:
    cause = "is over 1,000 km away, or under a parent that is scaled to nothing"
    return PieError(ErrorCode.INVALID_ARGUMENTS, f'"{item.name}" {cause}.')
