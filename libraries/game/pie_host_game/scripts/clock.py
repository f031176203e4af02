"""A script's frames and its time, kept in step with its world's clock."""

import math
from collections.abc import Callable

from pie_contracts import PieError
from pie_contracts.workers.script import MAX_FRAMES
from pie_contracts.world.frames import FRAMES_A_SECOND
from pie_host_game.frames import PartClock

FRAME_MS = 1000 / FRAMES_A_SECOND
SLICE_SECONDS = 0.004
_TIMER = -1
"""In place of a request's id: the script's earliest timer."""


class ScriptClock:
    """A script's own time. Only frames that it waits for count: in a live world others pass while its calls run."""

    def __init__(self, clock: PartClock, time: Callable[[], float], max_frames: int, *, sliced: bool) -> None:
        """A script that is `sliced` leaves most of each live frame to whoever draws the world."""
        self.frame = 0
        self.new_waits: dict[int, int] = {}
        """Lengths in frames, by request. Each is counted from when the world's frame is next known."""
        self._due: dict[int, int] = {}
        """The frame at which each counted wait ends, in the order in which they began."""
        self.stepped = clock.info.stepped
        self._clock = clock
        self._time = time
        self._sliced = sliced
        self._max_frames = max_frames
        self._timer: float | None = None
        self._woken = False
        self._arrived = self._time()
        self._arrived_ms = 0.0

    @property
    def now(self) -> float:
        """Milliseconds since the script began. In a stepped world they pass only with frames."""
        return self._arrived_ms + (0 if self.stepped else (self._time() - self._arrived) * 1000)

    @property
    def open_waits(self) -> int:
        return len(self.new_waits) + len(self._due)

    @property
    def slice_is_spent(self) -> bool:
        return self._sliced and not self.stepped and self._time() - self._arrived > SLICE_SECONDS

    def set_timer(self, due: float | None) -> None:
        if due != self._timer:
            self._timer = due
            self.new_waits.pop(_TIMER, None)
            self._due.pop(_TIMER, None)
            if due is not None:
                self.new_waits[_TIMER] = max(1, math.ceil((due - self.now) / FRAME_MS - 1e-6))

    def wake(self) -> None:
        """Cut `advance` short, because there is something nearer to wait for."""
        if not self._woken:
            self._woken = True
            self._clock.wake()

    async def advance(self, *, to_next: bool) -> list[int]:
        """Wait, in one message, until anything is due or just for a frame. Gives the keys of the waits that ended."""
        behind = not self.stepped and (self._time() - self._arrived) * 1000 > FRAME_MS
        if not behind:
            self._count_from(self.frame)
        if not self._due:
            # A clock that has moved on answers at once, with the frame to count from.
            wanted = 0 if behind and not to_next else 1
        else:
            wanted = 1 if to_next or self.new_waits else max(1, min(self._due.values()) - self.frame)
        if self.frame >= self._max_frames:
            advice = "Waits count, at 60 frames a second. Raise `maxFrames`, or wait less."
            raise PieError(MAX_FRAMES, f"It needs more than {self._max_frames:,} frames. {advice}")
        wanted, before = min(wanted, self._max_frames - self.frame), self._clock.frame
        frame = await self._clock.next(before + max(1, wanted))
        passed = min(wanted, frame.frame - before)
        self._arrived_ms = self._arrived_ms + passed * FRAME_MS if self.stepped else self.now
        self._arrived, self.stepped = self._time(), frame.stepped
        self.frame += passed
        self._count_from(self.frame - (self._woken and not behind))
        self._woken = False
        over = [key for key, due in self._due.items() if due <= self.frame]
        for key in over:
            del self._due[key]
        if _TIMER in over:
            self._timer = None
            over.remove(_TIMER)
        return over

    def _count_from(self, frame: int) -> None:
        self._due |= {key: frame + length for key, length in self.new_waits.items()}
        self.new_waits.clear()
