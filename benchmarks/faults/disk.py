"""A disk that can be filled: a small tmpfs in a mount namespace of our own, or else a limit on the size of files."""

import contextlib
import os
import shutil
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

import psutil

_MOUNT = 'mount -t tmpfs -o size=384m,mode=700 faults "$0" && exec "$@"'
_MARGIN_BYTES = 4 * 1024 * 1024
_PAGE = bytes(4096)


def on_a_tmpfs(folder: Path) -> list[str] | None:
    """What to put before a command so that it alone sees a tmpfs at `folder`. None if this machine forbids that."""
    for rights in [], ["--map-root-user"]:
        prefix = ["unshare", "--mount", *rights, "sh", "-c", _MOUNT, str(folder)]
        if shutil.which("unshare") and not subprocess.run([*prefix, "true"], capture_output=True).returncode:
            return prefix
    return None


class Tmpfs:
    """Fills a real file system."""

    method = "ENOSPC on a tmpfs"

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @contextlib.contextmanager
    def nearly_full(self) -> Iterator[Callable[[], None]]:
        """Gives a quick way to take the last of the room. All of it is free again after the block."""
        path = self._folder / "ballast"
        with path.open("ab", buffering=0) as ballast:

            def fill() -> None:
                with contextlib.suppress(OSError):
                    os.posix_fallocate(ballast.fileno(), path.stat().st_size, shutil.disk_usage(self._folder).free)
                with contextlib.suppress(OSError):
                    while True:
                        ballast.write(_PAGE)

            try:
                os.posix_fallocate(ballast.fileno(), 0, max(1, shutil.disk_usage(self._folder).free - _MARGIN_BYTES))
                yield fill
            finally:
                path.unlink()


class SizeLimit:
    """Stands in for a full disk where no tmpfs can be mounted."""

    method = "EFBIG from RLIMIT_FSIZE"

    def __init__(self, processes: Callable[[], list[psutil.Process]]) -> None:
        self._processes = processes

    @contextlib.contextmanager
    def nearly_full(self) -> Iterator[Callable[[], None]]:
        known, (usual, most) = self._processes(), psutil.Process().rlimit(psutil.RLIMIT_FSIZE)

        def limit(processes: list[psutil.Process], size: int) -> None:
            for process in processes:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.rlimit(psutil.RLIMIT_FSIZE, (size, most))

        try:
            yield lambda: limit(known, 0)
        finally:
            limit(known, usual)
            limit(self._processes(), usual)  # Those that were started meanwhile have inherited it.
