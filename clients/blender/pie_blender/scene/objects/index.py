"""The current scene's objects by id, name and parent. It holds bpy objects, so it lasts for one step of one call."""

import re
from collections import defaultdict
from collections.abc import Iterator

import bpy
from bpy.types import Object

from ...errors import Json, PieError, did_you_mean
from .identities import ObjectIdentities
from .notes import name_of

PART = "pie_part"
"""Marks a child that only holds a mesh, light or camera for its parent, since a Blender object can be but one."""

_KINDS = {"LIGHT": "light", "CAMERA": "camera"} | dict.fromkeys(("MESH", "CURVE", "SURFACE", "FONT"), "mesh")
_MAX_CANDIDATES = 10
_MAX_COMPARED = 5000
_NUMBERED = re.compile(r"(.*\S) ([0-9]+)", re.DOTALL)
_MAX_STEM_LENGTH = 190


def kind_of(obj: Object) -> str | None:
    """The component that its Blender type stands for."""
    return _KINDS.get(obj.type)


class ObjectIndex:
    """Finds objects by id, name, path and parent, and chooses free names."""

    def __init__(self, identities: ObjectIdentities) -> None:
        self.identities = identities
        self.objects: dict[str, Object] = {}
        self.parts: defaultdict[Object, dict[str, Object]] = defaultdict(dict)
        self._children: defaultdict[Object | None, dict[Object, None]] = defaultdict(dict)
        self._named: defaultdict[str, dict[Object, None]] = defaultdict(dict)
        self._search_from: dict[str, int] = {}
        """For a name's stem, a number below which none is free."""
        whole = []
        for obj in bpy.context.scene.objects:
            if PART in obj and obj.parent and (kind := kind_of(obj)) and kind not in self.holders(obj.parent):
                self.parts[obj.parent][kind] = obj
            else:
                whole.append(obj)
        identities.recognise(whole)
        self._whole: set[Object] = set()
        for obj in sorted(whole, key=self.order):
            self.add(obj)

    def add(self, obj: Object) -> None:
        identity = self.identities.of(obj)
        identity.name, identity.destroyed_by_call = name_of(obj), False
        self.objects[identity.id] = obj
        self._whole.add(obj)
        self._children[obj.parent][obj] = self._named[identity.name.casefold()][obj] = None

    def drop(self, obj: Object) -> None:
        """Remove it from the index. Call this before its name or parent changes, and `add` afterwards."""
        identity = self.identities.of(obj)
        self._whole.remove(obj)
        del self.objects[identity.id], self._children[obj.parent][obj], self._named[identity.name.casefold()][obj]
        if (numbered := _NUMBERED.fullmatch(identity.name.casefold())) and numbered[1] in self._search_from:
            self._search_from[numbered[1]] = max(2, min(self._search_from[numbered[1]], int(numbered[2])))

    def id(self, obj: Object) -> str:
        return self.identities.of(obj).id

    def name(self, obj: Object) -> str:
        return self.identities.of(obj).name

    def order(self, obj: Object) -> int:
        return self.identities.of(obj).order

    def parent(self, obj: Object) -> Object | None:
        return obj.parent if obj.parent in self._whole else None

    def children(self, obj: Object) -> list[Object]:
        return sorted(self._children[obj], key=self.order)

    def holders(self, obj: Object) -> dict[str, Object]:
        """The Blender objects that are its mesh, light and camera."""
        return self.parts.get(obj, {}) | ({kind: obj} if (kind := kind_of(obj)) else {})

    def lineage(self, obj: Object | None) -> Iterator[Object]:
        while obj:
            yield obj
            obj = self.parent(obj)

    def subtree(self, obj: Object) -> list[Object]:
        """Parents come before their children."""
        found = [obj]
        for each in found:
            found.extend(self.children(each))
        return found

    def path(self, obj: Object) -> str:
        return "/".join(reversed([self.name(each) for each in self.lineage(obj)]))

    def reference(self, obj: Object) -> Json:
        return {"id": self.id(obj), "name": self.name(obj), "path": self.path(obj)}

    def named(self, name: str) -> list[Object]:
        return sorted(self._named.get(name.casefold(), ()), key=self.order)

    def at(self, path: str) -> list[Object]:
        path = path.removeprefix("/").casefold()
        return [obj for obj in self.named(path.rpartition("/")[2]) if self.path(obj).casefold() == path]

    def free_name(self, wanted: str) -> str:
        """`wanted`, or else it with the lowest free number from 2: "Cube", "Cube 2", "Cube 3"."""
        if not self._named.get(wanted.casefold()):
            return wanted
        stem = (numbered[1] if (numbered := _NUMBERED.fullmatch(wanted)) else wanted)[:_MAX_STEM_LENGTH]
        number = self._search_from.get(stem.casefold(), 2)
        while self._named.get(f"{stem} {number}".casefold()):
            number += 1
        self._search_from[stem.casefold()] = number
        return f"{stem} {number}"

    def find(self, target: str) -> Object:
        """By id, path or name. Case matters only where it tells two apart."""
        if target in self.objects:
            return self.objects[target]
        alike, spelling = (self.at(target), self.path) if "/" in target else (self.named(target), self.name)
        matches = [obj for obj in alike if spelling(obj) == target.removeprefix("/")] or alike
        if not matches:
            raise self._missing(target)
        if len(matches) > 1:
            candidates = [self.reference(obj) for obj in matches[:_MAX_CANDIDATES]]
            listed = ", ".join(f"{each['id']} (/{each['path']})" for each in candidates)
            message = f'{len(matches):,} objects match "{target}". Give the id of one: {listed}.'
            raise PieError("AMBIGUOUS", message, {"candidates": candidates})
        return matches[0]

    def _missing(self, target: str) -> PieError:
        name = target.rpartition("/")[2]
        namesakes = [] if target in self.identities.by_id else self.named(name)
        for gone in reversed(self.identities.by_id.values()):
            if gone.id not in self.objects and not namesakes and (target == gone.id or name == gone.name):
                how = "by an earlier edit" if gone.destroyed_by_call else "in Blender, or is not in its current scene"
                return PieError("NOT_FOUND", f'"{gone.name}" ({gone.id}) has been deleted {how}.')
        if namesakes:
            hint = f' Did you mean "{self.path(namesakes[0])}"?'
        else:
            hint = did_you_mean(name, map(self.name, list(self.objects.values())[-_MAX_COMPARED:]))
        what = "at the path" if "/" in target else "named"
        return PieError("NOT_FOUND", f'No object {what} "{target[:1000]}".{hint or " scene_query lists them."}')
