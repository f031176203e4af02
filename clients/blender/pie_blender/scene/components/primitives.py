"""The contract's shapes as meshes, and knowing whether the artist has reshaped a mesh since it was made."""

import math

import bmesh
import bpy
from bpy.types import Mesh, Object
from mathutils import Matrix

from ..arrays import checksum
from ..objects.transforms import metres_per_unit

_ORIGIN = "pie_origin"
_SEGMENTS = 32
PRIMITIVES = ("cube", "sphere", "capsule", "cylinder", "plane", "quad")


def make_primitive(shape: str) -> Mesh:
    built = bmesh.new()
    built.loops.layers.uv.new("UVMap")
    if shape == "cube":
        bmesh.ops.create_cube(built, size=1, calc_uvs=True)
    elif shape == "cylinder":
        bmesh.ops.create_cone(
            built, cap_ends=True, segments=_SEGMENTS, radius1=0.5, radius2=0.5, depth=1, calc_uvs=True
        )
    elif shape in ("plane", "quad"):
        standing = Matrix.Rotation(math.pi / 2 if shape == "quad" else 0, 4, "X")
        bmesh.ops.create_grid(built, x_segments=1, y_segments=1, size=0.5, matrix=standing, calc_uvs=True)
    else:
        rings = _SEGMENTS // 2 + (shape == "capsule")  # With no ring at the equator, the halves can be pulled apart.
        bmesh.ops.create_uvsphere(built, u_segments=_SEGMENTS, v_segments=rings, radius=0.5, calc_uvs=True)
        for vertex in built.verts if shape == "capsule" else ():
            vertex.co.z += math.copysign(0.5, vertex.co.z)
    bmesh.ops.scale(built, vec=[1 / metres_per_unit()] * 3, verts=built.verts)
    mesh = bpy.data.meshes.new(shape.capitalize())
    built.to_mesh(mesh)
    built.free()
    mesh.shade_smooth()
    mesh.set_sharp_from_angle(angle=math.radians(45))
    mesh.materials.append(None)
    mark_origin(mesh, shape)
    return mesh


def mark_origin(mesh: Mesh, origin: str) -> None:
    mesh[_ORIGIN] = f"{origin} {_fingerprint(mesh)}"


def origin_of(obj: Object) -> str | None:
    """What `mark_origin` was told, while the object still has that shape."""
    if obj.type != "MESH" or obj.modifiers or obj.data.is_editmode or obj.data.shape_keys:
        return None
    origin, _, fingerprint = str(obj.data.get(_ORIGIN, "")).partition(" ")
    return origin if origin and fingerprint == _fingerprint(obj.data) else None


def _fingerprint(mesh: Mesh) -> str:
    return f"{checksum(mesh.vertices, 'co', 3):08x}-{len(mesh.polygons)}-{metres_per_unit()}"
