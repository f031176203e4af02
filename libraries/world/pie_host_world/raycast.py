"""Casting a ray through a scene, with no physics: against its visible meshes and solid colliders."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from pie_contracts import Vector3
from pie_contracts.world.components import STILL, Collider
from pie_contracts.world.scene import CastRay, ObjectRef, RayHit
from pie_contracts.world.transforms import IDENTITY, Basis, cross, dot, stretched, tidy, transformed
from pie_host_world.geometry import Geometry, Shape
from pie_host_world.names import path_of, resolve
from pie_host_world.ray_intersections import Hit, Ray, hit_shape, hit_triangles
from pie_host_world.scene import Scene, SceneObject, SceneSnapshot
from pie_host_world.transforms import WorldSpace

_UNIT: Vector3 = (1.0, 1.0, 1.0)
_THIN = 1e-9


class _PlacedShape(NamedTuple):
    """A shape, with its axes and origin in the world."""

    shape: Shape
    basis: Basis
    origin: Vector3


class RayQuery:
    """Finds what a ray hits first. It holds a snapshot, so it may run in a thread while the scene changes."""

    def __init__(self, scene: Scene, args: CastRay) -> None:
        self._args, self._ignored = args, {resolve(scene, target).id for target in args.ignore}
        self._snapshot = SceneSnapshot(dict(scene.objects))
        self.objects = self._snapshot.objects.values()

    def run(self, geometry: Geometry) -> RayHit:
        args, snapshot = self._args, self._snapshot
        towards = args.direction or [end - start for start, end in zip(args.origin, args.to or STILL, strict=True)]
        length = math.hypot(*towards)
        ray = Ray(args.origin, (towards[0] / length, towards[1] / length, towards[2] / length))
        limit = min(args.max_distance or math.inf, length if args.to else math.inf) + _THIN
        space, nearest = WorldSpace(snapshot), None
        for item in snapshot.active_objects(self._ignored):
            if args.layers is None or item.layer in args.layers:
                for placed in _shapes(item, space, geometry):
                    if not (hit := _hit(placed, ray, item, geometry)) or hit.distance > limit:
                        continue
                    if not nearest or (hit.distance, item.rank) < (limit, nearest[0].rank):
                        limit, nearest = hit.distance, (item, hit)
        if not nearest:
            return RayHit(summary="The ray hit nothing.", hit=False)
        item, hit = nearest
        return RayHit(
            summary=f'The ray hit "{item.name}" after {hit.distance:.6g} m.',
            hit=True,
            object=ObjectRef(id=item.id, name=item.name, path=path_of(snapshot, item)),
            point=tidy(ray.at(hit.distance)),
            normal=tidy(hit.normal),
            distance=round(hit.distance, 9),
        )


def _solid(collider: Collider, drawn: Shape | None, basis: Basis, origin: Vector3) -> _PlacedShape:
    """As physics has it: a fitted collider is the mesh stretched to its size, and a round one stays round."""
    fitted = drawn or Shape("box", _UNIT)
    size, middle = collider.size or fitted.size, transformed(basis, collider.center or fitted.center, origin)
    if collider.shape in ("auto", "mesh"):
        basis = stretched(basis, [new / old if old else 1 for new, old in zip(size, fitted.size, strict=True)])
        x, y, z = fitted.center
        return _PlacedShape(fitted, basis, transformed(basis, (-x, -y, -z), middle))
    scale = [math.hypot(*axis) for axis in basis]
    extents = tidy([length * factor for length, factor in zip(size, scale, strict=True)])
    unscaled = stretched(basis, [factor and 1 / factor for factor in scale])
    return _PlacedShape(Shape(collider.shape, extents), unscaled, middle)


def _shapes(item: SceneObject, space: WorldSpace, geometry: Geometry) -> Iterator[_PlacedShape]:
    """What can be seen of it, and what is solid."""
    parts = item.components
    if (walker := parts.character_controller) and walker.enabled:
        size = (2 * walker.radius, walker.height, 2 * walker.radius)
        yield _PlacedShape(Shape("capsule", size), IDENTITY, space.position(item))
    drawn = geometry.shape(item)
    collides_as_mesh = parts.rigid_body and parts.rigid_body.enabled and not parts.collider
    if drawn and parts.mesh and (parts.mesh.enabled or collides_as_mesh):
        yield _PlacedShape(drawn, *space.frame(item))
    if (collider := parts.collider) and collider.enabled and not collider.trigger:
        yield _solid(collider, drawn, *space.frame(item))


def _hit(placed: _PlacedShape, ray: Ray, item: SceneObject, geometry: Geometry) -> Hit | None:
    shape, basis, origin = placed
    radius = math.hypot(*basis[0], *basis[1], *basis[2]) * (math.hypot(*shape.center) + max(shape.size))
    if not (ray.passes_within(radius, origin) and (rows := _inverse(basis))):
        return None
    local = Ray(*((dot(rows[0], each), dot(rows[1], each), dot(rows[2], each)) for each in ray.seen_from(origin)))
    if shape.kind == "mesh" and (triangles := geometry.triangles(item)):
        hit = hit_triangles(local, triangles)
    else:
        hit = hit_shape(local.seen_from(shape.center), shape.kind, shape.size)
    if not hit:
        return None
    x, y, z = (dot(column, hit.normal) for column in zip(*rows, strict=True))
    return Hit(hit.distance, (x / length, y / length, z / length)) if (length := math.hypot(x, y, z)) else None


def _inverse(basis: Basis) -> list[Vector3] | None:
    """Its rows. An object that is scaled flat is taken as very thin, and one scaled to a line cannot be hit."""
    axes = list(basis)
    for at in range(3):
        if not any(axes[at]):
            x, y, z = cross(axes[at - 2], axes[at - 1])
            axes[at] = (x * _THIN, y * _THIN, z * _THIN)
    rows = [cross(axes[at - 2], axes[at - 1]) for at in range(3)]
    volume = dot(axes[0], rows[0])
    return [(x / volume, y / volume, z / volume) for x, y, z in rows] if abs(volume) > 1e-100 else None
