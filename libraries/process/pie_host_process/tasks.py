"""Small additions to trio."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from contextvars import copy_context

import trio

_MAX_IDLE_TASKS = 64

Job = Callable[[trio.CancelScope], Awaitable[None]]


@asynccontextmanager
async def background() -> AsyncIterator[trio.Nursery]:
    """A nursery whose tasks end with the block, and which lets a lone exception out as itself, not in a group."""
    try:
        async with trio.open_nursery() as nursery:
            yield nursery
            nursery.cancel_scope.cancel()
    except BaseExceptionGroup as group:
        if len(group.exceptions) > 1:
            raise
        error = group.exceptions[0]
    else:
        return
    raise error


@asynccontextmanager
async def outlasting(service: Callable[[], Awaitable[None]]) -> AsyncIterator[None]:
    """Run a service until the block has ended. A cancelled block can still use it to tidy up."""
    scope = trio.CancelScope(shield=True)

    async def run() -> None:
        with scope:
            await service()

    async with background() as nursery:
        nursery.start_soon(run)
        try:
            yield
        finally:
            scope.cancel()


class Changes:
    """Lets any number of tasks wait for shared state to change."""

    def __init__(self) -> None:
        self._waiting = trio.lowlevel.ParkingLot()

    def announce(self) -> None:
        if self._waiting:
            self._waiting.unpark_all()

    async def next(self) -> None:
        await self._waiting.park()

    async def until(self, condition: Callable[[], object]) -> None:
        while not condition():
            await self._waiting.park()


class TaskPool:
    """Runs jobs in a nursery, each in a task and a cancel scope that an earlier job may have used.

    To make those two costs more than a small call does. A task whose scope was cancelled is not used again.
    """

    def __init__(self, nursery: trio.Nursery) -> None:
        self._nursery = nursery
        self._idle: dict[trio.CancelScope, trio.lowlevel.Task] = {}
        self._jobs: dict[trio.CancelScope, Job] = {}

    def start_soon(self, job: Job) -> trio.CancelScope:
        """The job is given the scope that it runs in, which is its own only until it ends."""
        if self._idle:
            scope, task = self._idle.popitem()
            task.context = copy_context()  # As a new task would get, so that no job sees another's variables.
            trio.lowlevel.reschedule(task)
        else:
            self._nursery.start_soon(self._work, scope := trio.CancelScope())
        self._jobs[scope] = job
        return scope

    async def _work(self, scope: trio.CancelScope) -> None:
        def stop_waiting(_raise_cancel: object) -> trio.lowlevel.Abort:
            del self._idle[scope]
            return trio.lowlevel.Abort.SUCCEEDED

        task = trio.lowlevel.current_task()
        with scope:
            await self._jobs.pop(scope)(scope)
            while len(self._idle) < _MAX_IDLE_TASKS:
                self._idle[scope] = task
                await trio.lowlevel.wait_task_rescheduled(stop_waiting)
                await self._jobs.pop(scope)(scope)
