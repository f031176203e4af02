"""What can be seen, found before the picture is drawn."""

from collections import Counter
from collections.abc import Collection

import numpy as np

from pie_scene.render.drawing.arrays import Array, where
from pie_scene.render.drawing.pieces import Pieces
from pie_scene.render.drawing.raster import NOTHING
from pie_scene.render.drawing.triangles import Triangles
from pie_scene.render.drawing.view import Projection, View, centres

_WIDTH, _HEIGHT = 384, 216
_MAX_OCCLUDERS = 8


class Visibility:
    """The triangles of a view, with a small render of them that says what is seen and what hides it."""

    def __init__(self, view: View, pieces: Pieces) -> None:
        self.triangles = Triangles(pieces, view)
        self.projection = Projection(view.centred(), self.triangles.corners)
        self._grid = self._nearest(np.ones(len(self.triangles.piece), bool))

    def _nearest(self, chosen: Array) -> Array:
        return self.projection.nearest(np.flatnonzero(chosen), _WIDTH, _HEIGHT)

    def _of(self, objects: Collection[str]) -> Array:
        return self.triangles.pieces.belong_to(objects).take(self.triangles.piece)

    def _areas(self, numbers: Array) -> Counter[str]:
        areas: Counter[str] = Counter()
        pieces, counts = np.unique(self.triangles.piece[numbers[numbers != NOTHING]], return_counts=True)
        for index, area in zip(pieces, counts, strict=True):
            areas[self.triangles.pieces.items[index].id] += area
        return areas

    def objects(self) -> list[str]:
        """The ids of those in view, from the one that fills most of it."""
        return [key for key, _ in self._areas(self._grid).most_common()]

    def places(self) -> dict[str, Array]:
        """By id, (n, 2) places where each object in view is seen, from 0 to 1, rightwards and down."""
        rows, columns = where(self._grid != NOTHING)
        spots = np.stack([(columns + 0.5) / _WIDTH, (rows + 0.5) / _HEIGHT], axis=1)
        order = (pieces := self.triangles.piece[self._grid[rows, columns]]).argsort(kind="stable")
        numbers, starts = np.unique(pieces[order], return_index=True)
        found: dict[str, Array] = {}
        for number, own in zip(numbers, np.split(spots[order], starts[1:]), strict=False):
            key = self.triangles.pieces.items[number].id
            found[key] = np.concatenate([found[key], own]) if key in found else own
        return found

    def depths(self, *, opaque: bool = False) -> Array:
        """A coarse grid of them: of all that is drawn, or only of what cannot be seen through."""
        grid = self._grid
        if opaque and not all(chosen := [look.alpha == "OPAQUE" for look in self.triangles.looks]):
            grid = self._nearest(self.triangles.where(chosen))
        return self.projection.depth(grid, centres(_WIDTH)[None], -centres(_HEIGHT)[:, None])

    def points(self) -> tuple[Array, Array]:
        """Some (3, n) that are in view, and their depths."""
        rows, columns = where(self._grid != NOTHING)
        x, y = centres(_WIDTH)[columns], -centres(_HEIGHT)[rows]
        depths = self.projection.depth(self._grid[rows, columns], x, y)
        return self.projection.view.points(x, y, depths), depths

    def occluders_of(self, subject: Collection[str]) -> list[str]:
        """The objects that must go for most of the subject to be seen."""
        own = self._of(subject)
        outline = self._nearest(own) != NOTHING
        solid = own | self.triangles.where([look.alpha != "BLEND" for look in self.triangles.looks])
        occluders: list[str] = []
        while len(occluders) < _MAX_OCCLUDERS:
            areas = self._areas(self._nearest(solid & ~self._of(occluders))[outline])
            others = Counter({key: area for key, area in areas.items() if key not in subject})
            if others.total() <= 0.75 * areas.total():
                break
            occluders.append(others.most_common(1)[0][0])
        return occluders
