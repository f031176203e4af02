"""Lowering a body onto a surface until the two touch, by their real shapes."""

import heapq
import itertools
import math
from collections.abc import Sequence

from pie_contracts import Vector3
from pie_contracts.world.components import STILL
from pie_host_world.box_tree import Pace
from pie_host_world.convex import TOUCHING, Convex, meet
from pie_host_world.geometry import Geometry
from pie_host_world.placement.bodies import Piece, extremes
from pie_host_world.solids import Solid, solid_of

_PRECISION = 1e-5
_MAX_HALVINGS = 100


class Surface:
    """What bodies are lowered onto. It keeps what it has worked out of imported meshes."""

    def __init__(self, pieces: Sequence[Piece], geometry: Geometry, pace: Pace) -> None:
        self._solids = [solid_of(placed, owner, geometry, STILL) for placed, owner in pieces]
        self._boxes: dict[Solid, list[list[float]]] = {}
        self._pace = pace

    def rise(self, hulls: Sequence[Convex], x: float = 0, z: float = 0) -> float | None:
        """How far up a body must go to rest on it, once moved by `x` and `z`. None if it would fall past."""
        best, count = -math.inf, itertools.count()
        queue: list[tuple[float, int, Convex, list[list[float]], Solid]] = []

        def offer(hull: Convex, box: list[list[float]], solids: Sequence[Solid]) -> None:
            (x0, bottom, z0), (x1, _, z1) = box
            x0, x1, z0, z1 = *_narrowed(x0 + x, x1 + x), *_narrowed(z0 + z, z1 + z)
            for solid in solids:
                low, high = self._box_of(solid)
                if x0 <= high[0] and low[0] <= x1 and z0 <= high[2] and low[2] <= z1:
                    heapq.heappush(queue, (bottom - high[1], next(count), hull, box, solid))

        for hull in hulls:
            self._pace()
            offer(hull, extremes(hull), self._solids)
        while queue and -queue[0][0] > best + _PRECISION:
            self._pace()
            negated, _, hull, box, solid = heapq.heappop(queue)
            most, least = -negated, max(best + _PRECISION, self._box_of(solid)[0][1] - box[1][1])
            if not meet(_swept(hull, x, z, least, most), solid.hull):
                continue
            if solid.roughness:
                offer(hull, box, solid.parts)
            else:
                best = max(best, _first_touch(hull, x, z, least, most, solid.hull))
        return best if best > -math.inf else None

    def _box_of(self, solid: Solid) -> list[list[float]]:
        if solid not in self._boxes:
            self._boxes[solid] = extremes(solid.hull)
        return self._boxes[solid]


def _narrowed(low: float, high: float) -> tuple[float, float]:
    """What only brushes a body's side does not hold it up."""
    margin = min(_PRECISION, (high - low) / 2)
    return low + margin, high - margin


def _first_touch(hull: Convex, x: float, z: float, least: float, most: float, other: Convex) -> float:
    """They are known to touch on the way from `most` down to `least`. On a level top, they do at once."""
    if meet(_swept(hull, x, z, most - _PRECISION, most), other):
        return most
    for _ in range(_MAX_HALVINGS):
        if most - least <= TOUCHING:
            break
        middle = (least + most) / 2
        least, most = (middle, most) if meet(_swept(hull, x, z, middle, most), other) else (least, middle)
    return round(least, 5)


def _swept(hull: Convex, x: float, z: float, low: float, high: float) -> Convex:
    """All the room that it takes on its way between two rises."""

    def furthest(towards: Vector3) -> Vector3:
        a, b, c = hull(towards)
        return a + x, b + (high if towards[1] > 0 else low), c + z

    return furthest
