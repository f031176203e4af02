"""Bringing the built-in level into the open file, and sending the file's scene back."""

import base64
import functools
import math
import uuid
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from ..errors import Json, PieError, counted
from ..host.link import Link
from ..host.tasks import outcome
from .components.materials import PLAIN
from .components.merging import defaults, merged
from .components.primitives import mark_origin, origin_of
from .document import OpenFile
from .editing import operations
from .editing.edits import set_fields
from .editing.transaction import Transaction
from .gltf.glb import encode, unpack
from .gltf.importing import import_meshes
from .objects.records import components_of, record_of
from .objects.visibility import propagate_visibility

_BUILT_IN = {"world": "built_in"}
_FROM_LEVEL = "level"
_OBJECT_DEFAULTS: Json = {"parent": None, "active": True, "layer": 0, "tags": [], "components": {}}
_OBJECT_DEFAULTS |= {"position": [0, 0, 0], "rotation": [0, 0, 0], "scale": [1, 1, 1]}
_FIELDS = ("active", "layer", "tags", "position", "rotation", "scale")


async def bring_level(link: Link, document: Callable[[], OpenFile]) -> str:
    """Objects keep their ids, so those that were brought in before are updated."""
    level = await _read_level(link)
    models: dict[str, bytes] = {}
    for item in level.values():
        if "index" in item["components"].get("mesh", {}):
            asset = item["components"]["source"]["asset"]
            models[asset] = models.get(asset) or await _read_asset(link, asset)
    return str(document().change(uuid.uuid4().hex, lambda work: _build(work, level, models))["summary"])


async def send_level(link: Link, document: Callable[[], OpenFile]) -> str:
    """The level becomes what the scene is, in one batch. Meshes that it lacks are uploaded first."""
    level = await _read_level(link)
    scene, meshes = _read_scene(document(), level)
    targets, uploads, spare = {key: key for key in scene if key in level and key not in meshes}, [], []
    try:
        for key, glb in meshes.items():
            upload = link.call("scene_upload", _BUILT_IN | {"name": key, "data": base64.b64encode(glb).decode()})
            root, node = (await outcome(upload))["objects"]
            uploads.append(upload.call_id)
            targets[key] = node["id"]
            level[node["id"]] = _OBJECT_DEFAULTS | node
            spare.append({"action": "destroy", "target": root["id"]})
        if edits := _edits(scene, level, targets) + spare:
            await outcome(link.call("scene_object_edit", _BUILT_IN | {"edits": edits}))
    except PieError:
        for call_id in reversed(uploads):
            await outcome(link.call("call_undo", {"callId": call_id}))
        raise
    return f"The built-in level now has this scene's {counted(len(scene), 'object')}."


async def _read_level(link: Link) -> dict[str, Json]:
    """Parents come before their children."""
    found: dict[str, Json] = {}
    page: Json = {"more": True, "cursor": None}
    while page.get("more"):
        page = await outcome(link.call("scene_watch", _BUILT_IN | {"cursor": page["cursor"]}))
        found = {} if page.get("reset") else {key: found[key] for key in found.keys() - set(page.get("removed", ()))}
        found |= {item["id"]: _OBJECT_DEFAULTS | item for item in page.get("objects", ())}
    children = defaultdict(list)
    for item in sorted(found.values(), key=lambda item: item.get("order", 0)):
        children[item["parent"]].append(item)
    ordered = children[None]
    for item in ordered:
        ordered.extend(children[item["id"]])
    return {item["id"]: item for item in ordered}


async def _read_asset(link: Link, asset: str) -> bytes:
    data, size = b"", 1
    while len(data) < size:
        part = await outcome(link.call("scene_asset", _BUILT_IN | {"asset": asset, "offset": len(data)}))
        data, size = data + base64.b64decode(part["data"]), part["sizeBytes"]
    return data


def _build(work: Transaction, level: dict[str, Json], models: dict[str, bytes]) -> Json:
    index, meshes_of = work.index, functools.cache(lambda asset: import_meshes(work, models[asset]))
    for key, item in level.items():
        given = {name: values for name, values in item["components"].items() if name not in ("source", "skin")}
        number = given.get("mesh", {}).get("index")
        components = {name: merged(name, values, {}) for name, values in given.items()}
        if obj := index.objects.get(key):
            work.touch(obj)
        elif number is None:
            obj = operations.create(work, item["name"], components, key)
        else:
            mark_origin(mesh := meshes_of(item["components"]["source"]["asset"])[number], _FROM_LEVEL)
            obj = operations.create_around(work, item["name"], mesh, key)
        if number is not None:
            components |= _over_own_mesh(item["name"], components_of(index, obj), components)
        obj = operations.set_components(work, obj, components)
        set_fields(work, obj, item, index.objects.get(item["parent"]))
        propagate_visibility(index, obj)
    return {"summary": f"Brought in the level's {counted(len(level), 'object')}."}


def _over_own_mesh(name: str, present: Json, components: Json) -> Json:
    """An imported mesh has materials of its own, and the level has only what differs from them."""
    if "index" not in present.get("mesh", {}):
        raise PieError("UNSUPPORTED", f'"{name}" has another shape in this scene. Delete it here, and try again.')
    material = present.get("material", {}) | components.get("material", {})
    return {"mesh": components["mesh"] | {"index": 0}} | ({"material": material} if material else {})


def _read_scene(document: OpenFile, level: dict[str, Json]) -> tuple[dict[str, Json], dict[str, bytes]]:
    """Each object's record, parents first, and the meshes that the level does not have."""
    index, scene, meshes = document.index(), {}, {}
    for obj in (each for top in index.objects.values() if not index.parent(top) for each in index.subtree(top)):
        scene[key := index.id(obj)] = record = record_of(index, obj)
        if "index" in record["components"].get("mesh", {}):
            holder, there = index.holders(obj)["mesh"], level.get(key, _OBJECT_DEFAULTS)["components"].get("mesh", {})
            del record["components"]["mesh"]["index"]
            if not ("index" in there and origin_of(holder) == _FROM_LEVEL):
                if "meshes" in unpack(glb := encode(holder))[0]:
                    meshes[key] = glb
                else:
                    del record["components"]["mesh"]
    return scene, meshes


def _edits(scene: dict[str, Json], level: dict[str, Json], targets: dict[str, str]) -> list[Json]:
    """A new object has its Blender id for a name until the end, so that its children can name it."""
    edits, renames, kept = [], [], set(targets.values())
    for key, record in scene.items():
        old = level.get(targets.get(key, ""), _OBJECT_DEFAULTS)
        fields = {field: record[field] for field in _FIELDS if not _is_close(record[field], old[field])}
        if (parent := record["parent"] and targets.get(record["parent"], f"new-{record['parent']}")) != old["parent"]:
            fields["parent"] = parent
        if components := _component_edits(record["components"], old["components"]):
            fields["components"] = components
        if key not in targets:
            edits.append({"action": "create", "name": f"new-{key}"} | fields)
            renames.append({"action": "update", "target": f"new-{key}", "name": record["name"]})
        elif fields := fields | ({"name": record["name"]} if record["name"] != old["name"] else {}):
            edits.append({"action": "update", "target": targets[key]} | fields)
    gone = level.keys() - kept
    edits += [{"action": "destroy", "target": key} for key in gone if level[key]["parent"] not in gone]
    return edits + renames


def _component_edits(new: Json, old: Json) -> Json:
    """Only what differs, so that the level's file changes no more than the scene has."""
    edits: Json = dict.fromkeys(old.keys() - new.keys() - {"source", "skin"})
    for name, values in new.items():
        usual = {field: PLAIN[field] for field in PLAIN.keys() & values} if name == "material" else {}
        was = usual | defaults(name) | {field: value for field, value in old.get(name, {}).items() if field != "index"}
        changed = {
            field: values.get(field) for field in was | values if not _is_close(values.get(field), was.get(field))
        }
        if changed or name not in old:
            edits[name] = changed
    return edits


def _is_close(one: Any, other: Any) -> bool:
    """Equal, to the precision of 32-bit floats."""
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_is_close, one, other))
    if isinstance(one, float) and isinstance(other, int | float):
        return math.isclose(one, other, rel_tol=1e-6, abs_tol=1e-5)
    return bool(one == other)
