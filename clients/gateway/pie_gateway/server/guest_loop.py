"""An asyncio event loop that runs inside trio, in trio's own thread.

The loop is asyncio's own, with its own transports. Only the waiting is trio's: where the loop would block it stops,
and a trio task steps it again when a socket is ready or a timer is due. That saves handing each request to another
thread and back.
"""

import asyncio
import math
import selectors
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any

import trio

from pie_host_process.tasks import background

if TYPE_CHECKING:
    from _typeshed import FileDescriptorLike

_WAITS = {selectors.EVENT_READ: trio.lowlevel.wait_readable, selectors.EVENT_WRITE: trio.lowlevel.wait_writable}
_TIMER_SLACK_SECONDS = 0.001


class _TrioSelector(selectors.SelectSelector):
    """Has a trio task wait for each socket. It calls `on_ready` after a wait, and `on_idle` in place of one."""

    def __init__(
        self, nursery: trio.Nursery, on_ready: Callable[[], None], on_idle: Callable[[float | None], None]
    ) -> None:
        super().__init__()
        self._nursery, self._on_ready, self._on_idle = nursery, on_ready, on_idle
        self._watches: dict[int, list[trio.CancelScope]] = {}
        self._ready: list[tuple[selectors.SelectorKey, int]] = []

    def register(self, fileobj: "FileDescriptorLike", events: int, data: Any = None) -> selectors.SelectorKey:
        key = super().register(fileobj, events, data)
        scopes = self._watches[key.fd] = []
        for event in _WAITS:
            if events & event:
                scopes.append(scope := trio.CancelScope())
                self._nursery.start_soon(self._watch, key.fd, event, scope)
        return key

    def unregister(self, fileobj: "FileDescriptorLike") -> selectors.SelectorKey:
        key = super().unregister(fileobj)
        for scope in self._watches.pop(key.fd):
            scope.cancel()  # trio lets go of the descriptor at once, so it may be closed or watched anew.
        return key

    def close(self) -> None:
        for descriptor in list(self._watches):
            self.unregister(descriptor)
        super().close()

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        ready, self._ready = self._ready, []
        if not ready and timeout != 0:
            self._on_idle(timeout)
        return ready

    async def _watch(self, descriptor: int, event: int, scope: trio.CancelScope) -> None:
        with scope:
            while not scope.cancel_called:
                await _WAITS[event](descriptor)
                if not scope.cancel_called:
                    self._ready.append((self.get_key(descriptor), event))
                    self._on_ready()


class GuestLoop(asyncio.SelectorEventLoop):
    """Get one from `running`. Its callbacks may call trio's plain functions. Whoever gives it work must `step` it."""

    def __init__(self, nursery: trio.Nursery) -> None:
        super().__init__(_TrioSelector(nursery, self.step, self._rest))
        self._alarm = trio.CancelScope()
        self._alarm_at = math.inf
        nursery.start_soon(self._step_for_timers)

    @classmethod
    @asynccontextmanager
    async def running(cls) -> AsyncIterator["GuestLoop"]:
        """The loop's tasks are cancelled when the block ends."""
        async with background() as nursery:
            loop = cls(nursery)
            try:
                yield loop
            finally:
                for task in asyncio.all_tasks(loop):
                    task.cancel()
                loop.step()
                loop.close()

    def time(self) -> float:
        return trio.current_time()

    def step(self) -> None:
        """Run all that can run without waiting."""
        if not (self.is_running() or self.is_closed()):
            self.run_forever()

    def start(self, work: Coroutine[object, object, None]) -> asyncio.Task[None]:
        task = self.create_task(work)
        self.step()
        return task

    async def wait_for(self, task: asyncio.Task[None]) -> None:
        """On trio. It raises what the task raised."""
        if not task.done():
            ended = trio.Event()
            task.add_done_callback(lambda _: ended.set())
            await ended.wait()
        task.result()

    def _rest(self, seconds: float | None) -> None:
        self.stop()
        if seconds is not None and (due := self.time() + seconds) < self._alarm_at - _TIMER_SLACK_SECONDS:
            self._alarm.deadline = self._alarm_at = due

    async def _step_for_timers(self) -> None:
        while True:
            with self._alarm:
                await trio.sleep_forever()
            self._alarm, self._alarm_at = trio.CancelScope(), math.inf
            self.step()
