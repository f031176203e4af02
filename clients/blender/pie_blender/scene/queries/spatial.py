"""Bounds and rays, by the meshes as Blender shows them: with their modifiers."""

import contextlib
import math
from collections.abc import Iterable, Iterator

import bpy
import numpy as np
from bpy.types import Mesh, Object
from mathutils import Vector
from mathutils.bvhtree import BVHTree

from ...errors import Json, invalid
from ..arrays import read_array
from ..objects.index import ObjectIndex
from ..objects.notes import notes_of
from ..objects.transforms import Z_UP, from_blender, metres_per_unit, tidy, to_blender, world_matrix
from ..objects.visibility import hides_children, is_active, is_enabled

Box = tuple[Vector, Vector]
"""The least and the greatest corner, in Blender's world."""


@contextlib.contextmanager
def evaluated_mesh(obj: Object) -> Iterator[Mesh | None]:
    evaluated = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    try:
        yield evaluated.to_mesh()
    finally:
        evaluated.to_mesh_clear()


def visible_meshes(index: ObjectIndex, objects: Iterable[Object]) -> list[Object]:
    return [mesh for obj in objects if (mesh := index.holders(obj).get("mesh")) and not mesh.hide_render]


def box_of(obj: Object) -> Box | None:
    with evaluated_mesh(obj) as mesh:
        if not (mesh and mesh.vertices):
            return None
        points = read_array(mesh.vertices, "co", 3)
    matrix = np.array(world_matrix(obj))
    placed = points @ matrix[:3, :3].T + matrix[:3, 3]
    return Vector(placed.min(axis=0)), Vector(placed.max(axis=0))


def around(boxes: Iterable[Box | None]) -> Box | None:
    corners = [corner for box in boxes if box for corner in box]
    return (Vector(np.min(corners, axis=0)), Vector(np.max(corners, axis=0))) if corners else None


def meshes_under(index: ObjectIndex, top: Object) -> list[Object]:
    """Its own, and those that would show if it did."""
    found = [top]
    for obj in found:
        found.extend(child for child in index.children(obj) if not hides_children(child))
    shown = [obj for obj in found if obj == top or (is_active(obj) and is_enabled(obj, "mesh"))]
    return [mesh for obj in shown if (mesh := index.holders(obj).get("mesh"))]


def bounds_of(index: ObjectIndex, obj: Object) -> Json | None:
    if not (box := around(map(box_of, meshes_under(index, obj)))):
        return None
    axes = [sorted(ends) for ends in zip(*map(from_blender, box), strict=True)]
    return {
        "min": [low for low, _ in axes],
        "max": [high for _, high in axes],
        "center": [tidy((low + high) / 2) for low, high in axes],
        "size": [tidy(high - low) for low, high in axes],
    }


def cast_ray(index: ObjectIndex, args: Json) -> Json:
    if (args.get("to") is None) == (args.get("direction") is None):
        raise invalid("A ray has either a `direction` or a `to`.")
    origin, unit = to_blender(args["origin"]), metres_per_unit()
    way = to_blender(args["to"]) - origin if args.get("to") else to_blender(args["direction"])
    if not way.length:
        raise invalid("The ray has no direction: `direction` is zero, or `to` is the same as `origin`.")
    reach = min(way.length if args.get("to") else math.inf, (args.get("maxDistance") or math.inf) / unit)
    ignored = {each for target in args.get("ignore") or () for each in index.subtree(index.find(target))}
    layers, result = args.get("layers"), {"hit": False, "summary": "The ray hits nothing."}
    for obj in index.objects.values():
        if obj in ignored or (layers is not None and notes_of(obj).get("layer", 0) not in layers):
            continue
        for point, normal in filter(None, (_hit(mesh, origin, way) for mesh in visible_meshes(index, [obj]))):
            if (distance := (point - origin).length) <= reach:
                reach, facing = distance, -normal if normal.dot(way) > 0 else normal
                result = {
                    "hit": True,
                    "summary": f'The ray hits "{index.name(obj)}" after {tidy(distance * unit, 3)} m.',
                    "object": index.reference(obj),
                    "point": from_blender(point),
                    "normal": [tidy(part) for part in Z_UP.transposed() @ facing],
                    "distance": tidy(distance * unit),
                }
    return result


def _hit(obj: Object, origin: Vector, way: Vector) -> tuple[Vector, Vector] | None:
    if obj.hide_viewport:  # Blender has not evaluated it.
        return None
    matrix = world_matrix(obj)
    inward = matrix.inverted_safe()
    try:
        tree = BVHTree.FromObject(obj, bpy.context.evaluated_depsgraph_get())
    except ValueError:  # It has no faces, or is not in the view layer.
        return None
    point, normal, *_ = tree.ray_cast(inward @ origin, inward.to_3x3() @ way) if tree else (None, None)
    return None if point is None else (matrix @ point, (inward.to_3x3().transposed() @ normal).normalized())
