"""The tools that make, run and inspect trees."""

import contextlib
from typing import Any

import trio

from pie_behavior_tree.level_trees import level_problems
from pie_behavior_tree.worlds import TreeWorlds
from pie_contracts import Category, ErrorCode, PieError, Risk
from pie_contracts.bus.hooks import CheckAnswer
from pie_contracts.bus.wire import AUTHORED, PLAY
from pie_contracts.workers.trees import OfLevel, SavedTrees, TreeReview
from pie_contracts.world.frames import WORLD_ENDED
from pie_contracts.world.scene import InWorld
from pie_host_game.trees.review import review
from pie_host_game.trees.status import BoardContents, TreeList, TreeStatus
from pie_host_game.trees.tools import CreateTree, GetStatus, NewTree, OneBoard, OneTree, SetBoard, destroyed
from pie_host_game.trees.views import TreeIndex, TreeView, WatchTrees, look, seconds_to_next_look
from pie_host_storage.journal import Record
from pie_host_trees.engine import State
from pie_sdk import Call, tool

_CHANGES_A_TREE: dict[str, Any] = {"primary": False, "category": Category.SCENE_OPERATION, "playtest_safe": True}


class TreeCapabilities:
    """The tools for the trees of the level, and of an engine's game. A built-in game serves them itself."""

    def __init__(self, worlds: TreeWorlds) -> None:
        self._worlds = worlds

    @tool(**_CHANGES_A_TREE, risk=Risk.MEDIUM, journaled=True, undoable=True, brief_result="tree_status")
    async def behavior_tree_create(self, args: CreateTree, call: Call) -> TreeStatus:
        """Create or replace a behavior tree: an NPC's or a game's AI, which acts every frame. It is saved in pie/trees.

        Leaves run the actions that behavior_tree_actions lists. Try a tree first with behavior_tree_simulate.
        The skill pie-host-behavior-tree has the nodes, and an example.
        """
        if call.stamp.world != AUTHORED:
            async with self._worlds.opened(call.stamp, None) as trees:
                return trees.create(args, call.stamp, call.id)
        authored = self._worlds.authored
        new = NewTree(authored.world, args, call.stamp, call.id)
        expected = new.report().model_copy(update={"state": new.state.value, "is_active": new.state is State.RUNNING})
        await authored.create(call, new.instance, new.state, expected, replace=args.replace_existing)
        if (result := new.report()) != expected:
            authored.journal._add(Record.of(call, result=result.wire()), defer=True)
        return result

    @tool(**_CHANGES_A_TREE, risk=Risk.MEDIUM, journaled=True, undoable=True)
    async def behavior_tree_destroy(self, args: OneTree, call: Call) -> TreeStatus:
        """Stop a behavior tree, and delete it with its file."""
        if call.stamp.world != AUTHORED:
            async with self._worlds.opened(call.stamp, None) as trees:
                return trees.destroy(args)
        await self._worlds.authored.destroy(call, args.tree_id, result := destroyed(args.tree_id, AUTHORED))
        return result

    @tool(**_CHANGES_A_TREE, brief_result="tree_status")
    async def behavior_tree_start(self, args: OneTree, call: Call) -> TreeStatus:
        """Start a behavior tree from its root. One that is running goes on, and one that is paused is resumed."""
        return await self._change(args, call)

    @tool(**_CHANGES_A_TREE, brief_result="tree_status")
    async def behavior_tree_stop(self, args: OneTree, call: Call) -> TreeStatus:
        """Stop a behavior tree and cancel its actions. It keeps its blackboard."""
        return await self._change(args, call)

    @tool(**_CHANGES_A_TREE, brief_result="tree_status")
    async def behavior_tree_pause(self, args: OneTree, call: Call) -> TreeStatus:
        """Freeze a running behavior tree where it is. Its long actions are cancelled, and begin again on resuming."""
        return await self._change(args, call)

    @tool(**_CHANGES_A_TREE, brief_result="tree_status")
    async def behavior_tree_resume(self, args: OneTree, call: Call) -> TreeStatus:
        """Let a paused behavior tree go on from where it was."""
        return await self._change(args, call)

    @tool(primary=False, category=Category.DEBUGGING, read_only=True, brief_result="tree_status")
    async def behavior_tree_status(self, args: GetStatus, call: Call) -> TreeStatus | TreeList:
        """List the behavior trees, or show one's active path, blackboard, last action and why each branch ran."""
        async with self._worlds.opened(call.stamp, args.tree_id) as trees:
            return trees.status(args)

    @tool(**_CHANGES_A_TREE)
    async def behavior_tree_set_blackboard(self, args: SetBoard, call: Call) -> BoardContents:
        """Write values to a behavior tree's blackboard, or to a shared one. Conditions that watch them react."""
        async with self._worlds.opened(call.stamp, args.tree_id) as trees:
            return trees.set_blackboard(args)

    @tool(primary=False, category=Category.DEBUGGING, read_only=True)
    async def behavior_tree_get_blackboard(self, args: OneBoard, call: Call) -> BoardContents:
        """Read a behavior tree's blackboard, or a shared one."""
        async with self._worlds.opened(call.stamp, args.tree_id) as trees:
            return trees.get_blackboard(args)

    @tool(kind="rpc", read_only=True, summed=True, timeout=0)
    async def behavior_tree_watch(self, args: WatchTrees, call: Call) -> TreeView | TreeIndex:
        """Wait for a change in the list of trees, or in one tree's nodes, active path or blackboard."""
        while (seen := await self._look(args, call)).version == args.since:  # noqa: ASYNC110
            await trio.sleep(seconds_to_next_look(seen))
        return seen

    @tool(primary=False, alias=True)
    async def behavior_tree_enter_world(self, call: Call) -> None:
        """Give a new copy of the level the authored trees, and start those that start with the game."""
        if call.stamp.world == AUTHORED:
            raise PieError(
                ErrorCode.INVALID_ARGUMENTS, "This is called for each new copy of the level. Use play_start."
            )
        if problems := await self._worlds.enter(call.stamp):
            raise PieError(ErrorCode.INVALID_FILE, "\n".join(problems))

    @tool(kind="rpc", read_only=True, summed=True)
    async def behavior_tree_saved(self, args: OfLevel) -> SavedTrees:
        """The authored trees with their present values, for a game that enters this level."""
        await self._worlds.authored.refresh()
        return self._worlds.saved(args.name)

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
        levels = {tree_id: each.definition.levels for tree_id, each in self._worlds.authored.world.trees.items()}
        problems += level_problems(self._worlds.context.project, levels)
        if self._worlds.is_playing:
            with contextlib.suppress(PieError):  # The game has just ended.
                game = await self._worlds.context.call("behavior_tree_review", {"world": PLAY}, frame=True)
                problems += TreeReview.model_validate(game).faults
        return CheckAnswer(problems=problems)

    async def _change(self, args: OneTree, call: Call) -> TreeStatus:
        async with self._worlds.opened(call.stamp, args.tree_id) as trees:
            return trees.change(call.name, args, call.stamp)

    async def _look(self, args: WatchTrees, call: Call) -> TreeView | TreeIndex:
        # To enter a copy would start its trees, and a look must change nothing.
        if not (world := self._worlds.running(call.stamp.world)):
            raise PieError(WORLD_ENDED, f'No trees run in a world "{call.stamp.world}". Start one with play_start.')
        if world.name == AUTHORED:
            await self._worlds.authored.refresh([args.tree_id] if args.tree_id else None)
        return look(world, args, self._problems(), playing=self._worlds.is_playing)

    def _problems(self) -> list[str]:
        return [problem.message for problem in self._worlds.authored.folder.problems.values()]
