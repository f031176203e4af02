"""Finding a project's skills. Every search reads the files, which unlike their timestamps cannot hide a change."""

import os
from collections.abc import Iterator
from pathlib import Path

from pie_contracts import PieError
from pie_contracts.agent.context import Skill, SkillList
from pie_files.context.markdown import file_error, read_bytes
from pie_files.context.skill import ENTRY, guarded_folders, has_own_folder, owns_its_folder, parse_skill
from pie_host_project.home import installed_skills
from pie_host_project.settings import ProjectFile, read_project_file
from pie_host_storage.paths import configured_folders, real

DEFAULT_PATHS = ("Assets/Pie/Skills", ".agents/skills", "pie/skills")

_IN_WHEEL = Path(__file__).parents[1] / "skills"
PACKAGED = _IN_WHEEL if _IN_WHEEL.is_dir() else Path(__file__).parents[4] / "skills"


def skill_folders(project: Path, state: Path) -> Iterator[Path]:
    """The real paths that authors must be able to read to use the skills.

    A cloned project chooses the search paths, so they are never given. A skill with no folder to itself gives its file.
    """
    entries = (real(Path(skill.entry)) for skill in SkillSearch(project).skills().skills)
    guarded = guarded_folders(project, state)
    return (entry.parent if owns_its_folder(entry, guarded) else entry for entry in entries)


def search_paths(project: Path, settings: ProjectFile) -> list[Path]:
    return configured_folders(project, DEFAULT_PATHS if settings.skills.paths is None else settings.skills.paths)


class SkillSearch:
    """One search for the project's skills. What cannot be read is added to `problems`."""

    def __init__(self, project: Path) -> None:
        self.project = project
        self._installed = installed_skills(project)
        self.problems: list[str] = []
        self.unmarked: dict[str, Skill] = {}
        """The project's skills that do not say whom they are for, by name."""
        try:
            self.settings = read_project_file(project)
        except PieError as error:
            self.settings = ProjectFile()
            self.problems.append(error.message)

    def skills(self, entries: Iterator[Path] | None = None) -> SkillList:
        by_name: dict[str, Skill] = {}
        for entry in entries or self.entries():
            try:
                skill = self.load(entry)
                by_name[skill.name] = skill
            except PieError as error:
                self.problems.append(error.message)
        return SkillList(skills=[by_name[name] for name in sorted(by_name)], problems=self.problems)

    def load(self, entry: Path) -> Skill:
        file = parse_skill(read_bytes(entry), entry)
        if not file.described and not has_own_folder(target := real(entry)):
            # Or a search path, or a link, would pass off any of the user's files as a skill.
            ours = (self.project, self._installed)
            if not any(target.is_relative_to(real(folder)) for folder in ours):
                cause = "a file outside the project is a skill only if its front matter has a `description`. Add one."
                raise file_error(entry, 1, cause)
        self.unmarked.pop(file.skill.name, None)
        if file.marked or any(_parts_below(entry, folder) for folder in (PACKAGED, self._installed)):
            return file.skill
        skill = file.skill if self._is_the_games(entry) else file.skill.model_copy(update={"delivery": "editor-only"})
        self.unmarked[skill.name] = skill
        return skill

    def _is_the_games(self, entry: Path) -> bool:
        """A folder such as `.agents/skills`, or one outside the project, is where a developer keeps their own."""
        return any(not first.startswith(".") for first in _parts_below(entry, self.project)[:1])

    def entries(self) -> Iterator[Path]:
        """Every file that stands where a skill would. A later one overrides an earlier."""
        yield from self._entries_in(PACKAGED)
        yield from self.own_entries()
        yield from self._entries_in(self._installed)

    def own_entries(self) -> Iterator[Path]:
        """Those on the project's search paths."""
        for folder in search_paths(self.project, self.settings):
            yield from self._entries_in(folder, named=self.settings.skills.paths is not None)

    def _entries_in(self, folder: Path, *, named: bool = False) -> list[Path]:
        try:
            return entries_in(folder)
        except (OSError, ValueError) as error:
            cause = f"Cannot search {str(folder)!r} for skills: {getattr(error, 'strerror', error)}."
            if named:
                self.problems.append(f"{self.project / 'pie.toml'}: {cause} Fix `paths` under [skills].")
            elif not isinstance(error, FileNotFoundError):
                self.problems.append(cause)
            return []


def _parts_below(path: Path, folder: Path) -> list[str]:
    """Empty unless it is in the folder. pathlib's `relative_to` would be a third of a search's time."""
    text, start = os.path.normcase(path), os.path.normcase(folder).rstrip(os.sep) + os.sep
    return text[len(start) :].split(os.sep) if text.startswith(start) else []  # noqa: PTH206


def entries_in(folder: Path) -> list[Path]:
    """The skills of a folder in both layouts, or the one skill that the folder is."""
    with os.scandir(folder) as listing:
        children = sorted((child.name, os.path.isdir(child)) for child in listing)  # noqa: PTH112
    if (ENTRY, False) in children:
        return [folder / ENTRY]
    entries = []
    for name, is_folder in children:
        if name.startswith(".") or name.lower() == "readme.md":
            continue
        if is_folder:
            spellings = (folder.joinpath(name, spelling) for spelling in (ENTRY, ENTRY.lower()))
            if entry := next(filter(os.path.lexists, spellings), None):
                entries.append(entry)
        elif name.lower().endswith(".md"):
            entries.append(folder / name)
    return entries
