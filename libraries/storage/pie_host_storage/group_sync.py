"""Making appended lines outlast a power cut, with one sync of each file for all who wait."""

import contextlib
import functools
import logging
from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn

import trio

from pie_contracts import PieError
from pie_host_process import filesystem
from pie_host_process.tasks import Changes
from pie_host_storage.atomic import writing

log = logging.getLogger(__name__)


@dataclass
class _SyncRound:
    """The files that are synced together."""

    paths: set[Path] = field(default_factory=set)
    done: bool = False
    error: PieError | None = None


class GroupSync:
    """The files that have been written since their last sync. Another process may be their writer."""

    def __init__(self) -> None:
        self._next = _SyncRound()
        self._running: _SyncRound | None = None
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
        batch, self._next = self._next, _SyncRound()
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
    """Sync each file's contents, and its name in each folder above it. A missing file is skipped."""
    failure = None
    for path in paths:
        try:
            with writing(path), contextlib.suppress(FileNotFoundError):
                filesystem.sync_file(path)
                _sync_name(path)
        except PieError as error:
            failure = error
    return failure


@functools.lru_cache(maxsize=1024)
def _sync_name(path: Path) -> None:
    """Once is enough, since whoever replaces a file syncs its folder."""
    if path.parent != path:
        filesystem.sync_folder(path.parent)
        _sync_name(path.parent)
