"""The submeshes of a picture, each with its object and its place in the world."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pie_host_world.scene import SceneObject
from pie_scene.render.drawing.arrays import Array
from pie_scene.render.drawing.models import DrawnMaterial, Submesh
from pie_scene.render.drawing.textures import Texture

BOX_CORNERS = np.array(list(np.ndindex(2, 2, 2))) * 2 - 1
_MAX_OUTLINED = 100_000


@dataclass(frozen=True)
class Pieces:
    """A piece is one submesh of one object. There may be very many, so each is a row of these arrays."""

    items: Array
    shape: Array
    """Its place in `shapes`."""
    look: Array
    """Its place in `looks`."""
    matrices: Array
    """(n, 3, 4): its three axes, as columns, and its origin."""
    shapes: list[Submesh]
    looks: list[DrawnMaterial]

    @staticmethod
    def of(
        items: list[SceneObject], shapes: list[Submesh], matrices: Array, texture: Callable[[str], Texture | None]
    ) -> "Pieces":
        distinct: dict[Submesh, int] = {}
        looks: dict[DrawnMaterial, int] = {}
        known: dict[tuple[Submesh, int], int] = {}  # By identity, since a material is slow to hash.
        shape_numbers, look_numbers = [], []
        for item, shape in zip(items, shapes, strict=True):
            if (key := (shape, id(material := item.components.material))) not in known:
                known[key] = looks.setdefault(shape.look_under(material, texture), len(looks))
            shape_numbers.append(distinct.setdefault(shape, len(distinct)))
            look_numbers.append(known[key])
        numbers = np.array(shape_numbers, np.intp), np.array(look_numbers, np.intp)
        return Pieces(np.fromiter(items, object, len(items)), *numbers, matrices, list(distinct), list(looks))

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, chosen: Array) -> "Pieces":
        rows = (each[chosen] for each in (self.items, self.shape, self.look, self.matrices))
        items, shape, look, matrices = rows
        return Pieces(items, shape, look, matrices, self.shapes, self.looks)

    def belong_to(self, ids: Collection[str]) -> Array:
        return np.array([item.id in ids for item in self.items], bool) if ids else np.zeros(len(self), bool)

    def without_sky(self) -> "Pieces":
        """All but those that fog spares, such as a far moon, unless there are no others."""
        fogged = np.array([look.fog for look in self.looks], bool)[self.look]
        return self[fogged] if fogged.any() and not fogged.all() else self

    def by_shape(self) -> Iterator[tuple[Submesh, Array]]:
        """Each shape, with the numbers of the pieces that have it."""
        copies: defaultdict[int, list[int]] = defaultdict(list)
        for number, shape in enumerate(self.shape.tolist()):
            copies[shape].append(number)
        return ((self.shapes[shape], np.array(numbers)) for shape, numbers in copies.items())

    @property
    def triangle_counts(self) -> Array:
        return np.array([len(shape.corners) for shape in self.shapes], np.intp).take(self.shape)

    @cached_property
    def boxes(self) -> Array:
        """(n, 8, 3): the corners of each one's own bounding box, in the world."""
        local = np.array([shape.box for shape in self.shapes]).reshape(-1, 2, 3)
        return placed((local[:, :1] + BOX_CORNERS * local[:, 1:])[self.shape], self.matrices)

    def outline(self) -> Array:
        """(n, 3) points that enclose them: their own vertices, unless those are too many."""
        if self.triangle_counts.sum() > _MAX_OUTLINED:
            return self.boxes.reshape(-1, 3)
        parts = [placed(shape.corners.reshape(-1, 3), self.matrices[at]) for shape, at in self.by_shape()]
        return np.concatenate([part.reshape(-1, 3) for part in parts])


def placed(points: Array, matrices: Array) -> Array:
    """(n, m, 3): m points, or m for each, under each of n matrices."""
    moved: Array = points.astype(np.float64) @ np.ascontiguousarray(matrices[..., :3].transpose(0, 2, 1))
    moved += matrices[:, None, :, 3]
    return moved
