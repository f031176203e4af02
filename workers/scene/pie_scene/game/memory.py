"""Sharing out one process's memory among its isolates.

The process's size says when to look, but not whom to blame: an isolate frees its garbage at any time, even during
another's step. So each time that the process has grown enough, every isolate measures itself after its next step.
"""

import time

import psutil

from pie_host_javascript.steps import MAX_MEMORY_BYTES

_POLL_SECONDS = 0.05
_STEP_BYTES = 32 * 1024 * 1024


class GameMemory:
    """What a game's process has grown by, and how much of that its isolates have owned up to."""

    def __init__(self) -> None:
        self.held: dict[object, int] = {}
        """By isolate, as each last measured itself."""
        self._process = psutil.Process()
        self._at_start = self._process.memory_info().rss
        self._round = 0
        self._next_round_at = MAX_MEMORY_BYTES // 2
        self._polled_at, self._growth = 0.0, 0

    def round(self) -> int:
        """It rises whenever the isolates are to measure themselves. Asking is slow only once the process is large."""
        if self._growth > MAX_MEMORY_BYTES // 4 or time.monotonic() > self._polled_at + _POLL_SECONDS:
            self._poll()
            if self._growth > self._next_round_at:
                self._round, self._next_round_at = self._round + 1, self._growth + _STEP_BYTES
            # Room that has been freed must not hide another's growth.
            self._next_round_at = min(self._next_round_at, self._growth + MAX_MEMORY_BYTES // 2)
        return self._round

    def unexplained(self) -> int:
        """A rise in this during a long step is that step's."""
        self._poll()
        return self._growth - sum(self.held.values())

    def _poll(self) -> None:
        self._polled_at, self._growth = time.monotonic(), self._process.memory_info().rss - self._at_start
