"""What the mods of one world share."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from pie_contracts.world.frames import FRAMES_A_SECOND, Frame, WorldInfo
from pie_script.mods.watch_list import WatchList


@dataclass
class FrameState:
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
