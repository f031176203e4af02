"""Locking, replacing and syncing files, which each operating system does its own way."""

import contextlib
import os
import sys
import time
from pathlib import Path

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

    def replace_file(draft: Path, path: Path) -> None:
        """Windows refuses while either file is open, as it is for a moment in a reader or a virus scanner."""
        for attempt in range(8):
            with contextlib.suppress(PermissionError):
                draft.replace(path)
                return
            time.sleep(0.004 * 2**attempt)
        draft.replace(path)

    def sync_folder(folder: Path) -> None:
        """Windows cannot open a folder to sync it."""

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
        draft.replace(path)

    def sync_folder(folder: Path) -> None:
        """Make a rename in this folder outlast a power cut."""
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            with contextlib.suppress(OSError):  # Some network file systems refuse.
                os.fsync(descriptor)
        finally:
            os.close(descriptor)
