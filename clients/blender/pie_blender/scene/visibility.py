"""`active` and `enabled`. Blender's hiding does not pass down to children, so each one is veiled in its own right.

That is only under an object that an edit switched off. An artist keeps a rig out of renders, and not its character.
"""

from bpy.types import Object

from .index import Index, kind_of
from .notes import note, notes_of


def is_active(obj: Object) -> bool:
    return not obj.hide_render or "veiled" in notes_of(obj)


def set_active(obj: Object, active: bool) -> None:
    if active != is_active(obj):
        _set_hidden(obj, not active)
        note(obj, veiled=None, off=not active)


def is_enabled(obj: Object, component: str | None) -> bool:
    return bool(notes_of(obj).get("components", {}).get(component, {}).get("enabled", True))


def is_active_in_hierarchy(index: Index, obj: Object) -> bool:
    return is_active(obj) and not any(map(hides_children, index.lineage(obj)))


def hides_children(obj: Object) -> bool:
    return bool(obj.hide_render) and "off" in notes_of(obj)


def refresh_veils(index: Index, top: Object) -> None:
    for obj in index.subtree(top):
        shown = is_active_in_hierarchy(index, obj)
        for each in (obj, *index.parts.get(obj, {}).values()):
            veiled = not (shown and is_enabled(obj, kind_of(each)))
            if is_active(each) and each.hide_render != veiled and not each.library:
                _set_hidden(each, veiled)
                note(each, veiled=veiled)


def _set_hidden(obj: Object, hidden: bool) -> None:
    """One that the artist had disabled in viewports comes back that way."""
    if hidden != obj.hide_render:
        unseen = "unseen" in notes_of(obj)
        note(obj, unseen=hidden and obj.hide_viewport)
        obj.hide_render, obj.hide_viewport = hidden, hidden or unseen
