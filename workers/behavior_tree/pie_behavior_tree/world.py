"""The trees and blackboards of one world, and their part in its frames."""

import contextlib
import time
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from typing import NoReturn
from weakref import WeakValueDictionary

import trio

from pie_behavior_tree.actions.leases import Leases, Mailbox
from pie_behavior_tree.actions.router import ActionRouter
from pie_behavior_tree.definition import Definition
from pie_behavior_tree.time_source import TimeSource
from pie_contracts import ErrorCode, JsonObject, PieError, Stamp
from pie_contracts.bus.codec import to_json
from pie_contracts.bus.wire import AUTHORED
from pie_contracts.errors import did_you_mean
from pie_contracts.workers.trees import tree_failure
from pie_contracts.world.frames import FRAMES_A_SECOND
from pie_host_trees.engine import RECORD_ACTION, ActionOutcome, ActionRequest, Blackboard, State, Tree, TreeEngine
from pie_sdk.clock import Clock

MAX_TREES = 10_000
MAX_ROUNDS = 16
"""Of starts and answers in one frame. A longer chain of instant actions goes on in the next."""
REREGISTER_SECONDS = 3.0
"""How long trees that were running before a restart wait for their actions to be registered again."""
_UPDATES_AFTER_A_WRITE = 3
_MAX_LOGS = 50
_MAX_FAULTS = 10


@dataclass(eq=False)
class TreeInstance:
    """A tree in a world, with what it was made from and whose rights its actions have."""

    tree: Tree
    definition: Definition
    stamp: Stamp
    shared_values: JsonObject
    """What it brings to its shared board."""
    logs: deque[str] = field(default_factory=lambda: deque(maxlen=_MAX_LOGS))


class TreeWorld:
    """The trees of one world, and the loop that gives them their turns."""

    def __init__(self, name: str, time_source: TimeSource, seed: int, leases: Leases, nursery: trio.Nursery) -> None:
        self.name = name
        self.time_source = time_source
        self.trees: dict[str, TreeInstance] = {}
        self.boards: dict[str, Blackboard] = {}
        self.on_board: Callable[[str, Blackboard | None], None] = lambda _name, _board: None
        """Hears of each new shared blackboard, and with None of each that has gone."""
        self.save_boards: Callable[[], None] = lambda: None
        """Called before anything outside can learn of, or act on, what the trees have written."""
        self.faults: dict[str, str] = {}
        """By tree, the first defect that it met."""
        self.unix_zero = time.time() - time_source.now
        self.tick_source = ""
        self._leases = leases
        self._nursery = nursery
        self._engine = TreeEngine(lambda: time_source.now, seed, self._answer)
        self._engine.on_defect = self._note_defect
        self._unreported: list[str] = []
        self._router = ActionRouter(self._engine, leases, Mailbox(name, self._on_mail), self._write_updates)
        self._stamps = WeakValueDictionary[str, Stamp]()
        self._in_turn = False
        self.held = False
        """Nothing is sent until `run` finds the actions of the active trees registered."""

    @property
    def active_count(self) -> int:
        return sum(instance.tree.state is not State.STOPPED for instance in self.trees.values())

    def named(self, tree_id: str) -> TreeInstance:
        if tree_id not in self.trees:
            hint = did_you_mean(tree_id, self.trees) or " behavior_tree_status lists them."
            raise PieError(ErrorCode.NOT_FOUND, f'There is no tree "{tree_id}" in "{self.name}".{hint}')
        return self.trees[tree_id]

    def board(self, name: str) -> Blackboard:
        """A shared one. It lasts for as long as a tree names it."""
        if name not in self.boards:
            hint = did_you_mean(name, self.boards) or " Create a tree that names it as its `sharedBlackboard`."
            raise PieError(ErrorCode.NOT_FOUND, f'There is no shared blackboard "{name}" in "{self.name}".{hint}')
        return self.boards[name]

    def drop_if_unused(self, name: str) -> None:
        if not any(instance.definition.shared == name for instance in self.trees.values()):
            del self.boards[name]
            self.on_board(name, None)

    def check_room(self, tree_id: str, *, replace: bool) -> None:
        if tree_id in self.trees and not replace:
            message = f'There is a tree "{tree_id}" already. Give another treeId, or allow `replaceExisting`.'
            raise PieError(ErrorCode.NAME_TAKEN, message)
        if tree_id not in self.trees and len(self.trees) >= MAX_TREES:
            raise PieError(ErrorCode.TOO_LARGE, f"A world has at most {MAX_TREES:,} trees. Destroy some.")

    def make(
        self, tree_id: str, definition: Definition, values: JsonObject, stamp: Stamp, shared: JsonObject | None = None
    ) -> TreeInstance:
        """It is no part of the world until it is given to `add`. `shared` stands in for its `sharedEntries`."""
        shared = definition.shared_values if shared is None else shared
        board = Blackboard(
            values, self.boards.get(definition.shared, Blackboard(shared)) if definition.shared else None
        )
        if board.parent:
            board.parent.check(_missing_from(board.parent, shared))
        stamp = stamp.model_copy(update={"world": self.name})
        stamp = self._stamps.setdefault(stamp.model_dump_json(), stamp)  # So that a batch has each only once.
        return TreeInstance(Tree(self._engine, tree_id, definition.spec, board), definition, stamp, shared)

    def add(self, instance: TreeInstance, *, replacing: bool = False) -> None:
        """A newcomer gives a shared board only what it lacks. One that is `replacing` a tree also resets its keys."""
        self.remove(instance.tree.id)
        self.trees[instance.tree.id] = instance
        if not (name := instance.definition.shared):
            return
        if name not in self.boards:
            self.boards[name] = Blackboard(instance.shared_values)
            self.on_board(name, self.boards[name])
        board = instance.tree.blackboard.parent = self.boards[name]
        reset = {key: instance.shared_values.get(key) for key in instance.definition.shared_values if replacing}
        with contextlib.suppress(PieError):  # It has filled up since `make`.
            board.write(_missing_from(board, instance.shared_values) | reset)

    def remove(self, tree_id: str) -> None:
        if not (instance := self.trees.get(tree_id)):
            return
        instance.tree.stop()
        instance.tree.blackboard.on_change = None
        del self.trees[tree_id]
        if name := instance.definition.shared:
            if self.name == AUTHORED:  # There the board follows the files. In a game, a squad outlives its leader.
                others = [each.definition for each in self.trees.values() if each.definition.shared == name]
                keys = instance.definition.shared_values
                self.boards[name].write({key: None for key in keys if all(key not in o.shared_values for o in others)})
            self.drop_if_unused(name)

    def set_state(self, state: State, instance: TreeInstance) -> None:
        tree = instance.tree
        if state is State.STOPPED:
            tree.stop()
            return
        if state is State.RUNNING or tree.state is State.STOPPED:
            self.tick_source = "start"
            tree.start()
        if state is State.PAUSED:
            tree.pause(self._router.is_long)

    def write(self, board: Blackboard, values: JsonObject, readers: Iterable[TreeInstance]) -> None:
        """Unless the world is stepped, trees that test these keys act on them now. A shared key has more readers."""
        before = {key: board.get(key) for key in values}
        board.write(values)
        changed = {key for key in values if board.get(key) is not before[key]}
        trees = (instance.tree for instance in readers if instance.tree.state is State.RUNNING)
        if not self.time_source.stepped and any(changed.intersection(tree.spec.tested_keys) for tree in trees):
            self.tick_source = "set_blackboard"
            for _ in range(_UPDATES_AFTER_A_WRITE):
                self._engine.update()

    def warnings(self, tree_id: str, definition: Definition, world: str) -> list[str]:
        """About the actions that it would find in that world."""
        found = []
        for use in definition.spec.actions:
            if use.action == RECORD_ACTION.name:
                continue
            if not (lease := self._leases.find(use.action, world, tree_id)):
                found.append(f"{use.path}: {self._leases.unknown(use.action, world)}")
            elif use.arguments is not None and (problem := lease.actions[use.action].coerce(use.arguments)[1]):
                found.append(f"{use.path}: {problem}")
        return found

    @contextlib.asynccontextmanager
    async def between_frames(self) -> AsyncIterator[None]:
        """Whatever touches the trees from outside a frame does it in here."""
        await self.time_source.catch_up()
        if not self.time_source.stepped:
            self._router.deliver()
        try:
            yield
        finally:
            if not (self.time_source.stepped or self.held):
                self._send_without_waiting()
            self.save_boards()
            with trio.CancelScope(shield=True):
                await self.wake()

    async def wake(self) -> None:
        if not self._in_turn:
            await self.time_source.wake(self._due)

    async def run(self, clock: Clock, report: Callable[[list[str]], Awaitable[None]] | None = None) -> NoReturn:
        """Raises `WORLD_ENDED`. New faults are given to `report` before the trees' turn ends."""
        try:
            if self.held:
                await self._wait_for_actions()
            while True:
                await self.time_source.next(clock, self._due)
                self._in_turn, self._router.mailbox.frame = True, clock.frame
                await self._take_turn()
                if self._unreported and report:
                    faults, self._unreported = self._unreported, []
                    await report(faults)
                self._in_turn = False
        finally:
            self._router.cancel_all()

    @property
    def _due(self) -> float | None:
        return self.time_source.now if self._router.has_work else self._engine.due

    async def _wait_for_actions(self) -> None:
        trees = [instance.tree for instance in self.trees.values() if instance.tree.state is State.RUNNING]
        uses = {(use.action, tree.id) for tree in trees for use in tree.spec.actions}
        needed = [(action, self.name, tree_id) for action, tree_id in uses if action != RECORD_ACTION.name]
        with trio.move_on_after(REREGISTER_SECONDS):
            await self._leases.changes.until(lambda: all(self._leases.find(*use) for use in needed))
        self.held = False

    async def _take_turn(self) -> None:
        router, stepped = self._router, self.time_source.stepped
        frame_ends = trio.current_time() + 1 / FRAMES_A_SECOND
        self.tick_source = "frame"
        router.deliver()
        self._engine.update()
        for _ in range(MAX_ROUNDS):
            if not router.has_work:
                break
            if stepped:  # One peer at a time, so that even their side effects have an order.
                for lease, dispatch in router.dispatches().items():
                    lease.post(router.mailbox, dispatch)
                    await lease.answered(router.mailbox)
            else:
                self.save_boards()
                with trio.move_on_at(frame_ends):
                    for lease in router.send():
                        await lease.answered(router.mailbox)
            router.deliver()
        self.save_boards()

    def _send_without_waiting(self) -> None:
        for _ in range(MAX_ROUNDS):
            if not self._router.has_work:
                break
            self.save_boards()
            self._router.send()
            self._router.deliver()

    def _on_mail(self) -> None:
        if not self._in_turn:
            self._nursery.start_soon(self.wake)

    def _answer(self, start: ActionRequest) -> ActionOutcome | None:
        instance = self.trees[start.tree_id]
        if start.action != RECORD_ACTION.name:
            self._router.expect(start, instance.stamp)
            return None
        instance.logs.append(f"{start.action} {to_json(start.arguments)[:500]}")
        return ActionOutcome(True, start.arguments, updates={"lastDebugAction": start.action}, result_is_data=True)

    def _write_updates(self, start: ActionRequest, values: JsonObject) -> None:
        if instance := self.trees.get(start.tree_id):
            try:
                instance.tree.blackboard.write(values)
                instance.tree.counters.last_blackboard_write_at = self.time_source.now
            except PieError as error:
                instance.tree.counters.last_error = f"{start.action}: {error.message}"
                self._note_defect(start.tree_id, start.path, instance.tree.counters.last_error)

    def _note_defect(self, tree_id: str, path: str, error: str) -> None:
        if self.name != AUTHORED and tree_id not in self.faults and len(self.faults) < _MAX_FAULTS:
            self.faults[tree_id] = tree_failure(tree_id, path, error)
            self._unreported.append(self.faults[tree_id])


def _missing_from(board: Blackboard, values: JsonObject) -> JsonObject:
    return {key: value for key, value in values.items() if board.get(key) is None}
