"""What the mods of one world share."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from pie_contracts import ErrorCode, PieError
from pie_contracts.workers.mods import Budgets
from pie_contracts.world.frames import FRAMES_A_SECOND, MAX_WATCHED, WORLD_ENDED, Frame, WorldInfo
from pie_host_game.frames import PartClock

if TYPE_CHECKING:
    from pie_host_game.running import RunningGame


@dataclass
class FrameState:
    """A world as of its latest frame, and the objects in it that its mods have handles for."""

    info: WorldInfo
    running: "RunningGame | None" = None
    """An engine's game has none."""
    frame: int = 0
    played: int = 0
    """The frames of this level that were not paused, which are the mods' time."""
    stepped: bool = False
    clock: PartClock | None = None
    budgets: Budgets = field(default_factory=Budgets)
    over: bool = False
    keys: list[str] = field(default_factory=list)
    places: dict[str, int] = field(default_factory=dict)
    """By object: its place in the world's watch list, which is how a row of poses names it."""
    to_watch: list[str] = field(default_factory=list)
    """Those that the world has yet to be told of."""

    @property
    def milliseconds(self) -> float:
        return self.played * 1000 / FRAMES_A_SECOND

    @property
    def paused(self) -> bool:
        return bool(self.running and self.running.game.paused)

    def move_to(self, frame: int, stepped: bool) -> None:
        self.frame, self.stepped = frame, stepped
        self.played = self.running.frames.played if self.running else frame

    def check_running(self) -> None:
        if self.over:
            raise PieError(WORLD_ENDED, f'The world "{self.info.world}" has ended.')

    def wake(self) -> None:
        if self.clock:
            self.clock.wake()

    def advance(self, frame: Frame) -> None:
        self.move_to(frame.frame, frame.stepped)
        for event in frame.events:
            if event.key:
                self.keys = [key for key in self.keys if key != event.key] + [event.key] * event.started

    def place_of(self, object_id: str) -> int:
        if object_id not in self.places:
            if len(self.places) >= MAX_WATCHED:
                limit = f"A world's mods can take handles for {MAX_WATCHED:,} objects in all, destroyed ones included."
                raise PieError(ErrorCode.TOO_LARGE, f"{limit} Hide and reuse objects instead of spawning more.")
            self.places[object_id] = len(self.places)
            self.to_watch.append(object_id)
        return self.places[object_id]
