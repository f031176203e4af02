"""Where objects are and which way they face, read without rebuilding the scene."""

import math

from pie_contracts import ErrorCode, PieError, Vector3
from pie_contracts.world.transforms import basis_of
from pie_host_game.physics.placement import Placement, placement_of
from pie_host_game.physics.plans import owner_of
from pie_host_game.poses import Poses
from pie_host_world.names import resolve
from pie_host_world.scene import Scene, SceneObject


class ObjectHandle:
    """An object that an action names. It follows the object by id, and raises once that is destroyed."""

    def __init__(self, poses: Poses, target: str) -> None:
        item = resolve(poses.scene, target)
        self.id, self.name = item.id, f'"{item.name}"'
        self._poses = poses

    @property
    def item(self) -> SceneObject:
        if not (item := self._poses.scene.objects.get(self.id)):
            raise PieError(ErrorCode.NOT_FOUND, f"{self.name} was destroyed.")
        return item

    @property
    def active(self) -> bool:
        return self._poses.scene.is_active(self.item)

    @property
    def place(self) -> Placement:
        if not (place := placement_of(self._poses, self.item)):
            cause = "is over 1,000 km away, or under a parent that is scaled to nothing"
            raise PieError(ErrorCode.INVALID_ARGUMENTS, f"{self.name} {cause}.")
        return place

    def bearing_of(self, point: Vector3) -> float:
        """Degrees to turn left so as to face it. A model's front is +Z, but a camera's or a light's is -Z."""
        place, has = self.place, self.item.components
        x, z = point[0] - place.position[0], point[2] - place.position[2]
        if math.hypot(x, z) < 1e-6:
            return 0
        front_x, _, front_z = basis_of(place.rotation)[2]
        is_reversed = bool(has.camera or has.light) and not has.mesh
        turn = math.degrees(math.atan2(x, z) - math.atan2(front_x, front_z)) + 180 * is_reversed
        return (turn + 180) % 360 - 180


Target = ObjectHandle | Vector3


def target_of(poses: Poses, target: str | Vector3) -> Target:
    return ObjectHandle(poses, target) if isinstance(target, str) else target


def position_of(target: Target) -> Vector3:
    return target.place.position if isinstance(target, ObjectHandle) else target


def bodies_of(scene: Scene, *targets: Target) -> set[str]:
    """The ids by which physics knows these objects and their parts."""
    items = [target.item for target in targets if isinstance(target, ObjectHandle)]
    return {part.id for item in items for part in scene.subtree(item)} | {owner_of(scene, item) for item in items}


def ground_distance(a: Vector3, b: Vector3) -> float:
    return math.hypot(a[0] - b[0], a[2] - b[2])


def towards(start: Vector3, end: Vector3, metres: float) -> Vector3:
    """That far along the line as seen from above, but not past its end."""
    if metres >= (length := ground_distance(start, end)):
        return end
    x, y, z = (a + (b - a) * metres / length for a, b in zip(start, end, strict=True))
    return x, y, z
