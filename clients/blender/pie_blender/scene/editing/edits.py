"""`scene_object_edit`. The host has checked and normalized each edit, as far as it can without the scene."""

import time

import bpy
from bpy.types import Object

from ...errors import Json, PieError, counted, invalid
from ..components.merging import merged
from ..gltf.assets import MeshAssets
from ..objects.notes import note
from ..objects.records import components_of
from ..objects.transforms import Pose, read_pose, write_pose
from ..objects.visibility import propagate_visibility, set_active
from ..queries.search import read_back
from . import operations
from .dependencies import is_driven
from .transaction import Transaction

_MAX_SECONDS = 20
_VERBS = {"create": "Created", "update": "Updated", "duplicate": "Made the copy", "destroy": "Destroyed"}


def edit_scene(work: Transaction, assets: MeshAssets, args: Json) -> Json:
    batch = args.get("edits")
    deadline, done = time.monotonic() + _MAX_SECONDS, []
    for position, edit in enumerate(batch or [args]):
        try:
            if time.monotonic() > deadline:
                raise PieError("TOO_LARGE", "This batch holds Blender up for too long. Split it into smaller ones.")
            done.append(_apply(work, edit))
        except PieError as error:
            message = f"edits[{position}]: {error.message} No edit of the batch was applied."
            raise PieError(error.code, message if batch else error.message, error.details) from None
    bpy.context.view_layer.update()
    changes = {key: change for key, change in work.effect().changes.items() if change.before != change.after}
    created = {key for key, change in changes.items() if not change.before}
    destroyed = sum(not change.after for change in changes.values())
    tally = {"created": len(created), "updated": len(changes) - len(created) - destroyed, "destroyed": destroyed}
    subjects = dict.fromkeys(key for keys in done for key in keys if key in work.index.objects)
    result = tally | read_back(work.index, assets, [work.index.objects[key] for key in subjects])
    caveat = _caveat(work, batch or [args], done)
    if not batch:
        name = work.index.identities.by_id[done[0][0]].name
        return result | {"summary": f'{_VERBS[args["action"]]} "{name}"{caveat}.'}
    outcome = ", ".join(f"{counted(number, 'object')} {verb}" for verb, number in tally.items() if number)
    return result | {
        "summary": f"Applied {counted(len(batch), 'edit')}: {outcome or 'nothing changed'}{caveat}.",
        "createdIds": list(dict.fromkeys(keys[0] for keys in done if keys[0] in created)),
    }


def _caveat(work: Transaction, edits: list[Json], done: list[list[str]]) -> str:
    for edit, (key, *_) in zip(edits, done, strict=True):
        obj = work.index.objects.get(key)
        if obj and is_driven(obj) and any(edit.get(field) is not None for field in Pose._fields):
            return f', but the keyframes, drivers or constraints of "{work.index.name(obj)}" may override its transform'
    return ""


def _apply(work: Transaction, edit: Json) -> list[str]:
    """The id of its object, and those of any others that it painted."""
    if edit.get("prefab"):
        raise PieError("UNSUPPORTED", "Blender has no prefabs. Duplicate an object instead.")
    if "\0" in (edit.get("name") or ""):
        raise invalid("name: Blender cannot keep a name that contains a NUL character. Leave it out.")
    index, action = work.index, edit["action"]
    parent = index.find(edit["parent"]) if edit.get("parent") else None
    edits = _component_edits(edit)
    if action == "create":
        _check_cleared(edit, edits, {})
        components = _merge({}, edits)
        kind = edit.get("primitive") or next((name for name in ("camera", "light", "text") if name in components), "")
        if edit.get("color") is not None and "mesh" not in components:
            raise invalid("A new object has no mesh to colour. Give it a `primitive` too.")
        obj = operations.create(work, edit.get("name") or index.free_name(kind.capitalize() or "Object"), components)
        edits = {}
    else:
        obj = index.find(edit["target"])
    if action == "duplicate":
        obj = operations.duplicate(work, obj, edit.get("name") or index.free_name(index.name(obj)))
    key = index.id(obj)
    if action == "destroy":
        operations.destroy(work, obj)
        return [key]
    if edits and edit.get("remove"):
        _check_cleared(edit, edits, components_of(index, obj))
    work.touch(obj)
    set_fields(work, obj, edit, parent)
    painted = _set_components(work, obj, edits, by_color=edit.get("color") is not None) if edits else []
    if action != "update" or edits or edit.keys() & {"active", "parent"}:
        propagate_visibility(index, index.objects[key])
    return [key, *painted]


def set_fields(work: Transaction, obj: Object, edit: Json, parent: Object | None) -> None:
    """All but components. `parent` counts only if the edit has that field."""
    if edit.get("name") and edit["name"] != work.index.name(obj):
        operations.set_name(work, obj, edit["name"])
    moves = {field: edit[field] for field in Pose._fields if edit.get(field) is not None}
    if "parent" in edit and parent != obj.parent:
        operations.set_parent(work, obj, parent, read_pose(obj)._replace(**moves))
    elif moves:
        write_pose(obj, read_pose(obj)._replace(**moves))
    if edit.get("active") is not None:
        set_active(obj, edit["active"])
    if edit.get("tags") is not None:
        note(obj, tags=edit["tags"])
    if edit.get("layer") is not None:
        note(obj, layer=edit["layer"])


def _set_components(work: Transaction, obj: Object, edits: Json, *, by_color: bool) -> list[str]:
    index, meshes = work.index, []
    old = components_of(index, obj)
    wanted = _merge(old, edits)
    if "material" in edits and "mesh" not in wanted and "material" not in old:
        if meshes := [each for each in index.subtree(obj)[1:] if "mesh" in index.holders(each)]:
            wanted.pop("material", None)
        elif by_color:
            raise invalid(f'"{index.name(obj)}" has no mesh to colour, nor has anything under it. Give a `primitive`.')
    operations.set_components(work, obj, wanted)
    for mesh in meshes:
        work.touch(mesh)
        operations.set_components(work, mesh, _merge(components_of(index, mesh), {"material": edits["material"]}))
    return [index.id(mesh) for mesh in meshes]


def _check_cleared(edit: Json, edits: Json, present: Json) -> None:
    """The host has made `remove` into nulls. Clearing a field must not add its component."""
    for name in {path.partition(".")[0] for path in edit.get("remove") or ()} - {"material", *present}:
        if (fields := edits.get(name)) and all(value is None for value in fields.values()):
            raise invalid(f"remove: the object has no {name[:100]}.")


def _merge(old: Json, edits: Json) -> Json:
    components = old | {name: merged(name, old.get(name), fields) for name, fields in edits.items()}
    return {name: values for name, values in components.items() if values is not None}


def _component_edits(edit: Json) -> Json:
    """With `primitive` and `color` written out, and without `source`, so that what was read can be sent back whole."""
    edits = {name: fields for name, fields in (edit.get("components") or {}).items() if name != "source"}
    for name, field in (("mesh", "primitive"), ("material", "color")):
        if edit.get(field):
            edits[name] = edits.get(name, {}) | {field: edit[field]}
    return edits
