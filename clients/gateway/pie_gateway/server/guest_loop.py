"""An asyncio event loop that runs inside trio, for uvicorn's tasks.

A loop in a second thread, or trio in guest mode, would pass every request between threads. This one has no I/O of its
own, so it never has to wait: a trio task runs it until it is idle, and goes on.
"""

import asyncio
import selectors
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

import trio

T = TypeVar("T")


class _IdleSelector(selectors.SelectSelector):
    """A selector that calls `on_idle` where another would block."""

    def __init__(self, on_idle: Callable[[], None]) -> None:
        super().__init__()
        self._on_idle = on_idle

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        if timeout != 0:
            self._on_idle()
        return []


class GuestLoop(asyncio.SelectorEventLoop):
    """A loop on trio's clock whose `run_forever` returns once it is idle. Its timers fire only while it is run."""

    def __init__(self) -> None:
        super().__init__(_IdleSelector(self.stop))

    def time(self) -> float:
        return trio.current_time()

    def start(self, coroutine: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Start a task, and run it and all that it wakes as far as they can go now."""
        task = self.create_task(coroutine)
        self.run_forever()
        return task
