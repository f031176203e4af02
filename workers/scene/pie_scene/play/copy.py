"""A copy of a level, as the scene worker has it. Its game is in a process of its own."""

from typing import TypeVar, cast

import trio

from pie_contracts import PieError
from pie_contracts.errors import Failure
from pie_contracts.world.frames import FRAMES_A_SECOND, WorldInfo
from pie_contracts.world.play import WorldState
from pie_contracts.world.scene import SceneResult
from pie_host_process.child import ChildFailedError
from pie_host_world.scene import Scene, SceneEdit
from pie_host_world.transfer import unpack_scene
from pie_scene.game.protocol import Change, Request
from pie_scene.play.processes import GameProcess
from pie_sdk import Call

R = TypeVar("R", bound=SceneResult)


class Copy:
    """For the tools that need this worker's files or renderer. The kernel sends the others to the game itself."""

    def __init__(self, name: str, level: str, seed: int, process: GameProcess) -> None:
        self.name, self.process = name, process
        process.page.set_level(level)
        self.disposed = trio.Event()
        """Set once its mods have had their last word, and its storage is saved."""
        self.notices: list[PieError] = []
        """What went wrong as it started."""
        self.ended = trio.Event()
        """Set once the kernel sends the game no more calls."""
        self.end: Failure | None = None
        self._seed = seed
        self._last: WorldInfo | None = None

    @property
    def frame(self) -> int:
        return self.info().frame

    @property
    def level(self) -> str:
        return self._last.level if self._last else self.process.page.level

    def info(self) -> WorldInfo:
        if self._last:
            return self._last
        frame, stepped = self.process.page.clock
        time = frame / FRAMES_A_SECOND
        return WorldInfo(world=self.name, level=self.level, seed=self._seed, frame=frame, time=time, stepped=stepped)

    def mark_ended(self, end: Failure) -> None:
        self._last, self.end = self.info(), end

    def check_running(self) -> None:
        if self.end:
            raise PieError.from_failure(self.end)

    async def ask(self, request: Request, body: bytes = b"") -> object:
        self.check_running()
        try:
            return await self.process.ask(request, body)
        except ChildFailedError:
            self.check_running()
            raise

    async def scene(self) -> Scene:
        """As it is now. It does not follow the game."""
        return await trio.to_thread.run_sync(unpack_scene, cast(bytes, await self.ask("objects")))

    async def stills(self) -> list[tuple[int, Scene]]:
        """Of a playtest that has failed: some earlier states, by frame."""
        packed = cast(list[tuple[int, bytes]], await self.ask("stills"))
        return [(frame, await trio.to_thread.run_sync(unpack_scene, objects)) for frame, objects in packed]

    async def change(self, call: Call, edit: SceneEdit[R]) -> R:
        """The edit is pickled."""
        return self.with_notices(cast(R, await self.ask(Change(edit))))

    def with_notices(self, result: R) -> R:
        result.world = self.name
        return result

    async def resume(self) -> WorldState:
        return cast(WorldState, await self.ask("resume"))
