"""Whether the user lets the host run a project's own code: its tools, extensions and MCP servers."""

import os
from collections.abc import Iterator
from pathlib import Path

from pydantic import Field

from pie_contracts import PieError
from pie_host_project.sections.extensions import find_extensions, shown
from pie_host_project.settings import project_file_or_defaults
from pie_host_storage.atomic import private_folder
from pie_host_storage.folder_guard import has_left
from pie_host_storage.paths import real
from pie_host_storage.state_file import StateFile, read_replaceable_state, read_state, write_state

TOOLS_FOLDER = "pie/tools"
_IGNORED = (".", "#", "~", "__pycache__")
ADVICE = "This project is not trusted. Read what it would run, and then type `piehost trust`."


class _TrustFile(StateFile):
    """`trust.json`."""

    trusted: bool = False
    unasked: bool | None = Field(default=None, description="It is trusted because it began in an empty folder.")
    initialised: bool | None = Field(default=None, description="`piehost init` began it so, and no host has run yet.")


class _ToolSettings(StateFile):
    """`tools.json`, as far as trust is concerned."""

    tools: dict[str, dict[str, object]] = {}


def trust_file(state: Path) -> Path:
    return state / "trust.json"


def _decision(state: Path) -> _TrustFile:
    try:
        return read_state(trust_file(state), _TrustFile, ADVICE)
    except PieError:
        return _TrustFile()


def is_trusted(state: Path) -> bool:
    """A decision that cannot be read is a no. So is one about a folder whose place another has just taken."""
    from pie_host_project.identity.record import read_record

    if not _decision(state).trusted or has_left():
        return False
    try:
        record = read_record(state)
    except PieError:
        return False
    return not record or record.describes(Path(record.path))


def set_trusted(state: Path, trusted: bool) -> None:
    _decide(state, _TrustFile(trusted=trusted))


def _decide(state: Path, decision: _TrustFile) -> None:
    read_replaceable_state(trust_file(state), _TrustFile)  # A newer release's is not ours to replace.
    write_state(trust_file(private_folder(state)), decision)


def withdraw(state: Path) -> None:
    """Take back trust and each always-allow. A tool that is switched off, or always asks, stays so."""
    set_trusted(state, False)
    settings = read_state(state / "tools.json", _ToolSettings, "Mend it, or delete it.")
    if allowed := [each for each in settings.tools.values() if each.get("requiresConfirmation") is False]:
        for setting in allowed:
            del setting["requiresConfirmation"]
        write_state(state / "tools.json", settings, indent=2)


def withdraw_if_unasked(state: Path) -> None:
    if _decision(state).unasked:
        set_trusted(state, False)


def python_files(root: Path) -> Iterator[Path]:
    """Those of a tools folder that are run. Links to folders are not followed."""
    for parent, folders, names in os.walk(root):
        folders[:] = [name for name in folders if not name.startswith(_IGNORED)]
        paths = (Path(parent, name) for name in names if name.endswith(".py") and not name.startswith(_IGNORED))
        yield from filter(os.path.isfile, paths)


def what_needs_trust(project: Path) -> list[str]:
    """What the project would have the host run, or let a model read outside it, a line for each."""
    settings = project_file_or_defaults(project)
    extensions = find_extensions(project, settings.extensions).files.values()
    files = [shown(path, project) for path in (*sorted(python_files(project / TOOLS_FOLDER)), *sorted(extensions))]
    servers = [f"the MCP server {name}: {server.describe()}" for name, server in settings.mcp.servers.items()]
    roots = [
        f"the file root {name}, which a model could read: {folder}"
        for name, root in settings.files.roots.items()
        if not (folder := root.folder(project)).is_relative_to(real(project))
    ]
    return files + servers + roots


def trust_if_own(project: Path, state: Path) -> None:
    """Called as a host opens a project. One that begins in an empty folder is trusted, as only its user made it."""
    initialised = _decision(state).initialised
    if initialised or not trust_file(state).exists():
        own = not what_needs_trust(project) if initialised else is_empty(project)
        _decide(state, _TrustFile(trusted=own, unasked=own or None))


def note_initialised(state: Path) -> None:
    if not trust_file(state).exists():
        _decide(state, _TrustFile(initialised=True))


def is_empty(folder: Path) -> bool:
    try:
        return not any(folder.iterdir())
    except OSError:
        return not folder.exists()
