"""Files that survive a crash: atomic writes and single-writer locks."""

import contextlib
import functools
import os
import secrets
import shutil
from collections.abc import AsyncIterator, Callable, Iterator
from pathlib import Path

import trio

from pie_contracts import ErrorCode, PieError
from pie_sdk import system

_DRAFT = ".pie-draft"


@contextlib.contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn the operating system's refusal into an error that names the file."""
    try:
        yield
    except OSError as error:
        raise PieError(ErrorCode.STORAGE_FAILED, f"Cannot write {path}: {error.strerror or error}.") from error


def write_atomically(
    path: Path, data: bytes, *, private: bool = False, before_replace: Callable[[], None] | None = None
) -> None:
    """A reader, or a crash, finds the old file or the new one and never a mixture.

    `before_replace` runs when the slow part is over, and may raise to leave the old file in place.
    """
    with drafted(path, data, private=private) as replace:
        if before_replace:
            before_replace()
        replace()


@contextlib.contextmanager
def drafted(path: Path, data: bytes, *, private: bool = False) -> Iterator[Callable[[], None]]:
    """Write beside the file, and give the function that puts the draft in its place. That step needs no room."""
    path = Path(os.path.realpath(path))  # Write through a link instead of replacing it.
    draft = path.with_name(f".{os.getpid()}-{secrets.token_hex(6)}{_DRAFT}")

    def replace() -> None:
        with writing(path):
            system.replace_file(draft, path)
        with contextlib.suppress(OSError):  # The write has landed, so it must not be reported as failed.
            system.sync_folder(path.parent)

    try:
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            _sweep_drafts(path.parent)
            flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | system.BINARY
            with os.fdopen(os.open(draft, flags, 0o600 if private else 0o666), "wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            if not private and path.exists():
                shutil.copymode(path, draft)
        yield replace
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def delete_file(path: Path) -> None:
    """It may be gone already."""
    with writing(path):
        path.unlink(missing_ok=True)


@functools.lru_cache(maxsize=1024)
def _sweep_drafts(folder: Path) -> None:
    """Remove the drafts of writers that were killed. Once for each folder is enough, since the successor is new."""
    with contextlib.suppress(OSError):
        for draft in folder.glob(f".*-*{_DRAFT}"):
            writer = draft.name[1:].partition("-")[0]
            if writer.isdecimal() and not system.is_running(int(writer), since=draft.stat().st_mtime):
                draft.unlink()


def check_version(path: Path, found: object, known: int) -> None:
    """Refuse a file from a later release before anything is written to it."""
    if not isinstance(found, int) or isinstance(found, bool) or found < 1:
        raise PieError(ErrorCode.INVALID_FILE, f"{path}: the version must be a whole number from 1, not {found!r}.")
    if found > known:
        raise PieError(
            ErrorCode.UNSUPPORTED_VERSION,
            f"{path} is in format version {found}, and this release knows up to {known}. Upgrade Pie Host.",
        )


class Lock:
    """The right to write something. The operating system takes it back when its holder dies."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

    @classmethod
    def take(cls, path: Path) -> "Lock | None":
        with writing(path):
            descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
        if system.try_lock(descriptor):
            return cls(descriptor)
        os.close(descriptor)
        return None

    def release(self) -> None:
        os.close(self._descriptor)


@contextlib.asynccontextmanager
async def locked(path: Path) -> AsyncIterator[None]:
    """Take turns at a file that every host of this user shares."""
    while not (lock := Lock.take(path.with_name(f".{path.name}.lock"))):  # noqa: ASYNC110 - Another process holds it.
        await trio.sleep(0.05)
    try:
        yield
    finally:
        lock.release()
