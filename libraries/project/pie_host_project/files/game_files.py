"""Which of a project's files are a game's mods, and which of them belong to one level."""

import contextlib
import os
from pathlib import Path

from pie_contracts.workers.mods import MODS_FOLDER
from pie_host_project.files.scripts import scripts_in


def level_folder(folder: Path, level: str) -> Path | None:
    """The one in `folder` that is named for the level, in any case, as on macOS and Windows."""
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        if names := sorted(it.name for it in entries if it.name.casefold() == level.casefold() and it.is_dir()):
            return folder / (level if level in names else names[0])
    return None


def has_mods(project: Path) -> bool:
    """In any level."""
    folder = project / MODS_FOLDER
    return bool(scripts_in(folder)) or any(map(scripts_in, folder.glob("[!.]*/")))


def mod_paths(project: Path, level: str) -> list[str]:
    """Those of every level, and then this one's own, from the project's folder."""
    own = level_folder(folder := project / MODS_FOLDER, level)
    files = scripts_in(folder) + (scripts_in(own) if own else [])
    return [file.relative_to(project).as_posix() for file in files]
