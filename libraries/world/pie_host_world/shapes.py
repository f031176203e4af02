"""What rays and overlaps meet of an object: its visible mesh and its colliders, placed in the world."""

import math
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from pie_contracts import Vector3
from pie_contracts.world.components import Collider, Components
from pie_contracts.world.transforms import IDENTITY, Basis, cross, stretched, tidy, transformed
from pie_host_world.geometry import Geometry, Shape
from pie_host_world.names import resolve
from pie_host_world.scene import Scene, SceneObject
from pie_host_world.transforms import Space

THIN = 1e-9
UNIT_BOX = Shape("box", (1.0, 1.0, 1.0))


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
        yield PlacedShape(Shape("capsule", size), IDENTITY, tidy(frame[1]) if item.parent else frame[1])
    drawn = geometry.shape(item)
    collides_as_mesh = parts.rigid_body and parts.rigid_body.enabled and not parts.collider
    if drawn and parts.mesh and (parts.mesh.enabled or collides_as_mesh):
        yield PlacedShape(drawn, *frame)
    if (collider := parts.collider) and collider.enabled and (triggers or not collider.trigger):
        yield collider_shape(collider, drawn or UNIT_BOX, *frame)


def shape_fields(parts: Components) -> tuple[object, ...]:
    """All that `shapes_of` reads of them. A game's frame changes none of it."""
    walker, body = parts.character_controller, parts.rigid_body
    capsule = walker and (walker.enabled, walker.radius, walker.height)
    return parts.mesh, parts.collider, parts.source, body and body.enabled, capsule


def object_filter(scene: Scene, layers: Collection[int] | None, ignore: list[str]) -> Callable[[SceneObject], bool]:
    """The test that an object is on one of the layers, and neither an ignored target nor under one."""
    ignored = {resolve(scene, target).id for target in ignore}
    verdicts: dict[str | None, bool] = {None: True} | dict.fromkeys(ignored, False)

    def is_wanted(item: SceneObject) -> bool:
        if layers is not None and item.layer not in layers:
            return False
        key: str | None = item.id
        below = []
        while ignored and key and key not in verdicts:
            below.append(key)
            key = scene.objects[key].parent
        verdicts.update(dict.fromkeys(below, verdict := verdicts.get(key, True)))
        return verdict

    return is_wanted


def half_sizes(shape: Shape) -> Vector3:
    """Of the box around it. A round shape is as wide as it is deep, whatever its size says."""
    x, y, z = shape.size
    if shape.kind == "sphere":
        x = y = z = max(x, y, z)
    elif shape.kind in ("capsule", "cylinder"):
        x = z = max(x, z)
        y = max(x, y) if shape.kind == "capsule" else y
    return x / 2, y / 2, z / 2


def thickened(basis: Basis) -> Basis:
    """To a ray, an object that is scaled flat is very thin."""
    axes = list(basis)
    for at in range(3):
        if not any(axes[at]):
            x, y, z = cross(axes[at - 2], axes[at - 1])
            axes[at] = (x * THIN, y * THIN, z * THIN)
    return axes[0], axes[1], axes[2]


def collider_shape(collider: Collider, fitted: Shape, basis: Basis, origin: Vector3) -> PlacedShape:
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
