"""A world's time, as its trees have it."""

import math
from typing import Protocol

from pie_contracts.world.frames import FRAMES_A_SECOND
from pie_host_game.frames import PartClock
from pie_host_trees.engine.schedule import frame_at


class TreeTime(Protocol):
    """Seconds in a world, and the wait for the trees' next turn. A `due` of None is never."""

    now: float
    """As of the last `next` or `catch_up`. Trees that wait are given no frames, so it may be far behind."""
    stepped: bool

    async def next(self, due: float | None) -> int:
        """The frame of the turn."""

    def wake(self, due: float | None) -> None:
        """Have the waiting `next` return no later than this."""

    def catch_up(self) -> None: ...


class FrameTime:
    """A copy's time, which is its count of frames."""

    def __init__(self, clock: PartClock) -> None:
        self.now, self.stepped = clock.info.time, clock.info.stepped
        self._clock = clock
        self._asked_for = -math.inf
        """The frame that `next` waits for. Minus infinity while it is not waiting, or has been woken."""

    async def next(self, due: float | None) -> int:
        wanted = None if due is None else frame_at(due)
        self._asked_for = math.inf if wanted is None else wanted
        frame = await self._clock.next(wanted)
        self._asked_for = -math.inf
        self.now, self.stepped = max(self.now, frame.frame / FRAMES_A_SECOND), frame.stepped
        return frame.frame

    def wake(self, due: float | None) -> None:
        if due is not None and max(frame_at(due), self._clock.frame + 1) < self._asked_for:
            self._asked_for = -math.inf
            self._clock.wake()

    def catch_up(self) -> None:
        frame, self.stepped = self._clock.latest()
        self.now = max(self.now, frame / FRAMES_A_SECOND)
