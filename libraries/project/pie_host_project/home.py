"""Where the user's own state lives: `~/.pie`, or `$PIE_HOME`."""

import functools
import os
import re
from pathlib import Path


def default_home() -> Path:
    """To compare with. For a user with no home it is a path that nothing has."""
    return Path(os.path.expanduser("~/.pie")).absolute()  # noqa: PTH111 - never raises for a user with no home


def pie_home() -> Path:
    return Path(os.environ.get("PIE_HOME") or "~/.pie").expanduser().absolute()


def instance_id(project: Path, number: int = 0) -> str:
    """The name of a state that begins at this path. `number` counts those that began there before."""
    import hashlib  # Not at the top: a short command must start quickly.

    project = project.resolve()
    name = re.sub(r"[^A-Za-z0-9]", "", project.name)[:20] or "project"
    digest = hashlib.sha256(os.fsencode(os.path.normcase(project)) + bytes(number))
    return f"{name}_{digest.hexdigest()[:8]}"


def state_folder(project: Path, home: Path | None = None) -> Path:
    """Holds a project's sessions, journals, logs and token. It may not exist yet: `claim_state` makes it."""
    # Not at the top: most workers are told their state, and must start quickly.
    from pie_host_project.identity.states import find_state

    return find_state(project, home).state


def data_folder(project: Path) -> Path:
    """The `persistent` root. It is the project's even for an ephemeral host, whose own state does not persist."""
    return _data_folder(project, pie_home())


@functools.cache
def _data_folder(project: Path, home: Path) -> Path:
    """For a worker, which serves one project at one path."""
    return state_folder(project, home) / "data"


def installed_skills(project: Path) -> Path:
    return data_folder(project) / ".agents" / "skills"


def log_file(state: Path, name: str) -> Path:
    return state / "logs" / f"{name}.log"
