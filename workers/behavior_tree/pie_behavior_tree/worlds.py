"""Every world that has trees: the authored one, and the copies of the level while they run."""

import contextlib
import logging
import secrets
from collections.abc import AsyncIterator
from functools import partial
from weakref import WeakSet

import trio

from pie_behavior_tree.actions.leases import Leases
from pie_behavior_tree.authored.trees import FROM_A_FILE, AuthoredTrees, in_level_of
from pie_behavior_tree.time_source import FrameTime, WallTime
from pie_behavior_tree.world import TreeWorld
from pie_contracts import PieError, Stamp
from pie_contracts.bus.copies import is_playtest
from pie_contracts.bus.wire import AUTHORED, Facts
from pie_contracts.errors import Failure
from pie_contracts.workers.trees import TREE_FAILED
from pie_contracts.world.frames import WORLD_ENDED, Order
from pie_contracts.world.play import FailWorld
from pie_host_process.tasks import background
from pie_host_trees.engine import State
from pie_sdk import Context
from pie_sdk.clock import joined

log = logging.getLogger(__name__)


class TreeWorlds:
    """The worker's state: the authored world, the running copies and the leases."""

    context: Context
    leases: Leases
    authored: AuthoredTrees

    @contextlib.asynccontextmanager
    async def lifespan(self, context: Context) -> AsyncIterator[None]:
        async with background() as self._nursery:
            self.context, self.leases = context, Leases(self._nursery)
            self._copies: dict[str, tuple[TreeWorld, trio.CancelScope]] = {}
            self._joined_as_part = WeakSet[TreeWorld]()
            self._entering = trio.Lock()
            world = TreeWorld(AUTHORED, WallTime(), secrets.randbits(31), self.leases, self._nursery)
            self.authored = AuthoredTrees(context, world, self.count)
            with contextlib.closing(self.authored.state_log):
                context.undo_with(self.authored)
                self.authored.restore()
                self._nursery.start_soon(self._run_authored)
                self._nursery.start_soon(self.authored.watch)
                self._nursery.start_soon(self.authored.state_log.keep_saved)
                yield

    def count(self) -> None:
        """Report the number of active trees, for the host's health."""
        worlds = [self.authored.world, *(world for world, _ in self._copies.values())]
        self.context.tell(Facts(behavior_tree_active_count=sum(world.active_count for world in worlds)))

    async def named(self, stamp: Stamp) -> TreeWorld:
        """A copy that began before this worker did is entered now. It had no trees, or it would have ended."""
        if stamp.world == AUTHORED:
            return self.authored.world
        async with self._entering:
            return self._copies[stamp.world][0] if stamp.world in self._copies else await self._enter(stamp, late=True)

    def running(self, name: str) -> TreeWorld | None:
        return self.authored.world if name == AUTHORED else self._copies[name][0] if name in self._copies else None

    async def enter(self, stamp: Stamp) -> None:
        async with self._entering:
            if stamp.world in self._copies:
                self._copies.pop(stamp.world)[1].cancel()
            await self._enter(stamp, late=False)

    async def join_as_part(self, world: TreeWorld) -> None:
        """Make a copy end with this worker, as its trees would. Call it before the copy has its first tree."""
        if world not in self._joined_as_part:
            self._joined_as_part.add(world)
            await self._nursery.start(self._run_as_part, world)

    async def _enter(self, stamp: Stamp, *, late: bool) -> TreeWorld:
        await self.authored.refresh()
        world: TreeWorld | PieError = await self._nursery.start(self._run_copy, stamp, late)
        if isinstance(world, PieError):
            raise world
        if world.trees:
            await self.join_as_part(world)
        return world

    async def _run_authored(self) -> None:
        async with joined(self.context, AUTHORED, Order.TREES) as clock:
            await self.authored.world.run(clock)

    async def _run_as_part(self, world: TreeWorld, task_status: trio.TaskStatus[None]) -> None:
        """It takes no turns. It is there so that the copy ends if this worker does."""
        with contextlib.suppress(PieError), contextlib.ExitStack() as starting:
            starting.callback(task_status.started)
            async with joined(self.context, world.name, Order.TREES, part="behavior trees") as clock:
                starting.close()
                await clock.next(None)

    async def _report(self, name: str, faults: list[str]) -> None:
        if is_playtest(name):
            failure = Failure(code=TREE_FAILED, message=faults[0])
            await self.context.call("scene_world_fail", FailWorld(world=name, failure=failure))
            return
        for fault in faults:
            log.warning("%s", fault)
            self.context.publish("notice", {"message": fault})

    async def _run_copy(self, stamp: Stamp, late: bool, task_status: trio.TaskStatus[TreeWorld | PieError]) -> None:
        name, world = stamp.world, None
        try:
            with trio.CancelScope() as scope:
                async with joined(self.context, name, Order.TREES) as clock:
                    time_source = FrameTime(self.context, clock)
                    world = TreeWorld(name, time_source, clock.info.seed or 0, self.leases, self._nursery)
                    if not late:
                        self._fill(world, stamp)
                    self._copies[name] = world, scope
                    self.count()
                    task_status.started(world)
                    await world.run(clock, partial(self._report, name))
        except PieError as error:
            if not world:
                task_status.started(error)
            elif error.code != WORLD_ENDED:
                log.warning('The trees of "%s" have stopped. %s', name, error)
        if world and self.running(name) is world:
            del self._copies[name]
        self.count()

    def _fill(self, copy: TreeWorld, starter: Stamp) -> None:
        """In order of id, which unlike the order of creation is the same on every machine."""
        authored = self.authored.world
        for tree_id, original in sorted(authored.trees.items()):
            stamp = in_level_of(starter, original.stamp)
            if stamp == in_level_of(starter, FROM_A_FILE):
                stamp = starter.model_copy(update={"origin": "model"})
            board = original.tree.blackboard
            shared = board.parent.own() if board.parent else None
            copy.add(copy.make(tree_id, original.definition, board.own(), stamp, shared))
        for instance in copy.trees.values():
            if instance.definition.start_with_game:
                copy.set_state(State.RUNNING, instance)
