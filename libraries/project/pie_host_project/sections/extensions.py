"""The extensions worker's section, and the files that it selects. Nothing here runs them."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from pie_host_project.sections.table import Table
from pie_host_storage.paths import configured_folders

DEFAULT_PATHS = ("Assets/Pie/Extensions", "pie/extensions")
_SUFFIXES = (".js", ".mjs", ".ts")
_IGNORED = (".", "#", "~", "node_modules")
_MAX_FOLDERS = 200


class Extensions(Table):
    """`[extensions]`: where extensions are found, and what they are given."""

    paths: list[Annotated[str, Field(pattern=r"^[^\x00]+$")]] | None = Field(
        default=None, description="Searched in order. A later extension overrides an earlier."
    )
    hook_seconds: float = Field(default=15, gt=0, description="How long a hook has to answer.")
    config: dict[str, dict[str, Any]] = Field(default={}, description="Each extension's `api.config`, by its name.")


@dataclass
class FoundExtensions:
    """The result of a search for extensions."""

    files: dict[str, Path] = field(default_factory=dict)
    """By the extension's name, which is its file's, in lower case and without the suffix."""
    seen: list[Path] = field(default_factory=list)
    """With those that gave way to another."""
    problems: list[str] = field(default_factory=list)


def search_paths(project: Path, settings: Extensions) -> list[Path]:
    return configured_folders(project, DEFAULT_PATHS if settings.paths is None else settings.paths)


def shown(path: Path, project: Path) -> str:
    name = (path.relative_to(project) if path.is_relative_to(project) else path).as_posix()
    return name.encode(errors="backslashreplace").decode()


def find_extensions(project: Path, settings: Extensions) -> FoundExtensions:
    """An extension in a later search path overrides one of the same name in an earlier."""
    found = FoundExtensions()
    for root in search_paths(project, settings):
        if settings.paths is not None or os.path.lexists(root):
            found.files |= _search(root, project, found)
    return found


def _search(root: Path, project: Path, found: FoundExtensions) -> dict[str, Path]:
    """The extensions of one search path, by name. What it sees, and its problems, are added to `found`."""
    files: dict[str, Path] = {}

    def complain(cause: str | None) -> None:
        found.problems.append(f"Cannot search {shown(root, project)} for extensions: {cause}.")

    for count, (parent, folders, names) in enumerate(os.walk(root, onerror=lambda error: complain(error.strerror))):
        if count == _MAX_FOLDERS:
            complain(f"it has more than {_MAX_FOLDERS} folders. Narrow `paths` under [extensions] in pie.toml")
            break
        folders[:] = sorted(name for name in folders if not name.startswith(_IGNORED))
        for path in (Path(parent, name) for name in sorted(names) if _is_extension(name.lower())):
            found.seen.append(path)
            name = path.stem.lower().encode(errors="backslashreplace").decode()
            if (first := files.setdefault(name, path)) != path:
                clash = f"{shown(path, project)} is not loaded: {shown(first, project)} has the same name."
                found.problems.append(f"{clash} Rename or remove one of them.")
    return files


def _is_extension(name: str) -> bool:
    return name.endswith(_SUFFIXES) and not name.endswith(".d.ts") and not name.startswith(_IGNORED)
