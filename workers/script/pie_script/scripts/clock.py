"""A script's frames and its time, kept in step with its world's clock."""

import math

import trio

from pie_contracts import PieError
from pie_contracts.workers.script import MAX_FRAMES
from pie_contracts.world.frames import FRAMES_A_SECOND
from pie_script.scripts.waits import TIMER, Waits
from pie_sdk.clock import Clock

FRAME_MS = 1000 / FRAMES_A_SECOND
SLICE_SECONDS = 0.004


class ScriptClock:
    """A script's own time. Only frames that it waits for count: in a live world others pass while its calls run."""

    def __init__(self, clock: Clock, max_frames: int) -> None:
        self.waits = Waits()
        self.stepped = clock.info.stepped
        self._clock = clock
        self._max_frames = max_frames
        self._timer: float | None = None
        self._woken = False
        self._arrived = trio.current_time()
        self._arrived_ms = 0.0

    @property
    def now(self) -> float:
        """Milliseconds since the script began. In a stepped world they pass only with frames."""
        return self._arrived_ms + (0 if self.stepped else (trio.current_time() - self._arrived) * 1000)

    @property
    def slice_is_spent(self) -> bool:
        return not self.stepped and trio.current_time() - self._arrived > SLICE_SECONDS

    def set_timer(self, due: float | None) -> None:
        if due != self._timer:
            self._timer = due
            self.waits.discard(TIMER)
            if due is not None:
                self.waits.add(TIMER, max(1, math.ceil((due - self.now) / FRAME_MS - 1e-6)))

    async def wake(self) -> None:
        """Cut `advance` short, because there is something nearer to wait for."""
        if not self._woken:
            self._woken = True
            await self._clock.wake()

    async def advance(self, *, to_next: bool) -> list[int]:
        """Wait, in one message, until anything is due or just for a frame. Gives the keys of the waits that ended."""
        waits, clock = self.waits, self._clock
        behind = not self.stepped and (trio.current_time() - self._arrived) * 1000 > FRAME_MS
        if not behind:
            waits.count_from(waits.frame)
        if (due := waits.next_due) is None:
            # A clock that has moved on answers at once, with the frame to count from.
            wanted = 0 if behind and not to_next else 1
        else:
            wanted = 1 if to_next or waits.uncounted else max(1, due - waits.frame)
        if waits.frame >= self._max_frames:
            advice = "Waits count, at 60 frames a second. Raise `maxFrames`, or wait less."
            raise PieError(MAX_FRAMES, f"It needs more than {self._max_frames:,} frames. {advice}")
        wanted, before = min(wanted, self._max_frames - waits.frame), clock.frame
        frame = await clock.next(before + max(1, wanted))
        passed = min(wanted, frame.frame - before)
        self._arrived_ms = self._arrived_ms + passed * FRAME_MS if self.stepped else self.now
        self._arrived, self.stepped = trio.current_time(), frame.stepped
        waits.frame += passed
        waits.count_from(waits.frame - (self._woken and not behind))
        self._woken = False
        over = waits.take_due()
        if TIMER in over:
            self._timer = None
            over.remove(TIMER)
        return over
