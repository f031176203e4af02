"""How a model's character is moving: what `auto` and `turn` go by."""

import math

from pie_contracts import Vector3
from pie_contracts.world.components import STILL
from pie_contracts.world.frames import FRAMES_A_SECOND
from pie_contracts.world.transforms import Basis
from pie_host_game.input.controls import turns_itself
from pie_host_game.physics.placement import parent_space, placement_of, world_position
from pie_host_game.physics.plans import moving_kind
from pie_host_game.physics.vectors import rotated
from pie_host_game.poses import Poses
from pie_host_world.scene import SceneObject

_SLOWEST_WALK = 0.15
"""In metres a second."""
_SLOWEST_JUMP = 1.0
_FRAMES_TO_FALL = 8
"""Going down a step is no fall."""
_LONGEST_STEP = 1.0
"""In one frame. What moves further was put there."""
_HYSTERESIS = 0.9
_NATURAL_SPEEDS = {"walk": 0.55, "run": 1.4}
"""As multiples of `runSpeed`: those at which a clip plays at its own pace."""
_PACES = 0.6, 1.6
_TURN_SHARE = 0.22
"""Of what is left to turn, in each frame."""


class Locomotion:
    """It follows the nearest character controller or dynamic body at or above a model, or else the model's position."""

    def __init__(self) -> None:
        self.velocity: Vector3 = STILL
        self.motion = "idle"
        self._mover, self._kind = "", ""
        self._last: Vector3 | None = None
        self._frames_in_air = 0
        self._ancestors: list[str] = []
        self._axes: object = None
        self._inverse: Basis | None = None

    def attach(self, poses: Poses, root: SceneObject) -> None:
        movers = ((each.id, kind) for each in poses.scene.lineage(root) if (kind := moving_kind(each)))
        self._mover, self._kind = next(movers, (root.id, ""))
        self._ancestors = [each.id for each in poses.scene.lineage(root)][1:]

    def observe(self, poses: Poses, run_speed: float) -> None:
        """Once in each frame."""
        item, in_air = poses.scene.objects[self._mover], False
        if self._kind in ("character", "dynamic"):
            self.velocity = poses.velocity(item)
            if self._kind == "character" and (controller := item.components.character_controller):
                in_air = not poses.grounded.get(item.id, controller.grounded)
        else:
            self._measure(world_position(poses, item))
        x, y, z = self.velocity
        self._frames_in_air = self._frames_in_air + 1 if in_air else 0
        if in_air and (y > _SLOWEST_JUMP or (y > 0 and self.motion == "jump")):
            self.motion = "jump"
        elif in_air and (self._frames_in_air > _FRAMES_TO_FALL or self.motion in ("jump", "fall")):
            self.motion = "fall"
        elif (speed := math.hypot(x, z)) > run_speed * (_HYSTERESIS if self.motion == "run" else 1):
            self.motion = "run"
        else:
            self.motion = "walk" if speed > _SLOWEST_WALK else "idle"

    def pace(self, gait: str, run_speed: float) -> float:
        """How much faster the clip for this motion is to play, so that the feet roughly keep up with the ground."""
        if gait not in _NATURAL_SPEEDS:
            return 1.0
        speed = math.hypot(self.velocity[0], self.velocity[2])
        return max(_PACES[0], min(speed / (run_speed * _NATURAL_SPEEDS[gait]), _PACES[1]))

    def turned(self, poses: Poses, root: SceneObject, forward: str, followed: str) -> Vector3 | None:
        """The model's rotation for this frame, if that is new. `followed` is the character that the camera follows.

        A controller that turns itself does all the turning, and the model only keeps to its front.
        """
        x, _, z = self.velocity
        if math.hypot(x, z) <= _SLOWEST_WALK or not (inverse := self._into_parent(poses, root)):
            return None
        mover, share = poses.scene.objects[self._mover], _TURN_SHARE
        controller = mover.components.character_controller if self._kind == "character" else None
        if controller and turns_itself(controller, is_followed=mover.id == followed):
            if mover.id == root.id or not (placed := placement_of(poses, mover)):
                return None
            (x, _, z), share = rotated(placed.rotation, (0.0, 0.0, 1.0)), 1.0
        x, z = inverse[0][0] * x + inverse[2][0] * z, inverse[0][2] * x + inverse[2][2] * z
        wanted = math.degrees(math.atan2(x, z) if forward == "+z" else math.atan2(-x, -z))
        pitch, yaw, roll = poses.transform(root)[1]
        if abs(left := math.remainder(wanted - yaw, 360)) < 1e-3:
            return None
        yaw += left if abs(left) < 0.5 else left * share
        return pitch, round(math.remainder(yaw, 360), 4) + 0.0, roll

    def _into_parent(self, poses: Poses, root: SceneObject) -> Basis | None:
        """What takes a direction into its parent's axes. Those change far less often than the parent's position."""
        objects = poses.scene.objects
        if (axes := [poses.transform(objects[key])[1:] for key in self._ancestors]) != self._axes:
            self._axes, self._inverse = axes, parent_space(poses, root).inverse
        return self._inverse

    def _measure(self, position: Vector3 | None) -> None:
        last, self._last, self.velocity = self._last, position, STILL
        if last and position and math.dist(last, position) <= _LONGEST_STEP:
            x, y, z = ((new - old) * FRAMES_A_SECOND for old, new in zip(last, position, strict=True))
            self.velocity = x, y, z
