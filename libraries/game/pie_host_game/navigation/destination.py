"""Where a character is going, and when it is there."""

import math

from pie_contracts import Vector3
from pie_host_game.actions.targets import ground_distance
from pie_host_game.game import Game
from pie_host_game.navigation.mover import Abilities
from pie_host_game.navigation.regions import Part, Region, parts_under
from pie_host_game.physics.capsule_move import GAP
from pie_host_game.physics.placement import world_position
from pie_host_game.physics.shapes import capsule
from pie_host_world.scene import SceneObject

_NEAR_A_POINT = 0.25
_INTO_A_TRIGGER = 0.04


class Destination:
    """A point to come to, a platform to stand on, or any other object to touch."""

    def __init__(self, game: Game, target: SceneObject | Vector3, can: Abilities, within: float | None) -> None:
        self.item = target if isinstance(target, SceneObject) else None
        self.parts = parts_under(game, self.item) if self.item else []
        self._can, self._within = can, within
        self._region = region = Region(game, self.parts) if self.parts else None
        is_solid = bool(self.parts) and all(map(_is_solid, self.parts))
        self.is_platform = False
        if not region:
            point = world_position(game.poses, target) if isinstance(target, SceneObject) else target
            self.point: Vector3 = point or (math.inf, math.inf, math.inf)
            self.low = self.high = list(self.point)
            return
        self.low, self.high = region.low, region.high
        x, y, z = ((low + high) / 2 for low, high in zip(self.low, self.high, strict=True))
        width, height, depth = (high - low for low, high in zip(self.low, self.high, strict=True))
        self.is_platform = is_solid and not within and min(width, depth) > height + GAP
        self.point = x, self.high[1] if self.is_platform else y, z
        spare = within or (2.5 * GAP if is_solid else -min(_INTO_A_TRIGGER, can.radius / 2))
        self._probe = capsule(can.radius + spare, can.height + 2 * spare)
        self._sole = capsule(can.radius / 2, 0)

    def is_reached(self, position: Vector3) -> bool:
        """By a character whose middle is here."""
        (x, y, z), can = position, self._can
        if not self._region:
            within = self._within or _NEAR_A_POINT
            return ground_distance(position, self.point) <= within and abs(y - self.point[1]) <= can.half + max(
                within, 0.5
            )
        if self.is_platform:
            return bool(self._region.touched_by(self._sole, (x, y - can.half + can.radius / 2 - 2 * GAP, z)))
        return bool(self._region.touched_by(self._probe, position))

    def nearest_to(self, position: Vector3) -> Vector3:
        """The point of the box around it."""
        x, y, z = (min(max(at, low), high) for at, low, high in zip(position, self.low, self.high, strict=True))
        return x, self.point[1] if self.is_platform else y, z

    def distance_from(self, position: Vector3) -> float:
        (x, y, z), low, high = position, self.low, self.high
        return math.hypot(
            max(low[0] - x, x - high[0], 0), max(low[1] - y, y - high[1], 0), max(low[2] - z, z - high[2], 0)
        )


def _is_solid(part: Part) -> bool:
    has = part.item.components
    if has.character_controller and has.character_controller.enabled:
        return True
    return not has.collider.trigger and has.collider.enabled if has.collider else bool(has.rigid_body)
