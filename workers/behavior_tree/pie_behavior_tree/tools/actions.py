"""The capabilities by which a game offers actions, and the one by which a model finds them."""

from pydantic import Field

from pie_behavior_tree.worlds import TreeWorlds
from pie_contracts import Category, Model
from pie_contracts.workers.trees import ActionBatch, ActionInfo, Leased, NextActions, RegisterActions, ReportActions
from pie_contracts.world.scene import InWorld
from pie_host_trees.engine import RECORD_ACTION
from pie_sdk import Call, tool


class OfferedAction(ActionInfo):
    """An action, and the trees that may use it."""

    world: str | None = Field(default=None, description="It is for this world only.")
    tree_id: str | None = Field(default=None, description="It is for this tree only.")


class OfferedActions(Model):
    """The actions that a world's trees can run."""

    world: str
    actions: list[OfferedAction]


class ActionTools:
    """The tools about actions. The rpcs are read-only: they change nothing that lasts, and must not hold a rewind."""

    def __init__(self, worlds: TreeWorlds) -> None:
        self._worlds = worlds

    @tool(primary=False, category=Category.DEBUGGING, read_only=True)
    async def behavior_tree_actions(self, args: InWorld, call: Call) -> OfferedActions:
        """List the actions and sensors that a behavior tree's leaves can run, each with the schema of its `args`.

        Those of mods are there only while the game runs, with `world: "play"`.
        """
        offered = self._worlds.leases.offered_in(call.stamp.world)
        actions = [OfferedAction(**dict(each.info), world=by.world, tree_id=by.tree_id) for each, by in offered]
        return OfferedActions(world=call.stamp.world, actions=[*actions, OfferedAction(**dict(RECORD_ACTION))])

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
        for mailbox in self._worlds.leases.named(args.lease).receive(args.results):
            if world := self._worlds.running(mailbox.world):
                await world.wake()
