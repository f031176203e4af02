"""`project.json` in a project's state: the folder that the state belongs to, as it was last seen."""

import contextlib
import os
from pathlib import Path

from pydantic import Field

from pie_host_project.identity.folders import birth_time, read_tag, search_near, serial
from pie_host_storage.folder_guard import file_id
from pie_host_storage.state_file import StateFile, read_replaceable_state, write_state

_MAX_LANDMARKS = 12
_STABLE_FOLDERS = (".git", "pie")
"""Folders that last as long as their project does, whereas a save replaces a file and a build replaces its output."""


class ProjectRecord(StateFile):
    """The facts by which a project's folder is recognised after a move, a copy or a restore."""

    path: str = ""
    first_path: str = Field(default="", description="By which a journal names files, until it has been relocated.")
    folder: str | None = Field(default=None, description="Its serial. None once another state has the folder.")
    former_folder: str | None = Field(default=None, description="The one that it seemed to be moved from.")
    born: int | None = None
    tag: str | None = None
    landmarks: dict[str, str] = Field(default={}, description="Some of its entries, each with its lasting mark.")
    repository: str | None = Field(default=None, description="The mark of the `.git` above it.")
    state: str | None = Field(default=None, description="The mark of the state's own folder. A copy has another.")

    def is_folder(self, folder: Path) -> bool:
        """Whether this is the very folder, under whatever name."""
        if not (self.folder and (found := serial(folder))):
            return False
        if not found.endswith("@"):  # FAT and some network disks number their files anew at each mount.
            return found == self.folder or (self.is_at(folder) and bool(self.born) and birth_time(folder) == self.born)
        return found == self.folder and (read_tag(folder) == self.tag if self.tag else self.is_at(folder))

    def is_at(self, folder: Path) -> bool:
        return os.path.normcase(folder) == os.path.normcase(self.path)

    def was_refilled(self, folder: Path) -> bool:
        """Whether the folder was emptied, and now holds something else."""
        if any(birth_mark(folder / name) == mark for name, mark in self.landmarks.items()):
            return False
        now = landmarks_of(folder)
        if not now or set(now.values()) & set(self.landmarks.values()):
            return False
        return any(name in self.landmarks for name in _STABLE_FOLDERS) or is_clone(folder)

    def describes(self, folder: Path) -> bool:
        return self.is_folder(folder) and not self.was_refilled(folder)

    def original(self) -> Path | None:
        """Where the project still is: at its path, or near it under another name."""
        path = Path(self.path)
        return path if self.describes(path) else search_near(path, self.describes)


def read_record(state: Path) -> ProjectRecord | None:
    """None if there is none, or it is damaged. A newer one is refused."""
    record = read_replaceable_state(state / "project.json", ProjectRecord)
    return record if record.path else None


def write_record(state: Path, record: ProjectRecord) -> None:
    write_state(state / "project.json", record, indent=2)


def seen_now(record: ProjectRecord, project: Path, state: Path) -> ProjectRecord:
    """An emptied folder keeps its landmarks, to tell whether what comes next is the same project."""
    repository = repository_above(project)
    facts = {
        "path": str(project),
        "first_path": record.first_path or str(project),
        "folder": serial(project),
        "born": None if os.name == "nt" else birth_time(project),
        "landmarks": landmarks_of(project) or record.landmarks,
        "repository": repository and birth_mark(repository),
        "state": birth_mark(state),
    }
    return record.model_copy(update=facts)


def birth_mark(path: Path) -> str | None:
    """An identity that survives a rename and a new mount, and that a copy does not have."""
    born = None if os.name == "nt" else birth_time(path)
    return str(born) if born else serial(path)


def landmarks_of(folder: Path) -> dict[str, str]:
    """A few of the folder's entries, each with its birth mark.

    Hidden ones are left out, since `rm -r *` spares them. With only `.git`, a clone may be under way.
    """
    try:
        with os.scandir(folder) as entries:
            ranked = [
                (entry.name not in _STABLE_FOLDERS, not entry.is_dir(), entry.name)
                for entry in entries
                if entry.name == ".git" or (entry.name[0] != "." and entry.name.isprintable())
                if not entry.is_symlink()
            ]
    except OSError:
        return {}
    names = [name for *_, name in sorted(ranked)[:_MAX_LANDMARKS]]
    return {} if names == [".git"] else {name: mark for name in names if (mark := birth_mark(folder / name))}


def is_clone(folder: Path) -> bool:
    """Whether `git clone` made its repository. One that was begun here and pushed later is not."""
    with contextlib.suppress(OSError):
        if (log := folder / ".git/logs/HEAD").is_file():
            with log.open("rb") as lines:
                return b"\tclone: " in lines.readline(4096)
        return (folder / ".git/packed-refs").is_file()  # A clone has it before its files are checked out.
    return False


def repository_above(folder: Path) -> Path | None:
    """The `.git` of a repository that has this folder in it, unless the folder has its own."""
    nearest = next((each for each in (folder, *folder.parents) if file_id(each / ".git")), folder)
    return None if nearest == folder else nearest / ".git"


def was_checked_out(record: ProjectRecord, folder: Path) -> bool:
    """Whether the project's own repository made the folder again, as after a visit to a branch that lacks it."""
    git = repository_above(folder)
    if not (git and record.is_at(folder) and birth_mark(git) == record.repository):
        return False
    try:
        tracked = os.fsencode(folder.relative_to(git.parent).as_posix()) + b"/" in (git / "index").read_bytes()
        return tracked and (git / "index").stat().st_mtime_ns >= (birth_time(folder) or 0)
    except OSError:
        return False
