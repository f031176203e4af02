"""Locking, replacing and syncing files, which each operating system does its own way."""

import contextlib
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

if sys.platform == "win32":
    import msvcrt
    import stat

    BINARY = os.O_BINARY

    def try_lock(descriptor: int) -> bool:
        # Windows locks stop readers too, so lock a byte far past the end.
        os.lseek(descriptor, 1 << 30, os.SEEK_SET)
        try:
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        except OSError:
            return False
        return True

    def copy_file_flags(path: Path, draft: Path) -> bool:
        """Give a file's replacement its flags, such as hidden. False if the two differ in who may use them."""
        import win32api
        import win32security

        def access_list(file: Path) -> object:
            part = win32security.DACL_SECURITY_INFORMATION
            found = win32security.GetFileSecurity(str(file), part)
            return win32security.ConvertSecurityDescriptorToStringSecurityDescriptor(found, 1, part)

        try:
            win32api.SetFileAttributes(str(draft), path.stat().st_file_attributes | stat.FILE_ATTRIBUTE_ARCHIVE)
            return access_list(path) == access_list(draft)
        except win32api.error:  # Some disks keep neither.
            return True
else:
    import fcntl

    BINARY = 0

    def try_lock(descriptor: int) -> bool:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True


def replace_file(draft: Path, path: Path) -> None:
    _despite_readers(lambda: draft.replace(path))


def sync_file(path: Path) -> None:
    _sync(_despite_readers(lambda: os.open(path, os.O_WRONLY)))  # Windows syncs only what is open for writing.


def sync_folder(folder: Path) -> None:
    """Make a rename in it outlast a power cut, where that can be done: Windows and some network disks refuse."""
    with contextlib.suppress(OSError):
        _sync(os.open(folder, os.O_RDONLY))


def _sync(descriptor: int) -> None:
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _despite_readers(attempt: Callable[[], T]) -> T:
    """Windows refuses for a moment while a file is being replaced, or is open in a reader or a virus scanner."""
    for tries in range(8 if sys.platform == "win32" else 0):
        with contextlib.suppress(PermissionError):
            return attempt()
        time.sleep(0.004 * 2**tries)
    return attempt()
