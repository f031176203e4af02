"""The authored world's time."""

import math

from pie_host_game.frames import PartClock
from pie_host_game.tasks import Tasks, until


class WallTime:
    """A `TreeTime` that outlasts the provider of frames, and so asks for one only when one is due."""

    clock: PartClock

    def __init__(self, tasks: Tasks) -> None:
        self.now, self.stepped = 0.0, False
        self._tasks = tasks
        self._zero = tasks.now()
        self._due = math.inf

    async def next(self, due: float | None) -> int:
        self._due = math.inf if due is None else due
        while self._tasks.now() < self._zero + (awaited := self._due):
            await until(lambda: self._due < awaited, self._zero + awaited)
        frame = await self.clock.next(0)
        self.catch_up()
        return frame.frame

    def wake(self, due: float | None) -> None:
        self._due = min(self._due, math.inf if due is None else due)

    def catch_up(self) -> None:
        self.now = self._tasks.now() - self._zero
