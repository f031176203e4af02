"""Whether the user lets the host run a project's own code: its tools, extensions and MCP servers."""

import os
import shlex
from collections.abc import Iterator
from pathlib import Path

from pie_contracts import PieError
from pie_sdk.extension_files import find_extensions, shown
from pie_sdk.home import private_folder
from pie_sdk.paths import real
from pie_sdk.settings import McpServer, ProjectFile, read_project_file
from pie_sdk.state_file import StateFile, read_replaceable_state, read_state, write_state

TOOLS_FOLDER = "pie/tools"
_IGNORED = (".", "#", "~", "__pycache__")
ADVICE = "This project is not trusted. Read what it would run, and then type `piehost trust`."


class _Decision(StateFile):
    trusted: bool = False


def trust_file(state: Path) -> Path:
    return state / "trust.json"


def is_trusted(state: Path) -> bool:
    """A decision that cannot be read is a no."""
    try:
        return read_state(trust_file(state), _Decision, ADVICE).trusted
    except PieError:
        return False


def set_trusted(state: Path, trusted: bool) -> None:
    read_replaceable_state(trust_file(state), _Decision)  # A newer release's is not ours to replace.
    write_state(trust_file(private_folder(state)), _Decision(trusted=trusted))


def python_files(root: Path) -> Iterator[Path]:
    """Those of a tools folder that are run. Links to folders are not followed."""
    for parent, folders, names in os.walk(root):
        folders[:] = [name for name in folders if not name.startswith(_IGNORED)]
        paths = (Path(parent, name) for name in names if name.endswith(".py") and not name.startswith(_IGNORED))
        yield from filter(os.path.isfile, paths)


def code_of(project: Path) -> list[str]:
    """What the project would have the host run, or let a model read outside it, a line for each."""
    try:
        settings = read_project_file(project)
    except PieError:
        settings = ProjectFile()
    extensions = find_extensions(project, settings.extensions).files.values()
    files = [shown(path, project) for path in (*sorted(python_files(project / TOOLS_FOLDER)), *sorted(extensions))]
    servers = [f"the MCP server {name}: {_as_line(server)}" for name, server in settings.mcp.servers.items()]
    roots = [
        f"the file root {name}, which a model could read: {folder}"
        for name, root in settings.files.roots.items()
        if not (folder := root.folder(project)).is_relative_to(real(project))
    ]
    return files + servers + roots


def _as_line(server: McpServer) -> str:
    """With its variables, which can change what a program runs, and which say what secrets it is handed."""
    line = server.url or shlex.join([server.command or "", *server.args])
    given = [
        f"{name}={value if '${' in value else '...'}"  # A value that is written out may be a key.
        for name, value in (server.env | server.headers).items()
    ]
    if server.cwd != ".":
        line += f" in {server.cwd}"
    return f"{line} (with {', '.join(given)})" if given else line


def trust_if_own(project: Path, state: Path) -> None:
    """A project that has no code when a host first opens it, and is no clone, will only get code from its user."""
    if not trust_file(state).exists():
        set_trusted(state, not code_of(project) and not _is_clone(project))


def _is_clone(project: Path) -> bool:
    for git in (folder / ".git" for folder in (project, *project.parents)):
        if git.exists():
            try:
                return b"[remote " in (git / "config").read_bytes()
            except OSError:  # A submodule or a second working tree.
                return True
    return False
