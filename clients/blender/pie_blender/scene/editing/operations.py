"""Creating, changing, copying and destroying objects, within a transaction."""

import bpy
from bpy.types import ID, Collection, Object

from ...errors import Json, PieError, invalid
from ..components.cameras import write_camera
from ..components.lights import write_light
from ..components.materials import PLAIN, read_material, repainted
from ..components.merging import defaults
from ..components.primitives import make_primitive
from ..objects.index import PART, kind_of
from ..objects.notes import note, rename
from ..objects.records import components_of, native_components
from ..objects.transforms import Pose, put_under, read_pose
from .dependencies import dependants, is_driven
from .transaction import Transaction, own_collections

_DATA_COMPONENTS = ("mesh", "camera", "light")


def create(work: Transaction, name: str, components: Json, key: str | None = None) -> Object:
    """An object of the type that these components call for."""
    kind = next((kind for kind in _DATA_COMPONENTS if kind in components), None)
    obj = create_around(work, name, _data_for(work, kind, components[kind], None) if kind else None, key)
    return set_components(work, obj, components)


def create_around(work: Transaction, name: str, data: ID | None, key: str | None) -> Object:
    obj = _new(work, data, {_default_collection()})
    rename(obj, name)
    adopt(work, obj, key)
    put_under(obj, None, Pose())
    return obj


def adopt(work: Transaction, obj: Object, key: str | None = None) -> None:
    work.index.identities.give(obj, key)
    work.expect(work.index.id(obj))
    work.index.add(obj)


def set_name(work: Transaction, obj: Object, name: str) -> None:
    work.index.drop(obj)
    rename(obj, name)
    work.index.add(obj)


def set_parent(work: Transaction, obj: Object, parent: Object | None, pose: Pose) -> None:
    if obj in work.index.lineage(parent):
        raise invalid(f'"{work.index.name(obj)}" cannot go under itself, or under anything that is under it.')
    work.index.drop(obj)
    put_under(obj, parent, pose)
    work.index.add(obj)


def set_components(work: Transaction, obj: Object, wanted: Json) -> Object:
    """Give it exactly these. Blender cannot change an object's type, so a replacement may be returned."""
    index = work.index
    old, shape = components_of(index, obj), wanted.get("mesh", {}).get("primitive")
    own = kind_of(obj)
    wrong_type = own not in wanted or (own == "mesh" and shape and obj.type != "MESH")
    blank = obj.type == "EMPTY" and not obj.data and obj.instance_type == "NONE"
    filled = blank and any(kind in wanted and kind not in old for kind in _DATA_COMPONENTS)
    if (own and wrong_type) or (filled and not _is_rigged(obj) and not _is_a_target(work, obj)):
        obj = _replace(work, obj, wanted)
    for kind in _DATA_COMPONENTS:
        holder = index.holders(obj).get(kind)
        if holder and kind not in wanted:
            work.retire(index.parts[obj].pop(kind))
        elif not holder and kind in wanted:
            part = _new(work, _data_for(work, kind, wanted[kind], None), _collections_beside(obj))
            part.name, part[PART] = f"{obj.name} {kind}", True
            put_under(part, obj, Pose())
            index.parts[obj][kind] = part
        elif holder and _differs(kind, native_components(index, obj)[kind], wanted[kind]):
            holder.data = _data_for(work, kind, wanted[kind], holder.data)
    if mesh := index.holders(obj).get("mesh"):
        _paint(work, mesh, wanted.get("material"))
    native = native_components(index, obj)
    kept = {name: _extra_fields(name, values, native.get(name, {})) for name, values in wanted.items()}
    note(obj, components={name: values for name, values in kept.items() if values or name not in native})
    return obj


def duplicate(work: Transaction, top: Object, name: str) -> Object:
    index, copies = work.index, {}
    for obj in index.subtree(top):
        for original in (obj, *index.parts.get(obj, {}).values()):
            copies[original] = copy = original.copy()
            work.add_object(copy)
            if kind_of(copy):
                copy.data = work.made(copy.data.copy())
            for collection in _collections_beside(original):
                collection.objects.link(copy)
            if original.parent in copies:  # Setting the parent resets these.
                kept = original.parent_type, original.matrix_parent_inverse
                copy.parent = copies[original.parent]
                copy.parent_type, copy.matrix_parent_inverse = kept
        index.parts[copies[obj]] = {kind: copies[part] for kind, part in index.parts.get(obj, {}).items()}
        rename(copies[obj], name if obj == top else index.name(obj))
        adopt(work, copies[obj])
    for copy in copies.values():  # So that a copied character bends with its own armature.
        for user in (*copy.modifiers, *copy.constraints):
            for field in ("object", "target"):
                if getattr(user, field, None) in copies:
                    setattr(user, field, copies[getattr(user, field)])
    return copies[top]


def destroy(work: Transaction, top: Object) -> None:
    doomed = work.index.subtree(top)
    for obj in doomed:
        work.touch(obj)
    for obj in reversed(doomed):
        work.index.drop(obj)
        for each in (*work.index.parts.pop(obj, {}).values(), obj):
            work.retire(each)


def _is_rigged(obj: Object) -> bool:
    return is_driven(obj) or obj.parent_type != "OBJECT"


def _is_a_target(work: Transaction, obj: Object) -> bool:
    return bool(dependants([obj])[obj] - {*work.index.children(obj), *work.index.parts.get(obj, {}).values()})


def _replace(work: Transaction, old: Object, wanted: Json) -> Object:
    index = work.index
    if _is_rigged(old):
        problem = f'Blender cannot change the type of "{index.name(old)}" and keep its keyframes, constraints or bone'
        raise PieError("UNSUPPORTED", f"{problem}. Set the component's `enabled` to false, or make a new object.")
    children = index.children(old)
    for child in children:
        work.touch(child)
    poses, parts = {each: read_pose(each) for each in (old, *children)}, index.parts.pop(old, {})
    kind = next((kind for kind in _DATA_COMPONENTS if kind in wanted and kind not in parts), None)
    new = _new(work, _data_for(work, kind, wanted[kind], None) if kind else None, _collections_beside(old))
    key, name, parent = index.id(old), index.name(old), old.parent
    for field, value in old.items():
        new[field] = value
    new.hide_render, new.hide_viewport = old.hide_render, old.hide_viewport
    put_under(new, parent, poses[old])
    index.drop(old)
    work.retire(old)
    rename(new, name)
    adopt(work, new, key)
    for child in children:
        set_parent(work, child, new, poses[child])
    for part in parts.values():
        put_under(part, new, Pose())
    index.parts[new] = parts
    return new


def _new(work: Transaction, data: ID | None, collections: set[Collection]) -> Object:
    obj = bpy.data.objects.new("Object", data)
    work.add_object(obj)
    for collection in collections:
        collection.objects.link(obj)
    return obj


def _default_collection() -> Collection:
    """Where Blender itself adds objects, unless they would be hidden there."""
    layer, top = bpy.context.view_layer.active_layer_collection, bpy.context.scene.collection
    active = layer.collection
    if active == top or active.library or active.override_library or not layer.is_visible:
        return top
    around = [each for each in top.children_recursive if each == active or active in each.children_recursive]
    return top if any(each.hide_render for each in around) else active


def _collections_beside(obj: Object) -> set[Collection]:
    """The collections for a new object that is made beside this one."""
    homes = own_collections().intersection(obj.users_collection)
    return {_default_collection() if each.library or each.override_library else each for each in homes}


def _differs(kind: str, native: Json, wanted: Json) -> bool:
    fields = {*native, "range"} if kind == "light" and wanted["type"] != "directional" else {*native}
    return any(native.get(field) != wanted.get(field) for field in fields)


def _data_for(work: Transaction, kind: str, values: Json, base: ID | None) -> ID:
    if kind == "mesh":
        return work.made(make_primitive(values["primitive"]))
    if kind == "light":
        write_light(data := work.made(base.copy() if base else bpy.data.lights.new("Light", "POINT")), values)
    else:
        write_camera(data := work.made(base.copy() if base else bpy.data.cameras.new("Camera")), values)
    return data


def _paint(work: Transaction, obj: Object, wanted: Json | None) -> None:
    """Set the material, through slots that are the object's own, since others may share its mesh."""
    old = read_material(obj)
    if wanted is None or not wanted["enabled"]:
        for slot in obj.material_slots if old is not None else ():
            slot.link, slot.material = "OBJECT", None
        return
    fields = [field for field in PLAIN if (old or {}).get(field) != wanted.get(field)]
    changes = {field: wanted.get(field, PLAIN[field]) for field in fields}
    if not obj.material_slots:
        obj.data.materials.append(None)
    for slot, on_mesh in zip(obj.material_slots, obj.data.materials, strict=True) if changes or old is None else ():
        base = slot.material or on_mesh
        if (key := f"{base and base.session_uid} {changes}") not in work.painted:
            work.painted[key] = work.made(repainted(base, changes))
        slot.link, slot.material = "OBJECT", work.painted[key]


def _extra_fields(name: str, values: Json, native: Json) -> Json:
    """The fields that Blender has no place for, which go in the notes."""
    usual = defaults(name).items()
    return {field: value for field, value in values.items() if field not in native and (field, value) not in usual}
