"""Which folders a caller may reach, and where a path leads."""

import contextlib
import itertools
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePath

from pie_contracts import ErrorCode, PieError, Stamp
from pie_contracts.errors import did_you_mean
from pie_contracts.wire import OWNER
from pie_files.context.search import skill_folders
from pie_files.obeyed import who_obeys
from pie_files.paths import is_under, real
from pie_sdk import storage
from pie_sdk.home import data_folder, pie_home, private_folder
from pie_sdk.roots import resolve_inside
from pie_sdk.settings import ProjectFile, read_project_file


@dataclass(frozen=True)
class Root:
    name: str
    path: Path
    description: str = ""
    prefixes: tuple[str, ...] = ()
    authors: bool = True
    game: bool = False
    lent: bool = False
    """The host itself offers it for reading, so it may lie in the host's home."""


@dataclass(frozen=True)
class Place:
    """Where a path led."""

    path: Path
    """With every link followed."""
    given: str
    root: Root


class Roots:
    def __init__(self, project: Path, state: Path) -> None:
        self.project = real(project)
        self.output = real(state / "output")
        """Where the whole output of long commands is kept."""
        self.problem: PieError | None = None
        """Why pie.toml could not be read. The last good one holds meanwhile, so that it can be mended from here."""
        self._persistent = real(data_folder(project))
        self._state = state
        self._private = [real(pie_home()), real(state)]
        self._shared = [self._persistent]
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
            path = real(self.project / os.path.expanduser(root.path))  # noqa: PTH111 - never raises for `~x`
            roots.append(Root(name, path, root.description, tuple(root.default_prefixes), root.authors, root.game))
        return {root.name: root for root in roots if (root.authors if stamp.role == OWNER else root.game)}

    def default(self, stamp: Stamp) -> str:
        files = self.settings().files
        return files.default_root if stamp.role == OWNER else files.default_game_root

    def locate(self, path: str, root: str | None, stamp: Stamp, *, writing: bool = False) -> Place:
        """A relative path is in one root. An absolute one may be in any, or, to be read, in a skill or saved output."""
        roots = self.available(stamp)
        first = self._named(root or _by_prefix(path, roots.values()) or self.default(stamp), roots)
        if first.path == self._persistent:
            with storage.writing(first.path):
                private_folder(first.path)
        try:
            return self._place(path, first)
        except PieError:
            if path.startswith("~") or PurePath(path).is_absolute():
                for other in itertools.chain(() if root else roots.values(), () if writing else self._lent(stamp)):
                    with contextlib.suppress(PieError):
                        return self._place(path, other)
            raise

    def is_private(self, path: Path, root: Root) -> bool:
        """A root may hold the host's home, as it does when the project is the user's own home folder."""
        return not root.lent and is_under(path, self._private) and not is_under(path, self._shared)

    def why_obeyed(self, place: Place) -> str | None:
        """Who would act on what is written here, if anyone."""
        as_given = Path(os.path.normpath(place.root.path / place.given))
        return who_obeys([place.path, as_given], self.project, self.settings())

    def why_unusual(self, place: Place) -> str | None:
        """Why else a model needs a yes. A project's pie.toml may be a stranger's, and can name any folder as a root."""
        if not (place.path.is_relative_to(self.project) or place.path.is_relative_to(self._persistent)):
            return f'pie.toml puts the root "{place.root.name}" outside the project'
        if is_under(place.path, [self.project / "pie/scenes"]):
            return "that is a level, which the scene tools keep and can undo reliably"
        return None

    def _named(self, name: str, roots: dict[str, Root]) -> Root:
        if name in roots:
            return roots[name]
        advice = f" {self.problem.message}" if self.problem else did_you_mean(name, roots)
        raise PieError(ErrorCode.NOT_FOUND, f'No root "{name}" is available. There are: {", ".join(roots)}.{advice}')

    def _place(self, path: str, root: Root) -> Place:
        found = resolve_inside(root.path, path)
        if self.is_private(found, root):
            raise PieError(ErrorCode.FORBIDDEN, f'"{path}" is among the host\'s keys and records, which no tool opens.')
        return Place(found, path, root)

    def _lent(self, stamp: Stamp) -> Iterator[Root]:
        if stamp.role == OWNER:
            yield Root("output", self.output, lent=True)
        for folder in skill_folders(self.project, self._state, None if stamp.role == OWNER else stamp.role):
            yield Root("skills", folder, lent=True)


def _by_prefix(path: str, roots: Iterable[Root]) -> str | None:
    matches = [
        (len(PurePath(prefix).parts), root.name)
        for root in roots
        for prefix in root.prefixes
        if PurePath(path).is_relative_to(prefix)
    ]
    return max(matches)[1] if matches else None
