"""Which of a project's files are mods and playtests, which only help those, and which belong to one level."""

import contextlib
import os
import re
from pathlib import Path

from pie_contracts.workers.mods import MODS_FOLDER
from pie_contracts.workers.playtest import PLAYTESTS_FOLDER
from pie_contracts.workers.trees import TREES_FOLDER
from pie_contracts.world.scene import FIRST_LEVEL, LEVELS_FOLDER
from pie_host_project.files.imports import imported_by, outline_of
from pie_host_project.files.scripts import scripts_in

_HOOK = re.compile(r" game_[a-z]", re.IGNORECASE)
_MEANT_AS_HOOK = re.compile(
    r" export (default |async |function |const )*(on[A-Z]\w*|update|init|start|tick) (async )?api "
)
_RUN = re.compile(r" export (async |function |const |let |var )*run | export default async ")


def level_names(project: Path) -> list[str]:
    return sorted({FIRST_LEVEL, *(path.stem for path in (project / LEVELS_FOLDER).glob("*.json"))})


def level_folder(folder: Path, level: str) -> Path | None:
    """The one in `folder` that is named for the level, in any case, as on macOS and Windows."""
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        if names := sorted(it.name for it in entries if it.name.casefold() == level.casefold() and it.is_dir()):
            return folder / (level if level in names else names[0])
    return None


def scripts_under(folder: Path) -> list[Path]:
    """Its own, and then those of each folder in it."""
    inner = sorted(path for path in folder.glob("[!.]*") if path.is_dir() and not path.is_symlink())
    return scripts_in(folder) + [path for each in inner for path in scripts_under(each)]


def game_scripts(project: Path) -> list[Path]:
    """All that are in the folders of mods and of playtests."""
    return scripts_under(project / MODS_FOLDER) + scripts_under(project / PLAYTESTS_FOLDER)


def has_mods(project: Path) -> bool:
    """In any level."""
    return bool(scripts_under(project / MODS_FOLDER))


def has_trees(project: Path, level: str) -> bool:
    folders = filter(None, (project / TREES_FOLDER, level_folder(project / TREES_FOLDER, level)))
    return any(any(folder.glob("[!.]*.json")) for folder in folders)


def mod_paths(project: Path, level: str) -> list[str]:
    """Those of every level, and then this one's own, from the project's folder."""
    own = level_folder(folder := project / MODS_FOLDER, level)
    files = scripts_in(folder) + (scripts_in(own) if own else [])
    if hookless := [file for file in files if not _HOOK.search(outline_of(file).words)]:
        imported = imported_by(project, game_scripts(project))
        files = [file for file in files if not (file in hookless and (file.resolve() in imported or _exports(file)))]
    return [file.relative_to(project).as_posix() for file in files]


def _exports(file: Path) -> bool:
    """Something other than a misnamed hook, which loading it as a mod will explain."""
    words = outline_of(file).words
    return " export " in words and not _MEANT_AS_HOOK.search(words)


def without_helpers(project: Path, playtests: list[Path]) -> list[Path]:
    """A file that another imports is a playtest only if it exports `run`."""
    if all(_RUN.search(outline_of(file).words) for file in playtests):
        return playtests
    imported = imported_by(project, [*game_scripts(project), *playtests])
    return [file for file in playtests if file.resolve() not in imported or _RUN.search(outline_of(file).words)]
