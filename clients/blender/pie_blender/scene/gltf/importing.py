"""glTF models, through Blender's own importer."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

import bpy
from bpy.types import Mesh, Object

from ...errors import Json, PieError, counted, invalid
from ..editing import operations
from ..editing.transaction import Transaction
from ..queries.search import read_back
from .assets import MeshAssets
from .glb import pack, unpack

_NUMBER = "pie_mesh"
_KINDS = ("objects", "meshes", "materials", "images", "armatures", "actions", "cameras", "lights", "collections")


def import_model(work: Transaction, assets: MeshAssets, path: Path, name: str | None) -> Json:
    if path.suffix.lower() not in (".glb", ".gltf"):
        raise invalid(f"path: {path.name} is not a .glb or a .gltf.")
    if not path.is_file():
        raise PieError("NOT_FOUND", f"There is no file {path}.")
    new = _import(work, path)
    root = operations.create(work, name or work.index.free_name(path.stem), {})
    in_scene = set(bpy.context.scene.objects)
    nodes = [obj for obj in new["objects"] if obj in in_scene]
    for obj in nodes:
        work.add_object(obj)
        if not obj.parent:
            obj.parent = root
        operations.adopt(work, obj)
    bpy.context.view_layer.update()
    kinds = {"nodes": "objects", "textures": "images", "skins": "armatures", "animations": "actions"}
    counts = {each: len(new[kinds.get(each, each)]) for each in (*kinds, "meshes", "materials", "cameras")}
    summary = f'Imported "{work.index.name(root)}", with {counted(len(nodes), "object")} under it.'
    result = {"summary": summary, "asset": str(path), "counts": counts, "warnings": []}
    return result | read_back(work.index, assets, [root, *nodes])


def import_meshes(work: Transaction, glb: bytes) -> dict[int, Mesh]:
    """By their index in the file, in their rest pose, and without its nodes."""
    document, binary = unpack(glb)
    for number, mesh in enumerate(meshes := document.get("meshes", [])):
        mesh["extras"] = {_NUMBER: number}
        for primitive in mesh["primitives"]:
            primitive["attributes"] = {
                name: value
                for name, value in primitive["attributes"].items()
                if not name.startswith(("JOINTS", "WEIGHTS"))
            }
    document = {key: value for key, value in document.items() if key not in ("skins", "animations", "cameras")}
    document |= {"nodes": [{"mesh": number} for number in range(len(meshes))], "scene": 0}
    with as_file("model", pack(document | {"scenes": [{"nodes": list(range(len(meshes)))}]}, binary)) as path:
        new = _import(work, path)
    for obj in new["objects"]:
        work.retire(obj)
    return {mesh.pop(_NUMBER): mesh for mesh in new["meshes"] if _NUMBER in mesh}


@contextlib.contextmanager
def as_file(name: str, data: bytes) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name).with_suffix(".glb" if data.startswith(b"glTF") else ".gltf")
        path.write_bytes(data)
        yield path


def _import(work: Transaction, path: Path) -> dict[str, list[Object]]:
    """The new datablocks, by kind. The importer itself converts to the scene's units."""
    before = {kind: set(getattr(bpy.data, kind)) for kind in _KINDS}
    view_layer = bpy.context.view_layer
    selected, active = list(view_layer.objects.selected), view_layer.objects.active
    try:
        bpy.ops.import_scene.gltf(filepath=str(path), disable_bone_shape=True)
    except (RuntimeError, AttributeError) as error:
        cause = str(error).strip().splitlines()[-1]
        raise PieError("INVALID_FILE", f"Blender cannot import {path.name}: {cause}") from None
    finally:
        new = {
            kind: [work.made(each) for each in getattr(bpy.data, kind) if each not in before[kind]] for kind in _KINDS
        }
        for obj in {*view_layer.objects.selected} ^ {*selected}:
            obj.select_set(obj in selected)
        view_layer.objects.active = active
    return new
