"""What rays and overlaps meet of an object: its visible mesh and its colliders, placed in the world."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from pie_contracts import Vector3
from pie_contracts.world.components import Collider
from pie_contracts.world.transforms import IDENTITY, Basis, stretched, tidy, transformed
from pie_host_world.geometry import Geometry, Shape
from pie_host_world.scene import SceneObject
from pie_host_world.transforms import Space

_UNIT = Shape("box", (1.0, 1.0, 1.0))


class PlacedShape(NamedTuple):
    """A shape, with its axes and origin in the world."""

    shape: Shape
    basis: Basis
    origin: Vector3


def shapes_of(item: SceneObject, frame: Space, geometry: Geometry, *, triggers: bool = False) -> Iterator[PlacedShape]:
    """What can be seen of it, and what is solid. `frame` is its own."""
    parts = item.components
    if (walker := parts.character_controller) and walker.enabled:
        size = (2 * walker.radius, walker.height, 2 * walker.radius)
        yield PlacedShape(Shape("capsule", size), IDENTITY, tidy(frame[1]) if item.parent else item.position)
    drawn = geometry.shape(item)
    collides_as_mesh = parts.rigid_body and parts.rigid_body.enabled and not parts.collider
    if drawn and parts.mesh and (parts.mesh.enabled or collides_as_mesh):
        yield PlacedShape(drawn, *frame)
    if (collider := parts.collider) and collider.enabled and (triggers or not collider.trigger):
        yield _solid(collider, drawn or _UNIT, *frame)


def _solid(collider: Collider, fitted: Shape, basis: Basis, origin: Vector3) -> PlacedShape:
    """As physics has it: a fitted collider is the mesh stretched to its size, and a round one stays round."""
    size, middle = collider.size or fitted.size, transformed(basis, collider.center or fitted.center, origin)
    if collider.shape in ("auto", "mesh"):
        basis = stretched(basis, [new / old if old else 1 for new, old in zip(size, fitted.size, strict=True)])
        x, y, z = fitted.center
        return PlacedShape(fitted, basis, transformed(basis, (-x, -y, -z), middle))
    scale = [math.hypot(*axis) for axis in basis]
    extents = tidy([length * factor for length, factor in zip(size, scale, strict=True)])
    unscaled = stretched(basis, [factor and 1 / factor for factor in scale])
    return PlacedShape(Shape(collider.shape, extents), unscaled, middle)
