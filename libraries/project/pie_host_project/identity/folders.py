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


@functools.cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None)


if sys.platform == "win32":
    _FILE_NAMED_STREAMS = 0x40000

    def birth_time(path: Path) -> int | None:
        """In nanoseconds."""
        try:
            status = path.stat()
        except OSError:
            return None
        return getattr(status, "st_birthtime_ns", status.st_ctime_ns)

    def serial(path: Path) -> str | None:
        """NTFS never gives a file's id to another, whereas a new file may take over a creation time."""
        return file_id(path)

    def _get_tag(folder: Path) -> bytes:
        with Path(f"{folder}:{_TAG}").open("rb") as stream:
            return stream.read(_TAG_BYTES)

    def _set_tag(folder: Path, tag: bytes) -> None:
        flags = ctypes.c_ulong()
        root = os.path.join(folder.anchor, "")  # noqa: PTH118 - it must end with a backslash
        ctypes.windll.kernel32.GetVolumeInformationW(root, None, 0, None, None, ctypes.byref(flags), None, 0)
        if flags.value & _FILE_NAMED_STREAMS:
            Path(f"{folder}:{_TAG}").write_bytes(tag)

    def _hold(folder: Path) -> int | None:
        return None

    def _path_of(descriptor: int) -> Path:
        raise OSError

else:

    def serial(path: Path) -> str | None:
        """With no device, whose number can change at a boot. An inode alone is soon given to another file."""
        if not (found := file_id(path)):
            return None
        return f"{found.partition('-')[2]}@{birth_time(path) or ''}"

    def _hold(folder: Path) -> int | None:
        return os.open(folder, getattr(os, "O_PATH", os.O_RDONLY))

    if sys.platform == "darwin":
        import fcntl

        def birth_time(path: Path) -> int | None:
            """In nanoseconds."""
            try:
                return max(0, int(path.stat().st_birthtime * 1e9)) or None
            except OSError:
                return None

        def _get_tag(folder: Path) -> bytes:
            value = ctypes.create_string_buffer(_TAG_BYTES)
            size = _libc().getxattr(os.fsencode(folder), _TAG.encode(), value, ctypes.c_size_t(_TAG_BYTES), 0, 0)
            return value.raw[: max(0, size)]

        def _set_tag(folder: Path, tag: bytes) -> None:
            _libc().setxattr(os.fsencode(folder), _TAG.encode(), tag, ctypes.c_size_t(len(tag)), 0, 0)

        def _path_of(descriptor: int) -> Path:
            return Path(os.fsdecode(fcntl.fcntl(descriptor, fcntl.F_GETPATH, bytes(1024)).partition(b"\0")[0]))

    else:
        _AT_FDCWD, _STATX_BTIME, _STATX_BYTES, _BTIME_OFFSET = -100, 0x800, 256, 80

        def birth_time(path: Path) -> int | None:
            """In nanoseconds. None if the file system keeps none. Python's `stat` does not ask for it on Linux."""
            status, statx = ctypes.create_string_buffer(_STATX_BYTES), getattr(_libc(), "statx", None)
            if not statx or statx(_AT_FDCWD, os.fsencode(path), 0, _STATX_BTIME, status):
                return None
            seconds, nanoseconds = struct.unpack_from("qI", status, _BTIME_OFFSET)
            known = struct.unpack_from("I", status)[0] & _STATX_BTIME
            return seconds * 10**9 + nanoseconds if known and seconds > 0 else None

        def _get_tag(folder: Path) -> bytes:
            return os.getxattr(folder, _TAG)

        def _set_tag(folder: Path, tag: bytes) -> None:
            os.setxattr(folder, _TAG, tag)

        def _path_of(descriptor: int) -> Path:
            return Path(f"/proc/self/fd/{descriptor}").readlink()


def read_tag(folder: Path) -> str | None:
    """A tag is an extended attribute, or on Windows a named stream. A move to another disk takes it along."""
    try:
        return _get_tag(folder)[:_TAG_BYTES].decode("ascii") or None
    except (OSError, ValueError):
        return None


def write_tag(folder: Path, tag: str) -> str | None:
    """Returns the tag that the folder has now. It may be read-only, or on a disk that keeps none."""
    with contextlib.suppress(OSError):
        _set_tag(folder, tag.encode())
    return read_tag(folder)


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
        with contextlib.suppress(OSError):
            self._descriptor = _hold(path)  # Which also keeps its inode from being given to another.
        self.id = file_id(path) or ""

    def locate(self) -> Path | None:
        """Where it is now, by its real path. None if it has been deleted, as it is by a move to another disk."""
        # A rename from above can come between asking for the path and checking it.
        for _ in range(3 if self._descriptor is not None else 1):
            found: Path | None = self.path
            with contextlib.suppress(OSError):
                found = self.path if self._descriptor is None else _path_of(self._descriptor)
            if found and file_id(found) == self.id:
                self.path = Path(os.path.realpath(found))
                return self.path
        found = search_near(self.path, lambda folder: file_id(folder) == self.id)
        self.path = found or self.path
        return found

    def close(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None
