"""The hosts that run on this computer."""

import json
import os
import socket
from pathlib import Path
from typing import NamedTuple

from ..errors import PieError

_CONNECT_SECONDS = 0.5


class HostEntry(NamedTuple):
    """A host's discovery entry."""

    project: str
    port: int
    token: str
    id: str = ""

    def now(self) -> "HostEntry":
        """The entry as it is now: its project may have been renamed."""
        return next((each for each in entries() if each.id == self.id), self)

    def connect(self) -> socket.socket:
        """To the loopback address and through no proxy, so nothing leaves this computer."""
        return socket.create_connection(("127.0.0.1", self.port), _CONNECT_SECONDS)


def entries() -> list[HostEntry]:
    """Every entry, the newest first. A host that was killed leaves its entry behind."""
    found = []
    for path in Path(os.environ.get("PIE_HOME") or "~/.pie", "instances").expanduser().glob("*.json"):
        try:
            entry = json.loads(path.read_bytes())
            if entry["version"] == 1:
                host = HostEntry(str(entry["projectPath"]), int(entry["port"]), str(entry["token"]), path.stem)
                found.append((float(entry["startedAt"]), host))
        except (OSError, ValueError, KeyError, TypeError):
            continue
    return [host for _, host in sorted(found, reverse=True)]


def running_projects() -> list[str]:
    return sorted({host.project for host in entries() if _listens(host)})


def choose_project(wanted: str, blend_file: str) -> str:
    """The running project that is wanted, or else the one that holds the file, or else the only one."""
    running = running_projects()
    inside = wanted or blend_file
    around = [project for project in running if inside and Path(inside).resolve().is_relative_to(project)]
    if around or (len(running) == 1 and not wanted):
        return max(around or running, key=len)
    if running and not wanted:
        raise PieError("HOST_AMBIGUOUS", f"Several hosts are running. Choose one: {', '.join(running)}.")
    raise PieError("HOST_NOT_FOUND", f"No host is running{f' for {wanted}' if wanted else ''}. Run `piehost up`.")


def _listens(host: HostEntry) -> bool:
    try:
        host.connect().close()
    except (OSError, OverflowError):
        return False
    return True
