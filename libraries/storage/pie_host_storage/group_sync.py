"""Making appended lines outlast a power cut, with one sync of each file for all who wait."""

import contextlib
import functools
import logging
import os
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn

import trio

from pie_contracts import PieError
from pie_host_process import filesystem
from pie_host_process.tasks import Changes
from pie_host_storage.atomic import writing

log = logging.getLogger(__name__)

_OPEN_TRIES = 5


@dataclass
class _Batch:
    """The files that are synced together."""

    paths: set[Path] = field(default_factory=set)
    done: bool = False
    error: PieError | None = None


class GroupSync:
    """The files that have been written since their last sync. Another process may be their writer."""

    def __init__(self) -> None:
        self._next = _Batch()
        self._running: _Batch | None = None
        self._noted = Changes()
        self._ended = Changes()

    def note(self, path: Path) -> None:
        self._next.paths.add(path)
        self._noted.announce()

    async def wait(self) -> None:
        """Until all that was noted before now is on the disk. It cannot be cancelled."""
        for batch in [each for each in (self._running, self._next) if each and each.paths]:
            with trio.CancelScope(shield=True):
                while not batch.done:
                    await (self._ended.next() if self._running else self._run_next())
            if batch.error:
                raise PieError.from_failure(batch.error.failure())

    async def _run_next(self) -> None:
        batch, self._next = self._next, _Batch()
        self._running = batch
        try:
            batch.error = await trio.to_thread.run_sync(_sync_all, batch.paths)
        finally:
            batch.done, self._running = True, None
            self._ended.announce()

    async def keep_synced(self, seconds: float) -> NoReturn:
        """Sync what nobody waits for, this long after it was written."""
        while True:
            await self._noted.until(lambda: self._next.paths)
            await trio.sleep(seconds)
            try:
                await self.wait()
            except PieError as error:
                log.warning("%s", error)


def _sync_all(paths: set[Path]) -> PieError | None:
    failure = None
    for path in paths:
        try:
            _sync_file(path)
        except PieError as error:
            failure = error
    return failure


def _sync_file(path: Path) -> None:
    """Sync its contents, and its name in each folder above it. A missing file is skipped."""
    with writing(path), contextlib.suppress(FileNotFoundError):
        descriptor = _open(path)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
        _sync_name(path)


def _open(path: Path) -> int:
    """For writing, which Windows needs for a sync, and refuses for a moment while the file is being replaced."""
    for attempt in range(_OPEN_TRIES):
        with contextlib.suppress(PermissionError):
            return os.open(path, os.O_WRONLY)
        time.sleep(0.004 * 2**attempt)
    return os.open(path, os.O_WRONLY)


@functools.lru_cache(maxsize=1024)
def _sync_name(path: Path) -> None:
    """Once is enough, since whoever replaces a file syncs its folder."""
    if path.parent != path:
        with contextlib.suppress(OSError):  # A folder that we may not read is not one that we made.
            filesystem.sync_folder(path.parent)
        _sync_name(path.parent)
