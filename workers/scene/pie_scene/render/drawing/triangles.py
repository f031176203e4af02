"""Gathering the pieces' triangles, within a budget."""

from typing import NamedTuple

import numpy as np

from pie_contracts.world.components import Material
from pie_host_world.gltf.tiling import tiles_on
from pie_scene.render.drawing.arrays import Array, cross, dot, unit
from pie_scene.render.drawing.models import Submesh
from pie_scene.render.drawing.pieces import Pieces, placed
from pie_scene.render.drawing.view import View

MAX_TRIANGLES = 500_000


class Copies(NamedTuple):
    """The triangles of several copies of a shape, one copy after another."""

    corners: Array
    """(n, 3, 3), anticlockwise from the front."""
    normals: Array
    """(3, n), each twice as long as its triangle's area."""
    mirrored: Array
    """For each copy. Its triangles have their corners in the opposite order to the shape's."""


def copies_of(shape: Submesh, matrices: Array, origin: Array) -> Copies:
    """Positions are from `origin`, so single precision does however far out."""
    (matrices := matrices.copy())[..., 3] -= origin
    corners: Array = placed(shape.corners.reshape(-1, 3), matrices).reshape(len(matrices), -1, 3, 3)
    x, y, z, _ = matrices.T
    mirrored = dot(x, cross(y, z)) < 0
    corners[mirrored] = corners[mirrored, :, ::-1]
    first, second, third = (corners := corners.reshape(-1, 3, 3)).transpose(1, 2, 0)
    return Copies(corners, cross(second - first, third - first), mirrored)


class Triangles:
    """The triangles that a view may show, in flat arrays: of the pieces in it, those whose drawn side it sees."""

    def __init__(self, pieces: Pieces, view: View) -> None:
        self.pieces = pieces = pieces[~view.misses(pieces.boxes)]
        self.looks = pieces.looks
        self.tinted = np.zeros(len(self.looks), bool)
        """For each look, whether a triangle that has it has colours at its corners too."""
        two_sided = np.array([look.double_sided for look in self.looks], bool)[pieces.look]
        tiled = np.array([look.tiled is not None for look in self.looks], bool)[pieces.look]
        parts = []
        for shape, numbers in pieces.by_shape():
            self.tinted[pieces.look[numbers]] |= shape.is_tinted
            tiles = _tiles(shape, pieces[numbers]) if tiled[numbers].any() else None
            parts.append(_shown(shape, numbers, pieces.matrices[numbers], two_sided[numbers], tiles, view))
        columns = map(np.concatenate, zip(_NO_TRIANGLES, *parts, strict=True))
        self.piece, self.corners, self.normals, self.uvs, self.tints, faces = columns
        self.look = pieces.look[self.piece]
        self.faces = np.ascontiguousarray(unit(faces.T).T, np.float32)
        """Each one's own normal."""
        self.widths = np.sqrt(np.sqrt(dot(faces.T, faces.T))).astype(np.float32)
        """The side of a square that it would be half of."""

    def where(self, of_looks: list[bool]) -> Array:
        """For each triangle, what is said of its look."""
        return np.asarray(np.array(of_looks, bool)[self.look])


_NO_TRIANGLES = (
    np.empty(0, np.intp),
    np.empty((0, 3, 3)),
    *(np.empty((0, 3, width), np.float32) for width in (3, 2, 4)),
    np.empty((0, 3)),
)


def _tiles(shape: Submesh, pieces: Pieces) -> Array:
    """(copies, surfaces, 2): the factors for the texture coordinates of a primitive."""
    assert shape.primitive
    scales, plain = np.linalg.norm(pieces.matrices[..., :3], axis=1).tolist(), Material()
    materials = (pieces.looks[look].tiled or plain for look in pieces.look)
    return np.array([tiles_on(shape.primitive, *each) for each in zip(materials, scales, strict=True)], np.float32)


def _shown(
    shape: Submesh, numbers: Array, matrices: Array, two_sided: Array, tiles: Array | None, view: View
) -> tuple[Array, ...]:
    corners, faces, mirrored = copies_of(shape, matrices, view.origin)
    kept = np.flatnonzero(view.centred().faces(corners, faces) | np.repeat(two_sided, len(shape.corners)))
    copy, triangle = np.divmod(kept, len(shape.corners))
    x, y, z, _ = matrices.T
    # Unlike an inverse, cofactors exist for a shape that is scaled flat.
    cofactors = np.array([cross(y, z), cross(z, x), cross(x, y)]) * np.where(mirrored, -1, 1)
    cofactors /= np.fmax(np.abs(cofactors).max(axis=(0, 1)), np.finfo(float).tiny)
    normals = shape.normals.reshape(-1, 3) @ np.ascontiguousarray(cofactors.transpose(2, 0, 1), np.float32)
    normals = unit(normals.reshape(-1, 3, 3).take(kept, axis=0).T).T
    uvs, tints = shape.uvs.take(triangle, axis=0), shape.tints[triangle]
    if tiles is not None:
        uvs *= tiles[copy, _surfaces(shape)[triangle], None]
    backwards = np.flatnonzero(mirrored[copy])
    for values in (normals, uvs, tints):
        values[backwards] = values[backwards, ::-1]
    return numbers[copy], corners.take(kept, axis=0), normals, uvs, tints, faces.take(kept, axis=1).T


def _surfaces(shape: Submesh) -> Array:
    """For each triangle of a primitive, which of its surfaces it is on."""
    if shape.primitive == "cylinder":
        return np.asarray(1 - np.round(shape.normals[:, 0, 1]), np.intp)
    return np.arange(len(shape.corners)) // 2 * (shape.primitive == "cube")


def within_budget(pieces: Pieces, view: View, subject: set[str]) -> tuple[Pieces, int]:
    """The subject's, then those that look largest, up to `MAX_TRIANGLES`, and how many in view that leaves out."""
    costs = pieces.triangle_counts
    if costs.sum() <= MAX_TRIANGLES:
        return pieces, 0
    hidden = view.misses(boxes := pieces.boxes)
    size = np.linalg.norm(np.ptp(boxes, axis=1), axis=1)
    if view.perspective:
        size /= np.linalg.norm(boxes.mean(axis=1) - view.origin, axis=1)
    kept, room = np.zeros(len(pieces), bool), MAX_TRIANGLES
    order = np.lexsort((-size, ~pieces.belong_to(subject), hidden))
    for index, cost in zip(order.tolist(), costs[order].tolist(), strict=True):
        if cost <= room:
            kept[index], room = True, room - cost
    return pieces[kept], int((~kept & ~hidden).sum())
