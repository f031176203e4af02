"""Where the user's own state lives: `~/.pie`, or `$PIE_HOME`."""

import hashlib
import os
import re
from pathlib import Path


def pie_home() -> Path:
    return Path(os.environ.get("PIE_HOME") or "~/.pie").expanduser().absolute()


def private_folder(path: Path) -> Path:
    """Make the folder and any missing parent, for this user alone."""
    if not path.is_dir():
        private_folder(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)
    return path


def instance_id(project: Path) -> str:
    """The same for a folder every time, and different for two folders with one name."""
    project = project.resolve()
    name = re.sub(r"[^A-Za-z0-9]", "", project.name)[:20] or "project"
    return f"{name}_{hashlib.sha256(os.fsencode(os.path.normcase(project))).hexdigest()[:8]}"


def state_folder(project: Path, home: Path | None = None) -> Path:
    """Holds a project's sessions, journals, logs and token."""
    return (home or pie_home()) / "projects" / instance_id(project)


def data_folder(project: Path) -> Path:
    """The `persistent` root. It is the project's even for an ephemeral host, whose own state does not persist."""
    return state_folder(project) / "data"


def installed_skills(project: Path) -> Path:
    return data_folder(project) / ".agents" / "skills"


def log_file(state: Path, name: str) -> Path:
    return state / "logs" / f"{name}.log"
