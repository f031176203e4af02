"""Processes' log files. Each process writes its own, so that its last output survives it and its parent."""

import contextlib
import logging
import os
import sys
from pathlib import Path

from pie_contracts import PieError
from pie_host_process import filesystem
from pie_host_storage.atomic import private_folder, write_atomically, writing

_ROTATE_BYTES = 5 * 1024 * 1024


def set_aside_if_full(path: Path) -> None:
    """It is copied and emptied, since those who write to it would follow a rename. A line written between is lost."""
    with contextlib.suppress(OSError):
        if (size := path.stat().st_size) >= _ROTATE_BYTES:
            with path.open("r+b") as file:
                file.seek(size - _ROTATE_BYTES)
                last = file.read()
                file.truncate(0)
            with contextlib.suppress(PieError):
                write_atomically(path.with_suffix(".log.1"), last, private=True)


def prepare(path: Path) -> int:
    """Make room in a log before a process is started on it. Returns where that process's lines will begin."""
    set_aside_if_full(path)
    with writing(path):
        private_folder(path.parent)
        path.touch(0o600)
        return path.stat().st_size


def write_to(path: Path) -> None:
    """From now on this process's stdout, stderr and logging, and those of its children, go to the file."""
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND | filesystem.BINARY, 0o600)
    os.dup2(descriptor, 1)
    os.dup2(descriptor, 2)
    os.close(descriptor)
    sys.stdout = sys.stderr  # Which is not held back in a buffer.
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("httpx").setLevel(logging.WARNING)  # It logs each URL, and a URL may hold a key.
    logging.getLogger("watchfiles").setLevel(logging.WARNING)


def tail(path: Path, *, lines: int, start: int = 0) -> str:
    try:
        with path.open("rb") as file:
            size = path.stat().st_size
            file.seek(max(start if start <= size else 0, size - 1000 * lines))  # It may have been emptied since.
            return "\n".join(file.read().decode(errors="replace").splitlines()[-lines:])
    except OSError:
        return ""
