"""What each of a role's users has used lately, kept so that a restart does not hand it out again."""

import contextlib
import math
import time
from collections import deque
from pathlib import Path

import trio

from pie_contracts import Model, PieError
from pie_host_storage.atomic import private_folder
from pie_host_storage.record_log import LogFormat, RecordLog

_SPARE_LINES = 1000


class _StoredCount(Model):
    """A count as it is stored, with `until` in Unix seconds."""

    key: str
    until: float
    amount: float


_FORMAT = LogFormat("pie-counts", _StoredCount)

Count = tuple[float, str, float]
"""Until when it counts, on trio's clock; whose it is; and how much."""


class CountFile:
    """Counts that each last up to `seconds`. It is not synced, and a disk that refuses a line stops nobody."""

    def __init__(self, state: Path, name: str, seconds: float) -> None:
        self._path = state / "counts" / f"{name}.jsonl"
        self._seconds = seconds
        self._room = _SPARE_LINES

    def load(self) -> list[Count]:
        """Those that still count, the first to end first. The file then holds no others."""
        if not self._path.exists():
            return []
        now = time.time()
        with contextlib.closing(RecordLog(self._path, _FORMAT)) as log:
            lines = [line for line in log.load() if line.until > now]
            for line in lines:
                line.until = min(line.until, now + self._seconds)  # The clock may have been set back.
            with contextlib.suppress(PieError):
                log.rewrite(lines)
        self._room = len(lines) + _SPARE_LINES
        return sorted((line.until - now + trio.current_time(), line.key, line.amount) for line in lines)

    def add(self, until: float, key: str, amount: float) -> None:
        line = _StoredCount(key=key, until=until - trio.current_time() + time.time(), amount=amount)
        with contextlib.suppress(PieError, OSError):
            private_folder(self._path.parent)
            with contextlib.closing(RecordLog(self._path, _FORMAT)) as log:
                log.add(line)
            self._room -= 1
            if self._room < 0:
                self.load()


class UsageWindow:
    """How much each key has used in the last `seconds`. The file is first read when a key is."""

    def __init__(self, state: Path, name: str, seconds: float) -> None:
        self._file = CountFile(state, name, seconds)
        self._seconds = seconds
        self._counts: deque[Count] | None = None
        self._totals: dict[str, float] = {}

    def wait(self, key: str, limit: float) -> int:
        """0 if the key has used less than `limit`, and otherwise the seconds until some of that is given back."""
        counts, now = self._current(), trio.current_time()
        if self._totals.get(key, 0) < limit:
            return 0
        return math.ceil(next((until - now for until, whose, _ in counts if whose == key), self._seconds))

    def add(self, key: str, amount: float = 1) -> None:
        count = trio.current_time() + self._seconds, key, amount
        self._current().append(count)
        self._totals[key] = self._totals.get(key, 0) + amount
        self._file.add(*count)

    def _current(self) -> deque[Count]:
        if self._counts is None:
            self._counts = deque(self._file.load())
            for _, key, amount in self._counts:
                self._totals[key] = self._totals.get(key, 0) + amount
        while self._counts and self._counts[0][0] <= trio.current_time():
            _, key, amount = self._counts.popleft()
            if (left := self._totals.pop(key, 0) - amount) > 0:
                self._totals[key] = left
        return self._counts
