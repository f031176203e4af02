"""The end of the host's logs."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path

from pie_contracts.workers.files import MAX_BYTES

_MAX_SCANNED_BYTES = 16 * 1024 * 1024
_TIME = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d,\d{3}")


def last_lines(paths: Iterable[Path], contains: str | None, count: int, *, named: bool) -> list[str]:
    """The last lines that have the text, merged by time. With `named`, each starts with its log's name."""
    wanted = (contains or "").casefold()
    found: list[tuple[str, str]] = []
    for path in paths:
        prefix = f"[{path.stem}] " if named else ""
        matching = ((time, prefix + line) for time, line in _timed_lines(path) if wanted in line.casefold())
        found += deque(matching, maxlen=count)
    return [line for _, line in sorted(found, key=lambda entry: entry[0])[-count:]]


def _timed_lines(path: Path) -> Iterator[tuple[str, str]]:
    """A line with no time of its own, as in a traceback, stays with the one before it."""
    time = ""
    try:
        with path.open("rb") as file:
            file.seek(max(0, path.stat().st_size - _MAX_SCANNED_BYTES))
            while data := file.readline(MAX_BYTES):
                line = data.decode(errors="replace").rstrip("\r\n")
                time = stamp[0] if (stamp := _TIME.match(line)) else time
                yield time, line
    except FileNotFoundError:  # It was rotated meanwhile.
        return
