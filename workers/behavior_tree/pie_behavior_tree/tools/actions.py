"""The capabilities by which a game offers actions, and the one by which a model finds them."""

import trio

from pie_behavior_tree.worlds import TreeWorlds
from pie_contracts import Category
from pie_contracts.workers.trees import (
    ActionBatch,
    ActionResult,
    FollowLeases,
    Leased,
    NextActions,
    RegisterActions,
    RelayActions,
    ReportActions,
)
from pie_contracts.world.scene import InWorld
from pie_host_game.trees.tools import OfferedActions, offered_actions
from pie_sdk import Call, tool


class ActionTools:
    """The tools about actions. A peer's rpcs are read-only: nothing of theirs lasts, or may hold a rewind."""

    def __init__(self, worlds: TreeWorlds) -> None:
        self._worlds = worlds

    @tool(primary=False, category=Category.DEBUGGING, read_only=True)
    async def behavior_tree_actions(self, args: InWorld, call: Call) -> OfferedActions:
        """List the actions and sensors that a behavior tree's leaves can run, each with the schema of its `args`.

        Those of mods are there only while the game runs, with `world: "play"`.
        """
        return offered_actions(self._worlds.leases.offers, call.stamp.world)

    @tool(kind="rpc", read_only=True, summed=True)
    async def behavior_tree_actions_register(self, args: RegisterActions) -> Leased:
        """Offer actions to behavior trees. Then keep calling behavior_tree_actions_next with the lease."""
        return Leased(lease=self._worlds.leases.register(args).id)

    @tool(kind="rpc", read_only=True, summed=True, timeout=0)
    async def behavior_tree_actions_next(self, args: NextActions) -> ActionBatch:
        """Answer the last batch of actions, and wait for the next. Cancelling it ends the lease."""
        return await self._worlds.leases.named(args.lease).next(args)

    @tool(kind="rpc", read_only=True, summed=True)
    async def behavior_tree_actions_report(self, args: ReportActions) -> None:
        """Say that long actions have ended, or write to their trees' blackboards while they run."""
        self._worlds.leases.named(args.lease).receive(args.results)
        await self._worlds.woken()

    @tool(kind="rpc", read_only=True, summed=True, timeout=0)
    async def behavior_tree_actions_follow(self, args: FollowLeases, call: Call) -> None:
        """For a game's process: hear of the leases that serve its world, until this call is cancelled."""
        with self._worlds.leases.following(args, lambda news: call.progress(data=news)):
            await trio.sleep_forever()

    @tool(kind="rpc", summed=True, timeout=0)
    async def behavior_tree_actions_relay(self, args: RelayActions) -> list[ActionResult]:
        """For a game's process: have a lease's peer run a batch of actions."""
        return await self._worlds.leases.relay(args)
