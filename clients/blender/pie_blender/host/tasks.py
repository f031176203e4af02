"""Coroutines that the main thread advances a step at a time, since it must never block.

No bpy object may be held across an `await`: the artist can undo or open a file meanwhile, which frees them all.
"""

import time
import types
from collections.abc import Coroutine, Generator
from typing import Any

from .connection import FutureResult

Task = Coroutine[None, None, Any]


@types.coroutine
def next_pump() -> Generator[None, None, None]:
    yield


async def sleep(seconds: float) -> None:
    until = time.monotonic() + seconds
    while time.monotonic() < until:
        await next_pump()


async def outcome(reply: FutureResult) -> Any:
    while not reply.done():
        await next_pump()
    return reply.result()
