"""Objects' ids. The custom property `pie_id` carries one across a reload.

In between, Blender's `session_uid` says whose it is: Shift-D copies the property, and Ctrl-Z can take it away.
"""

import hashlib
import secrets
from dataclasses import dataclass

from bpy.types import Object

ID = "pie_id"


@dataclass
class ObjectIdentity:
    """What is remembered of an object, even after it is deleted."""

    id: str
    order: int
    name: str = ""
    """When it was last seen."""
    destroyed_by_call: bool = False


class ObjectIdentities:
    """Gives each object an id that outlasts renaming, Ctrl-Z and reloading."""

    def __init__(self) -> None:
        self.by_id: dict[str, ObjectIdentity] = {}
        self._by_uid: dict[int, ObjectIdentity] = {}

    def of(self, obj: Object) -> ObjectIdentity:
        return self._by_uid[obj.session_uid]

    def recognise(self, objects: list[Object]) -> None:
        unknown = [obj for obj in objects if obj.session_uid not in self._by_uid]
        for obj in sorted(unknown, key=lambda obj: (ID not in obj, obj.session_uid)):
            # From the name, so that it is the same after a reload even if the file was not saved with it.
            candidates = (obj.get(ID), hashlib.sha256(obj.name_full.encode()).hexdigest()[:12])
            self.give(obj, next((key for key in candidates if isinstance(key, str) and key not in self.by_id), None))
        for obj in objects:
            self._write(obj)

    def give(self, obj: Object, key: str | None) -> None:
        """An id that is known passes to this object, which takes the place of the one that had it."""
        key = key or secrets.token_hex(6)
        self._by_uid[obj.session_uid] = self.by_id.setdefault(key, ObjectIdentity(key, len(self.by_id)))
        self._write(obj)

    def _write(self, obj: Object) -> None:
        if obj.get(ID) != (key := self.of(obj).id) and not obj.library:
            obj[ID] = key
