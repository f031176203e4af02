"""Noticing that a few files have been saved."""

import zlib
from collections.abc import Callable, Iterable
from pathlib import Path

import trio

_POLL_SECONDS = 0.15

Versions = dict[Path, tuple[int, ...]]


def versions_of(paths: Iterable[Path]) -> Versions:
    """Those that do not exist are left out."""
    found: Versions = {}
    for path in paths:
        try:
            status = path.stat()
            # Where times are kept in whole seconds, only the contents tell two quick saves apart.
            coarse = not status.st_mtime_ns % 10**9 and path.is_file()
            contents = zlib.crc32(path.read_bytes()) if coarse else 0
        except OSError:
            continue
        found[path] = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns, contents)
    return found


async def next_versions(paths: Callable[[], Iterable[Path]], known: Versions) -> Versions:
    """Wait until the files differ from `known`, and have then been still for a moment.

    It polls, which also works for a folder that does not exist yet, on a network drive, and through links.
    """
    seen = known
    while True:
        await trio.sleep(_POLL_SECONDS)
        earlier, seen = seen, versions_of(paths())
        if seen == earlier != known:
            return seen
