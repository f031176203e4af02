"""What Blender has no place for, kept as JSON in an object's custom property `pie`."""

import json
from typing import Any

from bpy.types import Object

from ...errors import Json, PieError

NOTES = "pie"
_VERSION = 1
_TYPES = {"components": dict, "tags": list, "layer": int, "rotation": list, "version": int}


def notes_of(obj: Object) -> Json:
    """Empty if a newer extension wrote them."""
    notes = _stored(obj)
    return notes if notes.pop("version", _VERSION) <= _VERSION else {}


def _stored(obj: Object) -> Json:
    """The artist can edit the property, and what is broken in it is ignored."""
    try:
        notes = json.loads(obj[NOTES]) if NOTES in obj else {}
    except (TypeError, ValueError):
        return {}
    fields = notes.items() if isinstance(notes, dict) else ()
    return {key: value for key, value in fields if isinstance(value, _TYPES.get(key, object))}


def note(obj: Object, **values: Any) -> None:
    """Set these notes. An empty value removes its note."""
    stored = _stored(obj)
    if stored.pop("version", _VERSION) > _VERSION:
        raise PieError("UNSUPPORTED_VERSION", f'A newer Pie Host extension edited "{obj.name}". Install that one.')
    notes = {key: value for key, value in (stored | values).items() if value}
    if notes:
        obj[NOTES] = json.dumps({"version": _VERSION} | notes, ensure_ascii=False)
    else:
        obj.pop(NOTES, None)


def name_of(obj: Object) -> str:
    """The name that it was given, even if Blender had to number or shorten it, until the artist renames it."""
    match notes_of(obj).get("name"):
        case [str(given), as_blender_has_it] if as_blender_has_it == obj.name:
            return given
    return str(obj.name).replace("/", "|")


def rename(obj: Object, name: str) -> None:
    obj.name = name
    note(obj, name=obj.name != name and [name, obj.name])
