"""Where things are in the world: their bounds, and what a ray hits first."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

import trio

from pie_contracts import Vector3
from pie_contracts.world.components import STILL, Collider
from pie_contracts.world.scene import Bounds, CastRay, ObjectRef, RayHit
from pie_contracts.world.transforms import IDENTITY, Basis, cross, dot, stretched, tidy, transformed
from pie_scene.geometry import PRIMITIVE_SIZES, Geometry
from pie_scene.names import path_of, resolve
from pie_scene.rays import Hit, Ray, hit_shape, hit_triangles
from pie_scene.scene import Scene, SceneObject, Snapshot
from pie_scene.transforms import WorldSpace

T = TypeVar("T")
Corner = list[float]
_FEW = 200
_UNIT: Vector3 = (1.0, 1.0, 1.0)
_THIN = 1e-9


class _Shape(NamedTuple):
    kind: str
    size: Vector3
    center: Vector3 = STILL


class _Placed(NamedTuple):
    shape: _Shape
    basis: Basis
    origin: Vector3


async def bounds_of(scene: Scene, roots: Sequence[SceneObject], geometry: Geometry) -> list[Bounds | None]:
    """Around each one's mesh and the visible meshes under it. An object under several of them is measured once."""
    items, seen = list(roots), {root.id for root in roots}
    for item in items:
        items += [scene.objects[key] for key in scene.child_ids(item.id) if key not in seen]
    objects = {item.id: item for item in items}
    for root in roots:
        parent = root.parent
        while parent and parent not in objects:
            objects[parent] = scene.objects[parent]
            parent = objects[parent].parent
    return await _worked_out(partial(_bounds, Snapshot(objects), roots, items, geometry), items)


async def cast_ray(scene: Scene, args: CastRay, geometry: Geometry) -> RayHit:
    ignored = {resolve(scene, target).id for target in args.ignore}
    snapshot = Snapshot(dict(scene.objects))
    return await _worked_out(partial(_cast, snapshot, args, ignored, geometry), snapshot.objects.values())


async def _worked_out(work: Callable[[], T], items: Collection[SceneObject]) -> T:
    """In a thread, if there are many objects or a model may have to be read."""
    if len(items) <= _FEW and not any(item.components.source for item in items):
        return work()
    return await trio.to_thread.run_sync(work, abandon_on_cancel=True)


def _bounds(
    snapshot: Snapshot, roots: Sequence[SceneObject], items: list[SceneObject], geometry: Geometry
) -> list[Bounds | None]:
    space, wanted = WorldSpace(snapshot), {root.id for root in roots}
    below: dict[str | None, list[Corner]] = {}
    found: dict[str, Bounds] = {}
    reaches: dict[object, Corner] = {}
    for item in _children_first(items):
        corners, own = below.pop(item.id, []), _corners(item, space, geometry, reaches)
        if item.id in wanted and (corners or own):
            found[item.id] = _around(corners + own)
        if own and item.components.mesh and item.components.mesh.enabled:
            corners += own
        if item.active and corners:
            below.setdefault(item.parent, []).extend(corners if len(corners) == 2 else _extremes(corners))
    return [found.get(root.id) for root in roots]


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
    elif shape := _drawn(item, geometry):
        basis, origin = space.frame(item)
        x, y, z = transformed(basis, shape.center, origin)
        reach = [_reach(shape, row) for row in zip(*basis, strict=True)]
        if mesh.primitive:
            reaches[likeness] = reach
    else:
        return []
    return [[x - reach[0], y - reach[1], z - reach[2]], [x + reach[0], y + reach[1], z + reach[2]]]


def _extremes(corners: list[Corner]) -> list[Corner]:
    axes = list(zip(*corners, strict=True))
    return [list(map(min, axes)), list(map(max, axes))]


def _around(corners: list[Corner]) -> Bounds:
    low, high = _extremes(corners)
    spans = list(zip(low, high, strict=True))
    return Bounds(
        min=tidy(low),
        max=tidy(high),
        center=tidy([(least + most) / 2 for least, most in spans]),
        size=tidy([most - least for least, most in spans]),
    )


def _reach(shape: _Shape, row: Vector3) -> float:
    """How far a mesh extends from its centre along one axis of the world. A round one is less than its box."""
    x, y, z = row
    match shape.kind:
        case "sphere":
            return math.hypot(x, y, z) / 2
        case "capsule":
            return (math.hypot(x, y, z) + abs(y)) / 2
        case "cylinder":
            return (math.hypot(x, z) + abs(y)) / 2
        case _:
            return dot((abs(x), abs(y), abs(z)), shape.size) / 2


def _drawn(item: SceneObject, geometry: Geometry) -> _Shape | None:
    if (mesh := item.components.mesh) and (primitive := mesh.primitive):
        return _Shape(
            primitive if primitive in ("sphere", "capsule", "cylinder") else "box", PRIMITIVE_SIZES[primitive]
        )
    if not (box := geometry.local_bounds(item)):
        return None
    spans = list(zip(*box, strict=True))
    return _Shape("mesh", tidy([high - low for low, high in spans]), tidy([(low + high) / 2 for low, high in spans]))


def _solid(collider: Collider, drawn: _Shape | None, basis: Basis, origin: Vector3) -> _Placed:
    """As physics has it: a fitted collider is the mesh stretched to its size, and a round one stays round."""
    fitted = drawn or _Shape("box", _UNIT)
    size, middle = collider.size or fitted.size, transformed(basis, collider.center or fitted.center, origin)
    if collider.shape in ("auto", "mesh"):
        basis = stretched(basis, [new / old if old else 1 for new, old in zip(size, fitted.size, strict=True)])
        x, y, z = fitted.center
        return _Placed(fitted, basis, transformed(basis, (-x, -y, -z), middle))
    scale = [math.hypot(*axis) for axis in basis]
    extents = tidy([length * factor for length, factor in zip(size, scale, strict=True)])
    return _Placed(
        _Shape(collider.shape, extents), stretched(basis, [factor and 1 / factor for factor in scale]), middle
    )


def _cast(snapshot: Snapshot, args: CastRay, ignored: set[str], geometry: Geometry) -> RayHit:
    towards = args.direction or [end - start for start, end in zip(args.origin, args.to or STILL, strict=True)]
    length = math.hypot(*towards)
    ray = Ray(args.origin, (towards[0] / length, towards[1] / length, towards[2] / length))
    limit = min(args.max_distance or math.inf, length if args.to else math.inf) + _THIN
    space, nearest = WorldSpace(snapshot), None
    for item in _present(snapshot, ignored):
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


def _present(snapshot: Snapshot, ignored: set[str]) -> Iterator[SceneObject]:
    """The objects that are active and not ignored, as all their ancestors are."""
    verdicts: dict[str | None, bool] = {None: True}
    for item in snapshot.objects.values():
        pending = [item]
        while (parent := pending[-1].parent) not in verdicts and parent:
            pending.append(snapshot.objects[parent])
        for each in reversed(pending):
            verdicts[each.id] = verdicts[each.parent] and each.active and each.id not in ignored
        if verdicts[item.id]:
            yield item


def _shapes(item: SceneObject, space: WorldSpace, geometry: Geometry) -> Iterator[_Placed]:
    """What can be seen of it, and what is solid."""
    parts = item.components
    if (walker := parts.character_controller) and walker.enabled:
        size = (2 * walker.radius, walker.height, 2 * walker.radius)
        yield _Placed(_Shape("capsule", size), IDENTITY, space.position(item))
    drawn = _drawn(item, geometry)
    collides_as_mesh = parts.rigid_body and parts.rigid_body.enabled and not parts.collider
    if drawn and parts.mesh and (parts.mesh.enabled or collides_as_mesh):
        yield _Placed(drawn, *space.frame(item))
    if (collider := parts.collider) and collider.enabled and not collider.trigger:
        yield _solid(collider, drawn, *space.frame(item))


def _hit(placed: _Placed, ray: Ray, item: SceneObject, geometry: Geometry) -> Hit | None:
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
