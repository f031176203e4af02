"""What a worker declares in order to be started only when it is needed."""

import os
from pathlib import Path

from pie_contracts import Model, PieError
from pie_host_project.settings import ProjectFile, read_project_file
from pie_host_storage.watching import cached_until_changed


class OnDemand(Model):
    """A worker starts at its first call, or as soon as the project has any of these.

    Until then it must have nothing to do by itself, no problems, and just the tools that `Worker` was given.
    """

    folders: list[str] = []
    """In the project, with anything in them that is not hidden."""
    tables: list[str] = []
    """Of pie.toml, with any setting."""
    state_files: list[str] = []
    """In the project's state, and not empty."""

    def is_needed(self, project: Path, state: Path) -> bool:
        return (
            any(_has_entries(project / folder) for folder in self.folders)
            or any(_has_contents(state / name) for name in self.state_files)
            or bool(self.tables and _tables_in_use(project / "pie.toml").intersection(self.tables))
        )


def _has_entries(folder: Path) -> bool:
    try:
        with os.scandir(folder) as entries:
            return any(not entry.name.startswith(".") for entry in entries)
    except OSError:  # If something is there, the worker is to say what is wrong with it.
        return os.path.lexists(folder)


def _has_contents(path: Path) -> bool:
    try:
        return path.stat().st_size > 0
    except OSError:
        return False


def _read_tables(path: Path) -> set[str]:
    """A file that cannot be read may have any."""
    try:
        settings = read_project_file(path.parent).model_dump(exclude_defaults=True, by_alias=False)
    except PieError:
        return set(ProjectFile.model_fields)
    return {name for name, value in settings.items() if value}


_tables_in_use = cached_until_changed(_read_tables, 1)
