"""The shape that a collider has, at its size in the world."""

import math

import numpy as np
import rapier3d as rapier

from pie_contracts import Vector3
from pie_contracts.world.components import Collider
from pie_host_game.physics.placement import MAX_REACH
from pie_host_world.geometry import Geometry
from pie_host_world.scene import SceneObject

_MIN_THICKNESS = 0.002
_SLAB = 0.1
"""A plane or a quad is this thick, behind its face, so that what rests on it cannot sink through."""
_FITS = {"cube": "box", "plane": "box", "quad": "box", "sphere": "sphere", "capsule": "capsule", "cylinder": "cylinder"}


def capsule(radius: float, height: float) -> rapier.SharedShape:
    return rapier.SharedShape.capsule_y(max(height / 2 - radius, _MIN_THICKNESS), max(radius, _MIN_THICKNESS))


def shape_of(
    geometry: Geometry, item: SceneObject, collider: Collider, scale: Vector3, *, convex: bool
) -> tuple[rapier.SharedShape, Vector3] | None:
    """The shape and its centre along the object's axes. None if it is too large."""
    low, high = np.array(geometry.local_bounds(item) or ((-0.5,) * 3, (0.5,) * 3))
    natural, middle = high - low, (low + high) / 2
    size = np.array(collider.size or natural)
    extents, center = np.abs(size * scale), np.array(collider.center or middle) * scale
    if not max(*extents, *np.abs(center)) <= MAX_REACH:
        return None
    kind = _fitted(item, collider, extents)
    if kind == "mesh" and (triangles := geometry.triangles(item)):
        stretch = np.divide(size, natural, out=np.ones(3), where=natural > 0) * scale
        convex = convex or (collider.shape == "auto" and _primitive(item) is not None)
        if shape := _mesh((triangles[0] - middle) * stretch, triangles[1], convex=convex):
            return shape, tuple(center.tolist())
    if kind == "box" and not collider.size and (axis := {"plane": 1, "quad": 2}.get(_primitive(item) or "")):
        extents[axis] = _SLAB
        center[axis] -= math.copysign(_SLAB / 2, scale[axis])
    return _solid(kind, tuple(np.maximum(extents, _MIN_THICKNESS).tolist())), tuple(center.tolist())


def _primitive(item: SceneObject) -> str | None:
    return item.components.mesh.primitive if item.components.mesh else None


def _fitted(item: SceneObject, collider: Collider, extents: np.ndarray) -> str:
    if collider.shape != "auto":
        return collider.shape
    if not item.components.mesh:
        return "box"
    kind, (x, y, z) = _FITS.get(_primitive(item) or "", "mesh"), extents
    is_round = math.isclose(x, z, rel_tol=0.01) and (kind != "sphere" or math.isclose(x, y, rel_tol=0.01))
    return kind if kind == "box" or is_round else "mesh"


def _solid(kind: str, extents: Vector3) -> rapier.SharedShape:
    x, y, z = extents
    match kind:
        case "sphere":
            return rapier.SharedShape.ball(max(extents) / 2)
        case "capsule":
            return capsule(max(x, z) / 2, y)
        case "cylinder":
            return rapier.SharedShape.cylinder(y / 2, max(x, z) / 2)
    return rapier.SharedShape.cuboid(x / 2, y / 2, z / 2)


def _mesh(vertices: np.ndarray, indices: np.ndarray, *, convex: bool) -> rapier.SharedShape | None:
    """None if it is degenerate, and then its box will do."""
    if not (len(indices) and np.abs(vertices).max() <= MAX_REACH):
        return None
    vertices = np.ascontiguousarray(vertices, np.float32)
    try:
        if convex:
            is_flat = np.linalg.matrix_rank(vertices - vertices.mean(axis=0), tol=_MIN_THICKNESS) < 3
            return None if is_flat else rapier.SharedShape.convex_hull(vertices)
        flags = rapier.TriMeshFlags.FIX_INTERNAL_EDGES_TWO_SIDED | rapier.TriMeshFlags.DELETE_DEGENERATE_TRIANGLES
        return rapier.SharedShape.trimesh(vertices, np.ascontiguousarray(indices, np.uint32), flags)
    except rapier.RapierError:
        return None
