"""Finding a way: A* on a grid that is laid as it goes, and then pulled straight.

Everything here is a generator that yields for each place it tries, so that a search can be spread over frames.
"""

import heapq
import math
from collections.abc import Generator
from dataclasses import dataclass
from typing import TypeVar

from pie_contracts import Vector3
from pie_host_game.actions.targets import level_distance, towards
from pie_host_game.navigation.terrain import Footing, Terrain

T = TypeVar("T")
Work = Generator[None, None, T]
_Cell = tuple[int, int, int]
"""Across, along, and which storey."""

_CELL_RADII = (1, 1 / 3)
"""The finer grid finds narrow doors, and is tried only where the coarse one is shut in."""
_SIDES = ((1, 0), (0, 1), (-1, 0), (0, -1))
_CORNERS = ((1, 1), (-1, 1), (-1, -1), (1, -1))
_HASTE = 1.2
"""It tries far fewer places for a way that is at worst this much longer than the best."""


@dataclass(frozen=True)
class Goal:
    point: Vector3
    within: float

    def is_level_with(self, feet: Vector3, terrain: Terrain) -> bool:
        """It may be on the floor, at the middle of something tall, or in the middle of a jump."""
        return terrain.hovers or -1 <= self.point[1] - feet[1] <= terrain.build.height + 1


def find_way(terrain: Terrain, start: Footing, goal: Goal) -> Work[list[Vector3] | None]:
    """The corners of a way, ending within reach of the goal. None if there is none."""
    if end := (yield from _approach(terrain, start, goal)):
        return [end.point]
    for radii in _CELL_RADII:
        if way := (yield from _Grid(terrain, start, terrain.build.radius * radii).search(goal)):
            return (yield from _straightened(terrain, way))
    return None


def _approach(terrain: Terrain, start: Footing, goal: Goal) -> Work[Footing | None]:
    metres = max(0, level_distance(start.point, goal.point) - goal.within * 0.95)
    end = yield from terrain.walk(start, towards(start.point, goal.point, metres))
    return end if end and goal.is_level_with(end.point, terrain) else None


class _Grid:
    def __init__(self, terrain: Terrain, start: Footing, size: float) -> None:
        self._terrain = terrain
        self._start = start
        self._size = size
        self._steps: dict[tuple[int, int, int], Footing | None] = {}
        """By where to and from what height, so that on level ground physics is asked once for each cell."""

    def search(self, goal: Goal) -> Work[list[Footing] | None]:
        first = self._cell(0, 0, self._start)
        footings, costs = {first: self._start}, {first: 0.0}
        came_from: dict[_Cell, _Cell] = {}
        frontier, done = [(0.0, first)], set[_Cell]()
        while frontier:
            if (cell := heapq.heappop(frontier)[1]) in done:
                continue
            done.add(cell)
            here = footings[cell]
            near = level_distance(here.point, goal.point) <= goal.within + 2 * self._size
            if near and (end := (yield from _approach(self._terrain, here, goal))):
                way = [end, here]
                while cell in came_from:
                    cell = came_from[cell]
                    way.append(footings[cell])
                return way[::-1]
            for other, there in (yield from self._neighbours(cell, here)):
                cost = costs[cell] + math.dist(here.point, there.point)
                if other not in done and cost < costs.get(other, math.inf):
                    footings[other], costs[other], came_from[other] = there, cost, cell
                    heapq.heappush(frontier, (cost + _HASTE * level_distance(there.point, goal.point), other))
        return None

    def _neighbours(self, cell: _Cell, here: Footing) -> Work[list[tuple[_Cell, Footing]]]:
        found: dict[tuple[int, int], tuple[_Cell, Footing]] = {}
        (x, _, z), height = self._start.point, round(here.point[1] * 20)
        for across, along in (*_SIDES, *_CORNERS):
            if across and along and not ((across, 0) in found and (0, along) in found):
                continue  # It would cut a corner.
            i, j = cell[0] + across, cell[1] + along
            if (i, j, height) not in self._steps:
                yield
                self._steps[i, j, height] = self._terrain.step(here, x + i * self._size, z + j * self._size)
            if there := self._steps[i, j, height]:
                found[across, along] = self._cell(i, j, there), there
        return list(found.values())

    def _cell(self, i: int, j: int, footing: Footing) -> _Cell:
        return i, j, round(footing.point[1] / self._terrain.build.radius)


def _straightened(terrain: Terrain, way: list[Footing]) -> Work[list[Vector3]]:
    """From each corner, a far place that can be reached in a line is found by doubling and then halving."""
    corners, corner = [], 0
    while corner < len(way) - 1:
        reached, missed = corner + 1, len(way)
        while missed - reached > 1:
            tried = min(2 * reached - corner, (reached + missed) // 2)
            end = yield from terrain.walk(way[corner], way[tried].point)
            if end and abs(end.point[1] - way[tried].point[1]) < terrain.build.radius:
                reached = tried
            else:
                missed = tried
        corner = reached
        corners.append(way[corner].point)
    return corners
