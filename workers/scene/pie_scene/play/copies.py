"""The life of a copy of a level."""

import logging
from collections.abc import Awaitable, Callable, Iterator
from functools import partial
from pathlib import Path

import trio

from pie_contracts import ErrorCode, PieError
from pie_contracts.bus.copies import ENTER_SUFFIX, is_playtest
from pie_contracts.bus.engines import ENGINES_CHANGED
from pie_contracts.bus.wire import AUTHORED, PLAY, Facts
from pie_contracts.host.catalog import Manifest
from pie_contracts.workers.mods import MODS_FOLDER
from pie_contracts.workers.trees import TREES_FOLDER
from pie_contracts.world.play import WORLD_STARTED, WORLD_STOPPED
from pie_host_game.game import Game
from pie_host_physics import new_physics_world
from pie_host_process.tasks import background
from pie_host_project.files.scripts import scripts_in
from pie_host_project.overlays import clear_overlays, open_overlay
from pie_scene.levels.level import Level
from pie_scene.play.worlds import CopiedWorld
from pie_scene.state import WorkerState
from pie_sdk import Call
from pie_sdk.bus.delegation import Delegate

log = logging.getLogger(__name__)

MAX_COPIES = 8


class Copies:
    """Starts the copies of the level, has the other workers join them, and ends them."""

    def __init__(self, state: WorkerState, nursery: trio.Nursery) -> None:
        self.running = state.copies
        self._state = state
        self._nursery = nursery
        clear_overlays(state.context.state)  # Copies end with their worker, however it ends.

    async def open(self, name: str, level: Level, seed: int) -> CopiedWorld:
        scene = await level.scene()
        if name in self.running:
            self.close(self.running[name], "it was started afresh")
        if len(self.running) >= MAX_COPIES:
            raise PieError(
                ErrorCode.TOO_LARGE, f"{MAX_COPIES} copies of the level are running. Wait for a playtest to end."
            )
        game = Game(name, scene, self._state.geometry, self._state.notify, new_physics_world)
        if is_playtest(name):
            open_overlay(self._state.context.state, name)
        world = self.running[name] = CopiedWorld(game, level.name, seed)
        world.on_loss = partial(self._on_loss, world)
        self._nursery.start_soon(self._run, world, world.run)
        if name == PLAY:
            self._nursery.start_soon(self._run, world, lambda: self._end_for_an_engine(world))
        self.announce(WORLD_STARTED, world)
        return world

    async def check_no_engine(self, name: str, *worlds: str) -> None:
        """Refuse to copy a level that an engine has. The kernel routes by world, so it lets such a call through."""
        if engine := await self._state.engine_in(*worlds):
            problem = f'{engine.title} has the world "{engine.world}", so {name} cannot run the built-in level.'
            raise PieError(ErrorCode.UNSUPPORTED, problem)

    async def _end_for_an_engine(self, world: CopiedWorld) -> None:
        """The game ends when an engine takes it, or the level that it was copied from."""
        events = await self._state.context.events(types=[ENGINES_CHANGED])
        while not (engine := await self._state.engine_in(AUTHORED, PLAY)):
            await anext(events)
        self.close(world, f"{engine.title} has attached")

    def close(self, world: CopiedWorld, cause: str) -> None:
        if self.running.get(world.name) is world:
            del self.running[world.name]
            world.end(cause)
            if is_playtest(world.name):
                clear_overlays(self._state.context.state, world.name)
            self.announce(WORLD_STOPPED, world)

    def _on_loss(self, world: CopiedWorld, part: str) -> None:
        cause = f"its {part} stopped, as they do when a worker restarts or dies. Start it again"
        if world.name == PLAY:
            self._state.notify(f'The world "{PLAY}" has ended: {cause}.')
        self.close(world, cause)

    def announce(self, event_type: str, world: CopiedWorld) -> None:
        self._state.context.tell(Facts(play_mode_active=PLAY in self.running))
        self._state.context.publish(event_type, world.info())

    async def admit_workers(self, world: CopiedWorld, call: Call) -> list[PieError]:
        """Have the workers join, one at a time and by name. Returns the failures: a playtest stops at its first."""
        context = self._state.context
        offered = trio.Event()
        self._nursery.start_soon(self._serve_actions, world, offered)
        await offered.wait()
        world.check_running()
        delegate = Delegate.within(call, context).in_world(world.name)
        capabilities = Manifest.model_validate(await context.call("manifest")).capabilities
        names = sorted(each.name for each in capabilities if each.enabled and each.name.endswith(ENTER_SUFFIX))
        failures = list(_missing_workers(context.project, names))
        for name in names:
            if failures and is_playtest(world.name):
                break
            try:
                await delegate.call(name)
            except PieError as error:
                failures.append(error)
            world.check_running()
        return failures

    async def _serve_actions(self, world: CopiedWorld, offered: trio.Event) -> None:
        from pie_scene.play.action_providers import CopyActions

        try:
            await self._run(world, lambda: CopyActions(world).serve(self._state.context, offered.set))
        finally:
            offered.set()

    async def _run(self, world: CopiedWorld, work: Callable[[], Awaitable[None]]) -> None:
        """Until the world ends. If the work fails, that ends it."""
        try:
            async with background() as nursery:
                nursery.start_soon(work)
                await world.ended.wait()
        except Exception as error:  # A copy may be lost, but not the worker that holds the level.
            if world.ended.is_set():
                return
            log.exception("A frame failed.")
            cause = error.message.rstrip(".") if isinstance(error, PieError) else f"a frame failed with {error!r}"
            self._state.notify(f'The world "{world.name}" has ended: {cause}.')
            self.close(world, cause)


def _missing_workers(project: Path, entering: list[str]) -> Iterator[PieError]:
    """For the parts of the project's game that nothing will run."""
    parts = (
        (MODS_FOLDER, scripts_in(project / MODS_FOLDER), "script", "mods_enter_world"),
        (TREES_FOLDER, any((project / TREES_FOLDER).glob("[!.]*.json")), "behavior_tree", "behavior_tree_enter_world"),
    )
    for folder, files, worker, name in parts:
        if files and name not in entering:
            advice = f'Add "{worker}" to `workers` in pie.toml, or if {name} is disabled, enable it.'
            yield PieError(ErrorCode.WORKER_UNAVAILABLE, f"Nothing runs the files in {folder}. {advice}")
