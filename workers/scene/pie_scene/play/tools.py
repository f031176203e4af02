"""The capabilities of play mode and of the frame clock."""

import contextlib
import logging
import secrets
from collections.abc import AsyncIterator
from typing import NoReturn

import trio

from pie_contracts import Category, ErrorCode, PieError
from pie_contracts.bus.copies import PLAYTEST_PREFIX, is_playtest
from pie_contracts.bus.wire import AUTHORED, PLAY
from pie_contracts.errors import Failure
from pie_contracts.workers.trees import TREE_FAILED
from pie_contracts.world.frames import Frame, JoinFrames, NextFrame, Participant, WorldInfo
from pie_contracts.world.play import (
    WORLD_PAUSED,
    WORLD_RESUMED,
    CopyWorld,
    FailWorld,
    GameRevision,
    GetWorldInfo,
    InPlay,
    PressKeys,
    RuntimeValue,
    StartPlay,
    StepPlay,
    UseRuntime,
    WorldReview,
    WorldState,
)
from pie_contracts.world.scene import InLevel, InWorld
from pie_contracts.world.watch import SceneUpdate, WatchScene
from pie_host_game.game import state_hash
from pie_host_game.runtime import use_runtime
from pie_host_process.tasks import background
from pie_scene.play.copies import Copies
from pie_scene.play.revision import game_revision
from pie_scene.play.viewers import Viewers
from pie_scene.play.worlds import AuthoredWorld, ClockedWorld, CopiedWorld
from pie_scene.state import WorkerState
from pie_sdk import Call, tool

log = logging.getLogger(__name__)

_START_SECONDS = 120.0
_STEP_SECONDS = 900.0
_RESTART_SECONDS = 0.1


class PlayTools:
    """Starts, steps and stops games, and serves the frame protocol and the viewers."""

    _state: WorkerState
    _copies: Copies
    _authored: AuthoredWorld
    _viewers: Viewers

    @contextlib.asynccontextmanager
    async def lifespan(self, state: WorkerState) -> AsyncIterator[None]:
        async with background() as nursery:
            self._state, self._copies = state, Copies(state, nursery)
            self._authored = AuthoredWorld(lambda: state.level.name)
            self._viewers = Viewers(state)
            nursery.start_soon(_serve_actions, state)
            try:
                yield
            finally:
                for world in list(self._copies.running.values()):
                    self._copies.close(world, "the scene worker stopped")

    @tool(category=Category.SCENE_OPERATION, timeout=_START_SECONDS, primary=False)
    async def play_start(self, args: StartPlay, call: Call) -> WorldState:
        """Run the game, with physics and mods, in a throwaway copy of the level: the world "play".

        It resumes a paused game if given no arguments, and otherwise starts afresh. Scene tools reach the game with
        `world: "play"`. See also play_input, play_step, play_pause and play_stop.
        """
        _only_play(call)
        await self._copies.check_no_engine(call.name, AUTHORED, PLAY)
        copies, world = self._copies, self._copies.running.get(PLAY)
        if world and world.clock.stepped and not args.paused and args.seed is None:
            world.resume()
            copies.announce(WORLD_RESUMED, world)
            return _state_of(world, f"Resumed the paused game at frame {world.clock.frame}.")
        lead = "Restarted" if world else "Started"
        seed = secrets.randbits(31) if args.seed is None else args.seed
        world = await copies.open(PLAY, self._state.level_of(call.stamp), seed)
        try:
            failures = await copies.admit_workers(world, call)
        except BaseException:
            copies.close(world, "play_start was interrupted")
            raise
        for failure in failures:
            self._state.notify(failure.message)
        if not args.paused:
            world.resume()
            copies.announce(WORLD_RESUMED, world)
        result = _state_of(world, f"{lead} the game from the level{', paused' if args.paused else ''}.")
        result.notices = [failure.message for failure in failures] or None
        return result

    @tool(category=Category.SCENE_OPERATION, primary=False)
    async def play_pause(self, args: InPlay, call: Call) -> WorldState:
        """Pause the running game. play_start resumes it."""
        world = self._paused(call)
        return _state_of(world, f"Paused at frame {world.clock.frame}.")

    @tool(category=Category.SCENE_OPERATION, primary=False, timeout=_STEP_SECONDS, playtest_safe=True)
    async def play_step(self, args: StepPlay, call: Call) -> WorldState:
        """Pause the game, and run it for some frames, repeatably and as fast as it can go."""
        if call.stamp.world != AUTHORED and not args.world:
            raise PieError(ErrorCode.FORBIDDEN, "play_step cannot be called from inside a frame. Use ctx.waitFrames.")
        world = self._paused(call)
        try:
            await world.step(args.frames)
        finally:
            if world.clock.stepped and self._copies.running.get(PLAY) is world:
                self._copies.announce(WORLD_PAUSED, world)  # Viewers show the frame at which it rests.
        how = "Stepped to" if world.clock.stepped else "The game was resumed at"
        return _state_of(world, f"{how} frame {world.clock.frame}.")

    @tool(category=Category.SCENE_OPERATION, primary=False)
    async def play_stop(self, args: InPlay, call: Call) -> WorldState:
        """End the running game, and throw away all that happened in it."""
        _only_play(call)
        world = self._copy(call)
        self._copies.close(world, "it was stopped")
        return _state_of(world, f"Stopped the game at frame {world.clock.frame}.")

    @tool(category=Category.SCENE_OPERATION, primary=False, playtest_safe=True)
    async def play_input(self, args: PressKeys, call: Call) -> WorldState:
        """Press and release keys in the running game. They arrive with its next frame."""
        world = self._copy(call)
        world.game.keyboard.press(args.down, args.up, args.tap)
        return _state_of(world, f"The keys arrive in frame {world.clock.frame + 1}.")

    @tool(category=Category.SCENE_OPERATION, primary=False, read_only=True)
    async def world_info(self, args: GetWorldInfo, call: Call) -> WorldState:
        """A world's level, seed and frame, whether it is paused, and a hash of the state of its objects."""
        world = self._world(call)
        hashed = state_hash(await self._state.world(call).scene()) if args.hash else None
        result = _state_of(world, f'The world "{world.name}" is at frame {world.clock.frame}.')
        result.state_hash, result.level = hashed, self._info(call).level
        return result

    @tool(category=Category.DEBUGGING, primary=False, playtest_safe=True)
    async def scene_runtime(self, args: UseRuntime, call: Call) -> RuntimeValue:
        """Explore a world by dotted paths under `time`, `scene`, and in a running game `input` and `physics`."""
        world, scene = self._world(call), await self._state.world(call).scene()
        return RuntimeValue(world=world.name, value=use_runtime(args, self._info(call), scene, world.game))

    @tool(kind="rpc", timeout=0)
    async def world_copy(self, args: CopyWorld, call: Call) -> NoReturn:
        """Make a stepped copy of a level, which lasts until this call is cancelled."""
        await self._copies.check_no_engine(call.name, AUTHORED)
        name = f"{PLAYTEST_PREFIX}{secrets.token_hex(4)}"
        world = await self._copies.open(name, self._state.level_of(call.stamp), args.seed)
        try:
            if failures := await self._copies.admit_workers(world, call):
                raise failures[0]
            call.progress(data=world.info().wire())
            await world.until_ended()
        finally:
            self._copies.close(world, "its playtest is over")

    @tool(kind="rpc")
    async def scene_world_fail(self, args: FailWorld, call: Call) -> None:
        """Stop a playtest's copy in its present frame, because a part of its game has failed."""
        if not is_playtest((world := self._copy(call)).name):
            raise PieError(ErrorCode.INVALID_ARGUMENTS, "Give the `world` of a playtest. play_stop ends a game.")
        world.fail(args.failure)

    @tool(kind="rpc", read_only=True)
    async def scene_world_review(self, args: InWorld, call: Call) -> WorldReview:
        """What has gone wrong in a copy: a part that failed, or a tree's target that has never named an object."""
        world = self._copy(call)
        missing = world.game.missing.never_found() if world.game.missing else []
        failure = world.failure or (Failure(code=TREE_FAILED, message=missing[0]) if missing else None)
        failure = failure or self._state.geometry.lost_model(await world.scene(), or_broken=True)
        return WorldReview(failure=failure, warnings=list(world.game.notices))

    @tool(kind="rpc", read_only=True, summed=True)
    async def scene_game_revision(self, args: InLevel, call: Call) -> GameRevision:
        """A level's name, and a hash of it and of the game's files. A verdict with another hash is old."""
        level = self._state.level_of(call.stamp)
        return GameRevision(level=level.name, revision=await game_revision(self._state.project, await level.scene()))

    @tool(kind="rpc", read_only=True, summed=True, timeout=0)
    async def frame_join(self, args: JoinFrames, call: Call) -> NoReturn:
        """Take part in a world's frames until this call is cancelled or the world ends."""
        await self._world(call).join(args, lambda info: call.progress(data=info.wire()))

    @tool(kind="rpc", read_only=True, summed=True, timeout=0)
    async def frame_next(self, args: NextFrame, call: Call) -> Frame:
        """Finish a frame, and wait for the next one that the participant is due in."""
        return await self._world(call).next(args)

    @tool(kind="rpc", read_only=True, summed=True, timeout=0)
    async def frame_wake(self, args: Participant, call: Call) -> None:
        """Make a participant due in the next frame."""
        self._world(call).wake(args.participant)

    @tool(kind="rpc", read_only=True, summed=True, timeout=0)
    async def scene_watch(self, args: WatchScene, call: Call) -> SceneUpdate:
        """Follow a world: every object at first, in pages, and then those that change."""
        return await self._viewers.watch(args, call)

    def _world(self, call: Call) -> ClockedWorld:
        return self._authored if call.stamp.world == AUTHORED else self._copy(call)

    def _info(self, call: Call) -> WorldInfo:
        """The levels share one clock, which knows only the name of the open one."""
        info = self._world(call).info()
        if call.stamp.world == AUTHORED:
            info.level = self._state.level_of(call.stamp).name
        return info

    def _copy(self, call: Call) -> CopiedWorld:
        return self._state.copy(PLAY if call.stamp.world == AUTHORED else call.stamp.world)

    def _paused(self, call: Call) -> CopiedWorld:
        world = self._copy(call)
        if not world.clock.stepped:
            world.pause()
            self._copies.announce(WORLD_PAUSED, world)
        return world


async def _serve_actions(state: WorkerState) -> None:
    """It waits a moment, so that its slow import holds up neither a restart nor the calls that waited for one."""
    try:
        await trio.sleep(_RESTART_SECONDS)
        from pie_scene.play.action_providers import LevelActions

        await LevelActions(state).serve()
    except PieError as error:
        log.warning("Trees in the authored world have no scene actions. %s", error.message)


def _only_play(call: Call) -> None:
    if call.stamp.world not in (AUTHORED, PLAY):
        problem = f'{call.name} is only for the world "{PLAY}", not "{call.stamp.world[:100]}"'
        raise PieError(ErrorCode.INVALID_ARGUMENTS, f"{problem}. A playtest's copy is moved by play_step.")


def _state_of(world: ClockedWorld, summary: str) -> WorldState:
    held = world.game.keyboard.held_after_queue() if world.game else None
    return WorldState(**dict(world.info()), summary=summary, held=held)
