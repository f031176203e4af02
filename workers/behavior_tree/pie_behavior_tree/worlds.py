"""Every world that has trees: the authored one, and the copies of the level while they run."""

import contextlib
import logging
import secrets
from collections.abc import AsyncIterator

import trio

from pie_behavior_tree.authored import FROM_A_FILE, Authored, in_level_of
from pie_behavior_tree.engine import State
from pie_behavior_tree.leases import Leases
from pie_behavior_tree.pace import FramePace, WallPace
from pie_behavior_tree.world import World
from pie_contracts import PieError, Stamp
from pie_contracts.frames import PLAY, WORLD_ENDED, Order
from pie_contracts.wire import AUTHORED, Facts
from pie_sdk import Context
from pie_sdk.clock import joined
from pie_sdk.tasks import background

log = logging.getLogger(__name__)


class Worlds:
    context: Context
    leases: Leases
    authored: Authored

    @contextlib.asynccontextmanager
    async def lifespan(self, context: Context) -> AsyncIterator[None]:
        async with background() as self._nursery:
            self.context, self.leases = context, Leases(self._nursery)
            self._copies: dict[str, tuple[World, trio.CancelScope]] = {}
            self._entering = trio.Lock()
            world = World(AUTHORED, WallPace(), secrets.randbits(31), self.leases, self._nursery)
            self.authored = Authored(context, world, self.count)
            with contextlib.closing(self.authored.memory):
                context.undo_with(self.authored)
                self.authored.restore()
                for task in (
                    self._run_authored,
                    self._rejoin_game,
                    self.authored.watch,
                    self.authored.memory.keep_saved,
                ):
                    self._nursery.start_soon(task)
                yield

    def count(self) -> None:
        """Tell health."""
        worlds = [self.authored.world, *(world for world, _ in self._copies.values())]
        self.context.tell(Facts(behavior_tree_active_count=sum(world.active_count for world in worlds)))

    async def named(self, stamp: Stamp) -> World:
        """A copy that began before this worker did is entered now."""
        if stamp.world == AUTHORED:
            return self.authored.world
        async with self._entering:
            return self._copies[stamp.world][0] if stamp.world in self._copies else await self._enter(stamp, late=True)

    def running(self, name: str) -> World | None:
        return self.authored.world if name == AUTHORED else self._copies[name][0] if name in self._copies else None

    async def enter(self, stamp: Stamp) -> None:
        async with self._entering:
            if stamp.world in self._copies:
                self._copies.pop(stamp.world)[1].cancel()
            await self._enter(stamp, late=False)

    async def _enter(self, stamp: Stamp, *, late: bool) -> World:
        await self.authored.refresh()
        world: World | PieError = await self._nursery.start(self._run_copy, stamp, late)
        if isinstance(world, PieError):
            raise world
        return world

    async def _run_authored(self) -> None:
        async with joined(self.context, AUTHORED, Order.TREES) as clock:
            await self.authored.world.run(clock)

    async def _rejoin_game(self) -> None:
        with contextlib.suppress(PieError):  # Mostly there is none.
            await self.context.call("world_info", {"world": PLAY}, frame=True)
            await self.named(Stamp(world=PLAY))

    async def _run_copy(self, stamp: Stamp, late: bool, task_status: trio.TaskStatus[World | PieError]) -> None:
        name, world = stamp.world, None
        try:
            with trio.CancelScope() as scope:
                async with joined(self.context, name, Order.TREES) as clock:
                    pace = FramePace(self.context, clock)
                    world = self._fill(World(name, pace, clock.info.seed or 0, self.leases, self._nursery), stamp)
                    if late:
                        world.hold()
                    self._copies[name] = world, scope
                    self.count()
                    task_status.started(world)
                    await world.run(clock)
        except PieError as error:
            if not world:
                task_status.started(error)
            elif error.code != WORLD_ENDED:
                log.warning('The trees of "%s" have stopped. %s', name, error)
        if world and self.running(name) is world:
            del self._copies[name]
        self.count()

    def _fill(self, copy: World, starter: Stamp) -> World:
        """In order of id, which unlike the order of creation is the same on every machine."""
        authored = self.authored.world
        for tree_id, original in sorted(authored.trees.items()):
            stamp = in_level_of(starter, original.stamp)
            if stamp == in_level_of(starter, FROM_A_FILE):
                stamp = starter.model_copy(update={"origin": "model"})
            board = original.tree.blackboard
            shared = board.parent.own() if board.parent else None
            copy.plant(copy.make(tree_id, original.definition, board.own(), stamp, shared))
        for planted in copy.trees.values():
            if planted.definition.start_with_game:
                copy.put_in(State.RUNNING, planted)
        return copy
