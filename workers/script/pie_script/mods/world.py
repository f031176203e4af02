"""The mods of one copy of the level. Together they are one participant in its frames."""

import trio

from pie_contracts import PieError
from pie_contracts.workers.mods import ModInfo
from pie_contracts.world.frames import WORLD_ENDED, Frame, Order, WorldInfo
from pie_script.mods.frame_state import FrameState
from pie_script.mods.mod import Mod, ModCode
from pie_script.mods.telemetry import Telemetry
from pie_script.resources import Resources
from pie_sdk.clock import Clock, joined


class ModWorld:
    """Loads and unloads a world's mods, and gives each its turn in every frame."""

    def __init__(self, resources: Resources, info: WorldInfo) -> None:
        self.mods: dict[str, Mod] = {}
        """In the order of their turns. One that has failed stays until it is unloaded or loaded again."""
        self.telemetry: dict[str, Telemetry] = {}
        self._resources = resources
        self.state = FrameState(info)
        self._populated = trio.Event()
        self._joined_or_over = trio.Event()

    async def run(self) -> None:
        """Until the world ends. It joins after the first loading, so that frame 1 already has the mods' poses."""
        try:
            await self._populated.wait()
            context, name = self._resources.context, self.state.info.world
            async with joined(context, name, Order.MODS, events=True, part="mods") as self.state.clock:
                self._joined_or_over.set()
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
        self._joined_or_over.set()

    async def load(self, codes: list[ModCode], now: WorldInfo) -> list[ModInfo]:
        """One after another. When it returns, they will have their turns in the next frame."""
        self.state.info.frame, self.state.info.stepped = max(now.frame, self.state.info.frame), now.stepped
        try:
            mods = [await self._load(code) for code in codes]
        finally:
            self._populated.set()
        await self._joined_or_over.wait()
        return [mod.info() for mod in mods]

    async def unload(self, name: str) -> Mod | None:
        mod = None
        while name in self.mods:  # Another call may load one of this name meanwhile.
            mod = self.mods[name]
            mod.stop()
            await mod.ended()
            if self.mods.get(name) is mod:
                del self.mods[name]
        return mod

    async def _load(self, code: ModCode) -> Mod:
        await self.unload(code.name)
        self.state.check_running()
        mod = Mod(code, self._resources, self.state, self.telemetry.setdefault(code.name, Telemetry(code.name)))
        self.mods = dict(sorted((self.mods | {code.name: mod}).items()))
        self._resources.nursery.start_soon(mod.run)
        await mod.loaded.wait()
        return mod

    async def _run_frames(self, clock: Clock) -> None:
        written: dict[Mod, list[bytes]] = {}
        watch: list[str] = []
        while True:
            watch, self.state.to_watch = watch + self.state.to_watch, []
            due = min((due for mod in self.mods.values() if (due := mod.due) is not None), default=None)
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
                watch, written = [], await self._play(frame)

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
