"""Finding places for many copies of an object, clear of each other and of what is there."""

import itertools
import math
import random
from collections.abc import Iterator
from typing import NamedTuple

from pie_contracts import PieError
from pie_contracts.world.components import STILL
from pie_contracts.world.edits import invalid_edit
from pie_contracts.world.placement import Scatter
from pie_contracts.world.scene import Bounds, Edit
from pie_contracts.world.transforms import IDENTITY, stretched
from pie_host_world.convex import Convex, convex_of, hull_of
from pie_host_world.geometry import Shape
from pie_host_world.indexes import ShapeIndex
from pie_host_world.placement.bodies import box_of_hulls, hull_of_piece, shifted
from pie_host_world.placement.landing import Surface
from pie_host_world.placement.placing import Placer
from pie_host_world.scene import SceneObject
from pie_host_world.shapes import PlacedShape, shapes_of
from pie_host_world.solids import Solid, solid_of, solids_meet
from pie_host_world.transforms import CurrentSpace

_MAX_MISSES = 200
"""In a row, before it tries rows instead."""
_TURNS = range(0, 360, 15)
_MAX_CELLS_A_SIDE = 100
_SLACK = 1e-4
"""Metres by which two may touch."""


class _Body(NamedTuple):
    """The object, turned one way."""

    item: SceneObject
    hulls: list[Convex]
    box: Bounds


class _Spot(NamedTuple):
    """Where the middle of a body's box goes."""

    body: _Body
    x: float
    z: float
    rise: float


def scattered(placer: Placer, key: str, edit: Edit, scatter: Scatter) -> list[SceneObject]:
    """The object as it would be in each place. Raises if there are not enough places."""
    field = _Field(placer, key, edit, scatter)
    spots = field.fill(field.at_random())
    if len(spots) < scatter.count:
        spots = max(spots, field.fill(field.in_rows()), key=len)
    if len(spots) < scatter.count:
        raise field.no_room(len(spots))
    return [
        shifted(placer.scene, body.item, (x - body.box.center[0], rise, z - body.box.center[2]))
        for body, x, z, rise in spots
    ]


def _footing(surface: Surface, body: _Body, x: float, z: float) -> float | None:
    """Its rise, unless it would hang over an edge, or over a drop as deep as it is wide."""
    box = body.box
    if (rise := surface.rise(body.hulls, x - box.center[0], z - box.center[2])) is None:
        return None
    lowest = box.min[1] + rise - max(box.size[0], box.size[2], 3 * _SLACK) + _SLACK
    half_x, half_z = (max(0, length / 2 - _SLACK) for length in box.size[::2])
    heights = (surface.rise([hull_of([(x + i * half_x, 0, z + k * half_z)])]) for i in (-1, 1) for k in (-1, 1))
    return rise if all(height is not None and height > lowest for height in heights) else None


class _Field:
    """The area that is scattered over, and what is in it."""

    def __init__(self, placer: Placer, key: str, edit: Edit, scatter: Scatter) -> None:
        scene, geometry, pace = self._placer = placer
        self._scatter, self._item = scatter, scene.objects[key]
        # Without a seed, a second call must not try the very places that the first has taken.
        self._random = random.Random(len(scene.objects) if scatter.seed is None else scatter.seed)
        self._bodies = [self._turned(degrees) for degrees in (_TURNS if scatter.turn else [0])]
        scene.put({key: self._item})
        self._ignored = {each.id for each in scene.subtree(self._item)}
        self._surface: Surface | None = None
        middle, size = scene.follower(CurrentSpace).position(self._item), STILL
        if edit.on:
            pieces = placer.surface_pieces(edit.on, key)
            pieces = [piece for piece in pieces if piece.owner.id == edit.on] or pieces  # Its children are in the way.
            self._ignored |= {piece.owner.id for piece in pieces}
            self._surface = Surface(pieces, geometry, pace)
            ground = box_of_hulls([hull_of_piece(piece, geometry) for piece in pieces])
            middle, size = middle if edit.position else ground.center, ground.size
        self._middle, self._size = middle[::2], scatter.area or size[::2]

    def _turned(self, degrees: float) -> _Body:
        x, y, z = self._item.rotation
        item = self._item.but(rotation=(x, (y + degrees) % 360 if degrees else y, z))
        self._placer.scene.put({item.id: item})
        return _Body(item, hulls := self._placer.hulls(item.id), box_of_hulls(hulls))

    def _play(self, body: _Body) -> list[float]:
        """How far its middle can move along X and Z, with all of it in the area."""
        return [room - length for room, length in zip(self._size, body.box.size[::2], strict=True)]

    def at_random(self) -> Iterator[tuple[_Body, float, float]]:
        while True:
            body = self._bodies[int(self._random.random() * len(self._bodies))]
            x, z = (
                at + (self._random.random() - 0.5) * play
                for at, play in zip(self._middle, self._play(body), strict=True)
            )
            yield body, round(x, 3), round(z, 3)

    def in_rows(self) -> Iterator[tuple[_Body, float, float]]:
        """Rows hold about twice as many as chance does."""
        body, lines = self._bodies[0], []
        for at, play, length in zip(self._middle, self._play(body), body.box.size[::2], strict=True):
            steps = min(_MAX_CELLS_A_SIDE, math.floor((play + _SLACK) / max(length + self._scatter.gap, _SLACK)))
            lines.append([at + (step / steps - 0.5) * play for step in range(steps + 1)] if steps > 0 else [at])
        return ((body, x, z) for x, z in sorted(itertools.product(*lines), key=lambda _: self._random.random()))

    def fill(self, candidates: Iterator[tuple[_Body, float, float]]) -> list[_Spot]:
        cell = max(max(body.box.size[::2]) for body in self._bodies) + self._scatter.gap + _SLACK
        taken: dict[tuple[int, int], list[_Spot]] = {}
        spots: list[_Spot] = []
        misses = 0
        for body, x, z in candidates:
            self._placer.pace()
            column, row = math.floor(x / cell), math.floor(z / cell)
            near = (spot for i in (-1, 0, 1) for k in (-1, 0, 1) for spot in taken.get((column + i, row + k), ()))
            if not any(self._crowds(spot, body, x, z) for spot in near) and (spot := self._spot(body, x, z)):
                taken.setdefault((column, row), []).append(spot)
                spots.append(spot)
                misses = 0
            else:
                misses += 1
            if len(spots) == self._scatter.count or misses > _MAX_MISSES:
                break
        return spots

    def _crowds(self, spot: _Spot, body: _Body, x: float, z: float) -> bool:
        one, other, gap = spot.body.box.size, body.box.size, self._scatter.gap - _SLACK
        return abs(spot.x - x) < (one[0] + other[0]) / 2 + gap and abs(spot.z - z) < (one[2] + other[2]) / 2 + gap

    def _spot(self, body: _Body, x: float, z: float) -> _Spot | None:
        if min(self._play(body)) < -_SLACK:
            return None
        rise = _footing(self._surface, body, x, z) if self._surface else 0.0
        return None if rise is None or self._is_blocked(spot := _Spot(body, x, z, rise)) else spot

    def _is_blocked(self, spot: _Spot) -> bool:
        (scene, geometry, pace), box, gap = self._placer, spot.body.box, self._scatter.gap
        x, y, z = (max(0, length + 2 * (room - _SLACK)) for length, room in zip(box.size, (gap, 0, gap), strict=True))
        middle, space = (spot.x, box.center[1] + spot.rise, spot.z), scene.follower(CurrentSpace)
        solid = Solid(convex_of(PlacedShape(Shape("box", (x, y, z)), IDENTITY, STILL)))
        near = ShapeIndex.of(scene, geometry).around(middle, stretched(IDENTITY, (x / 2, y / 2, z / 2)), 0, pace)
        return any(
            solids_meet(solid, solid_of(placed, item, geometry, middle), pace)
            for item in (scene.objects[key] for key in near if key not in self._ignored)
            for placed in shapes_of(item, space.frame(item), geometry)
        )

    def no_room(self, found: int) -> PieError:
        width, _, depth = self._bodies[0].box.size
        lift = (
            "" if self._surface else " Without `on` they stay at the height of `position`, which may be in the ground."
        )
        return invalid_edit(
            f"scatter: there is room for only {found:,} of the {self._scatter.count:,}. Each takes {width:.3g} by "
            f"{depth:.3g} m, of an area of {self._size[0]:.4g} by {self._size[1]:.4g} m with what is in it already. "
            f"Ask for fewer, a smaller `gap` or a larger `area`.{lift}"
        )
