"""Running a command on trio until it is done, or is told to stop."""

import sys
import threading
from collections.abc import Awaitable, Callable
from typing import TypeVar

import trio

from pie_host_process import event_loop, system
from pie_host_process.tasks import background

T = TypeVar("T")


def run_until_signal(work: Callable[[], Awaitable[T]], signal_status: int | None = None) -> T:
    """Its result. Ctrl-C cancels the work, so that what it started is stopped in order, and then ends the process."""
    if threading.current_thread() is not threading.main_thread():  # Signals are that thread's to handle.
        return event_loop.run(work)
    results: list[T] = []

    async def run() -> None:
        results.append(await work())

    status = event_loop.run(until_signal, run, signal_status)
    if status or not results:
        sys.exit(status)
    return results[0]


async def until_signal(work: Callable[[], Awaitable[None]], signal_status: int | None = None) -> int:
    """The exit status."""
    status = 0
    with trio.open_signal_receiver(*system.STOP_SIGNALS) as signals:
        async with background() as nursery:

            async def cancel_on_signal() -> None:
                nonlocal status
                number = await anext(signals)
                status = 128 + number if signal_status is None else signal_status
                nursery.cancel_scope.cancel()

            nursery.start_soon(cancel_on_signal)
            await work()
    return status
