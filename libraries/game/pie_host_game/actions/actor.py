"""Moving and turning an object in a running game."""

import math

from pie_contracts import ErrorCode, PieError, Vector3
from pie_contracts.world.components import CharacterController
from pie_contracts.world.frames import FRAMES_A_SECOND
from pie_contracts.world.transforms import tidy
from pie_host_game.actions.targets import ObjectHandle
from pie_host_game.game import Game
from pie_host_game.physics.placement import Quaternion, local_pose


class Actor(ObjectHandle):
    """The object that an action moves or turns."""

    def __init__(self, game: Game, target: str) -> None:
        super().__init__(game.poses, target)
        self._game = game

    @property
    def controller(self) -> CharacterController | None:
        controller = self.item.components.character_controller
        return controller if controller and controller.enabled else None

    def check_active(self) -> None:
        if not self.active:
            raise PieError(ErrorCode.INVALID_ARGUMENTS, f"{self.name} is not active.")

    def step_to(self, point: Vector3) -> None:
        """A character sets off, and physics takes it there in the next frame. Anything else is put there."""
        place = self.place
        if self.controller:
            self._walk(*((point[axis] - place.position[axis]) * FRAMES_A_SECOND for axis in (0, 2)))
        else:
            self._poses.positions[self.id] = tidy(self._local(point, place.rotation)[0])
            self._game.moved(self.id)

    def halt(self) -> None:
        if self.id in self._poses.scene.objects and self.controller:
            self._walk(0, 0)

    def turn_to(self, point: Vector3, degrees_a_second: float) -> bool:
        """For one frame. True once it faces the point."""
        bearing, most = self.bearing_of(point), degrees_a_second / FRAMES_A_SECOND
        if most and abs(bearing) > 1e-3:
            place, half = self.place, math.radians(max(-most, min(bearing, most))) / 2
            (x, y, z, w), sine, cosine = place.rotation, math.sin(half), math.cos(half)
            turned = cosine * x + sine * z, cosine * y + sine * w, cosine * z - sine * x, cosine * w - sine * y
            self._poses.rotations[self.id] = self._local(place.position, turned)[1]
            self._game.moved(self.id)
        return abs(bearing) <= most

    def _walk(self, x: float, z: float) -> None:
        item = self.item
        self._game.set_velocity(item, tidy((x, self._poses.velocity(item)[1], z)))

    def _local(self, position: Vector3, rotation: Quaternion) -> tuple[Vector3, Vector3]:
        pose = local_pose(self._poses, self.item, position, rotation)
        assert pose, "`place` has refused a parent that is scaled to nothing."
        return pose
