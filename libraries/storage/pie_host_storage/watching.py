"""Noticing that a few files have been saved."""

import contextlib
import zlib
from collections.abc import Callable, Iterable
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

import trio

from pie_host_storage.folder_guard import has_left

_POLL_SECONDS = 0.15
_MAX_COMPARED_BYTES = 1 << 20

T = TypeVar("T")
Version = tuple[int, ...]
Versions = dict[Path, Version]


def version_of(path: Path) -> Version:
    """It changes when the file does, and is empty if there is none."""
    try:
        status = path.stat()
    except OSError:
        return ()
    contents = 0
    # Where times are kept in whole seconds, only the contents tell two quick saves apart.
    if not status.st_mtime_ns % 10**9 and status.st_size <= _MAX_COMPARED_BYTES and path.is_file():
        with contextlib.suppress(OSError):
            contents = zlib.crc32(path.read_bytes())
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns, contents


def versions_of(paths: Iterable[Path]) -> Versions:
    """Those that do not exist are left out."""
    return {path: version for path in paths if (version := version_of(path))}


def cached_until_changed(read: Callable[..., T], size: int) -> Callable[..., T]:
    """`read`, whose first argument is a path, with its latest results kept for as long as that file is unchanged."""
    by_version = lru_cache(size)(lambda _version, *arguments: read(*arguments))
    return lambda path, *rest: by_version(version_of(path), path, *rest)


async def next_versions(paths: Callable[[], Iterable[Path]], known: Versions) -> Versions:
    """Wait until the files differ from `known`, and have then been still for a moment.

    It polls, which also works for a folder that does not exist yet, on a network drive, and through links.
    """
    seen = known
    while True:
        await trio.sleep(_POLL_SECONDS)
        earlier, seen = seen, versions_of(paths())
        if seen == earlier != known and not has_left():
            return seen
