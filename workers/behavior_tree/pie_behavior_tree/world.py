"""The trees and blackboards of one world, and their part in its frames."""

import contextlib
import time
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from typing import NoReturn
from weakref import WeakValueDictionary

import trio

from pie_behavior_tree.definition import Definition
from pie_behavior_tree.exchange import Exchange
from pie_behavior_tree.leases import Leases, Mailbox
from pie_behavior_tree.pace import Pace
from pie_contracts import ErrorCode, PieError, Stamp
from pie_contracts.bus.codec import to_json
from pie_contracts.bus.wire import AUTHORED
from pie_contracts.errors import did_you_mean
from pie_contracts.model import JsonObject
from pie_contracts.workers.trees import tree_failure
from pie_contracts.world.frames import FRAMES_A_SECOND
from pie_host_trees.builtin_actions import RECORD_ACTION
from pie_host_trees.engine import Blackboard, Engine, Outcome, Start, State, Tree
from pie_sdk.clock import Clock

MAX_TREES = 10_000
MAX_ROUNDS = 16
"""Of starts and answers in one frame. A longer chain of instant actions goes on in the next."""
RETURN_SECONDS = 3.0
"""How long trees that were running before a restart wait for their actions to be registered again."""
_UPDATES_AFTER_A_WRITE = 3
_LOG_LENGTH = 50
_MAX_FAULTS = 10


@dataclass(eq=False)
class Planted:
    tree: Tree
    definition: Definition
    stamp: Stamp
    shared_values: JsonObject
    """What it brings to its shared board."""
    logs: deque[str] = field(default_factory=lambda: deque(maxlen=_LOG_LENGTH))


class World:
    def __init__(self, name: str, pace: Pace, seed: int, leases: Leases, nursery: trio.Nursery) -> None:
        self.name = name
        self.pace = pace
        self.trees: dict[str, Planted] = {}
        self.boards: dict[str, Blackboard] = {}
        self.on_board: Callable[[str, Blackboard | None], None] = lambda _name, _board: None
        """Hears of each new shared blackboard, and with None of each that has gone."""
        self.save_boards: Callable[[], None] = lambda: None
        """Called before anything outside can learn of, or act on, what the trees have written."""
        self.faults: dict[str, str] = {}
        """By tree, the first defect that it met."""
        self.unix_zero = time.time() - pace.now
        self.tick_source = ""
        self._leases = leases
        self._nursery = nursery
        self._engine = Engine(lambda: pace.now, seed, self._answer)
        self._engine.on_defect = self._note_defect
        self._unreported: list[str] = []
        self._exchange = Exchange(self._engine, leases, Mailbox(name, self._on_mail), self._write_news)
        self._stamps = WeakValueDictionary[str, Stamp]()
        self._in_turn = False
        self._held = False

    @property
    def active_count(self) -> int:
        return sum(planted.tree.state is not State.STOPPED for planted in self.trees.values())

    def named(self, tree_id: str) -> Planted:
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
        if not any(planted.definition.shared == name for planted in self.trees.values()):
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
    ) -> Planted:
        """It is no part of the world until it is given to `plant`. `shared` stands in for its `sharedEntries`."""
        shared = definition.shared_values if shared is None else shared
        board = Blackboard(
            values, self.boards.get(definition.shared, Blackboard(shared)) if definition.shared else None
        )
        if board.parent:
            board.parent.check(_lacking(board.parent, shared))
        stamp = stamp.model_copy(update={"world": self.name})
        stamp = self._stamps.setdefault(stamp.model_dump_json(), stamp)  # So that a batch has each only once.
        return Planted(Tree(self._engine, tree_id, definition.spec, board), definition, stamp, shared)

    def plant(self, planted: Planted, *, replacing: bool = False) -> None:
        """A newcomer gives a shared board only what it lacks. One that is `replacing` a tree also resets its keys."""
        self.remove(planted.tree.id)
        self.trees[planted.tree.id] = planted
        if not (name := planted.definition.shared):
            return
        if name not in self.boards:
            self.boards[name] = Blackboard(planted.shared_values)
            self.on_board(name, self.boards[name])
        board = planted.tree.blackboard.parent = self.boards[name]
        reset = {key: planted.shared_values.get(key) for key in planted.definition.shared_values if replacing}
        with contextlib.suppress(PieError):  # It has filled up since `make`.
            board.write(_lacking(board, planted.shared_values) | reset)

    def remove(self, tree_id: str) -> None:
        if not (planted := self.trees.get(tree_id)):
            return
        planted.tree.stop()
        planted.tree.blackboard.on_change = None
        del self.trees[tree_id]
        if name := planted.definition.shared:
            if self.name == AUTHORED:  # There the board follows the files. In a game, a squad outlives its leader.
                others = [each.definition for each in self.trees.values() if each.definition.shared == name]
                keys = planted.definition.shared_values
                self.boards[name].write({key: None for key in keys if all(key not in o.shared_values for o in others)})
            self.drop_if_unused(name)

    def put_in(self, state: State, planted: Planted) -> None:
        tree = planted.tree
        if state is State.STOPPED:
            tree.stop()
            return
        if state is State.RUNNING or tree.state is State.STOPPED:
            self.tick_source = "start"
            tree.start()
        if state is State.PAUSED:
            tree.pause(self._exchange.is_long)

    def write(self, board: Blackboard, values: JsonObject, readers: Iterable[Planted]) -> None:
        """Unless the world is stepped, trees that test these keys act on them now. A shared key has more readers."""
        before = {key: board.get(key) for key in values}
        board.write(values)
        changed = {key for key in values if board.get(key) is not before[key]}
        trees = (planted.tree for planted in readers if planted.tree.state is State.RUNNING)
        if not self.pace.stepped and any(changed.intersection(tree.spec.tested_keys) for tree in trees):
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
            elif use.arguments is not None and (misfit := lease.actions[use.action].fit(use.arguments)[1]):
                found.append(f"{use.path}: {misfit}")
        return found

    @contextlib.asynccontextmanager
    async def between_frames(self) -> AsyncIterator[None]:
        """Whatever touches the trees from outside a frame does it in here."""
        await self.pace.catch_up()
        if not self.pace.stepped:
            self._exchange.deliver()
        try:
            yield
        finally:
            if not (self.pace.stepped or self._held):
                self._send_without_waiting()
            self.save_boards()
            with trio.CancelScope(shield=True):
                await self.hurry()

    async def hurry(self) -> None:
        if not self._in_turn:
            await self.pace.hurry(self._due)

    def hold(self) -> None:
        """Send nothing until `run` finds the actions of the trees that are now active registered."""
        self._held = True

    async def run(self, clock: Clock, report: Callable[[list[str]], Awaitable[None]] | None = None) -> NoReturn:
        """Raises `WORLD_ENDED`. New faults are given to `report` before the trees' turn ends."""
        try:
            if self._held:
                await self._wait_for_actions()
            while True:
                await self.pace.next(clock, self._due)
                self._in_turn, self._exchange.mailbox.frame = True, clock.frame
                await self._take_turn()
                if self._unreported and report:
                    faults, self._unreported = self._unreported, []
                    await report(faults)
                self._in_turn = False
        finally:
            self._exchange.cancel_all()

    @property
    def _due(self) -> float | None:
        return self.pace.now if self._exchange.has_work else self._engine.due

    async def _wait_for_actions(self) -> None:
        trees = [planted.tree for planted in self.trees.values() if planted.tree.state is State.RUNNING]
        uses = {(use.action, tree.id) for tree in trees for use in tree.spec.actions}
        needed = [(action, self.name, tree_id) for action, tree_id in uses if action != RECORD_ACTION.name]
        with trio.move_on_after(RETURN_SECONDS):
            await self._leases.changes.until(lambda: all(self._leases.find(*use) for use in needed))
        self._held = False

    async def _take_turn(self) -> None:
        exchange, stepped = self._exchange, self.pace.stepped
        frame_ends = trio.current_time() + 1 / FRAMES_A_SECOND
        self.tick_source = "frame"
        exchange.deliver()
        self._engine.update()
        for _ in range(MAX_ROUNDS):
            if not exchange.has_work:
                break
            if stepped:  # One peer at a time, so that even their side effects have an order.
                for lease, parcel in exchange.parcels().items():
                    lease.post(exchange.mailbox, parcel)
                    await lease.answered(exchange.mailbox)
            else:
                self.save_boards()
                with trio.move_on_at(frame_ends):
                    for lease in exchange.send():
                        await lease.answered(exchange.mailbox)
            exchange.deliver()
        self.save_boards()

    def _send_without_waiting(self) -> None:
        for _ in range(MAX_ROUNDS):
            if not self._exchange.has_work:
                break
            self.save_boards()
            self._exchange.send()
            self._exchange.deliver()

    def _on_mail(self) -> None:
        if not self._in_turn:
            self._nursery.start_soon(self.hurry)

    def _answer(self, start: Start) -> Outcome | None:
        planted = self.trees[start.tree_id]
        if start.action != RECORD_ACTION.name:
            self._exchange.expect(start, planted.stamp)
            return None
        planted.logs.append(f"{start.action} {to_json(start.arguments)[:500]}")
        return Outcome(True, start.arguments, updates={"lastDebugAction": start.action}, result_is_data=True)

    def _write_news(self, start: Start, values: JsonObject) -> None:
        if planted := self.trees.get(start.tree_id):
            try:
                planted.tree.blackboard.write(values)
                planted.tree.counters.last_blackboard_write_at = self.pace.now
            except PieError as error:
                planted.tree.counters.last_error = f"{start.action}: {error.message}"
                self._note_defect(start.tree_id, start.path, planted.tree.counters.last_error)

    def _note_defect(self, tree_id: str, path: str, error: str) -> None:
        if self.name != AUTHORED and tree_id not in self.faults and len(self.faults) < _MAX_FAULTS:
            self.faults[tree_id] = tree_failure(tree_id, path, error)
            self._unreported.append(self.faults[tree_id])


def _lacking(board: Blackboard, values: JsonObject) -> JsonObject:
    return {key: value for key, value in values.items() if board.get(key) is None}
