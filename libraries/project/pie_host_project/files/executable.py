"""The files whose contents become commands: to write one is as good as to run it."""

import contextlib
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from pie_host_project.home import installed_skills
from pie_host_project.sections.extensions import DEFAULT_PATHS, search_paths
from pie_host_project.sections.mcp import McpServer
from pie_host_project.settings import ProjectFile
from pie_host_project.trust import TOOLS_FOLDER
from pie_host_storage.charsets import UTF8, charset_of
from pie_host_storage.paths import folded, is_under, real

_CODE_FOLDERS = (TOOLS_FOLDER, *DEFAULT_PATHS)
_GIT_FILES = {".git", ".gitconfig", ".gitmodules", ".githooks", ".husky", ".pre-commit-config.yaml", "lefthook.yml"}
_HOOKS_PATH = re.compile(rb'(?im)^\s*hookspath[ \t]*=[ \t]*"?([^"#;\r\n\0]*[^"#;\s\0])')
_PYTHON = (".py", ".pyc", ".pyw", ".pth", ".so", ".pyd")
_JAVASCRIPT = (".js", ".mjs", ".cjs", ".ts", ".mts", ".node")
_PROGRAMS = (*_PYTHON, *_JAVASCRIPT, ".sh", ".bat", ".cmd", ".ps1", ".rb", ".exe", ".dll")
_LAUNCHER_FILES = {
    *("node_modules", "package.json", ".npmrc", "deno.json", "bunfig.toml"),
    *(".venv", "pyproject.toml", "uv.toml", "uv.lock", ".python-version", ".env"),
}


def why_executable(paths: list[Path], project: Path, settings: ProjectFile) -> str | None:
    """What would run this file or take commands from it, or None. `paths` are its real name and the given one."""
    code = {*(project / name for name in _CODE_FOLDERS), *search_paths(project, settings.extensions)}
    whole = [installed_skills(project), project / "pie.toml", *code]
    whole += [link for folder in code for link in _links_in(folder)]
    whole += [real(path) for path in whole]
    if project in (environment := real(Path(sys.prefix))).parents:
        whole.append(environment)
    imported_from = [real(Path(entry)) for entry in sys.path if entry]
    hooks = _git_hooks(project)
    for path in (*paths, *_hard_links(paths[0], [project / "pie.toml", *code, *hooks])):
        if _GIT_FILES.intersection(folded(path)) or is_under(path, hooks):
            return "git runs or obeys this file"
        if is_under(path, whole) or (folded(path)[-1].endswith(_PYTHON) and is_under(path, imported_from)):
            return "the host runs or obeys this file"
        if folded(path)[-1].endswith(_PYTHON) and _tools_load_outside_code(project):
            return "one of the project's tools loads Python from outside its folder"
        for name, server in settings.mcp.servers.items():
            if server.command and _may_run(server, path, project):
                return f"the MCP server {name} may run this file"
    return None


def _git_hooks(project: Path) -> list[Path]:
    """The folders that hold the hooks of the project's repository, and the scripts that those link to."""
    top = next((each for each in (project, *project.parents) if os.path.lexists(each / ".git")), project)
    folders = [top / ".git/hooks"]
    with contextlib.suppress(OSError):
        folders += [top / os.fsdecode(each) for each in _HOOKS_PATH.findall((top / ".git/config").read_bytes())]
    return [real(each) for folder in folders for each in (folder, *_links_in(folder))]


def _hard_links(path: Path, places: list[Path]) -> list[Path]:
    """The file's other names among these files and folders. A write changes them all."""
    found: list[Path] = []
    with contextlib.suppress(OSError):
        if path.stat().st_nlink > 1:
            files = [*places, *(each for place in places for each in place.rglob("*"))]
            found = [each for each in files if each.is_file() and each.samefile(path)]
    return found


def _tools_load_outside_code(project: Path) -> bool:
    for source in (project / TOOLS_FOLDER).rglob("*.py"):
        with contextlib.suppress(OSError):
            text = (charset_of(data := source.read_bytes()) or UTF8).decode(data, "replace")
            if re.search(r"sys\.path|addsitedir|importlib|runpy|\bexec\(", text):
                return True
    return False


def _links_in(folder: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder):
        yield from (path for name in (*folders, *files) if (path := Path(parent, name)).is_symlink())


def _may_run(server: McpServer, path: Path, project: Path) -> bool:
    """Whether its command names the file, or the file is code or a launcher's settings near what it runs."""
    start = project / (server.cwd or "")
    given = (server.command or "", *server.args)
    words = {*given, *(word for text in given for word in re.split(r"""[\s"'=;&|<>()`]+""", text))}
    named = [real(start / word) for word in words if 0 < len(word) < 1000 and "\0" not in word]
    files = [each for each in named if not os.path.isdir(each)]  # noqa: PTH112 - never raises for a long name
    if any(folded(path) == folded(each) for each in files):
        return True
    parts = folded(path)
    is_code = parts[-1].endswith(_PROGRAMS) or bool(_LAUNCHER_FILES.intersection(parts))
    return is_code and is_under(path, [real(start), *(each.parent for each in files)])
