"""The geometry of the six primitives. Each is a little model of its own, and is exported as any other is."""

import math
import struct
from collections.abc import Sequence
from functools import cache, partial
from itertools import accumulate, pairwise
from typing import NamedTuple

from pie_contracts import Vector3
from pie_contracts.world.components import Primitive
from pie_contracts.world.transforms import cross
from pie_host_world.gltf.document import GltfDocument
from pie_host_world.gltf.tiling import Tiles

SEGMENTS = 32
"""Around a round primitive. Any other count must be a multiple of four too."""
_FLOAT, _UNSIGNED_SHORT = 5126, 5123
VERTEX_DATA, _INDEX_DATA = 34962, 34963
_TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
_CUBE_FACES: list[tuple[Vector3, Vector3]] = [
    ((1, 0, 0), (0, 1, 0)),
    ((-1, 0, 0), (0, 1, 0)),
    ((0, 0, 1), (0, 1, 0)),
    ((0, 0, -1), (0, 1, 0)),
    ((0, 1, 0), (0, 0, -1)),
    ((0, -1, 0), (0, 0, 1)),
]


class _Vertex(NamedTuple):
    position: Sequence[float]
    normal: Sequence[float]
    uv: Sequence[float]


class _Ring(NamedTuple):
    radius: float
    y: float
    tilt: float
    """Of its normals, in radians from straight up."""


_Grid = list[list[_Vertex]]
"""Rows from top to bottom, each from left to right, as seen from outside."""


@cache
def primitive_model(primitive: Primitive, segments: int = SEGMENTS) -> GltfDocument:
    return _model(primitive, _surfaces(primitive, segments))


def tiled_model(primitive: Primitive, tiles: Tiles) -> GltfDocument:
    """With so many copies of a texture on each of its surfaces."""
    grids = [
        [[vertex._replace(uv=(vertex.uv[0] * across, vertex.uv[1] * down)) for vertex in row] for row in grid]
        for grid, (across, down) in zip(_surfaces(primitive, SEGMENTS), tiles, strict=True)
    ]
    return _model(primitive, grids)


def _model(primitive: Primitive, grids: list[_Grid]) -> GltfDocument:
    vertices: list[_Vertex] = []
    triangles = []
    for grid in grids:
        first, width = len(vertices), len(grid[0])
        vertices += (vertex for row in grid for vertex in row)
        for corner in range(first, len(vertices) - width):
            if (corner - first + 1) % width:
                triangles += [(corner, corner + width, corner + 1), (corner + 1, corner + width, corner + width + 1)]
    # At a pole, two corners of a triangle are in one place.
    indices = [index for each in triangles if len({tuple(vertices[at].position) for at in each}) == 3 for index in each]
    document = GltfDocument({"asset": {"version": "2.0"}})
    positions, normals, uvs = zip(*vertices, strict=True)
    corners = add_indices(document, indices)
    columns = {"POSITION": positions, "NORMAL": normals, "TEXCOORD_0": uvs}
    attributes = {name: add_vectors(document, column) for name, column in columns.items()}
    part = {"attributes": attributes, "indices": corners}
    document.add("meshes", {"name": primitive, "primitives": [part]})
    return document


def add_indices(document: GltfDocument, indices: Sequence[int]) -> int:
    view = document.add_view(struct.pack(f"<{len(indices)}H", *indices), target=_INDEX_DATA)
    accessor = {"bufferView": view, "componentType": _UNSIGNED_SHORT, "count": len(indices), "type": "SCALAR"}
    return document.add("accessors", accessor)


def add_vectors(document: GltfDocument, vectors: Sequence[Sequence[float]], target: int | None = VERTEX_DATA) -> int:
    """Returns their accessor. What is not of vertices has no `target`."""
    layout = struct.Struct(f"<{len(vectors[0])}f")
    data = b"".join(layout.pack(*vector) for vector in vectors)
    axes = list(zip(*layout.iter_unpack(data), strict=True))  # The bounds must be those of the rounded values.
    accessor = {"componentType": _FLOAT, "count": len(vectors), "type": _TYPES[len(axes)]}
    bounds = {"min": list(map(min, axes)), "max": list(map(max, axes))}
    view = document.add_view(data, target=target) if target else document.add_view(data)
    return document.add("accessors", {"bufferView": view} | accessor | bounds)


def _surfaces(primitive: Primitive, segments: int) -> list[_Grid]:
    lathe, arc = partial(_lathe, segments), partial(_arc, segments // 4)
    match primitive:
        case "cube":
            return [_square(normal, up, 0.5) for normal, up in _CUBE_FACES]
        case "plane":
            return [_square((0, 1, 0), (0, 0, -1), 0)]
        case "quad":
            return [_square((0, 0, 1), (0, 1, 0), 0)]
        case "sphere":
            return [lathe(arc(0, 0) + arc(1, 0)[1:])]
        case "capsule":
            return [lathe(arc(0, 0.5) + arc(1, -0.5))]
        case "cylinder":
            return [
                lathe([_Ring(0, 0.5, 0), _Ring(0.5, 0.5, 0)]),
                lathe([_Ring(0.5, 0.5, math.pi / 2), _Ring(0.5, -0.5, math.pi / 2)]),
                lathe([_Ring(0.5, -0.5, math.pi), _Ring(0, -0.5, math.pi)]),
            ]


def _square(normal: Vector3, up: Vector3, distance: float) -> _Grid:
    right = cross(up, normal)

    def corner(u: int, v: int) -> _Vertex:
        position = [normal[axis] * distance + right[axis] * (u - 0.5) + up[axis] * (0.5 - v) for axis in range(3)]
        return _Vertex(position, normal, (u, v))

    return [[corner(u, v) for u in (0, 1)] for v in (0, 1)]


def _arc(steps: int, quarter: int, centre: float) -> list[_Ring]:
    tilts = [(quarter + step / steps) * math.pi / 2 for step in range(steps + 1)]
    return [_Ring(round(math.sin(tilt) / 2, 9), centre + math.cos(tilt) / 2, tilt) for tilt in tilts]


def _lathe(segments: int, rings: list[_Ring]) -> _Grid:
    """A texture goes round it from +Z and evenly down it, or lies on it as on a cube's face if it is flat."""
    along = [0, *accumulate(math.dist(upper[:2], lower[:2]) for upper, lower in pairwise(rings))]
    is_flat = rings[0].y == rings[-1].y

    def vertex(ring: _Ring, u: float, v: float) -> _Vertex:
        x, z, outward = math.sin(u * math.tau), math.cos(u * math.tau), math.sin(ring.tilt)
        normal = (x * outward, math.cos(ring.tilt), z * outward)
        uv = (0.5 + x * ring.radius, 0.5 + z * ring.radius * normal[1]) if is_flat else (u, v)
        return _Vertex((x * ring.radius, ring.y, z * ring.radius), normal, uv)

    return [
        [vertex(ring, step / segments, length / along[-1]) for step in range(segments + 1)]
        for ring, length in zip(rings, along, strict=True)
    ]
