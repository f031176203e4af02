"""Rapier's shapes, from the game's descriptions of them."""

from functools import lru_cache

import numpy as np
import rapier3d as rapier

from pie_host_game.physics.interface import MAX_REACH, MIN_THICKNESS, Mesh, Solid


@lru_cache(maxsize=1024)
def solid_shape(solid: Solid) -> rapier.SharedShape:
    x, y, z = solid.half_size
    match solid.kind:
        case "sphere":
            return rapier.SharedShape.ball(x)
        case "capsule":
            return rapier.SharedShape.capsule_y(y, x)
        case "cylinder":
            return rapier.SharedShape.cylinder(y, x)
        case "box":
            return rapier.SharedShape.cuboid(x, y, z)


def mesh_shape(mesh: Mesh) -> rapier.SharedShape | None:
    """None if it is degenerate."""
    indices = np.ascontiguousarray(mesh.indices, np.uint32).reshape(-1, 3)
    exact = (np.asarray(mesh.vertices, np.float64).reshape(-1, 3) - mesh.middle) * mesh.stretch
    if not (len(indices) and np.abs(exact).max() <= MAX_REACH):
        return None
    vertices = np.ascontiguousarray(exact, np.float32)
    try:
        if mesh.convex:
            is_flat = np.linalg.matrix_rank(vertices - vertices.mean(axis=0), tol=MIN_THICKNESS) < 3
            return None if is_flat else rapier.SharedShape.convex_hull(vertices)
        flags = rapier.TriMeshFlags.FIX_INTERNAL_EDGES_TWO_SIDED | rapier.TriMeshFlags.DELETE_DEGENERATE_TRIANGLES
        return rapier.SharedShape.trimesh(vertices, indices, flags)
    except rapier.RapierError:
        return None
