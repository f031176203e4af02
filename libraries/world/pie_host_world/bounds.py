"""The boxes around objects, in the world's axes."""

import math
from collections.abc import Iterator, Sequence

from pie_contracts.world.scene import Bounds
from pie_contracts.world.transforms import Basis, tidy, transformed
from pie_host_world.geometry import Geometry, Shape
from pie_host_world.scene import Scene, SceneObject, SceneSnapshot
from pie_host_world.transforms import WorldSpace

Corner = list[float]


class BoundsQuery:
    """Measures each root's mesh with the visible meshes under it. An object under several roots is measured once.

    It holds a snapshot of what it needs, so it may run in a thread while the scene changes.
    """

    def __init__(self, scene: Scene, roots: Sequence[SceneObject]) -> None:
        items, seen = list(roots), {root.id for root in roots}
        for item in items:
            items += [scene.objects[key] for key in scene.child_ids(item.id) if key not in seen]
        objects = {item.id: item for item in items}
        for root in roots:
            parent = root.parent
            while parent and parent not in objects:
                objects[parent] = scene.objects[parent]
                parent = objects[parent].parent
        self.objects, self._roots, self._snapshot = items, roots, SceneSnapshot(objects)

    def run(self, geometry: Geometry) -> list[Bounds | None]:
        space, wanted = WorldSpace(self._snapshot), {root.id for root in self._roots}
        below: dict[str | None, list[Corner]] = {}
        found: dict[str, Bounds] = {}
        reaches: dict[object, Corner] = {}
        for item in _children_first(self.objects):
            corners, own = below.pop(item.id, []), _corners(item, space, geometry, reaches)
            if item.id in wanted and (corners or own):
                found[item.id] = box_of_corners(corners + own)
            if own and item.components.mesh and item.components.mesh.enabled:
                corners += own
            if item.active and corners:
                below.setdefault(item.parent, []).extend(corners if len(corners) == 2 else _extremes(corners))
        return [found.get(root.id) for root in self._roots]


def _children_first(items: list[SceneObject]) -> Iterator[SceneObject]:
    under: dict[str | None, list[SceneObject]] = {}
    for item in items:
        under.setdefault(item.parent, []).append(item)
    keys = {item.id for item in items}
    ordered = [item for item in items if item.parent not in keys]
    for item in ordered:
        ordered += under.get(item.id, ())
    return reversed(ordered)


def _corners(item: SceneObject, space: WorldSpace, geometry: Geometry, reaches: dict[object, Corner]) -> list[Corner]:
    """The least and the greatest of the box around its own mesh, if it has one.

    `reaches` keeps half the size of each primitive, for its siblings that differ only in position.
    """
    if not (mesh := item.components.mesh):
        return []
    likeness = item.parent, item.rotation, item.scale, mesh.primitive
    if reach := reaches.get(likeness):
        x, y, z = space.position(item)
    elif shape := geometry.shape(item):
        basis, origin = space.frame(item)
        x, y, z = transformed(basis, shape.center, origin) if any(shape.center) else origin
        reach = _reach(shape, basis)
        if mesh.primitive:
            reaches[likeness] = reach
    else:
        return []
    return [[x - reach[0], y - reach[1], z - reach[2]], [x + reach[0], y + reach[1], z + reach[2]]]


def _extremes(corners: list[Corner]) -> list[Corner]:
    axes = list(zip(*corners, strict=True))
    return [list(map(min, axes)), list(map(max, axes))]


def box_of_corners(corners: list[Corner]) -> Bounds:
    (x0, y0, z0), (x1, y1, z1) = low, high = corners if len(corners) == 2 else _extremes(corners)
    center = (x0 + x1) / 2, (y0 + y1) / 2, (z0 + z1) / 2
    return Bounds(min=tidy(low), max=tidy(high), center=tidy(center), size=tidy((x1 - x0, y1 - y0, z1 - z0)))


def _reach(shape: Shape, basis: Basis) -> Corner:
    """How far a mesh extends from its centre along each axis of the world. A round one is less than its box."""
    rows = zip(*basis, strict=True)
    match shape.kind:
        case "sphere":
            return [math.hypot(x, y, z) / 2 for x, y, z in rows]
        case "capsule":
            return [(math.hypot(x, y, z) + abs(y)) / 2 for x, y, z in rows]
        case "cylinder":
            return [(math.hypot(x, z) + abs(y)) / 2 for x, y, z in rows]
        case _:
            width, height, depth = shape.size
            return [(abs(x) * width + abs(y) * height + abs(z) * depth) / 2 for x, y, z in rows]
