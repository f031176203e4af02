"""Keeping the authored world's trees in step with their files, across restarts, and undoing changes to them."""

import contextlib
import logging
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import NoReturn
from weakref import WeakKeyDictionary

import trio

from pie_behavior_tree.authored import history
from pie_behavior_tree.authored.folder import TreeFile, TreeFolder, digest_of
from pie_behavior_tree.authored.history import Snapshots, TreeSnapshot
from pie_behavior_tree.authored.state_log import SavedState, StateLog
from pie_contracts import ErrorCode, JsonObject, Model, PieError, Stamp
from pie_contracts.host.undo import MAX_LISTED, Conflict, Difference, UndoPart
from pie_host_game.trees.world import FROM_A_FILE, TreeInstance, TreeWorld, in_level_of
from pie_host_process.tasks import Changes
from pie_host_project.files import read_tracking
from pie_host_project.files.journaled_writes import JournaledWriter, replaced_contents
from pie_host_storage.folder_guard import has_left
from pie_host_storage.journal import Record
from pie_host_storage.net_change import NetChange, blame
from pie_host_storage.reencoding import encode_like
from pie_host_trees.engine import Blackboard, State
from pie_sdk import Call, Context

log = logging.getLogger(__name__)

_SHARED = "shared/"
_TREE = "tree/"
_AWAY = "away/"
"""The state of a tree whose file was removed from outside, as by a change of branch, in case the file comes back."""
_APPLIED = "applied"
"""The mark with the number of the newest record whose effect is in the state log."""
_POLL_SECONDS = 1.0


class AuthoredTrees:
    """The saved trees. A file is read when it is asked about, and only those of active trees are polled."""

    def __init__(self, context: Context, world: TreeWorld, on_change: Callable[[], None]) -> None:
        self.world = world
        self.folder = TreeFolder(context.project)
        self.journal = context.open_journal()
        self.state_log = StateLog(context.state / "trees.jsonl")
        self._context = context
        self._on_change = on_change
        self._file_writer = JournaledWriter(self.journal, context.state / "tree-versions", context.project)
        self._seen = read_tracking.SeenFiles(context.project, context.state)
        self._lock = trio.Lock()
        self._activity = Changes()
        self._applied = 0
        self._keys: WeakKeyDictionary[Blackboard, str] = WeakKeyDictionary()

    def restore(self) -> None:
        self.world.on_board, self.world.save_boards = self._remember_board, self._save_boards
        for key, saved in list(self.state_log.saved.items()):
            if key.startswith(_SHARED):
                board = self.world.boards[key.removeprefix(_SHARED)] = Blackboard(saved.values)
                self._follow_board(board, key)
        interrupted = list(self.journal.records(after=self.journal.get_mark(_APPLIED) or 0))
        self._sync_with_files(self.folder.ids(), history.left_by(interrupted))
        if interrupted:
            self._note_applied()
        if has_left():  # The files only seem to be missing, and this process is about to be replaced.
            return
        in_use = {_TREE + tree_id for tree_id in (*self.world.trees, *self.folder.problems)}
        for key in [key for key in self.state_log.saved if key not in in_use and key.startswith(_TREE)]:
            self._archive(key.removeprefix(_TREE))
        if not self.folder.problems:  # A broken file may name any board.
            for name in list(self.world.boards):
                self.world.drop_if_unused(name)
        self.world.await_actions()

    async def refresh(self, ids: Iterable[str] | None = None) -> None:
        """Follow what has happened to these trees' files, or to all."""
        async with self._lock:
            with self.world.between_frames():
                self._sync_with_files(self.folder.ids() if ids is None else ids)

    async def watch(self) -> NoReturn:
        while True:
            await self._activity.until(lambda: self.world.active_count)
            await trio.sleep(_POLL_SECONDS)
            try:
                await self.refresh([id for id, each in self.world.trees.items() if each.tree.state != State.STOPPED])
            except PieError as error:
                log.warning("%s", error)

    def bind(self, instance: TreeInstance, starter: Stamp) -> None:
        """A tree works in the level that it is started in."""
        if (stamp := in_level_of(starter, instance.stamp)) != instance.stamp:
            self._save_applied_mark()
            instance.stamp, key = stamp, _TREE + instance.tree.id
            self.state_log.save()
            self.state_log.put(key, self.state_log.saved[key].model_copy(update={"stamp": stamp}))

    def set_state(self, state: State, instance: TreeInstance) -> None:
        if instance.definition.play_only and state is not State.STOPPED:
            advice = 'Run play_start, and give `world: "play"`'
            raise PieError(ErrorCode.FORBIDDEN, f'"{instance.tree.id}" is playOnly, so it does not run here. {advice}.')
        self._save_applied_mark()
        self.state_log.set_state(_TREE + instance.tree.id, state)
        self.world.set_state(state, instance)
        self._activity.announce()

    def write_ahead(self, board: Blackboard, values: JsonObject) -> None:
        """Save what is about to be written to a blackboard. If this raises, it must not be written."""
        board.check(values)
        self._save_applied_mark()
        by_board: dict[str, JsonObject] = {}
        for name, value in values.items():
            by_board.setdefault(self._keys[board.holder(name)], {})[name] = value
        self.state_log.save(by_board)

    async def create(self, call: Call, instance: TreeInstance, state: State, result: Model, *, replace: bool) -> None:
        tree_id, text = instance.tree.id, instance.definition.to_file().decode()
        async with self._lock:
            self._sync_with_files([tree_id])
            self.world.check_room(tree_id, replace=replace)
            if not replace and tree_id in self.folder.problems:
                raise self.folder.problems[tree_id]
            twins = (id for id in self.world.trees if id != tree_id and id.casefold() == tree_id.casefold())
            if twin := next(twins, None):
                why = "On Windows and macOS the two would be one file"
                raise PieError(ErrorCode.NAME_TAKEN, f'There is a tree "{twin}". {why}, so give another treeId.')
            before = self._contents(self.folder.writable(tree_id), tree_id)
            data = encode_like(before, text, self.folder.shown(tree_id), is_json=True)
            values = instance.tree.blackboard.own()
            made = TreeSnapshot(state=state, stamp=call.stamp, values=values, digest=digest_of(data), made_by=call.id)
            await self._commit(call, tree_id, data, made, result)
            with self.world.between_frames():
                self._add(instance, made)
                self._sync_with_files([tree_id])
                self._note_applied()

    async def destroy(self, call: Call, tree_id: str, result: Model) -> None:
        async with self._lock:
            self._sync_with_files([tree_id])
            if tree_id not in self.folder.problems:
                self.world.named(tree_id)
            await self._commit(call, tree_id, None, None, result)
            with self.world.between_frames():
                self._sync_with_files([tree_id], {tree_id: None})
                self._note_applied()

    async def diff(self, records: list[Record]) -> UndoPart:
        async with self._lock:
            return await self._diff(records)

    async def undo(self, records: list[Record], call: Call) -> UndoPart:
        async with self._lock:
            if (part := await self._diff(records)).conflicts:
                return part
            absent = await trio.to_thread.run_sync(self._file_writer.absent, records)
            changed = NetChange.of(records, history.identities).after.keys() - {Path(path).stem for path in absent}
            earlier = {tree_id: each for tree_id, each in history.replaced_by(records).items() if tree_id in changed}
            with trio.CancelScope(shield=True):
                effect, inverse = history.written(earlier), history.written({id: self._snapshot(id) for id in earlier})
                await self._file_writer.restore(
                    records, Record.of(call, effect=effect, inverse=inverse, result=part.wire())
                )
                with self.world.between_frames():
                    self._sync_with_files(self.folder.ids(), earlier)
                    self._note_applied()
            return part

    async def _diff(self, records: list[Record]) -> UndoPart:
        """The files' changes, and also the trees that were made again from the same bytes."""
        with self.world.between_frames():
            self._sync_with_files(self.folder.ids())
        part, net = await self._file_writer.diff(records), NetChange.of(records, history.identities)
        for tree_id, after in net.after.items():
            if after and (before := net.before[tree_id]) and before.digest == after.digest:
                part.total += 1
                part.changes.append(Difference(kind="tree", action="changed", subject=self.folder.shown(tree_id)))
        del part.changes[MAX_LISTED:]
        clashing = net.clashing(lambda tree_id: history.identity(self.state_log.saved.get(_TREE + tree_id)))
        known = {conflict.subject for conflict in part.conflicts}
        for tree_id, later in blame(self.journal, records, clashing, history.identities).items():
            saved, shown = self.state_log.saved.get(_TREE + tree_id), self.folder.shown(tree_id)
            if saved and saved.made_by and shown not in known:
                part.conflicts.append(Conflict(subject=shown, message="was created again later", call_id=later.call_id))
        return part

    async def _commit(
        self, call: Call, tree_id: str, data: bytes | None, made: TreeSnapshot | None, result: Model
    ) -> None:
        path = self.folder.writable(tree_id)
        effect, inverse = history.written({tree_id: made}), history.written({tree_id: self._snapshot(tree_id)})
        before = self._contents(path, tree_id)
        old, new = read_tracking.digest_of(before), read_tracking.digest_of(data)
        if before is not None:
            self._seen.check_write(call, path, old, self.folder.shown(tree_id), whole=False)
        with self._seen.writing(call, path, old, new, whole=True):
            await self._file_writer.write(call, path, before, data, result, effect=effect, inverse=inverse)

    def _save_boards(self) -> None:
        with contextlib.suppress(PieError):  # A full disk stops no tree. The state log tries again, and logs it.
            self.state_log.save()

    def _note_applied(self) -> None:
        self._applied = self.journal.last_number
        with contextlib.suppress(PieError):  # The change has landed, and until this works the journal has it.
            self._save_applied_mark()
            self.journal.trim(self.journal.last_number)

    def _save_applied_mark(self) -> None:
        """Before any other change is saved, or a restart would apply the journal's older one over it."""
        if (self.journal.get_mark(_APPLIED) or 0) < self._applied:
            self.state_log.save()
            self.journal.set_mark(_APPLIED, self._applied)

    def _snapshot(self, tree_id: str) -> TreeSnapshot | None:
        if not (instance := self.world.trees.get(tree_id)):
            return None
        board = instance.tree.blackboard
        now: JsonObject = {"values": board.own(), "shared": board.parent.own() if board.parent else None}
        return TreeSnapshot(**dict(self.state_log.saved[_TREE + tree_id]) | now)

    def _contents(self, path: Path, tree_id: str) -> bytes | None:
        try:
            return replaced_contents(path, self.folder.shown(tree_id))
        except OSError as error:
            message = f"Cannot read {self.folder.shown(tree_id)}: {error.strerror}."
            raise PieError(ErrorCode.INVALID_FILE, message) from None

    def _sync_with_files(self, ids: Iterable[str], given: Snapshots | None = None) -> None:
        """`given` are trees that are to be as a record has them, whether or not their files have changed."""
        given = given or {}
        for tree_id, snapshot in given.items():
            self.folder.reread(tree_id)
            if not snapshot:
                self._remove(tree_id)
        for tree_id, exists in self.folder.changes(ids):
            old = self.world.trees.get(tree_id)
            try:
                found = self.folder.read(tree_id) if exists else None
                if found is None and has_left():
                    self.folder.reread(tree_id)
                elif found is None:
                    self._archive(tree_id)
                elif (snapshot := given.get(tree_id)) and snapshot.digest == found.digest:
                    self._load(tree_id, found, snapshot)
                elif not old or found.digest != self.state_log.saved[_TREE + tree_id].digest:
                    self._load(tree_id, found, self._initial_state(tree_id, found))
            except PieError as error:
                self.folder.problems[tree_id] = error
                message = error.message + ("\nThe tree stays as it was." if old else "")
                log.warning("%s", message)
                self._context.publish("notice", {"message": message})
        self._on_change()

    def _initial_state(self, tree_id: str, file: TreeFile) -> TreeSnapshot:
        """As it was before a restart, or else, since its file is new or has changed, with the file's values."""
        definition, saved = file.definition, self.state_log.saved.get(_TREE + tree_id)
        if (same := saved or self.state_log.saved.get(_AWAY + tree_id)) and same.digest == file.digest:
            board = self.world.boards.get(definition.shared or "")
            return TreeSnapshot(**dict(same), shared=board.own() if board else None)
        state = saved.state if saved and not definition.play_only else State.STOPPED
        return TreeSnapshot(state=state, values=definition.values, digest=file.digest)

    def _load(self, tree_id: str, file: TreeFile, snapshot: TreeSnapshot) -> None:
        self.world.check_room(tree_id, replace=True)
        stamp = snapshot.stamp or FROM_A_FILE
        self._add(self.world.make(tree_id, file.definition, snapshot.values, stamp, snapshot.shared), snapshot)

    def _add(self, instance: TreeInstance, snapshot: TreeSnapshot) -> None:
        key = _TREE + instance.tree.id
        saved = SavedState(**{name: value for name, value in snapshot if name != "shared"})
        self.world.add(instance, replacing=key in self.state_log.saved)
        self.state_log.put(key, saved)
        self.state_log.forget(_AWAY + instance.tree.id)
        self._follow_board(instance.tree.blackboard, key)
        self.world.set_state(saved.state, instance)
        self._activity.announce()

    def _archive(self, tree_id: str) -> None:
        if saved := self.state_log.saved.get(_TREE + tree_id):
            instance = self.world.trees.get(tree_id)
            values = instance.tree.blackboard.own() if instance else saved.values
            self.state_log.put(_AWAY + tree_id, saved.model_copy(update={"values": values}))
        self._remove(tree_id)

    def _remove(self, tree_id: str) -> None:
        self.world.remove(tree_id)
        self.state_log.forget(_TREE + tree_id)

    def _follow_board(self, board: Blackboard, key: str) -> None:
        board.on_change, self._keys[board] = partial(self.state_log.note, key), key

    def _remember_board(self, name: str, board: Blackboard | None) -> None:
        if board:
            self._follow_board(board, _SHARED + name)
            self.state_log.put(_SHARED + name, SavedState(values=board.own()))
        else:
            self.state_log.forget(_SHARED + name)
