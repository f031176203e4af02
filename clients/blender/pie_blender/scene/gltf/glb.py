"""One object's mesh as a .glb. Blender's exporter works on the selection and takes too long for a live view."""

import json
import struct
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Material, Mesh, Object
from numpy.typing import NDArray

from ...errors import Json
from ..arrays import read_array
from ..components.colors import to_linear
from ..components.materials import PLAIN, shader_of, untinted, values_of
from ..objects.transforms import Z_UP, metres_per_unit
from ..queries.spatial import evaluated_mesh

_FLOAT, _UINT = 5126, 5125
_SIGNATURES = {b"\x89PN": "image/png", b"\xff\xd8\xff": "image/jpeg"}


def pack(document: Json, binary: bytes) -> bytes:
    text = json.dumps(document, separators=(",", ":")).encode()
    chunks = [(b"JSON", text + b" " * (-len(text) % 4)), (b"BIN\0", binary + bytes(-len(binary) % 4))]
    body = b"".join(struct.pack("<I4s", len(data), kind) + data for kind, data in chunks if data)
    return struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body


def unpack(glb: bytes) -> tuple[Json, bytes]:
    end = 20 + struct.unpack_from("<I", glb, 12)[0]
    return json.loads(glb[20:end]), glb[end + 8 :]


def encode(obj: Object) -> bytes:
    """The object's evaluated mesh as a .glb. If it has no faces, the file has no mesh."""
    file = _GlbWriter()
    with evaluated_mesh(obj) as mesh:
        if mesh and mesh.polygons:
            file.add_mesh(mesh, [slot.material for slot in obj.material_slots] or [None])
    return pack(file.document, bytes(file.binary))


class _GlbWriter:
    """A glTF document and its binary chunk, as they are built."""

    def __init__(self) -> None:
        self.document: Json = {"asset": {"version": "2.0"}}
        self.binary = bytearray()

    def add_mesh(self, mesh: Mesh, materials: list[Material | None]) -> None:
        y_up = np.array(Z_UP.copy(), np.float32)
        points = read_array(mesh.vertices, "co", 3)[read_array(mesh.loops, "vertex_index", 1, np.int32)[:, 0]]
        columns = [points @ y_up * metres_per_unit(), read_array(mesh.corner_normals, "vector", 3) @ y_up]
        if layer := mesh.uv_layers.active:
            columns.append(read_array(layer.uv, "vector", 2) * (1, -1) + (0, 1))
        attributes = {
            name: self._accessor(np.nan_to_num(column).astype(np.float32), _FLOAT, f"VEC{column.shape[1]}")
            for name, column in zip(("POSITION", "NORMAL", "TEXCOORD_0"), columns, strict=False)
        }
        triangles = read_array(mesh.loop_triangles, "loops", 3, np.int32).astype(np.uint32)
        slots = read_array(mesh.loop_triangles, "material_index", 1, np.int32)[:, 0].clip(0, len(materials) - 1)
        primitives = [
            {
                "attributes": attributes,
                "indices": self._accessor(triangles[slots == slot].reshape(-1, 1), _UINT, "SCALAR"),
                "material": self._material(materials[slot], textured=bool(layer)),
            }
            for slot in np.unique(slots)
        ]
        self.document |= {"meshes": [{"primitives": primitives}], "nodes": [{"mesh": 0}], "scenes": [{"nodes": [0]}]}
        self.document |= {"scene": 0, "buffers": [{"byteLength": len(self.binary)}]}

    def _material(self, material: Material | None, *, textured: bool) -> int:
        image = _base_image(material) if material and textured else None
        values = PLAIN | ({"color": "#ffffff"} if image else {}) | (values_of(material) if material else {})
        color, glow = ([min(1, max(0, part)) for part in to_linear(values[field])] for field in ("color", "emissive"))
        surface = {
            "baseColorFactor": color,
            "metallicFactor": values["metallic"],
            "roughnessFactor": values["roughness"],
        }
        if image:
            source = self._add("images", {"bufferView": self._view(image), "mimeType": _SIGNATURES[image[:3]]})
            surface["baseColorTexture"] = {"index": self._add("textures", {"source": source})}
        look = {"emissiveFactor": glow[:3], "alphaMode": "BLEND" if color[3] < 1 else "OPAQUE", "doubleSided": True}
        return self._add("materials", {"pbrMetallicRoughness": surface} | look)

    def _accessor(self, rows: NDArray[Any], number: int, shape: str) -> int:
        extent = {"min": rows.min(axis=0).tolist(), "max": rows.max(axis=0).tolist()}
        layout = {"bufferView": self._view(rows.tobytes()), "componentType": number, "type": shape, "count": len(rows)}
        return self._add("accessors", layout | extent)

    def _view(self, data: bytes) -> int:
        view = {"buffer": 0, "byteOffset": len(self.binary), "byteLength": len(data)}
        self.binary += data + bytes(-len(data) % 4)
        return self._add("bufferViews", view)

    def _add(self, kind: str, item: Json) -> int:
        self.document.setdefault(kind, []).append(item)
        return len(self.document[kind]) - 1


def _base_image(material: Material) -> bytes | None:
    """The PNG or JPEG that goes straight into its base colour."""
    links = untinted(shader).links if (shader := shader_of(material)) else ()
    if not (image := getattr(links[0].from_node, "image", None) if links else None):
        return None
    try:
        path = Path(bpy.path.abspath(image.filepath, library=image.library))
        data = bytes(image.packed_file.data) if image.packed_file else path.read_bytes()
    except OSError:
        return None
    return data if data[:3] in _SIGNATURES else None
