"""Following trees live. It looks at intervals, so that the engine pays nothing for being watched."""

import trio
from pydantic import Field

from pie_behavior_tree.tools.view import TreeIndex, TreeView, index_of, view_of
from pie_behavior_tree.worlds import TreeWorlds
from pie_contracts import PieError
from pie_contracts.bus.wire import AUTHORED
from pie_contracts.workers.trees import Name
from pie_contracts.world.frames import WORLD_ENDED
from pie_contracts.world.scene import InWorld
from pie_host_trees.engine import State
from pie_sdk import Call, tool

_RUNNING_SECONDS = 0.1
_IDLE_SECONDS = 0.5


class WatchTrees(InWorld):
    tree_id: Name | None = Field(default=None, description="Without it, the list of trees.")
    since: str = Field(default="", description="The `version` of the last answer. The call waits for another.")


class WatchTools:
    """The long poll that the workbench follows trees with."""

    def __init__(self, worlds: TreeWorlds) -> None:
        self._worlds = worlds

    @tool(kind="rpc", read_only=True, summed=True, timeout=0)
    async def behavior_tree_watch(self, args: WatchTrees, call: Call) -> TreeView | TreeIndex:
        """Wait for a change in the list of trees, or in one tree's nodes, active path or blackboard."""
        while (seen := await self._look(args, call)).version == args.since:
            running = isinstance(seen, TreeView) and seen.state is State.RUNNING
            await trio.sleep(_RUNNING_SECONDS if running else _IDLE_SECONDS)
        return seen

    async def _look(self, args: WatchTrees, call: Call) -> TreeView | TreeIndex:
        # To enter a copy would start its trees, and a look must change nothing.
        if not (world := self._worlds.running(call.stamp.world)):
            raise PieError(WORLD_ENDED, f'No trees run in a world "{call.stamp.world}". Start one with play_start.')
        if world.name == AUTHORED:
            await self._worlds.authored.refresh([args.tree_id] if args.tree_id else None)
        return view_of(world.named(args.tree_id), args.since) if args.tree_id else index_of(world, self._worlds)
