"""The capabilities of play mode and of the frame clock."""

import contextlib
import logging
import secrets
from collections.abc import AsyncIterator
from typing import NoReturn

import trio

from pie_contracts import Category, ErrorCode, PieError, Risk
from pie_contracts.bus.copies import PLAYTEST_PREFIX, is_playtest
from pie_contracts.bus.wire import AUTHORED, PLAY
from pie_contracts.world.frames import WORLD_ENDED, Frame, JoinFrames, NextFrame, Participant
from pie_contracts.world.play import (
    CopyWorld,
    FailWorld,
    GameRevision,
    GetWorldInfo,
    InPlay,
    PlayInput,
    RuntimeValue,
    StartPlay,
    StepPlay,
    UseRuntime,
    WorldReview,
    WorldState,
)
from pie_contracts.world.scene import InLevel, InWorld, SceneResult
from pie_contracts.world.sounds import ChangeSound, PlaySound, StartedSound
from pie_contracts.world.storage import StoredValues, UseStorage
from pie_contracts.world.watch import SceneUpdate, WatchScene
from pie_host_game.frames import LevelFrames
from pie_host_game.game_frames import state_of
from pie_host_game.runtime import use_runtime
from pie_host_process.tasks import background
from pie_host_world.hashing import state_hash
from pie_scene.levels.level import Level
from pie_scene.play.copies import Copies
from pie_scene.play.copy import Copy
from pie_scene.play.revision import game_revision
from pie_scene.play.viewers import Viewers
from pie_scene.state import WorkerState
from pie_sdk import Call, tool
from pie_sdk.bus.game_tasks import TaskDriver, driving

log = logging.getLogger(__name__)

_START_SECONDS = 120.0
_STEP_SECONDS = 900.0
_RESTART_SECONDS = 0.1


class PlayTools:
    """Starts and stops games, and serves the level's frames and viewers.

    While a game runs, the kernel sends it the calls about its world. Those that come here find that it does not.
    """

    _state: WorkerState
    _copies: Copies
    _driver: TaskDriver
    _authored: LevelFrames
    _viewers: Viewers

    @contextlib.asynccontextmanager
    async def lifespan(self, state: WorkerState) -> AsyncIterator[None]:
        async with driving() as self._driver, background() as nursery:
            self._state, self._copies = state, Copies(state, nursery)
            self._authored = LevelFrames(self._driver.tasks, lambda: state.level.name)
            self._viewers = Viewers(self._open_level)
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
        if world and world.info().stepped and not args.paused and args.seed is None:
            result = await world.resume()
            result.summary = f"Resumed the paused game at frame {result.frame}."
            return result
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
        result = _state_of(world) if args.paused else await world.resume()
        result.summary = f"{lead} the game from the level{', paused' if args.paused else ''}."
        result.notices = [failure.message for failure in failures] or None
        return result

    @tool(category=Category.SCENE_OPERATION, primary=False)
    async def play_pause(self, args: InPlay, call: Call) -> WorldState:
        """Pause the running game. play_start resumes it."""
        self._not_running(call)

    @tool(category=Category.SCENE_OPERATION, primary=False, timeout=_STEP_SECONDS, playtest_safe=True)
    async def play_step(self, args: StepPlay, call: Call) -> WorldState:
        """Pause the game, and run it for some frames, repeatably and as fast as it can go."""
        self._not_running(call)

    @tool(category=Category.SCENE_OPERATION, primary=False)
    async def play_stop(self, args: InPlay, call: Call) -> WorldState:
        """End the running game, or the world that a playtest left paused, and throw away all that happened in it."""
        kept = self._copies.kept
        if kept and (args.world == kept.name or (call.stamp.world == AUTHORED and PLAY not in self._copies.running)):
            world = kept
        else:
            _only_play(call)
            world = self._copy(call)
        self._copies.close(world, "it was stopped")
        await world.ended.wait()
        return _state_of(world, f"Stopped the game at frame {world.info().frame}.")

    @tool(category=Category.SCENE_OPERATION, primary=False, playtest_safe=True)
    async def play_input(self, args: PlayInput, call: Call) -> WorldState:
        """Give the running game keys, the mouse, touches or a gamepad. They arrive with its next frame."""
        self._not_running(call)

    @tool(category=Category.SCENE_OPERATION, primary=False, playtest_safe=True)
    async def scene_sound_play(self, args: PlaySound, call: Call) -> StartedSound:
        """Play a sound in the running game, as a mod's api.playSound does."""
        self._not_running(call)

    @tool(category=Category.SCENE_OPERATION, primary=False, playtest_safe=True)
    async def scene_sound_change(self, args: ChangeSound, call: Call) -> SceneResult:
        """Stop a sound that scene_sound_play started, or change its volume or pitch."""
        self._not_running(call)

    @tool(category=Category.SCENE_OPERATION, primary=False, read_only=True)
    async def world_info(self, args: GetWorldInfo, call: Call) -> WorldState:
        """A world's level, seed and frame, whether it is paused, and a hash of the state of its objects."""
        level = self._level(call)
        hashed = state_hash(await level.scene()) if args.hash else None
        return state_of(self._authored).model_copy(update={"state_hash": hashed, "level": level.name})

    @tool(category=Category.DEBUGGING, primary=False, playtest_safe=True)
    async def scene_runtime(self, args: UseRuntime, call: Call) -> RuntimeValue:
        """Explore a world by dotted paths under `time`, `scene`, and in a running game `input` and `physics`."""
        level = self._level(call)
        scene, info = await level.scene(), self._authored.info()
        info.level = level.name  # The levels share one clock, which knows only the name of the open one.
        return RuntimeValue(world=AUTHORED, value=use_runtime(args, info, scene, None))

    @tool(category=Category.DEBUGGING, risk=Risk.MEDIUM, primary=False, playtest_safe=True)
    async def scene_storage(self, args: UseStorage, call: Call) -> StoredValues:
        """See, change or clear the game's saved data, such as a high score: what its mods have as api.storage.

        It works whether or not the game is running, and cannot be undone. A playtest has a storage of its own.
        """
        if call.stamp.world not in (AUTHORED, PLAY):
            self._not_running(call)
        await self._copies.check_no_engine(call.name, AUTHORED, PLAY)
        return await self._copies.use_storage(args)

    @tool(kind="rpc", timeout=0)
    async def world_copy(self, args: CopyWorld, call: Call) -> None:
        """Make a stepped copy of a level, which lasts until this call is cancelled."""
        await self._copies.check_no_engine(call.name, AUTHORED)
        name = f"{PLAYTEST_PREFIX}{secrets.token_hex(4)}"
        world = await self._copies.open(name, self._state.level_of(call.stamp), args.seed, args.storage)
        try:
            if failures := await self._copies.admit_workers(world, call):
                raise failures[0]
            call.progress(data=world.info().wire())
            await world.ended.wait()
            world.check_running()
        finally:
            if world is not self._copies.kept:
                self._copies.close(world, "its playtest is over, or the scene worker was restarted")

    @tool(kind="rpc")
    async def scene_world_keep(self, args: InWorld, call: Call) -> None:
        """Have a playtest's copy outlast its world_copy call. It takes the place of any that was kept before."""
        if not is_playtest(call.stamp.world):
            raise PieError(ErrorCode.INVALID_ARGUMENTS, "Give the `world` of a playtest.")
        self._copies.keep(self._copy(call))

    @tool(kind="rpc")
    async def scene_world_fail(self, args: FailWorld, call: Call) -> None:
        """Stop a playtest's copy in its present frame, because a part of its game has failed."""
        self._not_running(call)

    @tool(kind="rpc", read_only=True)
    async def scene_world_review(self, args: InWorld, call: Call) -> WorldReview:
        """What has gone wrong in a copy: a part that failed, or a tree's target that has never named an object."""
        self._not_running(call)

    @tool(kind="rpc", read_only=True, summed=True)
    async def scene_game_revision(self, args: InLevel, call: Call) -> GameRevision:
        """A level's name, and a hash of it and of the game's files. A verdict with another hash is old."""
        level = self._state.level_of(call.stamp)
        revision = await game_revision(self._state.project, await level.scene(), level.name, self._state.levels)
        return GameRevision(level=level.name, revision=revision)

    @tool(kind="rpc", read_only=True, summed=True, timeout=0)
    async def frame_join(self, args: JoinFrames, call: Call) -> NoReturn:
        """Take part in a world's frames until this call is cancelled or the world ends."""
        await self._driver.inside(self._frames(call).join(args, lambda info: call.progress(data=info.wire())))

    @tool(kind="rpc", read_only=True, summed=True, timeout=0)
    async def frame_next(self, args: NextFrame, call: Call) -> Frame:
        """Finish a frame, and wait for the next one that the participant is due in."""
        return await self._driver.inside(self._frames(call).next(args))

    @tool(kind="rpc", read_only=True, summed=True, timeout=0)
    async def frame_wake(self, args: Participant, call: Call) -> None:
        """Make a participant due in the next frame."""
        self._frames(call).member(args.participant).wake()
        self._driver.tasks.touch()

    @tool(kind="rpc", read_only=True, summed=True, timeout=0)
    async def scene_watch(self, args: WatchScene, call: Call) -> SceneUpdate:
        """Follow a world: every object at first, in pages, and then those that change."""
        return await self._viewers.watch(args, call)

    def _frames(self, call: Call) -> LevelFrames:
        return self._authored if call.stamp.world == AUTHORED else self._not_running(call)

    def _level(self, call: Call) -> Level:
        return self._state.level_of(call.stamp) if call.stamp.world == AUTHORED else self._not_running(call)

    def _open_level(self, call: Call) -> Level:
        """A viewer follows whichever is open."""
        return self._state.level if call.stamp.world == AUTHORED else self._not_running(call)

    def _copy(self, call: Call) -> Copy:
        return self._state.copy(PLAY if call.stamp.world == AUTHORED else call.stamp.world)

    def _not_running(self, call: Call) -> NoReturn:
        raise PieError(WORLD_ENDED, f'The world "{self._copy(call).name}" was still starting. Call again.')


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


def _state_of(world: Copy, summary: str = "") -> WorldState:
    return WorldState(**dict(world.info()), summary=summary, held=[])
