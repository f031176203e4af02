"""What a file system knows of a folder besides its path. None of it is in a repository or a zip."""

import contextlib
import ctypes
import functools
import os
import struct
import sys
from collections import deque
from collections.abc import Callable
from pathlib import Path

from pie_host_storage.folder_guard import file_id

_TAG = "user.pie.project"
_TAG_BYTES = 64
_MAX_SEARCHED = 5_000
_FILE_NAMED_STREAMS = 0x40000
_AT_FDCWD, _STATX_BTIME, _STATX_BYTES, _BTIME_OFFSET = -100, 0x800, 256, 80


@functools.cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None)


def birth_time(path: Path) -> int | None:
    """In nanoseconds. None if the file system keeps none."""
    with contextlib.suppress(OSError):
        if sys.platform == "win32":
            return getattr(status := path.stat(), "st_birthtime_ns", status.st_ctime_ns)
        if sys.platform == "darwin":
            return max(0, int(path.stat().st_birthtime * 1e9)) or None
        # Python's `stat` does not ask for it on Linux.
        status, statx = ctypes.create_string_buffer(_STATX_BYTES), getattr(_libc(), "statx", None)
        if statx and statx(_AT_FDCWD, os.fsencode(path), 0, _STATX_BTIME, status) == 0:
            seconds, nanoseconds = struct.unpack_from("qI", status, _BTIME_OFFSET)
            known = struct.unpack_from("I", status)[0] & _STATX_BTIME
            return seconds * 10**9 + nanoseconds if known and seconds > 0 else None
    return None


def serial(path: Path) -> str | None:
    """Its inode and birth time: a device's number can change at a boot, and an inode alone is soon reused.

    On Windows it is the file's id. NTFS never reuses one, whereas a new file may take over a creation time.
    """
    if not (found := file_id(path)) or os.name == "nt":
        return found
    return f"{found.partition('-')[2]}@{birth_time(path) or ''}"


def read_tag(folder: Path) -> str | None:
    """A tag is an extended attribute, or on Windows a named stream. A move to another disk takes it along."""
    try:
        if sys.platform == "win32":
            with Path(f"{folder}:{_TAG}").open("rb") as stream:
                tag = stream.read(_TAG_BYTES)
        elif sys.platform == "darwin":
            value = ctypes.create_string_buffer(_TAG_BYTES)
            size = _libc().getxattr(os.fsencode(folder), _TAG.encode(), value, ctypes.c_size_t(_TAG_BYTES), 0, 0)
            tag = value.raw[: max(0, size)]
        else:
            tag = os.getxattr(folder, _TAG)[:_TAG_BYTES]
        return tag.decode("ascii") or None
    except (OSError, ValueError):
        return None


def write_tag(folder: Path, tag: str) -> str | None:
    """Returns the tag that the folder has now. It may be read-only, or on a disk that keeps none."""
    value = tag.encode()
    with contextlib.suppress(OSError):
        if sys.platform == "win32":
            flags = ctypes.c_ulong()
            root = os.path.join(folder.anchor, "")  # noqa: PTH118 - it must end with a backslash
            ctypes.windll.kernel32.GetVolumeInformationW(root, None, 0, None, None, ctypes.byref(flags), None, 0)
            if flags.value & _FILE_NAMED_STREAMS:
                Path(f"{folder}:{_TAG}").write_bytes(value)
        elif sys.platform == "darwin":
            _libc().setxattr(os.fsencode(folder), _TAG.encode(), value, ctypes.c_size_t(len(value)), 0, 0)
        else:
            os.setxattr(folder, _TAG, value)
    return read_tag(folder)


def _path_of(descriptor: int) -> Path:
    if sys.platform == "darwin":
        import fcntl

        return Path(os.fsdecode(fcntl.fcntl(descriptor, fcntl.F_GETPATH, bytes(1024)).partition(b"\0")[0]))
    return Path(f"/proc/self/fd/{descriptor}").readlink()


def search_near(old: Path, is_it: Callable[[Path], bool]) -> Path | None:
    """Look for a folder that was at this path, under what is left of the path, the shallowest first."""
    waiting, seen = deque([next((parent for parent in old.parents if parent.is_dir()), old)]), 0
    while waiting and seen < _MAX_SEARCHED:
        with contextlib.suppress(OSError), os.scandir(waiting.popleft()) as entries:
            for entry in entries:
                seen += 1
                if entry.is_dir(follow_symlinks=False):
                    if is_it(folder := Path(entry.path)):
                        return folder
                    waiting.append(folder)
    return None


class HeldFolder:
    """An open folder, which can be found again after it or a parent has been renamed."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._descriptor = None
        with contextlib.suppress(OSError):  # Windows opens no folder. Elsewhere this also keeps its inode from reuse.
            self._descriptor = os.open(path, getattr(os, "O_PATH", os.O_RDONLY))
        self.id = file_id(path) or ""

    def locate(self) -> Path | None:
        """Where it is now, by its real path. None if it has been deleted, as it is by a move to another disk."""
        # A rename from above can come between asking for the path and checking it.
        for _ in range(3 if self._descriptor is not None else 1):
            path = self.path
            with contextlib.suppress(OSError):
                path = self.path if self._descriptor is None else _path_of(self._descriptor)
            if file_id(path) == self.id:
                self.path = Path(os.path.realpath(path))
                return self.path
        found = search_near(self.path, lambda folder: file_id(folder) == self.id)
        self.path = found or self.path
        return found

    def close(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None
