"""The files whose contents become commands: to write one is as good as to run it."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

from pie_files.context.search import installed_folder
from pie_files.paths import folded, is_under, real
from pie_sdk.settings import McpServer, ProjectFile
from pie_sdk.trust import TOOLS_FOLDER

_CODE_FOLDERS = (TOOLS_FOLDER, "pie/extensions", "Assets/Pie/Extensions")
_OF_GIT = {".git", ".gitconfig", ".gitmodules", ".githooks", ".husky"}
_PYTHON = (".py", ".pyc", ".pyw", ".pth", ".so", ".pyd")
_PROGRAMS = (
    *_PYTHON,
    ".js",
    ".mjs",
    ".cjs",
    ".ts",
    ".mts",
    ".node",
    ".sh",
    ".bat",
    ".cmd",
    ".ps1",
    ".rb",
    ".exe",
    ".dll",
)
_OF_LAUNCHERS = {
    *("node_modules", "package.json", ".npmrc", "deno.json", "bunfig.toml"),
    *(".venv", "pyproject.toml", "uv.toml", "uv.lock", ".python-version", ".env"),
}


def who_obeys(paths: list[Path], project: Path, settings: ProjectFile) -> str | None:
    """`paths` are the names of one file: as it was given, and with its links followed."""
    whole = [installed_folder(project), project / "pie.toml", *(project / name for name in _CODE_FOLDERS)]
    whole += [link for name in _CODE_FOLDERS for link in _links_in(project / name)]
    whole += [real(path) for path in whole]
    if project in (environment := real(Path(sys.prefix))).parents:
        whole.append(environment)
    imported_from = [real(Path(entry)) for entry in sys.path if entry]
    for path in paths:
        if _OF_GIT.intersection(folded(path)):
            return "git runs or obeys this file"
        if is_under(path, whole) or (folded(path)[-1].endswith(_PYTHON) and is_under(path, imported_from)):
            return "the host runs or obeys this file"
        for name, server in settings.mcp.servers.items():
            if server.command and _may_run(server, path, project):
                return f"the MCP server {name} may run this file"
    return None


def _links_in(folder: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder):
        yield from (path for name in (*folders, *files) if (path := Path(parent, name)).is_symlink())


def _may_run(server: McpServer, path: Path, project: Path) -> bool:
    """What it names; and code or a launcher's settings under its folder or beside what it names."""
    start = project / (server.cwd or "")
    words = (word.rpartition("=")[2] for word in (server.command or "", *server.args) if "\0" not in word)
    named = [real(start / word) for word in words if word and len(word) < 1000]
    files = [each for each in named if os.path.isfile(each) or each.name.casefold().endswith(_PROGRAMS)]  # noqa: PTH113
    if is_under(path, files):
        return True
    parts = folded(path)
    is_code = parts[-1].endswith(_PROGRAMS) or bool(_OF_LAUNCHERS.intersection(parts))
    return is_code and is_under(path, [real(start), *(each.parent for each in files)])
