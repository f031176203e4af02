"""Keeps a process from writing to its project's old path, once the folder has been moved, deleted or replaced."""

import os
from pathlib import Path

from pie_contracts import ErrorCode, PieError

_served: dict[Path, str] = {}
"""The projects that this process works on, by real path, each with its folder's `file_id`."""


def file_id(path: Path) -> str | None:
    """The same under any name, until the disk is unmounted. None if nothing is there."""
    try:
        status = os.stat(path)  # noqa: PTH116 - it runs for every call
    except OSError:
        return None
    return f"{status.st_dev & 0xFFFF_FFFF:x}-{status.st_ino:x}"  # On Windows, Python 3.11 has only these bits.


def guard(project: Path, folder_id: str) -> None:
    _served[project] = folder_id


def release(project: Path) -> None:
    _served.pop(project, None)


def has_left() -> bool:
    """Whether a guarded project is no longer at its path. Its files then seem to be missing, but are not."""
    return any(file_id(project) != folder_id for project, folder_id in list(_served.items()))


def check_in_place(path: Path) -> Path | None:
    """Raises `STORAGE_FAILED` if this real path is in a project that has left. Returns the project that it is in."""
    for project, folder_id in list(_served.items()):
        if path.is_relative_to(project):
            if file_id(project) != folder_id:
                cause = f"the project is no longer at {project}. If it was moved, try again"
                raise PieError(ErrorCode.STORAGE_FAILED, f"Cannot write {path}: {cause}.")
            return project
    return None
