"""Gathering the pieces' triangles, within a budget."""

from collections import defaultdict
from functools import cached_property

import numpy as np

from pie_scene.render.drawing.arrays import Array, unit
from pie_scene.render.drawing.draw_list import Piece
from pie_scene.render.drawing.models import DrawnMaterial, Submesh
from pie_scene.render.drawing.view import Projection, View

MAX_TRIANGLES = 500_000


class Triangles:
    """Every triangle to draw, in flat arrays. Positions are from `origin`, so single precision does however far out."""

    def __init__(self, pieces: list[Piece], origin: Array) -> None:
        self.pieces = pieces
        looks: dict[DrawnMaterial, int] = {}
        painted = (piece.shape.look.under(piece.item.components.material) for piece in pieces)
        piece_looks = np.array([looks.setdefault(look, len(looks)) for look in painted], np.intp)
        self.looks = list(looks)
        copies: defaultdict[Submesh, list[int]] = defaultdict(list)
        for index, piece in enumerate(pieces):
            copies[piece.shape].append(index)
        total = sum(len(piece.shape.corners) for piece in pieces)
        self.piece = np.empty(total, np.intp)
        self.corners = np.empty((total, 3, 3))
        self.normals = np.empty((total, 3, 3), np.float32)
        self.uvs = np.empty((total, 3, 2), np.float32)
        self.tints = np.empty((total, 3, 4), np.float32)
        start = 0
        for shape, indices in copies.items():
            self._fill(slice(start, start := start + len(indices) * len(shape.corners)), shape, indices, origin)
        self.look = piece_looks[self.piece]

    def _fill(self, place: slice, shape: Submesh, indices: list[int], origin: Array) -> None:
        matrices = np.array([self.pieces[index].matrix for index in indices])
        axes = matrices[:, :3, :3].transpose(0, 2, 1)
        # Unlike an inverse, cofactors exist for a shape that is scaled flat.
        cofactors = np.cross(np.roll(axes, -1, axis=1), np.roll(axes, -2, axis=1))
        mirrored = np.linalg.det(axes) < 0
        cofactors[mirrored] *= -1
        self.piece[place] = np.repeat(indices, len(shape.corners))
        corners = shape.corners.reshape(-1, 3) @ axes + (matrices[:, None, :3, 3] - origin)
        self.corners[place] = corners.reshape(-1, 3, 3)
        self.normals[place] = unit((shape.normals.reshape(-1, 3) @ cofactors).T).T.reshape(-1, 3, 3)
        self.uvs[place] = np.tile(shape.uvs, (len(indices), 1, 1))
        self.tints[place] = np.tile(shape.tints, (len(indices), 1, 1))
        backwards = np.repeat(mirrored, len(shape.corners))
        for values in (self.corners[place], self.normals[place], self.uvs[place], self.tints[place]):
            values[backwards] = values[backwards, ::-1]

    def where(self, of_looks: list[bool]) -> Array:
        """For each triangle, what is said of its look."""
        return np.array(of_looks, bool)[self.look]

    def shown(self, projection: Projection) -> Array:
        """For each triangle, whether the side that is turned to the view is one that is drawn."""
        shown: Array = projection.facing | self.where([look.double_sided for look in self.looks])
        return shown

    @cached_property
    def faces(self) -> Array:
        """Each one's own normal."""
        first, second, third = self.corners.transpose(1, 0, 2)
        return np.ascontiguousarray(unit(np.cross(second - first, third - first).T).T, np.float32)


def within_budget(pieces: list[Piece], boxes: Array, view: View, subject: set[str]) -> tuple[list[Piece], int]:
    """The subject's, then those that look largest, up to `MAX_TRIANGLES`, and how many in view that leaves out."""
    costs = np.array([len(piece.shape.corners) for piece in pieces])
    if costs.sum() <= MAX_TRIANGLES:
        return pieces, 0
    x, y, depth = np.moveaxis(view.project(boxes), -1, 0)
    edge = depth if view.perspective else 1
    beyond = [x > edge, -x > edge, y > edge, -y > edge, depth < view.near, depth > view.far]
    hidden = np.any([side.all(axis=1) for side in beyond], axis=0)
    size = np.linalg.norm(np.ptp(boxes, axis=1), axis=1)
    if view.perspective:
        size /= np.linalg.norm(boxes.mean(axis=1) - view.origin, axis=1)
    kept, room = np.zeros(len(pieces), bool), MAX_TRIANGLES
    for index in np.lexsort((-size, [piece.item.id not in subject for piece in pieces], hidden)):
        if costs[index] <= room:
            kept[index], room = True, room - costs[index]
    return [pieces[index] for index in np.flatnonzero(kept)], int((~kept & ~hidden).sum())
