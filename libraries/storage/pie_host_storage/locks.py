"""File locks, which give a file one writer among all processes."""

import contextlib
import os
from collections.abc import AsyncIterator
from pathlib import Path

import trio

from pie_host_process import filesystem
from pie_host_storage.atomic import writing


class Lock:
    """The right to write something. The operating system takes it back when its holder dies."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

    @classmethod
    def take(cls, path: Path) -> "Lock | None":
        """None if another process holds it."""
        with writing(path):
            descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
        if filesystem.try_lock(descriptor):
            return cls(descriptor)
        os.close(descriptor)
        return None

    def release(self) -> None:
        os.close(self._descriptor)


@contextlib.asynccontextmanager
async def locked(path: Path) -> AsyncIterator[None]:
    """Take turns at a file that every host of this user shares."""
    while not (lock := Lock.take(path.with_name(f".{path.name}.lock"))):  # noqa: ASYNC110 - Another process holds it.
        await trio.sleep(0.05)
    try:
        yield
    finally:
        lock.release()
