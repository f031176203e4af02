"""Taking turns at a file that every host of this user shares."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import trio

from pie_sdk.storage import Lock


@asynccontextmanager
async def locked(path: Path) -> AsyncIterator[None]:
    while not (lock := Lock.take(path.with_name(f".{path.name}.lock"))):  # noqa: ASYNC110 - Another process holds it.
        await trio.sleep(0.05)
    try:
        yield
    finally:
        lock.release()
