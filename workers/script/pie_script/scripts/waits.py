"""What a script is waiting for, counted in its own frames. No I/O."""

from dataclasses import dataclass

TIMER = -1
"""In place of a request's id: the script's earliest timer."""


@dataclass
class _Wait:
    length: int
    due: int | None = None


class Waits:
    """A script's open waits. Each is counted from when the world's frame is next known, which may be a little later."""

    def __init__(self) -> None:
        self.frame = 0
        self._waits: dict[int, _Wait] = {}

    def __len__(self) -> int:
        return len(self._waits)

    def add(self, key: int, frames: int) -> None:
        self._waits[key] = _Wait(frames)

    def discard(self, key: int) -> None:
        self._waits.pop(key, None)

    @property
    def uncounted(self) -> bool:
        return any(wait.due is None for wait in self._waits.values())

    def count_from(self, frame: int) -> None:
        for wait in self._waits.values():
            if wait.due is None:
                wait.due = frame + wait.length

    @property
    def next_due(self) -> int | None:
        return min((wait.due for wait in self._waits.values() if wait.due is not None), default=None)

    def take_due(self) -> list[int]:
        """The keys of the waits that are over, in the order in which they began."""
        over = [key for key, wait in self._waits.items() if wait.due is not None and wait.due <= self.frame]
        for key in over:
            del self._waits[key]
        return over
