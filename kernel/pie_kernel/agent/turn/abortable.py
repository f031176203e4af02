"""The calls and waits of a turn or a compaction, which `chat_abort` cuts short."""

from typing import Any

import trio

from pie_kernel.calls.call import RoutedCall
from pie_kernel.calls.level_binding import LevelBinding
from pie_kernel.calls.path import CallPath


class Abortable:
    """A run of calls and waits that can be cut short. A call that is cut short still says what became of it."""

    def __init__(self, path: CallPath) -> None:
        self.aborted = False
        self.binding = LevelBinding(path.open_place())
        self.path = path
        self._calls: set[RoutedCall] = set()
        self._wait: trio.CancelScope | None = None

    def abort(self) -> None:
        self.aborted = True
        self.stop_waiting()
        for call in self._calls:
            call.cancel()

    def stop_waiting(self) -> None:
        if self._wait:
            self._wait.cancel()

    async def call(self, call: RoutedCall) -> Any:
        if self.aborted:
            call.cancel()
        call.binding = self.binding
        self._calls.add(call)
        try:
            return await self.path.run(call)
        finally:
            self._calls.remove(call)

    async def wait(self, seconds: float) -> bool:
        """False if it was cut short."""
        with trio.CancelScope() as self._wait:
            await trio.sleep(0 if self.aborted else seconds)
            return not self.aborted
        return False
