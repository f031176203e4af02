"""The tools that make, run and inspect trees."""

import contextlib
from collections.abc import AsyncIterator, Callable
from typing import Any

from pydantic import Field

from pie_behavior_tree.definition import Definition, Entries, TreeDocument
from pie_behavior_tree.tools.review import review
from pie_behavior_tree.tools.status import BoardContents, TreeList, TreeStatus, status_of
from pie_behavior_tree.world import TreeInstance, TreeWorld
from pie_behavior_tree.worlds import TreeWorlds
from pie_contracts import Category, ErrorCode, PieError, Risk
from pie_contracts.bus.codec import fingerprint
from pie_contracts.bus.hooks import CheckAnswer
from pie_contracts.bus.wire import AUTHORED, PLAY
from pie_contracts.model import either
from pie_contracts.workers.trees import Name, TreeReview
from pie_contracts.world.scene import InWorld
from pie_host_storage.journal import Record
from pie_host_trees.engine import State
from pie_host_trees.spec import read_entries, typed_entries
from pie_sdk import Call, tool

_CHANGES_A_TREE: dict[str, Any] = {"primary": False, "category": Category.SCENE_OPERATION, "playtest_safe": True}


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


class TreeTools:
    """The tools for the trees of the caller's world."""

    def __init__(self, worlds: TreeWorlds) -> None:
        self._worlds = worlds

    @tool(**_CHANGES_A_TREE, risk=Risk.MEDIUM, journaled=True, undoable=True, brief_result="tree_status")
    async def behavior_tree_create(self, args: CreateTree, call: Call) -> TreeStatus:
        """Create or replace a behavior tree: an NPC's or a game's AI, which acts every frame. It is saved in pie/trees.

        Leaves run the actions that behavior_tree_actions lists. Try a tree first with behavior_tree_simulate.
        The skill pie-host-behavior-tree has the nodes, and an example.
        """
        tree_id = args.tree_id or args.id or args.name or f"tree-{fingerprint(call.id)[:8]}"
        definition = Definition.of(args)
        world = await self._worlds.named(call.stamp)
        saved = world.name == AUTHORED
        held_back = saved and definition.play_only
        state = State.RUNNING if args.start and not held_back else State.STOPPED
        warnings = world.warnings(tree_id, definition, PLAY if held_back else world.name)
        if args.start and held_back:
            warnings.append("It was not started, because it is playOnly.")
        instance = world.make(tree_id, definition, definition.values, call.stamp)

        def report() -> TreeStatus:
            summary = f'Created the tree "{tree_id}"{", which is running" if state is State.RUNNING else ""}.'
            if saved and definition.start_with_game:
                summary += " It starts in each game and playtest."
            elif state is State.STOPPED:
                summary += " Nothing runs it until behavior_tree_start."
                summary += " With `startWithGame`, each game would." if saved else ""
            return status_of(instance, world).model_copy(update={"summary": summary, "warnings": warnings})

        if not saved:
            await self._worlds.join_as_part(world)
            async with world.between_frames():
                world.check_room(tree_id, replace=args.replace_existing)
                world.add(instance, replacing=tree_id in world.trees)
                world.set_state(state, instance)
                self._worlds.count()
            return report()
        authored = self._worlds.authored
        expected = report().model_copy(update={"state": state.value, "is_active": state is State.RUNNING})
        await authored.create(call, instance, state, expected, replace=args.replace_existing)
        if (result := report()) != expected:
            authored.journal._add(Record.of(call, result=result.wire()), defer=True)
        return result

    @tool(**_CHANGES_A_TREE, risk=Risk.MEDIUM, journaled=True, undoable=True)
    async def behavior_tree_destroy(self, args: OneTree, call: Call) -> TreeStatus:
        """Stop a behavior tree, and delete it with its file."""
        world = await self._worlds.named(call.stamp)
        summary = f'Destroyed the tree "{args.tree_id}".'
        result = TreeStatus(tree_id=args.tree_id, found=True, state="destroyed", world=world.name, summary=summary)
        if world.name == AUTHORED:
            await self._worlds.authored.destroy(call, args.tree_id, result)
        else:
            async with world.between_frames():
                world.remove(world.named(args.tree_id).tree.id)
                self._worlds.count()
        return result

    @tool(**_CHANGES_A_TREE, brief_result="tree_status")
    async def behavior_tree_start(self, args: OneTree, call: Call) -> TreeStatus:
        """Start a behavior tree from its root. One that is running goes on, and one that is paused is resumed."""
        return await self._change(args, call, lambda _: State.RUNNING)

    @tool(**_CHANGES_A_TREE, brief_result="tree_status")
    async def behavior_tree_stop(self, args: OneTree, call: Call) -> TreeStatus:
        """Stop a behavior tree and cancel its actions. It keeps its blackboard."""
        return await self._change(args, call, lambda _: State.STOPPED)

    @tool(**_CHANGES_A_TREE, brief_result="tree_status")
    async def behavior_tree_pause(self, args: OneTree, call: Call) -> TreeStatus:
        """Freeze a running behavior tree where it is. Its long actions are cancelled, and begin again on resuming."""
        return await self._change(args, call, lambda state: State.PAUSED if state is State.RUNNING else state)

    @tool(**_CHANGES_A_TREE, brief_result="tree_status")
    async def behavior_tree_resume(self, args: OneTree, call: Call) -> TreeStatus:
        """Let a paused behavior tree go on from where it was."""
        return await self._change(args, call, lambda state: State.RUNNING if state is State.PAUSED else state)

    @tool(primary=False, category=Category.DEBUGGING, read_only=True, brief_result="tree_status")
    async def behavior_tree_status(self, args: GetStatus, call: Call) -> TreeStatus | TreeList:
        """List the behavior trees, or show one's active path, blackboard, last action and why each branch ran."""
        async with self._opened(call, args.tree_id or None) as world:
            problems = self._worlds.authored.folder.problems if world.name == AUTHORED else {}
            if not args.tree_id:
                return TreeList(
                    world=world.name,
                    summary=f"Trees: {len(world.trees)}. Active: {world.active_count}.",
                    trees=[status_of(instance, world, traced=False) for _, instance in sorted(world.trees.items())],
                    shared_blackboards=sorted(world.boards),
                    problems=[problem.message for problem in problems.values()] or None,
                )
            try:
                status = status_of(self._tree(world, args.tree_id), world)
            except PieError as error:
                status = TreeStatus(tree_id=args.tree_id, world=world.name, summary=error.message)
                status.last_error = "" if error.code == ErrorCode.NOT_FOUND else error.message
            if problem := problems.get(args.tree_id):
                status.warnings = [problem.message]
            return status

    @tool(**_CHANGES_A_TREE)
    async def behavior_tree_set_blackboard(self, args: SetBoard, call: Call) -> BoardContents:
        """Write values to a behavior tree's blackboard, or to a shared one. Conditions that watch them react."""
        values = read_entries(args.entries)
        async with self._opened(call, args.tree_id) as world:
            instance = self._tree(world, args.tree_id) if args.tree_id else None
            board = instance.tree.blackboard if instance else world.board(args.shared_blackboard or "")
            alone = instance and all(board.holder(key) is board for key in values)
            shared = board.parent or board
            others = (each for each in world.trees.values() if each.tree.blackboard.parent is shared)
            if world.name == AUTHORED:
                self._worlds.authored.write_ahead(board, values)
            world.write(board, values, [instance] if instance and alone else others)
            if instance:
                instance.tree.counters.last_blackboard_write_at = world.time_source.now
            return _contents(args, world, board.visible())

    @tool(primary=False, category=Category.DEBUGGING, read_only=True)
    async def behavior_tree_get_blackboard(self, args: OneBoard, call: Call) -> BoardContents:
        """Read a behavior tree's blackboard, or a shared one."""
        async with self._opened(call, args.tree_id) as world:
            if args.tree_id:
                return _contents(args, world, self._tree(world, args.tree_id).tree.blackboard.visible())
            return _contents(args, world, world.board(args.shared_blackboard or "").own())

    @tool(primary=False, alias=True)
    async def behavior_tree_enter_world(self, call: Call) -> None:
        """Give a new copy of the level the authored trees, and start those that start with the game."""
        if call.stamp.world == AUTHORED:
            raise PieError(
                ErrorCode.INVALID_ARGUMENTS, "This is called for each new copy of the level. Use play_start."
            )
        await self._worlds.enter(call.stamp)
        if problems := self._worlds.authored.folder.problems:
            raise PieError(ErrorCode.INVALID_FILE, "\n".join(problem.message for problem in problems.values()))

    @tool(kind="rpc", read_only=True)
    async def behavior_tree_review(self, args: InWorld, call: Call) -> TreeReview:
        """What has gone wrong in a world's trees, as a playtest is told when it ends."""
        world = self._worlds.running(call.stamp.world)
        return review(world) if world else TreeReview()

    @tool(kind="rpc", hook="check", read_only=True, summed=True)
    async def behavior_tree_check(self) -> CheckAnswer:
        """Say which files in pie/trees do not load, and which trees have met a defect in the running game."""
        await self._worlds.authored.refresh()
        folder = self._worlds.authored.folder
        messages = {folder.shown(tree_id): error.message for tree_id, error in folder.problems.items()}
        problems = [text if file in text else f"{file}: {text}" for file, text in messages.items()]
        game = self._worlds.running(PLAY)
        return CheckAnswer(problems=[*problems, *(game.faults.values() if game else ())])

    async def _change(self, args: OneTree, call: Call, becomes: Callable[[State], State]) -> TreeStatus:
        async with self._opened(call, args.tree_id) as world:
            instance = self._tree(world, args.tree_id)
            owner = self._worlds.authored if world.name == AUTHORED else world
            state = becomes(instance.tree.state)
            if world.name == AUTHORED and instance.tree.state is State.STOPPED and state is State.RUNNING:
                self._worlds.authored.bind(instance, call.stamp)
            owner.set_state(state, instance)
            self._worlds.count()
        return status_of(instance, world)

    @contextlib.asynccontextmanager
    async def _opened(self, call: Call, tree_id: str | None) -> AsyncIterator[TreeWorld]:
        """The call's world, up to date with that tree's file. With no tree, with all the files."""
        world = await self._worlds.named(call.stamp)
        if world.name == AUTHORED:
            await self._worlds.authored.refresh([tree_id] if tree_id else None)
        async with world.between_frames():
            yield world
        if world.name == AUTHORED:
            await self._worlds.authored.state_log.unsynced.wait()

    def _tree(self, world: TreeWorld, tree_id: str) -> TreeInstance:
        if tree_id not in world.trees and (problem := self._worlds.authored.folder.problems.get(tree_id)):
            raise PieError(problem.code, problem.message)
        return world.named(tree_id)


def _contents(args: OneBoard, world: TreeWorld, values: dict[str, object]) -> BoardContents:
    return BoardContents(
        world=world.name,
        tree_id=args.tree_id,
        shared_blackboard=args.shared_blackboard,
        entries=typed_entries(values),
        values=values,
    )
