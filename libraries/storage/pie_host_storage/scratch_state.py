"""The state of a host that stores nothing: a temporary folder, which the next host clears if this one is killed."""

import contextlib
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from pie_contracts import PieError
from pie_host_storage.locks import Lock

_NAME = re.compile(r"pie-\w{8}")
_LOCKS = ("scratch.lock", "host.lock")


@contextlib.contextmanager
def scratch_state() -> Iterator[Path]:
    clear_abandoned()
    with tempfile.TemporaryDirectory(prefix="pie-", ignore_cleanup_errors=True) as name, contextlib.ExitStack() as held:
        if lock := Lock.take(Path(name, _LOCKS[0])):
            held.callback(lock.release)
        yield Path(name)


def clear_abandoned() -> None:
    """Those in which a host has run, and whose locks nobody holds."""
    with contextlib.suppress(OSError), os.scandir(tempfile.gettempdir()) as entries:
        for entry in (each for each in entries if _NAME.fullmatch(each.name)):
            with contextlib.suppress(OSError, PieError):
                ours = sys.platform == "win32" or entry.stat(follow_symlinks=False).st_uid == os.getuid()
                if ours and entry.is_dir(follow_symlinks=False) and _is_abandoned(Path(entry.path)):
                    shutil.rmtree(entry.path, ignore_errors=True)


def _is_abandoned(state: Path) -> bool:
    if not (state / _LOCKS[1]).is_file():
        return False
    for name in _LOCKS:
        if not (lock := Lock.take(state / name)):
            return False
        lock.release()
    return True
