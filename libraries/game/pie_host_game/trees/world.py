"""The trees and blackboards of one world, and their part in its frames."""

import contextlib
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NoReturn
from weakref import WeakValueDictionary

from pie_contracts import ErrorCode, JsonObject, PieError, Stamp
from pie_contracts.bus.codec import to_json
from pie_contracts.bus.wire import AUTHORED
from pie_contracts.errors import did_you_mean
from pie_contracts.workers.trees import SavedTree, tree_failure
from pie_contracts.world.frames import FRAMES_A_SECOND
from pie_host_game.tasks import Tasks, until
from pie_host_game.trees.definition import Definition, TreeDocument
from pie_host_game.trees.offers import Offer, Offers
from pie_host_game.trees.router import ActionRouter
from pie_host_game.trees.time import TreeTime
from pie_host_trees.engine import RECORD_ACTION, ActionOutcome, ActionRequest, Blackboard, State, Tree, TreeEngine

FROM_A_FILE = Stamp(origin="model")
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

    def __init__(self, name: str, time_source: TreeTime, seed: int, offers: Offers, tasks: Tasks) -> None:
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
        self.offers = offers
        self._tasks = tasks
        self._engine = TreeEngine(lambda: time_source.now, seed, self._answer)
        self._engine.on_defect = self._note_defect
        self._unreported: list[str] = []
        self._router = ActionRouter(name, tasks, self._engine, offers, self._wake, self._write_updates)
        self.receive = self._router.receive
        self._stamps = WeakValueDictionary[str, Stamp]()
        self._in_turn = False
        self._missed: set[str] = set()
        """Nothing is sent until those of these actions that running trees use are offered again."""
        offers.listeners.append(self._on_offer_ended)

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

    def fill(self, trees: list[SavedTree], starter: Stamp) -> None:
        """Give a new copy the authored trees, and start those that start with the game."""
        with self.between_frames():
            for saved in trees:
                stamp = in_level_of(starter, saved.stamp)
                if stamp == in_level_of(starter, FROM_A_FILE):
                    stamp = starter.model_copy(update={"origin": "model"})
                definition = Definition.of(TreeDocument.model_validate(saved.document))
                self.add(self.make(saved.id, definition, saved.values, stamp, saved.shared))
            for instance in self.trees.values():
                if instance.definition.start_with_game:
                    self.set_state(State.RUNNING, instance)

    def clear(self) -> None:
        """Remove every tree, and with them the shared blackboards."""
        with self.between_frames():
            trees, self.trees, self.boards = self.trees, {}, {}
            for instance in trees.values():
                instance.tree.stop()

    def saved(self) -> list[SavedTree]:
        """In order of id, which unlike the order of creation is the same on every machine."""
        return [
            SavedTree(
                id=tree_id,
                document=each.definition.document(),
                values=each.tree.blackboard.own(),
                shared=board.own() if (board := each.tree.blackboard.parent) else None,
                stamp=each.stamp,
            )
            for tree_id, each in sorted(self.trees.items())
        ]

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
            if not (offer := self.offers.find(use.action, world, tree_id)):
                found.append(f"{use.path}: {self.offers.unknown(use.action, world)}")
            elif use.arguments is not None and (problem := offer.actions[use.action].coerce(use.arguments)[1]):
                found.append(f"{use.path}: {problem}")
        return found

    @contextlib.contextmanager
    def between_frames(self) -> Iterator[None]:
        """Whatever touches the trees from outside their turn does it in here."""
        self.time_source.catch_up()
        if not self.time_source.stepped:
            self._router.deliver()
        try:
            yield
        finally:
            if not (self.time_source.stepped or self._missed):
                self._send_without_waiting()
            self.save_boards()
            self._wake()

    def await_actions(self) -> None:
        """After a restart: have the running trees wait for their actions to be offered again."""
        self._missed = {use.action for each in self.trees.values() for use in each.tree.spec.actions}
        self._missed.discard(RECORD_ACTION.name)

    async def run(self, report: Callable[[list[str]], None] | None = None) -> NoReturn:
        """Raises `WORLD_ENDED`. New faults are given to `report` before the trees' turn ends."""
        try:
            await self._wait_for_actions()
            while True:
                self._router.frame = await self.time_source.next(self._due)
                self._in_turn = True
                await self._take_turn()
                if self._unreported and report:
                    faults, self._unreported = self._unreported, []
                    report(faults)
                self._in_turn = False
        finally:
            self.offers.listeners.remove(self._on_offer_ended)
            self._router.cancel_all()

    @property
    def _due(self) -> float | None:
        return self.time_source.now if self._router.has_work else self._engine.due

    def _wake(self) -> None:
        if not self._in_turn:
            self.time_source.wake(self._due)
        self._tasks.touch()

    def _on_offer_ended(self, offer: Offer) -> None:
        if offer.lost:
            self._missed |= offer.actions.keys()
        self._router.offer_ended(offer)

    async def _wait_for_actions(self) -> None:
        trees = [instance.tree for instance in self.trees.values() if instance.tree.state is State.RUNNING]
        needed = {(use.action, tree.id) for tree in trees for use in tree.spec.actions if use.action in self._missed}

        def are_offered() -> bool:
            return all(self.offers.find(action, self.name, tree_id) for action, tree_id in needed)

        await until(are_offered, self._tasks.now() + REREGISTER_SECONDS)
        self._missed = set()

    async def _take_turn(self) -> None:
        router, stepped = self._router, self.time_source.stepped
        frame_ends = self._tasks.now() + 1 / FRAMES_A_SECOND
        self.tick_source = "frame"
        router.deliver()
        self._engine.update()
        for _ in range(MAX_ROUNDS):
            if not router.has_work:
                break
            if self._missed:
                await self._wait_for_actions()
            router.collect()
            offers = list(router.queued)
            if stepped:  # One offer at a time, so that even their side effects have an order.
                for offer in offers:
                    router.send(offer)
                    await until(lambda: offer not in router.busy)  # noqa: B023
            else:
                self.save_boards()
                for offer in offers:
                    router.send(offer)
                await until(lambda: router.busy.keys().isdisjoint(offers), frame_ends)  # noqa: B023
            router.deliver()
        self.save_boards()

    def _send_without_waiting(self) -> None:
        router = self._router
        for _ in range(MAX_ROUNDS):
            if not router.has_work:
                break
            self.save_boards()
            router.collect()
            for offer in list(router.queued):
                router.send(offer)
            router.deliver()

    def _answer(self, start: ActionRequest) -> ActionOutcome | None:
        instance = self.trees[start.tree_id]
        if start.action != RECORD_ACTION.name:
            self._router.stamps[start.id] = instance.stamp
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


def in_level_of(other: Stamp, stamp: Stamp) -> Stamp:
    return stamp.model_copy(update={"level": other.level, "engine": other.engine})


def _missing_from(board: Blackboard, values: JsonObject) -> JsonObject:
    return {key: value for key, value in values.items() if board.get(key) is None}
