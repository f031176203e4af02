"""One game on the bus, from its `hello` until its mods have been disposed of."""

import contextlib
import os
from collections.abc import AsyncIterator, Callable
from typing import NoReturn

import trio

from pie_contracts import JsonObject, PieError
from pie_contracts.bus.copies import GameClaim
from pie_contracts.bus.wire import PLAY, Hello
from pie_contracts.world.watch import SceneUpdate, WatchScene
from pie_host_game.running import RunningGame
from pie_host_game.tasks import until
from pie_host_game.tool_calls import ToolCall
from pie_host_game.tools import OF_PLAY, TOOLS
from pie_host_process.tasks import Changes, background
from pie_host_world.scene import Scene
from pie_scene.game.host import BusHost, ProjectFiles
from pie_scene.game.javascript import Contexts
from pie_scene.game.protocol import Running, Start, StatusPage
from pie_scene.play.storage_file import StorageSaver
from pie_scene.play.viewers import Viewers
from pie_sdk import Call, Context, tool
from pie_sdk.bus.game_tasks import TaskDriver, driving
from pie_sdk.bus.worker_peer import WorkerPeer
from pie_sdk.tools import Tool, by_name


class _GamePeer(WorkerPeer):
    """A game never outlasts its connection."""

    lost: Callable[[], None]

    def on_lost(self) -> None:
        self.lost()


class GameServer:
    """Serves the game of this process, whichever that is at the time."""

    running: RunningGame
    driver: TaskDriver

    def __init__(self, files: ProjectFiles, page: StatusPage, give_up: Callable[[PieError], NoReturn]) -> None:
        self.changed = Changes()
        """Announced after each edit and each frame."""
        self._files, self._page, self._give_up = files, page, give_up
        self._tools = by_name([*map(self._serving, TOOLS), self.scene_watch])
        self._seen = (-1, -1, -1)

    @contextlib.asynccontextmanager
    async def open(self, start: Start, scene: Scene, on_lost: Callable[[], None]) -> AsyncIterator[None]:
        """The game takes calls during the block, which is to end with its world."""
        claim = GameClaim(world=start.name, provides=list(self._tools), by_default=list(OF_PLAY * (start.name == PLAY)))
        hello = Hello(name="game", token="", pid=os.getpid(), serving=False, game=claim)
        peer = _GamePeer(lambda: start.address, hello, self._tools)
        peer.lost, serving = on_lost, trio.Event()
        async with background() as nursery:
            nursery.start_soon(peer.run)
            context = Context(peer, await peer.attached(), nursery)
            async with driving() as self.driver:
                v8 = Contexts(self.driver, self._show, self._give_up)
                host = BusHost(start.name, self._files, context, self.driver, v8)
                self.running = RunningGame(
                    self.driver.tasks,
                    host,
                    TOOLS,
                    name=start.name,
                    level=start.level,
                    scene=scene,
                    seed=start.seed,
                    storage=start.storage,
                )
                self._saver = (
                    StorageSaver(context.state, self.running.storage, self.running.notify) if start.saves else None
                )
                if self._saver:
                    self.driver.nursery.start_soon(self._saver.keep_saved)
                self._viewers = Viewers(lambda _call: self, self.running.sounds.news)
                self.driver.after_run = self._after_run
                self._after_run()
                self.driver.nursery.start_soon(peer.serve, contextlib.nullcontext, lambda: _setting(serving))
                await serving.wait()
                await context.call("engine_list", frame=True)  # Any answer shows that the kernel knows of the game.
                yield
                await self.driver.inside(self.running.finish())
                self.driver.tasks.close()
                if self._saver:
                    await self._saver.save()
                await self.driver.inside(_until_closed(v8))
                await host.callers.send_counts()
        del self.running, self.driver, self._viewers, self._saver

    @property
    def name(self) -> str:
        """Of its level."""
        return self.running.frames.info().level

    @property
    def frame(self) -> int:
        return self.running.frames.clock.frame

    async def scene(self) -> Scene:
        return self.running.game.poses.flush()

    @tool(kind="rpc")
    async def scene_watch(self, args: WatchScene, call: Call) -> SceneUpdate:
        return await self._viewers.watch(args, call)

    def _serving(self, name: str) -> Tool:
        async def serve(arguments: JsonObject, call: Call) -> object:
            served = ToolCall(call.id, name, call.stamp, lambda data: call.progress(data=data))
            result = await self.driver.inside(TOOLS[name].run(self.running, arguments, served))
            if self._saver and not name.startswith("frame_"):  # What a caller has seen stored is not lost.
                await self._saver.save()
            return result

        return tool(name=name, schema={"type": "object"})(serve)

    def _after_run(self) -> None:
        clock = self.running.frames.clock
        self._page.set_clock(clock.frame, clock.stepped)
        self._page.set_level(self.running.frames.level)
        if (seen := (clock.frame, self.running.loads, self.running.game.poses.scene.revision)) != self._seen:
            self._seen = seen
            self.changed.announce()

    def _show(self, running: Running | None) -> None:
        if running:
            self._page.set_clock(self.running.frames.clock.frame, self.running.frames.clock.stepped)
            if running.handler == "prepare":
                self._page.set_level(self.running.frames.level)
        self._page.set_running(running)


@contextlib.asynccontextmanager
async def _setting(event: trio.Event) -> AsyncIterator[None]:
    """As a lifespan: by the time that a waiter runs, the peer has said that it serves."""
    event.set()
    yield


async def _until_closed(v8: Contexts) -> None:
    await until(lambda: not v8.closing)
