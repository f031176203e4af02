"""What mods share: in the worker, and in one world."""

import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from pie_contracts.frames import FRAMES_A_SECOND, Frame, WorldInfo
from pie_contracts.mods import Budgets, ModFailed
from pie_script.compiler import Compiler
from pie_script.mods.watch_list import WatchList
from pie_script.sandbox.sandbox import Sandboxes
from pie_sdk import Context

log = logging.getLogger(__name__)

OnFailure = Callable[[ModFailed], Awaitable[None]]


@dataclass
class Workshop:
    context: Context
    sandboxes: Sandboxes
    compiler: Compiler
    budgets: Budgets = field(default_factory=Budgets)
    on_failure: dict[str, OnFailure] = field(default_factory=dict)
    """By world."""

    async def report(self, failure: ModFailed) -> None:
        log.warning("%s", failure.sentence)
        self.context.publish("mod_failed", failure)
        if listener := self.on_failure.get(failure.world):
            await listener(failure)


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
