"""Where a walking object can stand and step."""

import math
from collections.abc import Generator
from dataclasses import dataclass
from typing import NamedTuple

from pie_contracts import Vector3
from pie_host_game.actions.targets import ground_distance
from pie_host_game.physics.interface import MAX_REACH, Solids
from pie_host_game.physics.shapes import capsule

_DOWN = (0.0, -1.0, 0.0)


class WalkerSize(NamedTuple):
    """The size of an object that walks, and what it can climb, in metres and degrees."""

    radius: float
    height: float
    step_height: float = 0.3
    max_slope: float = 45


@dataclass(slots=True)
class FloorPoint:
    """A place to stand."""

    point: Vector3
    steepness: float = 0
    """The tangent of the floor's slope."""


class Terrain:
    """The ground as one walker finds it. It asks physics each time, so there is no navigation mesh to go stale."""

    def __init__(self, solids: Solids, size: WalkerSize, clearance: float, *, hovers: bool) -> None:
        """`clearance` scales the room that it needs. One that `hovers` keeps its height, and needs no floor."""
        self.size = size
        self.hovers = hovers
        self._solids = solids
        slope = math.radians(min(size.max_slope, 80))
        self._steepest = math.tan(slope) + 1e-3
        self._stair = min(size.step_height, size.radius) + 0.01
        # The body is lifted clear of the steps and slopes that it can climb.
        radius = size.radius * clearance
        lift = max(min(size.step_height, size.radius), radius * (1 / math.cos(slope) - 1) + 0.01)
        height = max(size.height - lift, 2 * radius)
        self._body, self._middle = capsule(radius, height), lift + height / 2

    def floor_below(self, point: Vector3, depth: float) -> FloorPoint | None:
        hit = self._solids.ray(point, _DOWN, depth)
        if not hit or (normal := hit[2])[1] < 0.01:
            return None
        return FloorPoint((point[0], point[1] - hit[1], point[2]), math.hypot(normal[0], normal[2]) / normal[1])

    def step(self, start: FloorPoint, x: float, z: float) -> FloorPoint | None:
        """To a place that is no more than about a radius away. None if it cannot get there, or does not fit."""
        if not math.hypot(x, start.point[1], z) <= MAX_REACH:
            return None
        if not (end := FloorPoint((x, start.point[1], z)) if self.hovers else self._climb(start, x, z)):
            # Two stairs may lie between them.
            between = self._climb(start, (x + start.point[0]) / 2, (z + start.point[2]) / 2)
            end = between and self._climb(between, x, z)
        return end if end and not self._solids.overlapping(self._body, (x, end.point[1] + self._middle, z)) else None

    def walk(self, start: FloorPoint, end: Vector3) -> Generator[None, None, FloorPoint | None]:
        """In a straight line, yielding at each step."""
        (x, _, z), here = start.point, start
        steps = math.ceil(ground_distance(start.point, end) / (self.size.radius / 2) * (1 - 1e-9))
        for step in range(1, steps + 1):
            yield
            if not (there := self.step(here, x + (end[0] - x) * step / steps, z + (end[2] - z) * step / steps)):
                return None
            here = there
        return here

    def _climb(self, start: FloorPoint, x: float, z: float) -> FloorPoint | None:
        (from_x, y, from_z), stair = start.point, self._stair
        run = math.hypot(x - from_x, z - from_z)
        reach = stair + run * self._steepest
        end = self.floor_below((x, y + reach, z), 2 * reach)
        if not end or end.steepness > self._steepest:
            return None
        return end if abs(end.point[1] - y) <= stair + run * max(start.steepness, end.steepness) else None
