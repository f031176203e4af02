"""A running game, put together: its world and physics, its mods and its trees."""

import itertools
import logging
from collections.abc import Sequence
from dataclasses import dataclass

from pie_contracts import ErrorCode, PieError, Stamp
from pie_contracts.bus.copies import is_playtest
from pie_contracts.bus.wire import PLAY
from pie_contracts.errors import Failure
from pie_contracts.workers.mods import MOD_FAILED, ModFailed
from pie_contracts.workers.trees import TREE_FAILED, ActionInfo, ActionResult
from pie_contracts.world.frames import Order
from pie_contracts.world.play import WORLD_PAUSED, WORLD_RESUMED, WorldReview, WorldState
from pie_host_game.actions.catalog import ACTIONS
from pie_host_game.callers import Caller
from pie_host_game.frames import PartClock, Participant
from pie_host_game.game import Game
from pie_host_game.game_frames import GameFrames, state_of
from pie_host_game.host import GameHost
from pie_host_game.mods.host import ModFiles, Offering
from pie_host_game.mods.world import ModWorld
from pie_host_game.playtests.film import Still
from pie_host_game.tasks import Tasks, until
from pie_host_game.tool_calls import GameCaller, ToolTable
from pie_host_game.trees.offers import Offer, Offers, Performer, by_name
from pie_host_game.trees.scene_actions import SceneActions
from pie_host_game.trees.time import FrameTime
from pie_host_game.trees.tools import TreeTools
from pie_host_game.trees.world import TreeWorld
from pie_host_javascript.steps import JavaScript
from pie_host_world.media import lost_media
from pie_host_world.scene import Scene

log = logging.getLogger(__name__)

_SCENE_ACTIONS = by_name(ACTIONS)


class RunningGame:
    """A copy of a level with all its parts. It stands at frame 0, and `tasks.run` moves it."""

    def __init__(
        self, tasks: Tasks, host: GameHost, tools: ToolTable, *, name: str, level: str, scene: Scene, seed: int
    ) -> None:
        self.tasks, self.host, self.tools, self.name = tasks, host, tools, name
        self.game = Game(name, scene, host.geometry, self.notify, host.new_physics_world)
        self.frames = frames = GameFrames(tasks, self.game, level, seed)
        self.mods = ModWorld(_ModHost(self, tasks, host), frames.info())
        self.mods.state.game = lambda: self.game
        self.trees = TreeWorld(name, FrameTime(Participant(frames, Order.TREES)), seed, Offers(), tasks)
        self.tree_problems: list[str] = []
        self.has_playtest = False
        self.stills: list[Still] = []
        """Of a playtest that has failed, for its filmstrip."""
        self.call_numbers = itertools.count(1)
        self._tree_tools = TreeTools(self.trees)
        actions = SceneActions(frames, self.trees.receive)
        self.trees.offers.put(Offer(actions, _SCENE_ACTIONS, name))
        # In the order of their turns, so that a frame takes one pass over the tasks.
        tasks.start(self.mods.run())
        frames.start_part(self.trees.run(self._report_faults))
        frames.start_part(actions.move())

    async def finish(self) -> None:
        """Wait until its world has ended, and each mod's game_dispose has been run."""
        await until(lambda: self.frames.ended)
        self.mods.end()
        await until(lambda: self.mods.ended)

    async def caller(self, stamp: Stamp, parent: str | None = None) -> Caller:
        return GameCaller(self, await self.host.caller(stamp, parent))

    async def tree_tools(self) -> TreeTools:
        """A game with no trees has no need of other programs' actions."""
        await self.host.follow_offers(self.trees.offers, self.trees.receive)
        return self._tree_tools

    async def load_trees(self, starter: Stamp) -> None:
        saved = await self.host.saved_trees()
        if saved.trees:
            (await self.tree_tools()).world.fill(saved.trees, starter)
            self.host.count_trees(self.trees.active_count)
        self.tree_problems = saved.problems
        if saved.problems:
            raise PieError(ErrorCode.INVALID_FILE, "\n".join(saved.problems))

    def pause(self) -> None:
        if not self.frames.clock.stepped:
            self.frames.clock.stepped = True
            self.host.publish(WORLD_PAUSED, self.frames.info())

    def resume(self) -> None:
        self.frames.clock.resume()
        self.host.publish(WORLD_RESUMED, self.frames.info())
        self.tasks.touch()

    async def step(self, frames: int) -> None:
        self.pause()
        try:
            await self.frames.step(frames)
        finally:
            if self.name == PLAY and self.frames.clock.stepped and not self.frames.ended:
                self.host.publish(WORLD_PAUSED, self.frames.info())  # Viewers show the frame at which it rests.

    def state(self) -> WorldState:
        return state_of(self.frames)

    def review(self) -> WorldReview:
        missing = self.game.missing.never_found() if self.game.missing else []
        failure = self.frames.failure or (Failure(code=TREE_FAILED, message=missing[0]) if missing else None)
        failure = failure or self.host.lost_model(self.game.poses.flush())
        failure = failure or next(lost_media(self.game.poses.scene.objects.values(), self.host.check_media), None)
        return WorldReview(failure=failure, warnings=list(self.game.notices))

    def notify(self, message: str) -> None:
        log.warning("%s", message)
        self.host.publish("notice", {"message": message})

    def _report_faults(self, faults: list[str]) -> None:
        if is_playtest(self.name):
            self.frames.fail(Failure(code=TREE_FAILED, message=faults[0]))
        else:
            for fault in faults:
                self.notify(fault)


@dataclass
class _ModHost:
    """The `ModHost` of mods that run beside their world."""

    _running: RunningGame
    tasks: Tasks
    files: ModFiles

    async def open_javascript(self, mod: str) -> JavaScript:
        return await self._running.host.open_javascript("mod", mod)

    async def caller(self, stamp: Stamp) -> Caller:
        return await self._running.caller(stamp)

    async def join(self) -> PartClock:
        return Participant(self._running.frames, Order.MODS, events=True)

    async def offer(self, actions: Sequence[ActionInfo], tree_id: str | None, performer: Performer) -> Offering:
        trees = self._running.trees
        trees.offers.put(offer := Offer(performer, by_name(actions), trees.name, tree_id))
        return _Offering(trees, offer)

    def report(self, failure: ModFailed) -> None:
        self._running.host.publish("mod_failed", failure)
        if is_playtest(failure.world):
            self._running.frames.fail(Failure(code=MOD_FAILED, message=failure.sentence))


@dataclass
class _Offering:
    _trees: TreeWorld
    _offer: Offer

    async def report(self, results: list[ActionResult]) -> None:
        self._trees.receive(results)

    def close(self) -> None:
        self._trees.offers.remove(self._offer, "has left")
