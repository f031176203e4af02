"""All that an edit can change about a Blender object, as plain values that outlast Ctrl-Z.

Edits never change a mesh, light, camera or material, but point to a new one, and a destroyed object is only unlinked.
So putting these values back is exact, down to modifiers and node trees that the contract knows nothing of.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import bpy
from bpy.types import ID, Object
from mathutils import Matrix

from ..objects.notes import NOTES

State = dict[str, Any]
"""Datablocks are given by `session_uid`. It may have only some of the fields."""

_VECTORS = ("location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle", "scale")
_SIMPLE = ("parent_type", "hide_viewport", "hide_render")
_PARENTING = ("parent", "parent_type", "matrix_parent_inverse")
_RETIRED = ".pie-destroyed-"
_KINDS = ("objects", "meshes", "curves", "lights", "cameras", "materials", "collections")


def capture(obj: Object) -> State:
    return {
        "name": obj.name,
        "parent": _uid(obj.parent),
        "matrix_parent_inverse": [row[:] for row in obj.matrix_parent_inverse],
        **{field: getattr(obj, field) for field in _SIMPLE},
        **{field: getattr(obj, field)[:] for field in _VECTORS},
        "data": _uid(obj.data),
        "slots": [(slot.link, _uid(slot.material) if slot.link == "OBJECT" else None) for slot in obj.material_slots],
        "notes": obj.get(NOTES),
    }


def retired_name(obj: Object) -> str:
    """It frees the real name, and Blender's menus leave out a name that starts with a dot."""
    return f"{_RETIRED}{obj.session_uid}"


def orphaned_data() -> set[ID]:
    """What only destroyed objects use. Blender would save it, since it counts them as users."""
    retired = {obj for obj in bpy.data.objects if obj.name.startswith(_RETIRED) and not obj.users}
    data = _used_only_by(retired, {obj.data for obj in retired})
    materials = {slot.material for obj in retired for slot in obj.material_slots}
    return data | _used_only_by(retired | data, materials)


def _used_only_by(owners: set[ID], blocks: set[ID | None]) -> set[ID]:
    own = {block for block in blocks if block and not (block.use_fake_user or block.library)}
    users = bpy.data.user_map(subset=own) if own else {}
    return {block for block in own if users[block] <= owners and not getattr(block, "shape_keys", None)}


def difference(before: State, after: State) -> State:
    """What it takes to go back."""
    fields = {field for field in before if before[field] != after.get(field)}
    fields.update(_PARENTING if "parent" in fields else (), ["slots"] if "data" in fields else ())
    fields.update(("notes", "hide_viewport", "hide_render") if fields & {"notes", "hide_render"} else ())
    return {field: value for field, value in before.items() if field in fields}


def references(states: Mapping[int, State]) -> Iterator[int]:
    """The datablocks that must still exist. A collection need not."""
    for uid, state in states.items():
        used = (uid, state.get("parent"), state.get("data"), *(material for _, material in state.get("slots", ())))
        yield from filter(None, used)


def datablocks() -> dict[int, ID]:
    blocks = [block for kind in _KINDS for block in getattr(bpy.data, kind)]
    return {block.session_uid: block for block in (*blocks, *(scene.collection for scene in bpy.data.scenes))}


def restore(states: Mapping[int, State], blocks: Mapping[int, ID]) -> None:
    # First out of each other's way: a name can be had only once, and parents must never form a loop.
    for uid, state in states.items():
        if "name" in state:
            blocks[uid].name = retired_name(blocks[uid])
        if "parent" in state:
            blocks[uid].parent = None
    for uid, state in states.items():
        for field, value in state.items():
            _put_back(blocks[uid], field, value, blocks)
    for uid, state in states.items():
        if state.get("slots") == []:
            _drop_spare_slot(blocks[uid])


def _put_back(obj: Object, field: str, value: Any, blocks: Mapping[int, ID]) -> None:
    if field == "collections":
        homes = [blocks[uid] for uid in value if uid in blocks] or ([bpy.context.scene.collection] if value else [])
        for collection in set(obj.users_collection) ^ set(homes):
            (collection.objects.link if collection in homes else collection.objects.unlink)(obj)
    elif field == "slots":
        _put_slots_back(obj, value, blocks)
    elif field == "notes":
        obj.pop(NOTES, None)
        if value is not None:
            obj[NOTES] = value
    elif field in ("parent", "data"):
        if getattr(obj, field) != blocks.get(value):
            setattr(obj, field, blocks.get(value))
    else:
        setattr(obj, field, Matrix(value) if field == "matrix_parent_inverse" else value)


def _put_slots_back(obj: Object, slots: list[tuple[str, int | None]], blocks: Mapping[int, ID]) -> None:
    if not obj.material_slots and any(material for _, material in slots):
        obj.data.materials.append(None)
    for at, slot in enumerate(obj.material_slots):
        slot.link, material = slots[at] if at < len(slots) else ("DATA", None)
        if slot.link == "OBJECT":
            slot.material = blocks[material] if material else None


def _drop_spare_slot(obj: Object) -> None:
    """To paint a mesh that had no slot, an edit gave it one, which all the objects that share the mesh got."""
    if len(obj.material_slots) == 1:
        sharers = [each for each in bpy.data.objects if each.data == obj.data] if obj.data.users > 1 else [obj]
        if not any(slot.material for each in sharers for slot in each.material_slots):
            obj.data.materials.clear()


def _uid(block: ID | None) -> int | None:
    return block.session_uid if block else None
