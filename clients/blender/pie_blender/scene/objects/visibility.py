"""`active` and `enabled`. Blender's hiding does not pass down to children, so each one is hidden separately.

That is done only under an object that an edit switched off: an artist may hide a rig, and still want its character.
The stored notes are "off" (an edit switched it off), "veiled" (it is hidden for an ancestor or a disabled component)
and "unseen" (the artist had disabled it in viewports).
"""

from bpy.types import Object

from .index import ObjectIndex, kind_of
from .notes import note, notes_of


def is_active(obj: Object) -> bool:
    return not obj.hide_render or "veiled" in notes_of(obj)


def set_active(obj: Object, active: bool) -> None:
    if active != is_active(obj):
        _set_hidden(obj, not active)
        note(obj, veiled=None, off=not active)


def is_enabled(obj: Object, component: str | None) -> bool:
    return bool(notes_of(obj).get("components", {}).get(component, {}).get("enabled", True))


def is_active_in_hierarchy(index: ObjectIndex, obj: Object) -> bool:
    return is_active(obj) and not any(map(hides_children, index.lineage(obj)))


def hides_children(obj: Object) -> bool:
    return bool(obj.hide_render) and "off" in notes_of(obj)


def propagate_visibility(index: ObjectIndex, top: Object) -> None:
    for obj in index.subtree(top):
        shown = is_active_in_hierarchy(index, obj)
        for each in (obj, *index.parts.get(obj, {}).values()):
            hidden = not (shown and is_enabled(obj, kind_of(each)))
            if is_active(each) and each.hide_render != hidden and not each.library:
                _set_hidden(each, hidden)
                note(each, veiled=hidden)


def _set_hidden(obj: Object, hidden: bool) -> None:
    """One that the artist had disabled in viewports comes back that way."""
    if hidden != obj.hide_render:
        unseen = "unseen" in notes_of(obj)
        note(obj, unseen=hidden and obj.hide_viewport)
        obj.hide_render, obj.hide_viewport = hidden, hidden or unseen
