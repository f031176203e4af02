"""Checking that a file can be opened, with errors that say what to do instead."""

import contextlib
import os
import stat
from collections.abc import Iterator

from pie_contracts import ErrorCode, PieError
from pie_contracts.errors import did_you_mean
from pie_files.access.roots import ResolvedPath


def check_size(name: str, size: int, most: int, advice: str) -> None:
    if size > most:
        raise PieError(ErrorCode.TOO_LARGE, f"{name} is larger than {most:,} bytes. {advice}")


def regular_size(place: ResolvedPath) -> int:
    """A regular file's size. Anything else is refused: opening a pipe or a device could wait for ever."""
    status = place.path.stat()
    if stat.S_ISDIR(status.st_mode):
        raise PieError(ErrorCode.INVALID_ARGUMENTS, f"{place.given} is a folder. See its files with list_dir.")
    if not stat.S_ISREG(status.st_mode):
        raise PieError(ErrorCode.INVALID_ARGUMENTS, f"{place.given} is a pipe or a device. Give an ordinary file.")
    return status.st_size


@contextlib.contextmanager
def opening(place: ResolvedPath) -> Iterator[None]:
    """Turn the operating system's refusal into an error that names the file."""
    try:
        yield
    except FileNotFoundError:
        advice = ""
        if place.path != place.root.path:
            with contextlib.suppress(OSError):
                advice = did_you_mean(place.path.name, os.listdir(place.path.parent)[:2000])  # noqa: PTH208
        message = f'There is no {place.given} in the root "{place.root.name}".{advice or " Look with list_dir."}'
        raise PieError(ErrorCode.NOT_FOUND, message) from None
    except OSError as error:
        raise PieError(ErrorCode.INVALID_FILE, f"Cannot read {place.given}: {error.strerror}.") from None
