"""Keeping the authored world's trees in step with their files, across restarts, and undoing changes to them."""

import logging
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import NoReturn

import trio

from pie_behavior_tree.engine import Blackboard, State
from pie_behavior_tree.folder import Folder, Saved, digest_of
from pie_behavior_tree.memory import Kept, Memory
from pie_behavior_tree.world import Planted, World
from pie_contracts import ErrorCode, Model, PieError, Stamp
from pie_contracts.undo import UndoPart
from pie_sdk import Call, Context
from pie_sdk.journal import Record
from pie_sdk.ledger import Ledger, replaced_contents
from pie_sdk.tasks import Changes

log = logging.getLogger(__name__)

FROM_A_FILE = Stamp(origin="model")
_SHARED = "shared/"
_LOOK_SECONDS = 1.0


def _key(tree_id: str, digest: str) -> str:
    """What is remembered belongs to one version of a file, so an undo that brings the file back brings that too."""
    return f"{digest}/{tree_id}"


class Authored:
    """Files are looked at when they are asked about. Only those of active trees are polled."""

    def __init__(self, context: Context, world: World, on_change: Callable[[], None]) -> None:
        self.world = world
        self.folder = Folder(context.project)
        self.journal = context.open_journal()
        self.memory = Memory(context.state / "trees.jsonl")
        self._context = context
        self._on_change = on_change
        self._ledger = Ledger(self.journal, context.state / "tree-versions", context.project)
        self._keys: dict[str, str] = {}
        self._lock = trio.Lock()
        self._activity = Changes()

    def restore(self) -> None:
        kept = self.memory.kept
        for key in [key for key in kept if key.startswith(_SHARED)]:
            self.world.board(name := key.removeprefix(_SHARED)).write(kept[key].values)
            self.world.boards[name].on_change = partial(self.memory.note, key)
        self.world.on_board = self._remember_board
        earlier = {key: each for key, each in kept.items() if not (each.retired or key.startswith(_SHARED))}
        states = {key.partition("/")[2]: each.state for key, each in earlier.items()}
        self._follow(self.folder.ids(), states=states)
        in_use = set(self._keys.values())
        for key in earlier:
            if key not in in_use and key.partition("/")[2] not in self.folder.problems:
                self.memory.retire(key)
        if self.world.active_count:
            self.world.hold()

    async def refresh(self, ids: Iterable[str] | None = None) -> None:
        """Follow what has happened to these trees' files, or to all."""
        async with self._lock, self.world.between_frames():
            self._follow(self.folder.ids() if ids is None else ids)

    async def watch(self) -> NoReturn:
        while True:
            await self._activity.until(lambda: self.world.active_count)
            await trio.sleep(_LOOK_SECONDS)
            try:
                await self.refresh([id for id, each in self.world.trees.items() if each.tree.state != State.STOPPED])
            except PieError as error:
                log.warning("%s", error)

    def put_in(self, state: State, planted: Planted) -> None:
        if planted.definition.play_only and state is not State.STOPPED:
            advice = 'Run play_start, and give `world: "play"`'
            raise PieError(ErrorCode.FORBIDDEN, f'"{planted.tree.id}" is playOnly, so it does not run here. {advice}.')
        self.memory.set_state(self._keys[planted.tree.id], state)
        self.world.put_in(state, planted)
        self._activity.announce()

    async def create(self, call: Call, planted: Planted, state: State, result: Model, *, replace: bool) -> None:
        tree_id, data = planted.tree.id, planted.definition.to_file()
        async with self._lock:
            self._follow([tree_id])
            self.world.check_room(tree_id, replace=replace)
            if not replace and tree_id in self.folder.problems:
                raise self.folder.problems[tree_id]
            if twin := next((id for id in self._keys if id != tree_id and id.casefold() == tree_id.casefold()), None):
                why = "On Windows and macOS the two would be one file"
                raise PieError(ErrorCode.NAME_TAKEN, f'There is a tree "{twin}". {why}, so give another treeId.')
            path, key = self.folder.writable(tree_id), _key(tree_id, digest_of(data))
            before = self._contents(path, tree_id)
            kept = Kept(state=state, stamp=call.stamp, values=planted.tree.blackboard.own())
            if key != self._keys.get(tree_id):  # First, so that a restart which finds the file finds this too.
                self.memory.put(key, kept.model_copy(update={"retired": True}))
            await self._ledger.land(call, path, before, data, result)
            with trio.CancelScope(shield=True):
                async with self.world.between_frames():
                    self._uproot(tree_id, undoable=True)
                    self._plant(planted, key, kept)
                    self._follow([tree_id])
            self.journal.trim(self.journal.last_number)

    async def destroy(self, call: Call, tree_id: str, result: Model) -> None:
        async with self._lock:
            self._follow([tree_id])
            if tree_id not in self.folder.problems:
                self.world.named(tree_id)
            path = self.folder.writable(tree_id)
            await self._ledger.land(call, path, self._contents(path, tree_id), None, result)
            with trio.CancelScope(shield=True):
                async with self.world.between_frames():
                    self._follow([tree_id], undoable=True)
            self.journal.trim(self.journal.last_number)

    async def diff(self, records: list[Record]) -> UndoPart:
        return await self._ledger.diff(records)

    async def undo(self, records: list[Record], call: Call) -> UndoPart:
        async with self._lock:
            part = await self._ledger.undo(records, call)
            with trio.CancelScope(shield=True):
                async with self.world.between_frames():
                    self._follow(self.folder.ids(), undoable=True)
            return part

    def _contents(self, path: Path, tree_id: str) -> bytes | None:
        try:
            return replaced_contents(path, self.folder.shown(tree_id))
        except OSError as error:
            message = f"Cannot read {self.folder.shown(tree_id)}: {error.strerror}."
            raise PieError(ErrorCode.INVALID_FILE, message) from None

    def _follow(self, ids: Iterable[str], *, undoable: bool = False, states: dict[str, State] | None = None) -> None:
        """`undoable` says that the host made the changes. `states` are those of the trees before a restart."""
        for tree_id, found in self.folder.changes(ids):
            old = self.world.trees.get(tree_id)
            try:
                if isinstance(found, PieError):
                    raise found
                if found is None:
                    self._uproot(tree_id, undoable=undoable)
                elif _key(tree_id, found.digest) != self._keys.get(tree_id):
                    state = old.tree.state if old else (states or {}).get(tree_id, State.STOPPED)
                    self._load(tree_id, found, state, undoable=undoable)
            except PieError as error:
                self.folder.problems[tree_id] = error
                message = error.message + ("\nThe tree stays as it was." if old else "")
                log.warning("%s", message)
                self._context.publish("notice", {"message": message})
        self._on_change()

    def _load(self, tree_id: str, saved: Saved, state: State, *, undoable: bool) -> None:
        definition, key = saved.definition, _key(tree_id, saved.digest)
        fresh = Kept(state=State.STOPPED if definition.play_only else state, values=definition.values)
        kept = self.memory.kept.get(key, fresh)
        self.world.check_room(tree_id, replace=True)
        planted = self.world.make(tree_id, definition, kept.values, kept.stamp or FROM_A_FILE)
        self._uproot(tree_id, undoable=undoable)
        self._plant(planted, key, kept)

    def _plant(self, planted: Planted, key: str, kept: Kept) -> None:
        if self.memory.kept.get(key) is not kept or kept.retired:
            self.memory.put(key, kept.model_copy(update={"retired": False}))
        self._keys[planted.tree.id] = key
        planted.tree.blackboard.on_change = partial(self.memory.note, key)
        self.world.plant(planted)
        self.put_in(kept.state, planted)

    def _uproot(self, tree_id: str, *, undoable: bool) -> None:
        self.world.remove(tree_id)
        if key := self._keys.pop(tree_id, None):
            self.memory.save()
            (self.memory.retire if undoable else self.memory.forget)(key)

    def _remember_board(self, name: str, board: Blackboard) -> None:
        board.on_change = partial(self.memory.note, _SHARED + name)
        self.memory.put(_SHARED + name, Kept())
