"""The mods of one copy of the level. Together they are one participant in its frames."""

import contextlib
from typing import TYPE_CHECKING

from pie_contracts import PieError
from pie_contracts.workers.mods import ModInfo
from pie_contracts.world.frames import WORLD_ENDED, Frame, WorldInfo
from pie_host_game.frames import PartClock
from pie_host_game.mods.frame_state import FrameState
from pie_host_game.mods.host import ModHost
from pie_host_game.mods.mod import Mod, ModCode
from pie_host_game.mods.telemetry import Telemetry
from pie_host_game.tasks import until

if TYPE_CHECKING:
    from pie_host_game.running import RunningGame


class ModWorld:
    """Loads and unloads a world's mods, and gives each its turn in every frame."""

    def __init__(self, host: ModHost, info: WorldInfo, running: "RunningGame | None" = None) -> None:
        self.mods: dict[str, Mod] = {}
        """In the order of their turns. One that has failed stays until it is unloaded or loaded again."""
        self.telemetry: dict[str, Telemetry] = {}
        self.host = host
        self.state = FrameState(info, running)
        self._at_work = 0
        self._populated = False

    async def run(self) -> None:
        """Until the world ends. It joins after the first loading, so that frame 1 already has the mods' poses."""
        try:
            await until(lambda: self._populated or self.state.over)
            self.state.check_running()
            with contextlib.closing(await self.host.join()) as self.state.clock:
                await self._run_frames(self.state.clock)
        except PieError as error:
            for mod in self.mods.values():
                mod.fail("update", error.failure())
        finally:
            self.end()

    def end(self) -> None:
        self.state.over = True
        for mod in self.mods.values():
            mod.stop()

    @property
    def ended(self) -> bool:
        """Each mod's game_dispose has been run."""
        return self.state.over and all(mod.ended for mod in self.mods.values())

    @property
    def is_idle(self) -> bool:
        """No mod is being loaded, or is taking its turn."""
        return not self._at_work

    async def load(self, codes: list[ModCode], now: WorldInfo) -> list[ModInfo]:
        """One after another. When it returns, they will have their turns in the next frame."""
        self.state.move_to(max(now.frame, self.state.frame), now.stepped)
        self._at_work += 1
        try:
            self.state.budgets = await self.host.files.budgets({})
            mods = [await self._load(code) for code in codes]
        finally:
            self._populated = True
            self._at_work -= 1
        await until(lambda: self.state.clock or self.state.over)
        return [mod.info() for mod in mods]

    async def unload(self, name: str) -> Mod | None:
        mod = None
        while name in self.mods:  # Another call may load one of this name meanwhile.
            mod = self.mods[name]
            mod.stop()
            await until(lambda: mod.ended)  # noqa: B023
            if self.mods.get(name) is mod:
                del self.mods[name]
        return mod

    async def unload_all(self) -> list[Mod]:
        """In the order of their turns. Each first hears the answers that wait for its next."""
        unloaded = []
        while mod := next(iter(self.mods.values()), None):
            await mod.take_replies()
            await self.unload(mod.name)
            unloaded.append(mod)
        return unloaded

    async def _load(self, code: ModCode) -> Mod:
        await self.unload(code.name)
        self.state.check_running()
        mod = Mod(code, self.host, self.state, self.telemetry.setdefault(code.name, Telemetry(code.name)))
        self.mods = dict(sorted((self.mods | {code.name: mod}).items()))
        self.host.tasks.start(mod.run())
        await until(lambda: mod.state != "loading")
        return mod

    async def _run_frames(self, clock: PartClock) -> None:
        written: dict[Mod, list[bytes]] = {}
        watch: list[str] = []
        while True:
            watch, self.state.to_watch = watch + self.state.to_watch, []
            due = min((due for mod in self.mods.values() if (due := mod.due) is not None), default=None)
            if due is not None:
                due += self.state.frame - self.state.played
            poses = b"".join(rows for batches in written.values() for rows in batches)
            try:
                frame = await clock.next(due, watch=watch, poses=poses)
            except PieError as error:
                if error.code == WORLD_ENDED or not written:
                    raise
                for mod in written:
                    mod.fail("update", error.failure())
                written = {}
            else:
                self._at_work += 1
                watch, written = [], await self._play(frame)
                self._at_work -= 1

    async def _play(self, frame: Frame) -> dict[Mod, list[bytes]]:
        self.state.advance(frame)
        mods, written = list(self.mods.values()), {}
        for mod in mods:
            mod.queue_poses(frame.poses, whole=True)
            if frame.edited:
                mod.queue_descriptions(frame.edited)
        for mod in mods:
            if batches := await mod.run_frame(frame):
                written[mod] = batches
            for rows in batches:
                for other in mods:
                    if other is not mod:
                        other.queue_poses(rows, whole=False)
        return written
