"""The worlds whose trees run in this worker: the authored one, and an engine's game."""

import contextlib
import logging
import secrets
from collections.abc import AsyncIterator
from typing import NamedTuple

import trio

from pie_behavior_tree.authored.tools import AuthoredTools
from pie_behavior_tree.authored.trees import AuthoredTrees
from pie_behavior_tree.authored.wall_time import WallTime
from pie_behavior_tree.leases import Leases
from pie_behavior_tree.level_trees import trees_of_level
from pie_contracts import PieError, Stamp
from pie_contracts.bus.wire import AUTHORED, PLAY, Facts
from pie_contracts.workers.trees import SavedTrees
from pie_contracts.world.frames import WORLD_ENDED, Order
from pie_host_game.trees.time import FrameTime
from pie_host_game.trees.tools import TreeTools
from pie_host_game.trees.world import TreeWorld
from pie_host_process.tasks import background
from pie_sdk import Context
from pie_sdk.bus.game_tasks import RemoteClock, driving
from pie_sdk.clock import joined

log = logging.getLogger(__name__)


class _EngineGame(NamedTuple):
    trees: TreeWorld
    clock: RemoteClock
    scope: trio.CancelScope


class TreeWorlds:
    """The worker's state: its worlds and the leases."""

    context: Context
    leases: Leases
    authored: AuthoredTrees

    @contextlib.asynccontextmanager
    async def lifespan(self, context: Context) -> AsyncIterator[None]:
        async with driving() as self._driver, background() as self._nursery:
            self.context, self.leases = context, Leases(self._nursery, self._driver)
            self._games: dict[str, _EngineGame] = {}
            self._entering = trio.Lock()
            time = WallTime(tasks := self._driver.tasks)
            world = TreeWorld(AUTHORED, time, secrets.randbits(31), self.leases.offers, tasks)
            self.leases.receivers[AUTHORED] = world.receive
            self.authored = AuthoredTrees(context, world, self.count)
            with contextlib.closing(self.authored.state_log):
                context.undo_with(self.authored)
                self.authored.restore()
                self._nursery.start_soon(self._run_authored, time)
                self._nursery.start_soon(self.authored.watch)
                self._nursery.start_soon(self.authored.state_log.keep_saved)
                yield

    @property
    def is_playing(self) -> bool:
        return PLAY in self._games or any(game.world == PLAY for game in self.leases.games.values())

    def count(self) -> None:
        """Report the number of active trees, for the host's health."""
        worlds = [self.authored.world, *(game.trees for game in self._games.values())]
        self.context.tell(Facts(behavior_tree_active_count=sum(world.active_count for world in worlds)))

    def running(self, name: str) -> TreeWorld | None:
        return self.authored.world if name == AUTHORED else self._games[name].trees if name in self._games else None

    @contextlib.asynccontextmanager
    async def opened(self, stamp: Stamp, tree_id: str | None) -> AsyncIterator[TreeTools]:
        """The call's world, up to date with that tree's file. With no tree, with all the files."""
        if stamp.world == AUTHORED:
            await self.authored.refresh([tree_id] if tree_id else None)
            yield AuthoredTools(self.authored)
            await self.authored.state_log.unsynced.wait()
        else:
            async with self._entering:  # One that began before this worker did has lost its trees with the last.
                game = self._games.get(stamp.world) or await self._enter(stamp.world)
            await game.clock.refresh()
            yield TreeTools(game.trees)
            await self.woken()
        self.count()

    def saved(self, level: str) -> SavedTrees:
        problems = [problem.message for problem in self.authored.folder.problems.values()]
        return trees_of_level(
            self.context.project, level, SavedTrees(trees=self.authored.world.saved(), problems=problems)
        )

    async def enter(self, stamp: Stamp) -> list[str]:
        """Gives what is wrong with the files that do not load."""
        await self.authored.refresh()
        async with self._entering:
            if stamp.world in self._games:
                self._games.pop(stamp.world).scope.cancel()
            game = await self._enter(stamp.world)
            game.trees.fill((saved := self.saved(game.clock.info.level)).trees, stamp)
        self.count()
        await self.woken()
        return saved.problems

    async def woken(self) -> None:
        """Until each engine knows that its trees are due, so that a stepped game does not go on without them."""
        for game in list(self._games.values()):
            await game.clock.woken()

    async def _enter(self, name: str) -> _EngineGame:
        game: _EngineGame | PieError = await self._nursery.start(self._run_game, name)
        if isinstance(game, PieError):
            raise game
        return game

    async def _run_authored(self, time: WallTime) -> None:
        async with joined(self.context, AUTHORED, Order.TREES) as clock:
            time.clock = RemoteClock(self._driver, clock)
            await self._driver.inside(self.authored.world.run())

    def _report(self, faults: list[str]) -> None:
        for fault in faults:
            log.warning("%s", fault)
            self.context.publish("notice", {"message": fault})

    async def _run_game(self, name: str, task_status: trio.TaskStatus[_EngineGame | PieError]) -> None:
        game = None
        try:
            with trio.CancelScope() as scope:
                async with joined(self.context, name, Order.TREES) as clock:
                    time = FrameTime(remote := RemoteClock(self._driver, clock))
                    trees = TreeWorld(name, time, clock.info.seed or 0, self.leases.offers, self._driver.tasks)
                    game = self._games[name] = _EngineGame(trees, remote, scope)
                    self.leases.receivers[name] = trees.receive
                    task_status.started(game)
                    await self._driver.inside(trees.run(self._report))
        except PieError as error:
            if not game:
                task_status.started(error)
            elif error.code != WORLD_ENDED:
                log.warning('The trees of "%s" have stopped. %s', name, error)
        if game and self._games.get(name) is game:
            del self._games[name]
        self.count()
