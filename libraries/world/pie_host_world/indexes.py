"""A scene's two spatial indexes: of its objects' origins, and of their shapes."""

import math

from pie_contracts import Vector3
from pie_contracts.world.components import STILL
from pie_contracts.world.transforms import IDENTITY, Basis, cross, dot, stretched, transformed
from pie_host_world.box_tree import Extent, Pace
from pie_host_world.geometry import Geometry
from pie_host_world.scene import Scene, SceneObject
from pie_host_world.shapes import PlacedShape, half_sizes, shapes_of, thickened
from pie_host_world.spatial_index import SpatialIndex, box_around
from pie_host_world.transforms import Space

_FAR = 1e200
_EVERYWHERE: Extent = (-_FAR, -_FAR, -_FAR, _FAR, _FAR, _FAR)
_MIN_SQUARENESS = 1e-4
"""A ray's test of a shape that is sheared flatter than this can be far out, so no box is sure to hold its hits."""
_SCANS_FOR_A_PLACING = 25
_MAX_KEPT_BOXES = 1_000


class OriginIndex(SpatialIndex):
    """Every object, as a point."""

    has_inactive = True

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._scanned: float = math.inf
        """How many objects were gone through since it last caught up."""

    def measure(self, item: SceneObject, frame: Space) -> Extent:
        return frame[1] + frame[1]

    def near(self, point: Vector3, radius: float, pace: Pace) -> list[SceneObject]:
        """All that may be this near. While much of the scene keeps moving, it is quicker to offer everything."""
        objects = self.scene.objects
        if self._scanned + len(objects) < len(self._stale) * _SCANS_FOR_A_PLACING:
            self._scanned += len(objects)
            return list(objects.values())
        found = self.around(point, (), min(radius, _FAR), pace)
        self._scanned = 0
        return [objects[key] for key in found]


class ShapeIndex(SpatialIndex):
    """The active objects that have a mesh or a collider."""

    has_inactive = False
    _geometry: Geometry

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._unread: dict[str, tuple[SceneObject, set[str]]] = {}
        """For each model that could not be read: an object that needs it, and the ids of all that did."""
        self._boxes: dict[object, tuple[object, Extent | None]] = {}
        """About the origin, for the many objects that differ only in position."""

    @staticmethod
    def of(scene: Scene, geometry: Geometry) -> "ShapeIndex":
        index = scene.follower(ShapeIndex)
        if getattr(index, "_geometry", geometry) is not geometry:
            index = scene.follower(ShapeIndex, anew=True)
        index._geometry = geometry
        for mesh, (item, keys) in list(index._unread.items()):
            if geometry.shape(item):
                index._stale |= scene.objects.keys() & keys
                del index._unread[mesh]
        return index

    def measure(self, item: SceneObject, frame: Space) -> Extent | None:
        parts, (basis, (x, y, z)) = item.components, frame
        if not (known := self._boxes.get(likeness := (id(parts), basis))):
            known = parts, self._about_origin(item, basis)  # With `parts` kept, no other has that id.
            if len(self._boxes) > _MAX_KEPT_BOXES:
                self._boxes.clear()
            if parts.source and parts.mesh and not self._geometry.shape(item):
                self._unread.setdefault(f"{parts.mesh.index} {parts.source.asset}", (item, set()))[1].add(item.id)
            else:
                self._boxes[likeness] = known
        if not (box := known[1]):
            return None
        x0, y0, z0, x1, y1, z1 = box
        dx, dy, dz = abs(x) * 1e-15, abs(y) * 1e-15, abs(z) * 1e-15
        return x + (x0 - dx), y + (y0 - dy), z + (z0 - dz), x + (x1 + dx), y + (y1 + dy), z + (z1 + dz)

    def _about_origin(self, item: SceneObject, basis: Basis) -> Extent | None:
        boxes = [_box_of(placed) for placed in shapes_of(item, (basis, STILL), self._geometry, triggers=True)]
        if len(boxes) < 2:
            return boxes[0] if boxes else None
        x0, y0, z0, x1, y1, z1 = zip(*boxes, strict=True)
        return min(x0), min(y0), min(z0), max(x1), max(y1), max(z1)


def _box_of(placed: PlacedShape) -> Extent:
    shape, basis, origin = placed
    halves = half_sizes(shape)
    if shape.kind == "capsule":  # A character's stays upright when its group is turned.
        halves = (halves[1],) * 3
    if basis is not IDENTITY:
        x, y, z = basis = thickened(basis)
        most = math.hypot(*x) * math.hypot(*y) * math.hypot(*z)
        if not (most < math.inf and abs(dot(x, cross(y, z))) >= most * _MIN_SQUARENESS):
            return _EVERYWHERE
    # A model's size and centre are rounded, and a sum may lose what a distant centre adds.
    spare = 1e-14 * math.hypot(*shape.center) + 2e-9
    half_axes = stretched(basis, [half + spare for half in halves])
    return box_around(transformed(basis, shape.center, origin), half_axes, 0.0)
