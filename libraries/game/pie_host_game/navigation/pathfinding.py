"""Finding a path: A* on a grid that is built lazily, and then string pulling.

Everything here is a generator that yields for each place it tries, so that a search can be spread over frames.
"""

import heapq
import math
from collections.abc import Callable, Generator
from functools import partial
from typing import NamedTuple, TypeVar

from pie_contracts import Vector3
from pie_host_game.actions.targets import ground_distance, towards
from pie_host_game.navigation.terrain import FloorPoint, Terrain

T = TypeVar("T")
Search = Generator[None, None, T]
_Cell = tuple[int, int, int]
"""Across, along, and which storey."""

_CELL_RADII = (1, 1 / 3)
"""The finer grid finds narrow doors, and is tried only where the coarse one is shut in."""
_SIDES = ((1, 0), (0, 1), (-1, 0), (0, -1))
_CORNERS = ((1, 1), (-1, 1), (-1, -1), (1, -1))
_HEURISTIC_WEIGHT = 1.2
"""It tries far fewer places for a path that is at worst this much longer than the best."""


class Goal(NamedTuple):
    """A point to reach, and how near to it is enough."""

    point: Vector3
    within: float

    def is_near_height(self, feet: Vector3, terrain: Terrain) -> bool:
        """It may be on the floor, at the middle of something tall, or in the middle of a jump."""
        return terrain.hovers or -1 <= self.point[1] - feet[1] <= terrain.size.height + 1


def find_path(terrain: Terrain, start: FloorPoint, goal: Goal) -> Search[list[Vector3] | None]:
    """The corners of a path, ending within reach of the goal. None if there is none."""
    if end := (yield from _approach(terrain, start, goal)):
        return [end.point]
    for radii in _CELL_RADII:
        if path := (yield from _Grid(terrain, start, terrain.size.radius * radii).search(goal)):
            corners = yield from straightened(path, partial(_can_walk, terrain))
            return [corner.point for corner in corners]
    return None


def _approach(terrain: Terrain, start: FloorPoint, goal: Goal) -> Search[FloorPoint | None]:
    metres = max(0, ground_distance(start.point, goal.point) - goal.within * 0.95)
    end = yield from terrain.walk(start, towards(start.point, goal.point, metres))
    return end if end and goal.is_near_height(end.point, terrain) else None


class _Grid:
    """The cells around a starting point, whose floors are looked up as the search reaches them."""

    def __init__(self, terrain: Terrain, start: FloorPoint, size: float) -> None:
        self._terrain = terrain
        self._start = start
        self._size = size
        self._steps: dict[tuple[int, int, int], FloorPoint | None] = {}
        """By where to and from what height, so that on level ground physics is asked once for each cell."""

    def search(self, goal: Goal) -> Search[list[FloorPoint] | None]:
        first = self._cell(0, 0, self._start)
        floors, costs = {first: self._start}, {first: 0.0}
        came_from: dict[_Cell, _Cell] = {}
        frontier, done = [(0.0, first)], set[_Cell]()
        while frontier:
            if (cell := heapq.heappop(frontier)[1]) in done:
                continue
            done.add(cell)
            here = floors[cell]
            near = ground_distance(here.point, goal.point) <= goal.within + 2 * self._size
            if near and (end := (yield from _approach(self._terrain, here, goal))):
                path = [end, here]
                while cell in came_from:
                    cell = came_from[cell]
                    path.append(floors[cell])
                return path[::-1]
            for other, there in (yield from self._neighbours(cell, here)):
                cost = costs[cell] + math.dist(here.point, there.point)
                if other not in done and cost < costs.get(other, math.inf):
                    floors[other], costs[other], came_from[other] = there, cost, cell
                    heapq.heappush(
                        frontier, (cost + _HEURISTIC_WEIGHT * ground_distance(there.point, goal.point), other)
                    )
        return None

    def _neighbours(self, cell: _Cell, here: FloorPoint) -> Search[list[tuple[_Cell, FloorPoint]]]:
        found: dict[tuple[int, int], tuple[_Cell, FloorPoint]] = {}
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

    def _cell(self, i: int, j: int, floor: FloorPoint) -> _Cell:
        return i, j, round(floor.point[1] / self._terrain.size.radius)


def _can_walk(terrain: Terrain, start: FloorPoint, aim: FloorPoint) -> Search[bool]:
    end = yield from terrain.walk(start, aim.point)
    return bool(end and abs(end.point[1] - aim.point[1]) < terrain.size.radius)


def finished(work: Search[T]) -> T:
    """Its result, all at once."""
    try:
        while True:
            next(work)
    except StopIteration as stop:
        result: T = stop.value
        return result


def straightened(path: list[T], can_walk: Callable[[T, T], Search[bool]]) -> Search[list[T]]:
    """From each corner, a far place that can be reached in a line is found by doubling and then halving."""
    corners, corner = [], 0
    while corner < len(path) - 1:
        reached, missed = corner + 1, len(path)
        while missed - reached > 1:
            tried = min(2 * reached - corner, (reached + missed) // 2)
            if (yield from can_walk(path[corner], path[tried])):
                reached = tried
            else:
                missed = tried
        corner = reached
        corners.append(path[corner])
    return corners
