"""Small additions to trio."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

import trio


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
