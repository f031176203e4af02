"""Finding a project's skills. Every search reads the files, which unlike their timestamps cannot hide a change."""

import os
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from pie_contracts import PieError
from pie_contracts.context import Skill, SkillList
from pie_files.context.markdown import fault, read_bytes, real
from pie_files.context.skill import ENTRY, has_own_folder, parse_skill, reaches
from pie_sdk.home import data_folder, pie_home
from pie_sdk.settings import ProjectFile, read_project_file

DEFAULT_PATHS = ("Assets/Pie/Skills", ".agents/skills", "pie/skills")

_IN_WHEEL = Path(__file__).parents[1] / "skills"
PACKAGED = _IN_WHEEL if _IN_WHEEL.is_dir() else Path(__file__).parents[4] / "skills"


def installed_folder(project: Path) -> Path:
    """In the `persistent` root, which outlasts an ephemeral host."""
    return data_folder(project) / ".agents" / "skills"


def skill_folders(project: Path, state: Path, role: str | None = None) -> list[Path]:
    """The real paths that must be readable for the skills to be used: all of them, or those that reach a role.

    A cloned project chooses the search paths, so they are never given. A skill with no folder to itself gives its file.
    """
    guarded = [real(place) for place in (project, state, pie_home(), Path.home())]
    readable = []
    for skill in Search(project).skills().skills:
        if role is None or reaches(skill, role):
            entry = real(Path(skill.entry))
            holds_more = any(place.is_relative_to(entry.parent) for place in guarded)
            readable.append(entry.parent if has_own_folder(entry) and not holds_more else entry)
    return readable


class Search:
    """One look at the project. What cannot be read is added to `problems`."""

    def __init__(self, project: Path) -> None:
        self._project = project
        self.problems: list[str] = []
        try:
            self.settings = read_project_file(project)
        except PieError as error:
            self.settings = ProjectFile()
            self.problems.append(error.message)

    def skills(self) -> SkillList:
        by_name: dict[str, Skill] = {}
        for entry in self.entries():
            try:
                skill = self.load(entry)
                by_name[skill.name] = skill
            except PieError as error:
                self.problems.append(error.message)
        return SkillList(skills=[by_name[name] for name in sorted(by_name)], problems=self.problems)

    def load(self, entry: Path) -> Skill:
        skill, described = _parsed(read_bytes(entry), entry)
        if not described and not has_own_folder(target := real(entry)):
            # Or a search path, or a link, would pass off any of the user's files as a skill.
            ours = (self._project, installed_folder(self._project))
            if not any(target.is_relative_to(real(folder)) for folder in ours):
                cause = "a file outside the project is a skill only if its front matter has a `description`. Add one."
                raise fault(entry, 1, cause)
        return skill

    def entries(self) -> Iterator[Path]:
        """Every file that stands where a skill would. A later one overrides an earlier."""
        configured = self.settings.skills.paths
        yield from self._entries_in(PACKAGED)
        for path in DEFAULT_PATHS if configured is None else configured:
            portable = os.path.expanduser(path.replace("\\", "/"))  # noqa: PTH111 - never raises for `~x`
            yield from self._entries_in(Path(os.path.normpath(self._project / portable)), named=configured is not None)
        yield from self._entries_in(installed_folder(self._project))

    def _entries_in(self, folder: Path, *, named: bool = False) -> list[Path]:
        try:
            return entries_in(folder)
        except (OSError, ValueError) as error:
            cause = f"Cannot search {str(folder)!r} for skills: {getattr(error, 'strerror', error)}."
            if named:
                self.problems.append(f"{self._project / 'pie.toml'}: {cause} Mend `paths` under [skills].")
            elif not isinstance(error, FileNotFoundError):
                self.problems.append(cause)
            return []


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


@lru_cache(maxsize=512)
def _parsed(data: bytes, entry: Path) -> tuple[Skill, bool]:
    file = parse_skill(data, entry)
    return file.skill, file.described
