"""Which folders a caller may reach, and where a path leads."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePath

from pie_contracts import ErrorCode, PieError, Stamp
from pie_contracts.errors import did_you_mean
from pie_contracts.wire import OWNER
from pie_sdk.home import pie_home, state_folder
from pie_sdk.roots import resolve_inside
from pie_sdk.settings import ProjectFile, read_project_file

_OBEYED_BY_HOST = ("pie.toml", "pie/tools", "pie/extensions", "Assets/Pie/Extensions")
_OBEYED_BY_GIT = {".git", ".gitmodules", ".githooks", ".husky"}


@dataclass(frozen=True)
class Root:
    name: str
    path: Path
    description: str = ""
    prefixes: tuple[str, ...] = ()
    authors: bool = True
    game: bool = False


@dataclass(frozen=True)
class Place:
    """Where a path led."""

    path: Path
    """With every link followed."""
    given: str
    root: Root

    def name_of(self, path: Path) -> str:
        """What to call a file at or under this place, so that a call with the same `root` finds it again."""
        return Path(self.given, path.relative_to(self.path)).as_posix()


class Roots:
    def __init__(self, project: Path, state: Path, skill_folders: Callable[[], Iterable[Path]] = tuple) -> None:
        self.project = _real(project)
        self.output = _real(state / "output")
        """Where the whole output of long commands is kept."""
        self.problem: PieError | None = None
        """Why pie.toml could not be read. The last good one holds meanwhile, so that it can be mended from here."""
        self._persistent = _real(state_folder(project) / "data")  # An ephemeral host's own state does not persist.
        self._skill_folders = skill_folders
        self._private = [_real(pie_home()), _real(state)]
        self._shared = [self._persistent, self.output, *(folder / "skills" for folder in self._private)]
        if any(folder in self.project.parents for folder in self._private):
            self._shared.append(self.project)
        self._settings = ProjectFile()
        self._version: object = None

    def settings(self) -> ProjectFile:
        try:
            stat = (self.project / "pie.toml").stat()
            version = (stat.st_ino, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size)
        except OSError:
            version = None
        if version != self._version:
            self._version = version
            try:
                self._settings, self.problem = read_project_file(self.project), None
            except PieError as error:
                self.problem = error
        return self._settings

    def available(self, stamp: Stamp) -> dict[str, Root]:
        roots = [
            Root("project", self.project, "The project's folder."),
            Root("persistent", self._persistent, "Data that is kept between runs, outside the project.", game=True),
        ]
        for name, root in self.settings().files.roots.items():
            path = _real(self.project / os.path.expanduser(root.path))  # noqa: PTH111 - never raises for `~x`
            roots.append(Root(name, path, root.description, tuple(root.default_prefixes), root.authors, root.game))
        return {root.name: root for root in roots if (root.authors if stamp.role == OWNER else root.game)}

    def default(self, stamp: Stamp) -> str:
        files = self.settings().files
        return files.default_root if stamp.role == OWNER else files.default_game_root

    def locate(self, path: str, root: str | None, stamp: Stamp, *, writing: bool = False) -> Place:
        roots = self.available(stamp)
        first = self._named(root or _by_prefix(path, roots.values()) or self.default(stamp), roots)
        try:
            place = Place(resolve_inside(first.path, path), path, first)
        except PieError as error:
            if error.code != ErrorCode.OUTSIDE_ROOT or (not path.startswith("~") and not PurePath(path).is_absolute()):
                raise
            others = [] if root else list(roots.values())
            if not (found := _first_holding(path, others if writing else [*others, *self._read_only(stamp)])):
                raise
            place = found
        if self.is_private(place.path):
            raise PieError(ErrorCode.FORBIDDEN, f'"{path}" is among the host\'s keys and records, which no tool opens.')
        return place

    def is_private(self, path: Path) -> bool:
        """A root may hold the host's home, as it does when the project is the user's own home folder."""
        return _is_under(path, self._private) and not _is_under(path, self._shared)

    def why_protected(self, place: Place) -> str | None:
        """Why a model may not write here without a person's yes."""
        obeyed = [self.project / name for name in _OBEYED_BY_HOST]
        obeyed += [*map(_real, obeyed), _real(Path(sys.prefix))]
        for path in (place.path, Path(os.path.normpath(place.root.path / place.given))):
            if _OBEYED_BY_GIT.intersection(_folded(path)):
                return "git runs or obeys this file"
            if _is_under(path, obeyed):
                return "the host runs or obeys this file"
        if not (place.path.is_relative_to(self.project) or place.path.is_relative_to(self._persistent)):
            return f'pie.toml puts the root "{place.root.name}" outside the project'
        return None

    def _named(self, name: str, roots: dict[str, Root]) -> Root:
        if name in roots:
            return roots[name]
        advice = f" {self.problem.message}" if self.problem else did_you_mean(name, roots)
        raise PieError(ErrorCode.NOT_FOUND, f'No root "{name}" is available. There are: {", ".join(roots)}.{advice}')

    def _read_only(self, stamp: Stamp) -> Iterator[Root]:
        if stamp.role == OWNER:
            yield Root("output", self.output)
        with contextlib.suppress(PieError):  # With a broken pie.toml, where the skills are is not known.
            yield from (Root("skills", folder) for folder in self._skill_folders())


def _by_prefix(path: str, roots: Iterable[Root]) -> str | None:
    matches = [
        (len(PurePath(prefix).parts), root.name)
        for root in roots
        for prefix in root.prefixes
        if PurePath(path).is_relative_to(prefix)
    ]
    return max(matches)[1] if matches else None


def _first_holding(path: str, roots: Iterable[Root]) -> Place | None:
    for root in roots:
        with contextlib.suppress(PieError):
            return Place(resolve_inside(root.path, path), path, root)
    return None


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _folded(path: Path) -> list[str]:
    """macOS and Windows ignore case, and Windows also the dots and spaces at the end of a name."""
    return [part.casefold().rstrip(". ") for part in path.parts]


def _is_under(path: Path, folders: Iterable[Path]) -> bool:
    parts = _folded(path)
    return any(parts[: len(folder.parts)] == _folded(folder) for folder in folders)
