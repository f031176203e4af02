"""One call's changes: all or nothing, and what it takes to undo them later."""

from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import bpy
from bpy.types import ID, Collection, Material, Object

from ...errors import Json, PieError
from ..objects.index import ObjectIndex
from ..objects.records import record_of
from ..objects.visibility import propagate_visibility
from ..undo.digests import blocks_of, digest
from ..undo.states import State, capture, datablocks, difference, restore, retired_name
from .dependencies import dependants

Block = TypeVar("Block", bound=ID)


class RecordChange(NamedTuple):
    """One object's record before and after a call. None is an object that does not exist."""

    path: str
    before: Json | None
    after: Json | None


@dataclass(frozen=True)
class Effect:
    """What a call changed, and the states that take it back."""

    changes: dict[str, RecordChange]
    inverse: dict[int, State]
    added: dict[int, tuple[str, int]]
    """By `session_uid`, the blocks that an undo would take out of the scene: whose they are, and their digests."""


def own_collections() -> set[Collection]:
    """The current scene's. An object may be in other scenes' too."""
    scene = bpy.context.scene
    physics = scene.rigidbody_world
    simulated = (physics.collection, physics.constraints) if physics else ()
    return {scene.collection, *scene.collection.children_recursive, *filter(None, simulated)}


class Transaction:
    """Records each object before a call changes it, so that the call can be rolled back or undone."""

    def __init__(self, index: ObjectIndex) -> None:
        self.index = index
        self.painted: dict[str, Material] = {}
        """So that objects which are painted alike share a material."""
        self._before: dict[str, RecordChange] = {}
        self._states: dict[Object, State] = {}
        self._made: set[ID] = set()
        self._found: set[ID] = set()
        self._retired: dict[Object, str] = {}

    def made(self, block: Block) -> Block:
        self._made.add(block)
        return block

    def touch(self, obj: Object) -> None:
        """Call it before any change to an object of the index, or to its parts."""
        if obj.library or obj.override_library:
            problem = f'"{self.index.name(obj)}" is linked from another .blend file'
            raise PieError("UNSUPPORTED", f"{problem}. Edit it there, or make it local in Blender.")
        if (key := self.index.id(obj)) not in self._before:
            self._before[key] = RecordChange(self.index.path(obj), record_of(self.index, obj), None)
        whole = (obj, *self.index.parts.get(obj, {}).values())
        self._found |= blocks_of(whole)
        for each in whole:
            self.remember(each)

    def remember(self, obj: Object, *, with_collections: bool = False) -> None:
        """Capture its state. Ask for collections only where they change: Blender has to search them all."""
        if obj not in self._states:
            self._states[obj] = capture(obj)
        if with_collections and "collections" not in self._states[obj]:
            self._states[obj]["collections"] = [collection.session_uid for collection in obj.users_collection]

    def expect(self, key: str) -> None:
        """An object with this id is about to appear."""
        self._before.setdefault(key, RecordChange("", None, None))

    def add_object(self, obj: Object) -> None:
        """Record a new object. Its state before is that of a destroyed one."""
        self._states[self.made(obj)] = {"name": retired_name(obj), "collections": [], "parent": None}

    def retire(self, obj: Object) -> None:
        """Unlink it. It stays in memory for an undo, and with no users it is not saved."""
        self.remember(obj, with_collections=True)
        homes, ours = set(obj.users_collection), own_collections()
        for collection in homes & ours:
            collection.objects.unlink(obj)
        if homes <= ours:
            self._retired[obj] = obj.name
            obj.name, obj.parent = retired_name(obj), None

    def check_dependants(self) -> None:
        """Refuse to destroy what another object needs. Call it last, since a batch may destroy that one too."""
        for obj, users in dependants(self._retired.keys()).items():
            if users:
                problem = f'"{min(user.name for user in users)}" needs "{self._retired[obj]}" as it is'
                why = "for a modifier, a constraint or a driver, or as its parent in another scene"
                advice = "Nothing was changed. Destroy both in one batch, or ask the artist to remove that link."
                raise PieError("UNSUPPORTED", f"{problem}, {why}. {advice}")

    def effect(self) -> Effect:
        changes, added = {}, {}
        for key, (path, before, _) in self._before.items():
            obj = self.index.objects.get(key)
            after = record_of(self.index, obj) if obj else None
            changes[key] = RecordChange(self.index.path(obj) if obj else path, before, after)
            self.index.identities.by_id[key].destroyed_by_call = not obj
            for block in blocks_of([obj, *self.index.parts.get(obj, {}).values()] if obj else []):
                if block in self._made or block not in self._found:
                    added[block.session_uid] = key, digest(block)
        inverse = {obj.session_uid: difference(state, capture(obj)) for obj, state in self._states.items()}
        return Effect(changes, {uid: state for uid, state in inverse.items() if state}, added)

    def roll_back(self) -> None:
        if not (self._states or self._made):
            return
        states = {obj.session_uid: difference(state, capture(obj)) for obj, state in self._states.items()}
        restore(states, datablocks())
        bpy.data.batch_remove(self._made)
        self.reindex()
        for key, change in self._before.items():
            if not change.before:
                self.index.identities.by_id[key].name = ""

    def reindex(self) -> None:
        """Rebuild the index after `restore`."""
        self.index = ObjectIndex(self.index.identities)
        for key in self._before.keys() & self.index.objects.keys():
            propagate_visibility(self.index, self.index.objects[key])
