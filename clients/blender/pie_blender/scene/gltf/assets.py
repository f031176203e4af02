"""`scene_asset`: the artist's own meshes, each named by its contents."""

import base64
import hashlib

import bpy
from bpy.types import Depsgraph, Material, Object

from ...errors import Json, PieError
from .glb import encode

_PART_BYTES = 2 * 2**20


class MeshAssets:
    """Names each object's mesh by its digest, and serves it as a .glb."""

    def __init__(self) -> None:
        self._names: dict[int, str] = {}
        self._latest = "", b""

    def name(self, obj: Object) -> str:
        if obj.session_uid not in self._names:
            self._encode(obj)
        return self._names[obj.session_uid]

    def read(self, args: Json) -> Json:
        wanted, offset = args["asset"], int(args.get("offset") or 0)
        for obj in bpy.context.scene.objects:
            if self._latest[0] != wanted and self._names.get(obj.session_uid) == wanted:
                self._encode(obj)
        name, glb = self._latest
        if name != wanted:
            raise PieError("NOT_FOUND", f"No mesh in Blender is {wanted[:200]} any more. Read its object again.")
        return {"data": base64.b64encode(glb[offset : offset + _PART_BYTES]).decode(), "sizeBytes": len(glb)}

    def forget(self, depsgraph: Depsgraph | None) -> None:
        """Drop the cached names of what Blender has just updated, or with None of everything."""
        if depsgraph is None:
            self._names.clear()
            return
        materials = set()
        for update in depsgraph.updates:
            if isinstance(update.id, Material):
                materials.add(update.id.original)
            elif update.is_updated_geometry or (update.is_updated_shading and not update.is_updated_transform):
                self._names.pop(update.id.original.session_uid, None)
        for obj in depsgraph.scene.objects if materials else ():
            if any(slot.material in materials for slot in obj.material_slots):
                self._names.pop(obj.session_uid, None)

    def _encode(self, obj: Object) -> None:
        glb = encode(obj)
        self._latest = f"blender/{hashlib.sha256(glb).hexdigest()[:20]}.glb", glb
        self._names[obj.session_uid] = self._latest[0]
