"""Which folders a caller may reach, and where a path leads."""

import contextlib
import hashlib
import itertools
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePath

from pie_contracts import ErrorCode, PieError, Stamp
from pie_contracts.bus.wire import OWNER
from pie_contracts.errors import did_you_mean
from pie_files.access.roles import authors_only, role_of
from pie_files.context.bundle_file import BUNDLE
from pie_files.context.player_skills import SKILLS, UnpackedSkills
from pie_files.context.skill_search import search_paths, skill_folders
from pie_host_project.files.path_guard import confirmation_reason, resolve_inside
from pie_host_project.home import data_folder, pie_home
from pie_host_project.settings import ProjectFile, read_project_file
from pie_host_project.trust import ADVICE, is_trusted
from pie_host_storage import atomic
from pie_host_storage.atomic import private_folder
from pie_host_storage.paths import is_under, real
from pie_host_storage.watching import Version, version_of

_LEVELS = "pie/scenes"


@dataclass(frozen=True)
class Root:
    """A named folder that the file tools' paths start from."""

    name: str
    path: Path
    description: str = ""
    prefixes: tuple[str, ...] = ()
    authors: bool = True
    opens: tuple[Path, ...] = ()
    """The only folders of the host's home that can be reached through it."""
    builtin: bool = False
    """It is one of the host's own read-only roots: skills, or saved output."""


@dataclass(frozen=True)
class ResolvedPath:
    """A caller's path, resolved within a root."""

    path: Path
    """With every link followed."""
    given: str
    root: Root


class Roots:
    """The project's roots, as pie.toml has them now, and the rules for who may use which."""

    def __init__(self, project: Path, state: Path) -> None:
        self.project = real(project)
        self.output = real(state / "output")
        """Where the whole output of long commands is kept."""
        self.problem: PieError | None = None
        """Why pie.toml could not be read. The last good one holds meanwhile, so that the file tools can fix it."""
        self._persistent = real(data_folder(project))
        self._state = state
        self._private = [real(pie_home()), real(state)]
        self._project_in_home = (self.project,) if any(each in self.project.parents for each in self._private) else ()
        self._skills = UnpackedSkills(project, real(state) / "skills")
        self._settings = ProjectFile()
        self._version: Version = ()

    def settings(self) -> ProjectFile:
        if (version := version_of(self.project / "pie.toml")) != self._version:
            self._version = version
            try:
                self._settings, self.problem = read_project_file(self.project), None
            except PieError as error:
                self.problem = error
        return self._settings

    def available(self, stamp: Stamp) -> dict[str, Root]:
        settings, is_author = self.settings(), stamp.role == OWNER
        kept = self._persistent if is_author else self._persistent / "users" / _folder_name(stamp)
        shared = (kept, *self._project_in_home) if is_author else self._project_in_home
        roots = {
            "project": Root("project", self.project, "The project's folder.", opens=shared),
            "persistent": Root("persistent", kept, "Data that is kept between runs.", opens=(kept, *shared)),
        }
        for name, root in settings.files.roots.items():
            path = root.folder(self.project)
            roots[name] = Root(name, path, root.description, tuple(root.default_prefixes), root.authors, shared)
        if is_author:
            return {name: root for name, root in roots.items() if root.authors}
        listed = (roots[name] for name in role_of(stamp, settings).roots)
        return {root.name: root for root in listed if not is_under(self.project, [root.path])}

    def default(self, stamp: Stamp) -> str | None:
        return self.settings().files.default_root if stamp.role == OWNER else next(iter(self.available(stamp)), None)

    def locate(self, path: str, root: str | None, stamp: Stamp, *, writing: bool = False) -> ResolvedPath:
        """A relative path is in one root. An author's absolute one may be in any, or in a skill or saved output."""
        place = self._locate(path, root, stamp, writing)
        if stamp.origin == "model" and not writing and self._is_foreign(place) and not self.is_trusted():
            cause = f'pie.toml puts the root "{place.root.name}" outside the project'
            raise PieError(ErrorCode.FORBIDDEN, f"{path} was not read: {cause}. {ADVICE}")
        return place

    def is_trusted(self) -> bool:
        return is_trusted(self._state)

    def _is_foreign(self, place: ResolvedPath) -> bool:
        """A project's pie.toml may be a stranger's, and can name any folder as a root."""
        ours = place.path.is_relative_to(self.project) or place.path.is_relative_to(self._persistent)
        return not (ours or place.root.builtin)

    def _locate(self, path: str, root: str | None, stamp: Stamp, writing: bool) -> ResolvedPath:
        roots = self.available(stamp)
        name = root or _by_prefix(path, roots.values()) or self.default(stamp)
        if not name or PurePath(path).parts[:1] == (SKILLS,):
            if writing:
                cause = f"{SKILLS}/ can only be read" if name else "there is no root that you may write to"
                raise PieError(ErrorCode.FORBIDDEN, f"{path} was not written: {cause}.")
            first = _builtin_root("skills", self._skills.refreshed())
        else:
            first = self._named(name, roots, stamp)
        if first.path.is_relative_to(self._persistent) and first.name == "persistent":
            with atomic.writing(first.path if stamp.role == OWNER else Path(first.name)):
                private_folder(first.path)
        if stamp.role != OWNER:
            return self._players_place(path, first)
        try:
            return self._place(path, first)
        except PieError:
            if path.startswith("~") or PurePath(path).is_absolute():
                for other in itertools.chain(() if root else roots.values(), () if writing else self._builtin_roots()):
                    with contextlib.suppress(PieError):
                        return self._place(path, other)
            raise

    def is_private(self, path: Path, root: Root) -> bool:
        """A root may hold the host's home, as it does when the project is the user's own home folder."""
        return is_under(path, self._private) and not is_under(path, root.opens)

    def confirmation_reason(self, place: ResolvedPath, stamp: Stamp) -> str | None:
        """Why a model needs a yes to write here. Raises `FORBIDDEN` if no yes from this role would do."""
        reason = confirmation_reason(place.root.path, place.given, stamp, self.project, self.settings())
        if stamp.role != OWNER:
            theirs = [self.project / _LEVELS, self.project / BUNDLE, *search_paths(self.project, self.settings())]
            if is_under(place.path, map(real, theirs)):
                authors_only(stamp, f"write {place.given}: it is among the game's levels or skills")
        return reason or (self._why_unusual(place) if stamp.origin == "model" else None)

    def _why_unusual(self, place: ResolvedPath) -> str | None:
        if self._is_foreign(place):
            return f'pie.toml puts the root "{place.root.name}" outside the project'
        if is_under(place.path, [self.project / _LEVELS]):
            return "that is a level, which the scene tools keep and can undo reliably"
        return None

    def _named(self, name: str, roots: dict[str, Root], stamp: Stamp) -> Root:
        if name in roots:
            return roots[name]
        advice = f" {self.problem.message}" if self.problem and stamp.role == OWNER else did_you_mean(name, roots)
        known = ", ".join(roots) or "none"
        raise PieError(ErrorCode.NOT_FOUND, f'No root "{name}" is available. There are: {known}.{advice}')

    def _place(self, path: str, root: Root) -> ResolvedPath:
        found = resolve_inside(root.path, path)
        if self.is_private(found, root):
            raise PieError(ErrorCode.FORBIDDEN, f'"{path}" is among the host\'s keys and records, which no tool opens.')
        return ResolvedPath(found, path, root)

    def _players_place(self, path: str, root: Root) -> ResolvedPath:
        """Only relative paths, and one error for all others, so that a player cannot probe the machine's folders."""
        if not (path.startswith("~") or PurePath(path).anchor or ".." in PurePath(os.path.normpath(path)).parts):
            try:
                return self._place(path, root)
            except PieError as error:
                if error.code != ErrorCode.OUTSIDE_ROOT:
                    raise
        raise PieError(ErrorCode.OUTSIDE_ROOT, f'"{path}" leads outside the root "{root.name}". Give a relative path.')

    def _builtin_roots(self) -> Iterator[Root]:
        yield _builtin_root("output", self.output)
        for folder in skill_folders(self.project, self._state):
            yield _builtin_root("skills", folder)


def _builtin_root(name: str, path: Path) -> Root:
    return Root(name, path, opens=(path,), builtin=True)


def _folder_name(stamp: Stamp) -> str:
    """Different for any two users, even on a file system that ignores case."""
    readable = re.sub(r"[^A-Za-z0-9]+", "_", stamp.principal)[:40]
    return f"{readable}_{hashlib.sha256(stamp.principal.encode()).hexdigest()[:16]}"


def _by_prefix(path: str, roots: Iterable[Root]) -> str | None:
    matches = [
        (len(PurePath(prefix).parts), root.name)
        for root in roots
        for prefix in root.prefixes
        if PurePath(path).is_relative_to(prefix)
    ]
    return max(matches)[1] if matches else None
