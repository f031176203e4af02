"""What the next updates have to do: notices, then timers."""

import heapq
import itertools
import math
from collections.abc import Callable

from pie_contracts.world.frames import FRAMES_A_SECOND

Callback = Callable[[], None]

ROUNDING = 1e-9
"""Thirty frames of 1/60 s must count as half a second, whatever the floats say."""


def frame_at(seconds: float) -> int:
    """The first frame at or after this time."""
    return math.ceil(seconds * FRAMES_A_SECOND - ROUNDING)


class Schedule:
    """The pending notices, and a heap of timers."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self.clock = clock
        self._notices: dict[Callback, None] = {}
        self._heap: list[tuple[float, int]] = []
        self._timers: dict[int, Callback] = {}
        self._timer_ids = itertools.count(1)

    @property
    def due(self) -> float | None:
        if self._notices:
            return self.clock()
        while self._heap and self._heap[0][1] not in self._timers:
            heapq.heappop(self._heap)
        return self._heap[0][0] - ROUNDING if self._heap else None

    def notify(self, callback: Callback) -> None:
        self._notices[callback] = None

    def add(self, due: float, callback: Callback) -> int:
        if len(self._heap) > 2 * len(self._timers) + 64:
            self._heap = [entry for entry in self._heap if entry[1] in self._timers]
            heapq.heapify(self._heap)
        timer_id = next(self._timer_ids)
        self._timers[timer_id] = callback
        heapq.heappush(self._heap, (due, timer_id))
        return timer_id

    def remove(self, timer_id: int) -> None:
        del self._timers[timer_id]

    def run(self) -> None:
        """The work is fixed before any of it is done, so whatever it adds waits, and an update always ends."""
        notices, self._notices = self._notices, {}
        now, timer_ids = self.clock() + 2 * ROUNDING, []
        while self._heap and self._heap[0][0] <= now:
            timer_ids.append(heapq.heappop(self._heap)[1])
        for notice in notices:
            notice()
        for timer_id in timer_ids:
            if callback := self._timers.pop(timer_id, None):
                callback()


class Timer:
    """Calls back once for each `set`, in the first update at or after its time."""

    __slots__ = ("_callback", "_due", "_left", "_schedule", "_timer_id")

    def __init__(self, schedule: Schedule, callback: Callback) -> None:
        self._schedule = schedule
        self._callback = callback
        self._timer_id = 0
        self._due = 0.0
        self._left: float | None = None

    def set(self, seconds: float) -> None:
        self.cancel()
        self._due = self._schedule.clock() + seconds
        self._timer_id = self._schedule.add(self._due, self._fire)

    def cancel(self) -> None:
        if self._timer_id:
            self._schedule.remove(self._timer_id)
        self._timer_id, self._left = 0, None

    def pause(self) -> None:
        if self._timer_id:
            self.cancel()
            self._left = self._due - self._schedule.clock()

    def resume(self) -> None:
        if self._left is not None:
            self.set(self._left)

    def _fire(self) -> None:
        self._timer_id = 0
        self._callback()
