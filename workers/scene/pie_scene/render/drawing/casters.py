"""The triangles that cast shadows."""

import math

import numpy as np

from pie_host_world.gltf.primitives import SEGMENTS
from pie_scene.render.drawing.arrays import Array
from pie_scene.render.drawing.models import primitive_shape
from pie_scene.render.drawing.pieces import Pieces
from pie_scene.render.drawing.triangles import copies_of
from pie_scene.render.drawing.view import View

_ROUND = ("sphere", "capsule", "cylinder")
_SEGMENT_COUNTS = np.array([8, 12, 16, SEGMENTS])
_MAX_DENT = 0.8
"""In texels: how far inside a round shape a coarser one may lie. A shadow's edge is blurred over five."""


class Casters:
    """All that casts shadows, is at least half opaque and reaches above `floor`. Positions are from `origin`."""

    def __init__(self, pieces: Pieces, origin: Array, floor: float = -math.inf) -> None:
        is_solid = np.array(
            [look.shadows and (look.alpha != "BLEND" or look.color[3] >= 0.5) for look in pieces.looks], bool
        )
        pieces = pieces[is_solid[pieces.look] & (pieces.boxes[..., 1].max(axis=1) - origin[1] > floor)]
        is_round = np.array([shape.primitive in _ROUND for shape in pieces.shapes], bool)[pieces.shape]
        self._origin, self._round, others = origin, pieces[is_round], pieces[~is_round]
        self._boxes = self._round.boxes - origin
        corners, normals, closed = [np.empty((0, 3, 3))], [np.empty((3, 0))], [np.empty(0, bool)]
        for shape, numbers in others.by_shape():
            copies = copies_of(shape, others.matrices[numbers], origin)
            first, second, third = copies.corners[..., 1].T
            above = np.flatnonzero(np.maximum(np.maximum(first, second), third) > floor)
            corners.append(copies.corners.take(above, axis=0))
            normals.append(copies.normals.take(above, axis=1))
            closed.append(np.full(len(above), shape.primitive == "cube"))
        self._corners, self._normals, self._closed = np.vstack(corners), np.hstack(normals), np.hstack(closed)

    def outline(self) -> Array:
        """(n, 3) points that enclose them."""
        return np.concatenate([self._corners.reshape(-1, 3), self._boxes.reshape(-1, 3)])

    def seen_by(self, view: View, texels: int) -> Array:
        """The (n, 3, 3) corners that a light's map needs. A round primitive has only as many as it can show."""
        # A lamp shines out of the bulb that it is in, since that shows it only the backs of its faces.
        needed = view.faces(self._corners, self._normals) | ~(self._closed | view.perspective)
        parts = [self._corners[needed]]
        pieces = self._round[within := ~view.misses(self._boxes)]
        texel = np.full(len(pieces), 2 * min(view.half_width, view.half_height) / texels)
        if view.perspective:
            texel *= np.maximum(view.project(self._boxes[within])[..., 2].min(axis=1), 0)
        radius = np.linalg.norm(pieces.matrices[..., :3], axis=1).max(axis=1) / 2
        enough = np.searchsorted(_SEGMENT_COUNTS[:-1], math.pi * np.sqrt(radius / (_MAX_DENT * texel)))
        for shape, numbers in pieces.by_shape():
            assert shape.primitive
            for level in np.unique(enough[numbers]):
                coarse = primitive_shape(shape.primitive, int(_SEGMENT_COUNTS[level]))
                corners, normals, _ = copies_of(
                    coarse, pieces.matrices[numbers[enough[numbers] == level]], self._origin
                )
                parts.append(corners[view.faces(corners, normals)])
        return np.concatenate(parts)
