"""What the behavior_tree_* tools do to one world's trees. Their worker adds the saving of the authored ones."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from pydantic import Field

from pie_contracts import ErrorCode, JsonObject, Model, PieError, Stamp
from pie_contracts.bus.codec import fingerprint
from pie_contracts.bus.wire import AUTHORED, PLAY
from pie_contracts.model import either
from pie_contracts.workers.trees import ActionInfo, Name
from pie_contracts.world.scene import InWorld
from pie_host_game.trees.definition import Definition, Entries, TreeDocument
from pie_host_game.trees.offers import Offers
from pie_host_game.trees.status import BoardContents, TreeList, TreeStatus, status_of
from pie_host_game.trees.world import TreeInstance, TreeWorld
from pie_host_trees.engine import RECORD_ACTION, Blackboard, State
from pie_host_trees.spec import read_entries, typed_entries

CHANGES: dict[str, Callable[[State], State]] = {
    "behavior_tree_start": lambda _: State.RUNNING,
    "behavior_tree_stop": lambda _: State.STOPPED,
    "behavior_tree_pause": lambda state: State.PAUSED if state is State.RUNNING else state,
    "behavior_tree_resume": lambda state: State.RUNNING if state is State.PAUSED else state,
}
"""What each tool makes of a tree's state."""


class CreateTree(TreeDocument, InWorld):
    """A tree to make."""

    tree_id: str | None = Field(default=None, max_length=128, description="By default `id`, `name`, or a new one.")
    id: str | None = Field(default=None, max_length=128)
    start: bool = Field(default=False, description="Start it now.")
    replace_existing: bool = True


class OneTree(InWorld):
    """Names a tree."""

    tree_id: Name


class GetStatus(InWorld):
    """Names a tree, or all of them."""

    tree_id: str | None = Field(default=None, max_length=128, description="Without it, every tree.")


class OneBoard(InWorld):
    """Names a tree's blackboard, or a shared one."""

    tree_id: Name | None = None
    shared_blackboard: Name | None = Field(default=None, description="A shared board's name, instead of `treeId`.")

    _names_one = either("tree_id", "shared_blackboard")


class SetBoard(OneBoard):
    """Values to write to a blackboard."""

    entries: Entries = Field(description='Such as {"alert": true}, or typed entries. Null removes a key.')


class OfferedAction(ActionInfo):
    """An action, and the trees that may use it."""

    world: str | None = Field(default=None, description="It is for this world only.")
    tree_id: str | None = Field(default=None, description="It is for this tree only.")


class OfferedActions(Model):
    """The actions that a world's trees can run."""

    world: str
    actions: list[OfferedAction]


class NewTree:
    """A tree that has been checked, and is yet to be added to its world."""

    def __init__(self, world: TreeWorld, args: CreateTree, stamp: Stamp, call_id: str) -> None:
        tree_id = args.tree_id or args.id or args.name or f"tree-{fingerprint(call_id)[:8]}"
        definition = Definition.of(args)
        held_back = world.name == AUTHORED and definition.play_only
        self.state = State.RUNNING if args.start and not held_back else State.STOPPED
        self._warnings = world.warnings(tree_id, definition, PLAY if held_back else world.name)
        if args.start and held_back:
            self._warnings.append("It was not started, because it is playOnly.")
        self.instance = world.make(tree_id, definition, definition.values, stamp)
        self._world = world

    def report(self) -> TreeStatus:
        instance, saved = self.instance, self._world.name == AUTHORED
        summary = f'Created the tree "{instance.tree.id}"{", which is running" if self.state is State.RUNNING else ""}.'
        if saved and instance.definition.start_with_game:
            where = f", in the levels {', '.join(levels)}" if (levels := instance.definition.levels) else ""
            summary += f" It starts in each game and playtest{where}."
        elif self.state is State.STOPPED:
            summary += " Nothing runs it until behavior_tree_start."
            summary += " With `startWithGame`, each game would." if saved else ""
        return status_of(instance, self._world).model_copy(update={"summary": summary, "warnings": self._warnings})


@dataclass
class TreeTools:
    """The tools, for trees that last no longer than their world."""

    world: TreeWorld

    @property
    def problems(self) -> Mapping[str, PieError]:
        """By tree, what is wrong with its file."""
        return {}

    def create(self, args: CreateTree, stamp: Stamp, call_id: str) -> TreeStatus:
        world, new = self.world, NewTree(self.world, args, stamp, call_id)
        with world.between_frames():
            world.check_room(new.instance.tree.id, replace=args.replace_existing)
            world.add(new.instance, replacing=new.instance.tree.id in world.trees)
            world.set_state(new.state, new.instance)
        return new.report()

    def destroy(self, args: OneTree) -> TreeStatus:
        with self.world.between_frames():
            self.world.remove(self.world.named(args.tree_id).tree.id)
        return destroyed(args.tree_id, self.world.name)

    def change(self, tool: str, args: OneTree, stamp: Stamp) -> TreeStatus:
        with self.world.between_frames():
            instance = self._tree(args.tree_id)
            self._set_state(CHANGES[tool](instance.tree.state), instance, stamp)
        return status_of(instance, self.world)

    def status(self, args: GetStatus) -> TreeStatus | TreeList:
        world = self.world
        with world.between_frames():
            if not args.tree_id:
                return TreeList(
                    world=world.name,
                    summary=f"Trees: {len(world.trees)}. Active: {world.active_count}.",
                    trees=[status_of(instance, world, traced=False) for _, instance in sorted(world.trees.items())],
                    shared_blackboards=sorted(world.boards),
                    problems=[problem.message for problem in self.problems.values()] or None,
                )
            try:
                status = status_of(self._tree(args.tree_id), world)
            except PieError as error:
                status = TreeStatus(tree_id=args.tree_id, world=world.name, summary=error.message)
                status.last_error = "" if error.code == ErrorCode.NOT_FOUND else error.message
            if problem := self.problems.get(args.tree_id):
                status.warnings = [problem.message]
            return status

    def set_blackboard(self, args: SetBoard) -> BoardContents:
        world, values = self.world, read_entries(args.entries)
        with world.between_frames():
            instance = self._tree(args.tree_id) if args.tree_id else None
            board = instance.tree.blackboard if instance else world.board(args.shared_blackboard or "")
            alone = instance and all(board.holder(key) is board for key in values)
            shared = board.parent or board
            others = (each for each in world.trees.values() if each.tree.blackboard.parent is shared)
            self._write_ahead(board, values)
            world.write(board, values, [instance] if instance and alone else others)
            if instance:
                instance.tree.counters.last_blackboard_write_at = world.time_source.now
            return self._contents(args, board.visible())

    def get_blackboard(self, args: OneBoard) -> BoardContents:
        with self.world.between_frames():
            if args.tree_id:
                return self._contents(args, self._tree(args.tree_id).tree.blackboard.visible())
            return self._contents(args, self.world.board(args.shared_blackboard or "").own())

    def _set_state(self, state: State, instance: TreeInstance, stamp: Stamp) -> None:
        self.world.set_state(state, instance)

    def _write_ahead(self, board: Blackboard, values: JsonObject) -> None:
        """These values are about to be written."""

    def _tree(self, tree_id: str) -> TreeInstance:
        if tree_id not in self.world.trees and (problem := self.problems.get(tree_id)):
            raise PieError(problem.code, problem.message)
        return self.world.named(tree_id)

    def _contents(self, args: OneBoard, values: JsonObject) -> BoardContents:
        return BoardContents(
            world=self.world.name,
            tree_id=args.tree_id,
            shared_blackboard=args.shared_blackboard,
            entries=typed_entries(values),
            values=values,
        )


def destroyed(tree_id: str, world: str) -> TreeStatus:
    summary = f'Destroyed the tree "{tree_id}".'
    return TreeStatus(tree_id=tree_id, found=True, state="destroyed", world=world, summary=summary)


def offered_actions(offers: Offers, world: str) -> OfferedActions:
    winners = offers.winners_in(world)
    actions = [OfferedAction(**dict(each.info), world=by.world, tree_id=by.tree_id) for each, by in winners]
    return OfferedActions(world=world, actions=[*actions, OfferedAction(**dict(RECORD_ACTION))])
