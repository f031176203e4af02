"""Casting a ray through a scene, with no physics: against its visible meshes and solid colliders."""

import math

from pie_contracts import Vector3
from pie_contracts.world.components import STILL
from pie_contracts.world.scene import CastRay, ObjectRef, RayHit
from pie_contracts.world.transforms import Basis, cross, dot, tidy
from pie_host_world.geometry import Geometry
from pie_host_world.names import path_of, resolve
from pie_host_world.ray_intersections import Hit, Ray, hit_shape, hit_triangles
from pie_host_world.scene import Scene, SceneObject, SceneSnapshot
from pie_host_world.shapes import PlacedShape, shapes_of
from pie_host_world.transforms import WorldSpace

_THIN = 1e-9


def cast_ray(scene: Scene, args: CastRay, geometry: Geometry) -> RayHit:
    return RayQuery(scene, args).run(geometry)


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
                for placed in shapes_of(item, space.frame(item), geometry):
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


def _hit(placed: PlacedShape, ray: Ray, item: SceneObject, geometry: Geometry) -> Hit | None:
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
