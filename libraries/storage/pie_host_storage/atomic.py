"""Writing and deleting files so that a crash leaves the old state or the new, with errors that name the file."""

import contextlib
import functools
import io
import itertools
import os
import secrets
import stat
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from pie_contracts import ErrorCode, PieError
from pie_host_process import filesystem, system
from pie_host_storage import folder_guard
from pie_host_storage.paths import real

_DRAFT = ".pie-draft"


def private_folder(path: Path) -> Path:
    """Make the folder and any missing parent, for this user alone."""
    if not path.is_dir():
        private_folder(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)
    return path


@contextlib.contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn the operating system's refusal into an error that names the file."""
    try:
        yield
    except OSError as error:
        raise PieError(ErrorCode.STORAGE_FAILED, f"Cannot write {path}: {error.strerror or error}.") from error


def write_atomically(path: Path, data: bytes, *, private: bool = False) -> None:
    """A reader, or a crash, finds the old file or the new one and never a mixture."""
    with drafted(path, data, private=private) as replace:
        replace()


@contextlib.contextmanager
def drafted(path: Path, data: bytes, *, private: bool = False) -> Iterator[Callable[[], None]]:
    """Write beside the file, and give the function that puts the draft in its place.

    A `private` file is the host's own. Any other is a user's: it keeps its links, owner, mode and extended attributes,
    and is refused if it is read-only. If a new file could not have all of those, the old one is overwritten in place,
    which is not atomic.
    """
    path = real(path)  # Write through a link instead of replacing it.
    draft = path.with_name(f".{os.getpid()}-{secrets.token_hex(6)}{_DRAFT}")

    def replace() -> None:
        folder_guard.check_in_place(path)
        with writing(path):
            if not private and path.exists():
                check_writable(path)
                if path.stat().st_nlink > 1 or not _copy_attributes(path, draft):
                    _overwrite(path, data)
                    return
            filesystem.replace_file(draft, path)
        filesystem.sync_folder(path.parent)

    if not private:
        check_writable(path)
    try:
        with writing(path):
            _make_folders(path.parent)
            _sweep_drafts(path.parent)
            flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | filesystem.BINARY
            with os.fdopen(os.open(draft, flags, 0o600 if private or path.exists() else 0o666), "wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
        yield replace
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def _copy_attributes(path: Path, draft: Path) -> bool:
    """False if the draft cannot be given all of them."""
    old, new = path.stat(), draft.stat()
    try:
        if sys.platform != "win32" and (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
            os.chown(draft, old.st_uid, old.st_gid)
        if sys.platform == "win32" and not filesystem.copy_file_flags(path, draft):
            return False
        if sys.platform == "linux":
            wanted, inherited = _extended_attributes(path), _extended_attributes(draft)
            for name in inherited.keys() - wanted.keys():
                os.removexattr(draft, name)
            for name, value in wanted.items() - inherited.items():
                os.setxattr(draft, name, value)
        draft.chmod(stat.S_IMODE(old.st_mode))
    except OSError:
        return False
    return True


def _extended_attributes(path: Path) -> dict[str, bytes]:
    """An access control list is one of them."""
    found: dict[str, bytes] = {}
    if sys.platform == "linux":
        with contextlib.suppress(OSError):  # The file system has none.
            found = {name: os.getxattr(path, name) for name in os.listxattr(path)}
    return found


def _overwrite(path: Path, data: bytes) -> None:
    """What goes beyond the old end is written first, so that a full disk leaves the file as it was."""
    with path.open("r+b", buffering=0) as file:
        size = file.seek(0, os.SEEK_END)
        try:
            write_all(file, data[size:])
        except OSError:
            file.truncate(size)
            raise
        file.seek(0)
        write_all(file, data[:size])
        file.truncate(len(data))
        os.fsync(file.fileno())


def write_all(file: io.FileIO, data: bytes) -> None:
    """An unbuffered write may take only a part."""
    written = file.write(data)
    while written < len(data):
        written += file.write(memoryview(data)[written:])


def is_half_written(now: bytes, before: bytes, after: bytes) -> bool:
    """Whether a writer that was killed while it overwrote `before` in place could have left this."""
    same = len(os.path.commonprefix([now, after]))  # noqa: RUF071 - They are not paths.
    rest = before + after[len(before) :]
    return now not in (before, after) and len(now) >= len(before) and rest.startswith(now[same:], same)


def is_read_only(path: Path) -> bool:
    """Also for root, whom no mode stops. Perforce marks the files that are not checked out in this way."""
    try:
        return not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK))
    except OSError:
        return False


def check_writable(path: Path, name: str | None = None) -> None:
    """A rename would replace a read-only file all the same."""
    if is_read_only(path):
        raise PieError(ErrorCode.FORBIDDEN, f"{name or path} is read-only. Check it out or make it writable first.")


def write_if_unchanged(path: Path, before: bytes | None, after: bytes) -> None:
    """Replace a user's file only if it still holds `before` at the last moment. None stands for no file."""
    with drafted(path, after) as replace:
        with writing(path):
            if (path.read_bytes() if path.exists() else None) != before:
                message = f"{path} was changed by someone else just now, and was not written. Read it again."
                raise PieError(ErrorCode.FILE_CHANGED, message)
        replace()


def _make_folders(folder: Path) -> None:
    """Make it and its missing parents so that they outlast a power cut, but never a project's own folder."""
    project = folder_guard.check_in_place(folder)
    missing = itertools.takewhile(lambda each: each != project and not each.is_dir(), (folder, *folder.parents))
    for each in reversed(list(missing)):
        each.mkdir(exist_ok=True)
        filesystem.sync_folder(each.parent)


def delete_file(path: Path, *, sync: bool = False) -> None:
    """It may be gone already. With `sync`, which is slow, it stays gone after a power cut."""
    folder_guard.check_in_place(path)
    with writing(path):
        path.unlink(missing_ok=True)
    if sync:
        filesystem.sync_folder(path.parent)


@functools.lru_cache(maxsize=1024)
def _sweep_drafts(folder: Path) -> None:
    """Remove the drafts of writers that were killed. Once for each folder is enough, since the successor is new."""
    with contextlib.suppress(OSError):
        for draft in folder.glob(f".*-*{_DRAFT}"):
            writer = draft.name[1:].partition("-")[0]
            if writer.isdecimal() and not system.process_mark(int(writer)):
                draft.unlink()
