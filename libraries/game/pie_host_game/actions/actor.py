"""Moving and turning an object in a running game."""

import math

from pie_contracts import ErrorCode, PieError, Vector3
from pie_contracts.world.components import CharacterController
from pie_contracts.world.frames import FRAMES_A_SECOND
from pie_host_game.actions.targets import ObjectHandle, bearing_of
from pie_host_game.game import Game
from pie_host_game.physics.interface import Quaternion
from pie_host_game.physics.placement import local_pose, parent_space
from pie_host_game.physics.vectors import UNTURNED, rounded, turned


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
        x, _, z = self.position
        if self.controller:
            self._walk((point[0] - x) * FRAMES_A_SECOND, (point[2] - z) * FRAMES_A_SECOND)
        else:
            self._poses.positions[self.id] = rounded(self._local(point, UNTURNED)[0], 1e9)
            self._game.moved(self.id)

    def halt(self) -> None:
        if self.id in self._poses.scene.objects and self.controller:
            self._walk(0, 0)

    def turn_to(self, point: Vector3, degrees_a_second: float) -> bool:
        """For one frame. True once it faces the point."""
        bearing, most = bearing_of(self._poses, self.item, point), degrees_a_second / FRAMES_A_SECOND
        if most and abs(bearing) > 1e-3:
            place = self.place
            rotation = turned(place.rotation, (0.0, math.radians(max(-most, min(bearing, most))), 0.0))
            self._poses.rotations[self.id] = self._local(place.position, rotation)[1]
            self._game.moved(self.id)
        return abs(bearing) <= most

    def _walk(self, x: float, z: float) -> None:
        """Physics need not be told: a character's velocity is read in every step."""
        self._poses.set_velocity(self.id, rounded((x, self._poses.velocity(self.item)[1], z), 1e9))

    def _local(self, position: Vector3, rotation: Quaternion) -> tuple[Vector3, Vector3]:
        pose = local_pose(parent_space(self._poses, self.item), position, rotation)
        assert pose, "Reading its position has refused a parent that is scaled to nothing."
        return pose
