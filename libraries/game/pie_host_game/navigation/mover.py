"""Trying a character's moves without making them. They go through the character controller's own code."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from pie_contracts import Vector3
from pie_contracts.world.transforms import dot
from pie_host_game.actions.targets import ground_distance
from pie_host_game.navigation.regions import Region
from pie_host_game.physics.body import STEP_SECONDS
from pie_host_game.physics.capsule_move import GAP, Capsule, CapsuleMove
from pie_host_game.physics.interface import Solids
from pie_host_game.physics.shapes import capsule
from pie_host_game.physics.simulation import Physics

DOWN = (0.0, -1.0, 0.0)
MAX_DROP = 50.0

_HAZARD_MARGIN = 0.08
_FIRM = 0.8
"""The least y of the normal of an edge that it may walk along with nothing under its middle."""
_OFF_A_SEAM = 0.0013
"""Levels are built on round numbers, and a ray down the very side of a box may hit that side."""
_MIN_STRIDE = 0.03
_MAX_LEAP_FRAMES = 900
_SETTLING_FRAMES = 12


class Abilities(NamedTuple):
    """A character's size and what it can do, in metres, seconds and degrees. `gravity` is above 0."""

    radius: float
    height: float
    speed: float
    jump_speed: float
    step_height: float
    max_slope: float
    gravity: float

    @property
    def half(self) -> float:
        """From its middle to the floor that it stands on."""
        return max(self.height / 2, self.radius) + GAP

    @property
    def stride(self) -> float:
        """How far apart two places may be for nothing that would stop it to fit between them."""
        return min(1.5 * self.radius, max(self.radius, 0.5))

    @property
    def apex(self) -> float:
        return self._launch**2 / (2 * self.gravity)

    @property
    def max_climb(self) -> float:
        """Its round foot catches an edge that is a little over the top of its jump."""
        lip = (self.radius + GAP) * (1 - math.cos(math.radians(self.max_slope)))
        return max(self.apex + lip if self.jump_speed else 0, min(self.step_height, self.radius))

    def airtime(self, rise: float, *, jumps: bool = True) -> float:
        """Until it comes down to this height, or to the top of its jump if that is lower."""
        launch = self._launch if jumps else 0.0
        return (launch + math.sqrt(max(launch**2 - 2 * self.gravity * rise, 0))) / self.gravity

    def max_gap(self, rise: float) -> float:
        """From edge to edge. It can stand a little beyond each."""
        overhang = self.radius * math.sin(math.radians(self.max_slope))
        return self.speed * self.airtime(rise) + overhang * (2 if rise < self.apex else 1)

    @property
    def _launch(self) -> float:
        return max(self.jump_speed - self.gravity * STEP_SECONDS / 2, 0)


@dataclass(slots=True)
class Stance:
    """A character between two frames."""

    position: Vector3
    floor_y: float | None
    """None in the air."""
    floor: int = -1
    """The collider that it stands on."""
    upright: float = 1.0
    """The y of the normal there."""
    rising: float = 0.0


class Stop(NamedTuple):
    """Why a move failed."""

    cause: Literal["wall", "edge", "hazard"]
    collider: int | None = None


class Leap(NamedTuple):
    """A jump or a drop. It steers straight for a point, and stops when it is over it."""

    aim: Vector3
    """Where its middle is to end up."""
    jumps: bool
    delay: int = 0
    """Frames in which it goes straight up, to clear the edge of something overhead."""


def heading(position: Vector3, aim: Vector3, speed: float) -> tuple[float, float]:
    """The velocity along x and z for one frame, which does not overshoot."""
    x, z = aim[0] - position[0], aim[2] - position[2]
    pace = min(speed / (math.hypot(x, z) or 1), 1 / STEP_SECONDS)
    return x * pace, z * pace


class Mover:
    """One character among a game's solids as they now stand."""

    def __init__(self, physics: Physics, solids: Solids, can: Abilities, hazards: Region | None) -> None:
        self.can, self.solids, self.hazards = can, solids, hazards
        self.met: set[int] = set()
        """The colliders that have been in its way."""
        self.met_hazard = False
        self.frames = 0
        """How many have been tried, as a measure of work."""
        self.body = capsule(can.radius, can.height)
        self._shape = Capsule(solids, physics.owners, can.radius, can.height, can.step_height, can.max_slope)
        self._wary = capsule(can.radius + _HAZARD_MARGIN, can.height + 2 * _HAZARD_MARGIN)
        self._half, self._pace = can.half, max(can.speed, _MIN_STRIDE / STEP_SECONDS)
        self.walls: list[int] = []
        """Those that its last step or leap met, in order."""

    def is_endangered(self, position: Vector3) -> bool:
        if self.hazards and self.hazards.touched_by(self._wary, position):
            self.met_hazard = True
            return True
        return False

    def settled(self, position: Vector3) -> Stance | None:
        """Where it comes to rest if it is put here. None if it falls and falls."""
        stance = Stance(self._shape.stood_up(position), None)
        while stance.floor_y is None and position[1] - stance.position[1] < 4 * MAX_DROP:
            before, stance = stance, self.advance(stance, 0, 0)
            if stance.rising < -100 and math.dist(before.position, stance.position) < GAP:  # It is wedged.
                return None
        if stance.floor_y is None:
            return None
        if self.is_endangered(stance.position):  # It may start closer than it would choose to go.
            self._wary = self.body
        return stance

    def floor_under(self, x: float, y: float, z: float, depth: float) -> Stance | None:
        """How it would stand on the first thing below a point, if that is a floor. It may not fit there."""
        hit = self.solids.ray((x + _OFF_A_SEAM, y, z + _OFF_A_SEAM / 2), DOWN, depth)
        if not (hit and hit[1] and (upright := hit[2][1]) >= self._shape.min_floor_normal):
            return None
        floor_y = y - hit[1]
        lift = self._shape.reach * (1 / upright - 1)
        return Stance((x, floor_y + self._half + lift, z), floor_y, hit[0], upright)

    def in_the_way_at(self, position: Vector3) -> list[int]:
        found = self.solids.overlapping(self.body, position)
        self.met.update(found)
        return found

    def advance(self, stance: Stance, x: float, z: float, *, jumps: bool = False) -> Stance:
        """One frame at this velocity, as `CharacterBody.walk` has it."""
        self.frames += 1
        y = (self.can.jump_speed if jumps else stance.rising) - self.can.gravity * STEP_SECONDS
        shift = x * STEP_SECONDS, y * STEP_SECONDS, z * STEP_SECONDS
        move = CapsuleMove(self._shape, stance.position, shift, stance.floor_y if y <= 0 else None)
        if move.walls:
            self.walls += move.walls
            self.met.update(move.walls)
        if y <= 0 and (ground := move.ground):
            return Stance(move.position, ground.point[1], ground.collider, ground.normal[1])
        return Stance(move.position, None, rising=0.0 if y > 0 and move.hit_ceiling else y)

    def step(self, start: Stance, x: float, z: float, *, is_broad: bool = False) -> Stance | Stop:
        """Towards a place about a stride away. A wall may turn it aside. On a broad floor it keeps off the edge."""
        self.frames += 1
        _, y, _ = start.position
        run = ground_distance(start.position, (x, y, z))
        if end := self.floor_under(x, y, z, self._half + 2 * self.can.radius):
            least = min(start.upright, end.upright)
            is_even = abs(end.position[1] - y) <= run * math.sqrt(max(1 - least**2, 0)) / least + 0.02
            if is_even and start.upright >= self._shape.min_floor_normal and not self.in_the_way_at(end.position):
                return Stop("hazard") if self.is_endangered(end.position) else end
        elif is_broad and set(self.in_the_way_at((x, y - self.can.radius / 2, z))) <= {start.floor}:
            return Stop("edge")
        if wall := self._wall_facing(start.position, x, z, run):
            return Stop("wall", wall[0])
        return self._step_by_frames(start, (x, y, z), run)

    def _wall_facing(self, position: Vector3, x: float, z: float, run: float) -> tuple[int, float, Vector3] | None:
        """One that is close, and too square to the way for it to slide along."""
        way = (x - position[0]) / (run or 1), 0.0, (z - position[2]) / (run or 1)
        hit = self.solids.ray(position, way, self._shape.reach + run / 2) if run else None
        if not hit or dot(hit[2], way) > -0.95:
            return None
        self.met.add(hit[0])
        return hit

    def _step_by_frames(self, stance: Stance, aim: Vector3, run: float) -> Stance | Stop:
        self.walls.clear()
        left, stride = run, self._pace * STEP_SECONDS
        for _ in range(2 * math.ceil(run / stride) + 2):
            stance = self.advance(stance, *heading(stance.position, aim, self._pace))
            if stance.floor_y is None:
                return Stop("edge")
            before, left = left, ground_distance(stance.position, aim)
            if left < GAP or before - left < 0.1 * min(stride, before):
                break
        if self.is_endangered(stance.position):
            return Stop("hazard")
        if left > run / 2 and self.walls:
            return Stop("wall", self.walls[-1])
        return stance if self.is_firm(stance) else Stop("edge")

    def is_firm(self, stance: Stance) -> bool:
        """It is not about to slip off an edge."""
        depth = self._half + self.can.step_height + self.can.radius
        return stance.upright >= _FIRM or self.floor_under(*stance.position, depth) is not None

    def run_up(self, stance: Stance, aim: Vector3) -> list[Stance]:
        """Where it is in each frame of going straight on, until the ground ends or something stops it."""
        frames = [stance]
        for _ in range(math.ceil(4 * self.can.radius / (self._pace * STEP_SECONDS))):
            stance = self.advance(stance, *heading(stance.position, aim, self._pace))
            is_stopped = ground_distance(stance.position, frames[-1].position) < GAP
            if stance.floor_y is None or is_stopped or self.is_endangered(stance.position):
                break
            frames.append(stance)
        return frames

    def flight(self, stance: Stance, leap: Leap) -> Iterator[Stance]:
        """Each frame of it. After it lands, it goes on a little, to get clear of the edge."""
        has_flown, landed, lowest = stance.floor_y is None, 0, min(leap.aim[1], stance.position[1]) - self.can.height
        for frame in range(_MAX_LEAP_FRAMES):
            x, z = heading(stance.position, leap.aim, self.can.speed) if frame >= leap.delay else (0, 0)
            before, stance = stance, self.advance(stance, x, z, jumps=leap.jumps and not frame)
            yield stance
            if stance.floor_y is None:
                has_flown = True
                if stance.position[1] < lowest or (
                    stance.rising < -3 and stance.position[1] > before.position[1] - GAP
                ):
                    return
            else:
                landed += has_flown
                if landed > _SETTLING_FRAMES or ground_distance(before.position, stance.position) < GAP / 10:
                    return

    def leap(
        self, start: Stance, leap: Leap, arrives: Callable[[Vector3], bool]
    ) -> tuple[list[Vector3], Stance | Stop]:
        """Its track, and where it lands, or where it `arrives` on the way."""
        self.walls.clear()
        track, stance = [], start
        for stance in self.flight(start, leap):
            track.append(stance.position)
            if self.is_endangered(stance.position):
                return track, Stop("hazard")
            if arrives(stance.position):
                return track, stance
        if stance.floor_y is None or not self.is_firm(stance):
            return track, Stop("wall", self.walls[0]) if self.walls else Stop("edge")
        return track, stance
