"""Finding running hosts through the entries that they leave in `~/.pie/instances`.

Only what gives or takes an `Instance` loads pydantic. A short command makes do with an `Entry`.
"""

from __future__ import annotations

import copy
import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from pie_contracts import ErrorCode, PieError
from pie_contracts.bus.codec import to_json
from pie_host_process import system
from pie_host_project.home import pie_home
from pie_host_storage.folder_guard import file_id

if TYPE_CHECKING:
    from pie_contracts.host.status import Instance

_VERSION = 1


class Entry:
    """What it takes to choose a host and reach it. Making one raises if the fields lack any of that."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self.fields = fields
        self.instance_id, self.project_path = str(fields["instanceId"]), str(fields["projectPath"])
        self.endpoint, self.token = str(fields["endpoint"]), str(fields["token"])
        self.port, self.pid, self.keeper_pid = int(fields["port"]), int(fields["pid"]), int(fields["keeperPid"])
        self.started_at = float(fields["startedAt"])
        self.server_key: str | None = fields.get("serverKey")
        self.process_marks: list[str] | None = fields.get("processMarks")
        self.folder_id: str | None = fields.get("folderId")


Host = TypeVar("Host", "Instance", Entry)


def entry_path(instance_id: str, home: Path | None = None) -> Path:
    return (home or pie_home()) / "instances" / f"{instance_id}.json"


def publish(instance: Instance) -> None:
    from pie_host_storage.atomic import private_folder, write_atomically

    path = entry_path(instance.instance_id)
    private_folder(path.parent)
    write_atomically(path, to_json(instance, indent=2).encode(), private=True)


def _read(path: Path) -> Entry | None:
    try:
        entry = Entry(json.loads(path.read_bytes()))
        if entry.fields.get("version", _VERSION) > _VERSION:
            return None
        return entry if any(is_alive(entry, pid) for pid in (entry.pid, entry.keeper_pid)) else None
    except (OSError, ValueError, TypeError, KeyError, OverflowError, RecursionError):
        return None


def _instance(entry: Entry | None) -> Instance | None:
    from pie_contracts.host.status import Instance

    try:
        return Instance.model_validate(entry.fields) if entry else None
    except ValueError:
        return None


def read_entry(path: Path) -> Instance | None:
    """None unless its host is running, or is about to be given a new kernel. None too if it is in a newer format."""
    return _instance(_read(path))


def is_alive(instance: Instance | Entry, pid: int) -> bool:
    """Whether this process of the host's still runs, and has not only left its pid to another."""
    if not (mark := system.process_mark(pid)):
        return False
    if instance.process_marks is not None:
        return mark in instance.process_marks
    import psutil

    try:  # Release 0.1 wrote no marks.
        return psutil.Process(pid).create_time() <= instance.started_at + 2
    except psutil.Error:
        return False


def running_entries(home: Path | None = None) -> list[Entry]:
    return list(filter(None, map(_read, sorted(entry_path("*", home).parent.glob("*.json")))))


def running_hosts(home: Path | None = None) -> list[Instance]:
    return list(filter(None, map(_instance, running_entries(home))))


def project_around(folder: Path) -> Path | None:
    """The nearest folder, from this one upwards, that is plainly a project."""
    folder = folder.resolve()
    marked = (
        each for each in (folder, *folder.parents) if (each / "pie.toml").is_file() or (each / "pie/scenes").is_dir()
    )
    return next(marked, None)


def host_of(folder: Path, hosts: list[Host]) -> Host | None:
    """The host of just this folder, even if the host has yet to notice that it has been renamed."""
    folder, folder_id = folder.resolve(), file_id(folder)
    for host in hosts:
        if host.folder_id == folder_id if host.folder_id else Path(host.project_path) == folder:
            if file_id(Path(host.project_path)) != folder_id:
                host = copy.copy(host)
                host.project_path = str(folder)
            return host
    return None


def host_around(folder: Path, hosts: list[Host]) -> Host | None:
    """The host of this folder, or of the nearest folder that contains it, unless a project lies between."""
    folder, project = folder.resolve(), project_around(folder)
    for each in (folder, *folder.parents):
        if (host := host_of(each, hosts)) or each == project:
            return host
    return None


def choose_host(
    project: str | Path | None = None,
    *,
    port: int | None = None,
    instance_id: str | None = None,
    home: Path | None = None,
) -> Instance:
    return choose_among(running_hosts(home), project, port=port, instance_id=instance_id)


def choose_among(hosts: list[Host], project: str | Path | None, *, port: int | None, instance_id: str | None) -> Host:
    """By port, else by id, else by project. With none of those: this folder's, or outside any project the only one."""
    if port is None and instance_id is None and project is None and not host_around(Path.cwd(), hosts):
        project = project_around(Path.cwd())
    if port is not None:
        wanted, matches = f" on port {port}", [host for host in hosts if host.port == port]
    elif instance_id is not None:
        wanted, matches = f' with id "{instance_id}"', [host for host in hosts if host.instance_id == instance_id]
    elif project is not None:
        wanted, matches = f" for {Path(project).resolve()}", _of_project(Path(project), hosts)
    else:
        wanted, matches = "", [here] if (here := host_around(Path.cwd(), hosts)) else hosts
    if len(matches) == 1:
        return matches[0]
    if matches:
        advice = "Choose one with --project, --port or --instance:"
        raise PieError(ErrorCode.HOST_AMBIGUOUS, f"Several hosts are running. {advice}{_listing(matches)}")
    others = f" These are running:{_listing(hosts)}" if hosts else ""
    raise PieError(ErrorCode.HOST_NOT_FOUND, f"No host is running{wanted}. Start one with `piehost up`.{others}")


def _of_project(project: Path, hosts: list[Host]) -> list[Host]:
    if not project.exists():  # Then it can only be a folder's name.
        return [host for host in hosts if Path(host.project_path).name == str(project)]
    return [host] if (host := host_around(project, hosts)) else []


def _listing(hosts: Sequence[Instance | Entry]) -> str:
    return "".join(f"\n  {host.instance_id}  port {host.port}  {host.project_path}" for host in hosts)
