"""Telling the caller what is new in a reply: at once when it comes slowly, and in batches when it comes fast."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

import trio

from pie_contracts.llm import Delta
from pie_llm.reply import Reply
from pie_sdk.tasks import Changes, background

_PAUSE_SECONDS = 0.025


@asynccontextmanager
async def reporting(reply: Reply, report: Callable[[list[Delta]], None]) -> AsyncIterator[None]:
    """However the block ends, everything that was written has been reported by then."""
    growth = Changes()
    reply.on_growth = growth.announce

    async def keep_reporting() -> None:
        while True:
            while deltas := reply.take_deltas():
                report(deltas)
                await trio.sleep(_PAUSE_SECONDS)
            await growth.next()

    try:
        async with background() as nursery:
            nursery.start_soon(keep_reporting)
            yield
    finally:
        if deltas := reply.take_deltas():
            report(deltas)
