"""The files that a new project starts with."""

import os
from pathlib import Path

from pie_contracts import ErrorCode, PieError
from pie_contracts.host.project import Example, ProjectFiles
from pie_host_project.files.path_guard import resolve_inside
from pie_host_storage.atomic import writing

_EXAMPLE_FOLDERS: dict[Example, str] = {"island": "game", "platformer": "platformer"}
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


def init_project(project: Path, *, example: bool | Example) -> ProjectFiles:
    """Nothing that is there is overwritten."""
    files = {"pie.toml": _SETTINGS.encode()}
    if example:
        files |= _example_files("island" if example is True else example)
    kept = [name for name in files if os.path.lexists(project / name)]
    # The example's mods would run in the user's own level, and fail there.
    if clashes := [name for name in kept if name.startswith(_LEVELS) and _read(project / name) != files[name]]:
        option = "--example" if example in (True, "island") else f"--example {example}"
        advice = f"Use an empty folder: piehost init {option} --project FOLDER"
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


def _example_files(example: Example) -> dict[str, bytes]:
    """The levels come last, so that a running host which shows one can also play it."""
    folder = Path(__file__).with_name(f"example_{_EXAMPLE_FOLDERS[example]}")
    if not folder.is_dir():  # It is a clone, and not a wheel.
        folder = Path(__file__).parents[3] / "examples" / _EXAMPLE_FOLDERS[example]
    names = (path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    return {name: (folder / name).read_bytes() for name in sorted(names, key=lambda n: (n.startswith(_LEVELS), n))}


def _read(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None
