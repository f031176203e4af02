"""The files that a new project starts with."""

import os
from pathlib import Path

from pie_contracts import ErrorCode, PieError
from pie_contracts.host.project import ProjectFiles
from pie_host_project.files.path_guard import resolve_inside
from pie_host_storage.atomic import writing

_IN_WHEEL = Path(__file__).with_name("example_game")
_EXAMPLE = _IN_WHEEL if _IN_WHEEL.is_dir() else Path(__file__).parents[3] / "examples" / "game"

_LEVELS = "pie/scenes"
_FOLDERS = (_LEVELS, "pie/mods", "pie/playtests", "pie/skills")
_SETTINGS = """\
# This project's settings for Pie Host. Commit it, with the pie/ folder.
version = 1

# Sent to the model with every request. Longer guidance belongs in AGENTS.md.
# system_prompt = "Keep to the game's pastel palette."

# Start only these workers.
# workers = ["scene", "script", "llm", "files"]
"""


def init_project(project: Path, *, example: bool) -> ProjectFiles:
    """Nothing that is there is overwritten."""
    files = {"pie.toml": _SETTINGS.encode()} | (_example_files() if example else {})
    kept = [name for name in files if os.path.lexists(project / name)]
    # The example's mods would run in the user's own level, and fail there.
    if clashes := [name for name in kept if name.startswith(_LEVELS) and _read(project / name) != files[name]]:
        advice = "Use an empty folder: piehost init --example --project FOLDER"
        raise PieError(ErrorCode.NAME_TAKEN, f"{project / clashes[0]} is in the example's way. {advice}")
    created = {name: resolve_inside(project, name) for name in files if name not in kept}
    with writing(project):
        for folder in _FOLDERS:
            (project / folder).mkdir(parents=True, exist_ok=True)
    for name, path in created.items():
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as file:
                file.write(files[name])
    return ProjectFiles(project=str(project), created=list(created), kept=kept)


def _example_files() -> dict[str, bytes]:
    """The level comes last, so that a running host which shows it can also play it."""
    names = (path.relative_to(_EXAMPLE).as_posix() for path in _EXAMPLE.rglob("*") if path.is_file())
    return {name: (_EXAMPLE / name).read_bytes() for name in sorted(names, key=lambda n: (n.startswith(_LEVELS), n))}


def _read(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None
