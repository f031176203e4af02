"""Telling the caller what is new in a reply: at once when it comes slowly, and in batches when it comes fast."""

import math
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

import trio

from pie_contracts.workers.llm import Delta
from pie_host_process.tasks import Changes, background
from pie_llm.reply.builder import ReplyBuilder

_PAUSE_SECONDS = 0.025
_STALL_SECONDS = 0.3


@asynccontextmanager
async def reporting(reply: ReplyBuilder, report: Callable[[list[Delta]], None]) -> AsyncIterator[None]:
    """However the block ends, everything that is safe to show has been reported by then."""
    growth = Changes()
    reply.on_growth = growth.announce

    async def keep_reporting() -> None:
        while True:
            while deltas := reply.take_deltas():
                report(deltas)
                await trio.sleep(_PAUSE_SECONDS)
            with trio.move_on_after(_STALL_SECONDS if reply.think_tags == "unknown" else math.inf) as waiting:
                await growth.next()
            if waiting.cancelled_caught:
                reply.stop_holding_unknown()

    try:
        async with background() as nursery:
            nursery.start_soon(keep_reporting)
            yield
    finally:
        reply.stop_holding_unknown()
        if deltas := reply.take_deltas():
            report(deltas)
