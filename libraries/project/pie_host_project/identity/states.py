"""Finding a folder's state, and recording that it is the folder's."""

import contextlib
import itertools
import secrets
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pie_contracts import ErrorCode, PieError
from pie_host_project import trust
from pie_host_project.home import default_home, instance_id, pie_home
from pie_host_project.identity import unrecorded
from pie_host_project.identity.folders import birth_time, read_tag, write_tag
from pie_host_project.identity.record import (
    ProjectRecord,
    birth_mark,
    read_record,
    seen_now,
    was_checked_out,
    write_record,
)
from pie_host_storage.atomic import private_folder, writing
from pie_host_storage.folder_guard import file_id
from pie_host_storage.locks import Lock
from pie_host_storage.paths import configured_folders, real

Records = dict[Path, ProjectRecord | None]


@dataclass(frozen=True)
class StateMatch:
    """The state that was found for a folder."""

    state: Path
    record: ProjectRecord | None = None
    certain: bool = True
    """If not, the folder only seems to be the project. It gets the state, without trust or any always-allow."""
    predecessor: Path | None = None
    """For a new state: that of a project which was at this path, and is gone."""


def find_state(project: Path, home: Path | None = None) -> StateMatch:
    """The state that the folder has, or would be given. It writes nothing."""
    project, projects = real(project), (home or pie_home()) / "projects"
    usual = projects / instance_id(project)
    if not project.is_dir():
        return StateMatch(usual)
    if (record := read_record(usual)) and record.is_at(project) and record.describes(project):
        return StateMatch(usual, record)
    records = _records(projects)
    known = [(state, record) for state, record in records.items() if record and record.folder]
    known.sort(key=lambda pair: not pair[1].is_at(project))
    for state, record in known:
        if record.describes(project) and not _is_snapshot(record, project):
            return StateMatch(state, record)
    for state, record in known:
        if _was_restored_with(state, record, project):
            return StateMatch(state, record)
    for state, record in known:
        if _seems_to_be(record, project):
            return StateMatch(state, record, certain=False)
    for number in itertools.count():
        state = projects / instance_id(project, number)
        if state not in records:
            break
        if not records[state] and unrecorded.is_for_folder_at_its_path(state, project):
            return StateMatch(state)
    for other in (other for other, record in records.items() if not record):
        if old := unrecorded.path_moved_from(other, project):
            return StateMatch(other, ProjectRecord(first_path=str(old)))
    return StateMatch(state, predecessor=_last_at(project, records))


def _records(projects: Path) -> Records:
    records: Records = {}
    for state in sorted(projects.glob("*")):
        try:
            records[state] = read_record(state)
        except PieError:  # A newer release's, which is neither ours nor free.
            records[state] = ProjectRecord()
    return records


def _is_snapshot(record: ProjectRecord, folder: Path) -> bool:
    """A disk's snapshot has the same inodes and times as its original. A second mount is the original itself."""
    old = Path(record.path)
    return file_id(old) != file_id(folder) and record.is_folder(old)


def _was_restored_with(state: Path, record: ProjectRecord, folder: Path) -> bool:
    """The state itself is a copy, as from a backup, so what it says of its folder is void but for the path."""
    if not record.is_at(folder) or record.state == birth_mark(state) or record.is_folder(folder):
        return False
    return not unrecorded.cloned_since(folder, birth_time(state) or 0)


def _seems_to_be(record: ProjectRecord, folder: Path) -> bool:
    if record.is_folder(folder):  # It was refilled, or is a snapshot.
        return False
    if record.former_folder and record.model_copy(update={"folder": record.former_folder}).is_folder(folder):
        return True  # What was taken for its move was a copy.
    unmarked = record.is_at(folder) and (record.folder or "").endswith("@") and not record.tag
    tagged = bool(record.tag) and read_tag(folder) == record.tag
    return (tagged or unmarked or was_checked_out(record, folder)) and not record.original()


def _last_at(path: Path, records: Records) -> Path | None:
    """The latest state whose project was at this path, and is gone."""
    there = [
        state
        for state, record in records.items()
        if (
            record.folder and record.is_at(path) and not record.original()
            if record
            else state.name == instance_id(path)
        )
    ]
    return max(there, key=lambda state: state.stat().st_mtime, default=None)


def _asked_for(wanted: str, project: Path, own: StateMatch) -> StateMatch:
    projects = own.state.parent
    records = _records(projects)
    if (state := projects / wanted) not in records:
        if (path := real(configured_folders(Path.cwd(), [wanted])[0])) == project:
            state = own.predecessor or own.state
        elif last := _last_at(path, records):
            state = last
        elif own.record and Path(own.record.first_path) == path:
            state = own.state
        else:
            advice = f"Give the name of a folder in {projects}, or the path that the project had."
            raise PieError(ErrorCode.NOT_FOUND, f'There is no state "{wanted}" of a project that is gone. {advice}')
    if state == own.state:
        return StateMatch(state, own.record)
    if (record := read_record(state)) and (original := record.original()):
        raise PieError(ErrorCode.NAME_TAKEN, f"The state {wanted} belongs to {original}. Open that folder instead.")
    return StateMatch(state, record or ProjectRecord(first_path=str(unrecorded.own_path(state) or "")))


def claim_state(project: Path, home: Path | None = None, *, wanted: str | None = None) -> StateMatch:
    """Find the folder's state or make one, and record the folder as it is now.

    `wanted` is the user's word that this is the project which had that state, or was at that path.
    """
    project, home = real(project), home or pie_home()
    with _projects_locked(home):
        own = find_state(project, home)
        match = _asked_for(wanted, project, own) if wanted else own
        with writing(match.state):
            state, before = private_folder(match.state), match.record or ProjectRecord()
        if not match.certain:
            trust.withdraw(state)
        record = seen_now(before, project, state)
        if before.path and record.landmarks and not before.landmarks:
            trust.withdraw_if_unasked(state)  # It was empty, and has been filled with no host there.
        if not before.is_folder(project):
            record.former_folder = None if match.certain or before.former_folder == record.folder else before.folder
        if own.record and own.state != state:  # A folder has one state.
            write_record(own.state, own.record.model_copy(update={"folder": None}))
        record.tag = read_tag(project)
        if (not record.tag or record.tag != before.tag) and project not in (default_home().parent, project.parent):
            record.tag = _own_tag(project, state)
        if record != before:
            try:
                write_record(state, record)
            except PieError:
                if not before.describes(project):  # Otherwise it is good enough, and a full disk must stop no host.
                    raise
    return StateMatch(state, record, match.certain, match.predecessor)


def keep_through_refill(state: Path, project: Path) -> None:
    """For an agent that worked in the folder, and may have cloned into it. Its sessions stay, and trust does not."""
    with contextlib.suppress(PieError):
        if (record := read_record(state)) and record.is_folder(project) and record.was_refilled(project):
            trust.withdraw(state)
            write_record(state, seen_now(record, project, state))


def _own_tag(project: Path, state: Path) -> str | None:
    """One that it has is kept, since another home may know it, unless it came with a copy."""
    tag = read_tag(project)
    others = _records(state.parent).items() if tag else ()
    taken = {record.tag for other, record in others if record and other != state}
    if not tag or tag in taken:
        tag = write_tag(project, secrets.token_hex(16))
    return None if tag in taken else tag


@contextlib.contextmanager
def _projects_locked(home: Path) -> Iterator[None]:
    with writing(home):
        private_folder(home)
    while not (lock := Lock.take(home / ".projects.lock")):
        time.sleep(0.005)
    try:
        yield
    finally:
        lock.release()
