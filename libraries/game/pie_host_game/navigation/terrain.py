"""Where a walking object can stand and step."""

import math
from collections.abc import Generator
from typing import NamedTuple

import rapier3d as rapier

from pie_contracts import Vector3
from pie_host_game.actions.targets import ground_distance
from pie_host_game.physics.placement import within_reach
from pie_host_game.physics.shapes import capsule

_DOWN = (0.0, -1.0, 0.0)


class WalkerSize(NamedTuple):
    """The size of an object that walks, and what it can climb, in metres and degrees."""

    radius: float
    height: float
    step_height: float = 0.3
    max_slope: float = 45


class FloorPoint(NamedTuple):
    """A place to stand."""

    point: Vector3
    steepness: float = 0
    """The tangent of the floor's slope."""


class Terrain:
    """The ground as one walker finds it. It asks physics each time, so there is no navigation mesh to go stale."""

    def __init__(
        self,
        queries: rapier.QueryPipeline,
        solids: rapier.QueryFilter,
        size: WalkerSize,
        clearance: float,
        *,
        hovers: bool,
    ) -> None:
        """`clearance` scales the room that it needs. One that `hovers` keeps its height, and needs no floor."""
        self.size = size
        self.hovers = hovers
        self._queries = queries
        self._solids = solids
        slope = math.radians(min(size.max_slope, 80))
        self._steepest = math.tan(slope) + 1e-3
        # The body is lifted clear of the steps and slopes that it can climb.
        radius = size.radius * clearance
        lift = max(min(size.step_height, size.radius), radius * (1 / math.cos(slope) - 1) + 0.01)
        height = max(size.height - lift, 2 * radius)
        self._body, self._middle = capsule(radius, height), lift + height / 2

    def floor_below(self, point: Vector3, depth: float) -> FloorPoint | None:
        hit = self._queries.cast_ray_and_get_normal(rapier.Ray(point, _DOWN), depth, True, self._solids)
        if not hit or (normal := hit[1].normal).y < 0.01:
            return None
        return FloorPoint(
            (point[0], point[1] - hit[1].time_of_impact, point[2]), math.hypot(normal.x, normal.z) / normal.y
        )

    def step(self, start: FloorPoint, x: float, z: float) -> FloorPoint | None:
        """To a place that is no more than about a radius away. None if it cannot get there, or does not fit."""
        end: FloorPoint | None = FloorPoint((x, start.point[1], z))
        if not within_reach((x, start.point[1], z)):
            return None
        if not self.hovers and not (end := self._climb(start, x, z)):
            # Two stairs may lie between them.
            between = self._climb(start, (x + start.point[0]) / 2, (z + start.point[2]) / 2)
            end = between and self._climb(between, x, z)
        return end if end and self._fits(end.point) else None

    def walk(self, start: FloorPoint, end: Vector3) -> Generator[None, None, FloorPoint | None]:
        """In a straight line, yielding at each step."""
        (x, _, z), here = start.point, start
        steps = math.ceil(ground_distance(start.point, end) / (self.size.radius / 2))
        for step in range(1, steps + 1):
            yield
            if not (there := self.step(here, x + (end[0] - x) * step / steps, z + (end[2] - z) * step / steps)):
                return None
            here = there
        return here

    def _climb(self, start: FloorPoint, x: float, z: float) -> FloorPoint | None:
        y, stair = start.point[1], min(self.size.step_height, self.size.radius) + 0.01
        run = ground_distance(start.point, (x, y, z))
        reach = stair + run * self._steepest
        end = self.floor_below((x, y + reach, z), 2 * reach)
        if not end or end.steepness > self._steepest:
            return None
        return end if abs(end.point[1] - y) <= stair + run * max(start.steepness, end.steepness) else None

    def _fits(self, feet: Vector3) -> bool:
        found: list[rapier.ColliderHandle] = []
        place = rapier.Isometry3((feet[0], feet[1] + self._middle, feet[2]))
        self._queries.intersect_shape(place, self._body, found.append, self._solids)
        return not found
