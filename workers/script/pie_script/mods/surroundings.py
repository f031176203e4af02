"""What mods share: in the worker, and in one world."""

import contextlib
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from pie_contracts import PieError
from pie_contracts.errors import Failure
from pie_contracts.workers.mods import MOD_FAILED, Budgets, ModFailed
from pie_contracts.world.copies import is_playtest
from pie_contracts.world.frames import FRAMES_A_SECOND, Frame, WorldInfo
from pie_contracts.world.play import FailWorld
from pie_host_javascript.compiler import Compiler
from pie_host_javascript.sandbox import Sandboxes
from pie_script.mods.watch_list import WatchList
from pie_sdk import Context

log = logging.getLogger(__name__)


@dataclass
class Workshop:
    context: Context
    sandboxes: Sandboxes
    compiler: Compiler
    budgets: Budgets = field(default_factory=Budgets)

    async def report(self, failure: ModFailed) -> None:
        log.warning("%s", failure.sentence)
        self.context.publish("mod_failed", failure)
        if is_playtest(failure.world):
            request = FailWorld(world=failure.world, failure=Failure(code=MOD_FAILED, message=failure.sentence))
            with contextlib.suppress(PieError):  # The world has ended, which its playtest learns by itself.
                await self.context.call("scene_world_fail", request)


@dataclass
class Surroundings:
    """A world as of its latest frame."""

    info: WorldInfo
    wake: Callable[[], Awaitable[None]]
    over: bool = False
    keys: list[str] = field(default_factory=list)
    watched: WatchList = field(default_factory=WatchList)

    @property
    def milliseconds(self) -> float:
        return self.info.frame * 1000 / FRAMES_A_SECOND

    def advance(self, frame: Frame) -> None:
        self.info.frame, self.info.stepped = frame.frame, frame.stepped
        for event in frame.events:
            if event.key:
                self.keys = [key for key in self.keys if key != event.key] + [event.key] * event.started
