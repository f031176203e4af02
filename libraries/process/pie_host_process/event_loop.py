"""Time that stands still while the process does, so that a laptop's sleep or a SIGSTOP uses up no deadline."""

from collections.abc import Awaitable, Callable
from time import perf_counter
from typing import TypeVar, TypeVarTuple

import trio

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

_MAX_SLEEP_SECONDS = 0.5
_PAUSE_SECONDS = 1


class AwakeClock(trio.abc.Clock):
    """A monotonic clock that leaves out pauses of the process.

    The event loop reads it at least twice a second, so a longer gap between two readings is a pause. Code that blocks
    the loop looks the same, and is timed from outside, by the kernel or the keeper.
    """

    def __init__(self) -> None:
        self._read_at = perf_counter()
        self._paused = 0.0

    def start_clock(self) -> None:
        pass

    def current_time(self) -> float:
        now = perf_counter()
        if now - self._read_at > _PAUSE_SECONDS:
            self._paused += now - self._read_at - _MAX_SLEEP_SECONDS
        self._read_at = now
        return now - self._paused

    def deadline_to_sleep_time(self, deadline: float) -> float:
        return min(deadline - self.current_time(), _MAX_SLEEP_SECONDS)


def run(function: Callable[[*Arguments], Awaitable[T]], *arguments: *Arguments) -> T:
    """`trio.run` on that clock."""
    return trio.run(function, *arguments, clock=AwakeClock())
