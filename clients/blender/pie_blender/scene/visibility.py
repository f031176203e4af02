"""`active` and `enabled`. Blender's hiding does not pass down to children, so each one is veiled in its own right."""

from bpy.types import Object

from .index import Index, kind_of
from .notes import note, notes_of


def is_active(obj: Object) -> bool:
    return not obj.hide_render or "veiled" in notes_of(obj)


def set_active(obj: Object, active: bool) -> None:
    obj.hide_render = obj.hide_viewport = not active
    note(obj, veiled=None)


def is_enabled(obj: Object, component: str | None) -> bool:
    return bool(notes_of(obj).get("components", {}).get(component, {}).get("enabled", True))


def is_active_in_hierarchy(index: Index, obj: Object) -> bool:
    return all(map(is_active, index.lineage(obj)))


def refresh_veils(index: Index, top: Object) -> None:
    for obj in index.subtree(top):
        shown = is_active_in_hierarchy(index, obj)
        for each in (obj, *index.parts.get(obj, {}).values()):
            veiled = not (shown and is_enabled(obj, kind_of(each)))
            if is_active(each) and each.hide_render != veiled and not each.library:
                each.hide_render = each.hide_viewport = veiled
                note(each, veiled=veiled)
