"""`piehost init`."""

from pathlib import Path

import click

from pie_cli.command import json_option, on_trio, project_option
from pie_cli.terminal import show, show_json
from pie_contracts import ErrorCode, PieError

_IN_WHEEL = Path(__file__).with_name("example_game")
_EXAMPLE = _IN_WHEEL if _IN_WHEEL.is_dir() else Path(__file__).parents[3] / "examples" / "game"

_FOLDERS = ("pie/scenes", "pie/mods", "pie/playtests", "pie/skills")
_SETTINGS = """\
# This project's settings for Pie Host. Commit it, with the pie/ folder.
version = 1

# Sent to the model with every request. Longer guidance belongs in AGENTS.md.
# system_prompt = "Keep to the game's pastel palette."

# Start only these workers.
# workers = ["scene", "script", "llm", "files"]
"""


@click.command("init")
@click.option("--example", is_flag=True, help="Also add a small game: a level, its mods and its playtest.")
@project_option
@json_option
@on_trio
async def init_command(example: bool, project: Path | None, as_json: bool) -> None:
    """Make this folder a project. Nothing that is there is overwritten."""
    project = (project or Path.cwd()).resolve()
    files = {"pie.toml": _SETTINGS.encode()} | (_example_files() if example else {})
    kept = [name for name in files if (project / name).is_symlink() or (project / name).exists()]
    # The example's mods would run in the user's own level, and fail there.
    if clashes := [name for name in kept if name.startswith("pie/scenes/") and _read(project / name) != files[name]]:
        advice = "Use an empty folder: piehost init --example --project FOLDER"
        raise PieError(ErrorCode.NAME_TAKEN, f"{project / clashes[0]} is in the example's way. {advice}")
    created = [name for name in files if name not in kept]
    for folder in _FOLDERS:
        (project / folder).mkdir(parents=True, exist_ok=True)
    for name in created:
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        with (project / name).open("xb") as file:
            file.write(files[name])
    if as_json:
        show_json({"project": str(project), "created": created, "kept": kept})
        return
    for name in files:
        show(f"{'Kept   ' if name in kept else 'Created'} {name}")
    show(f"\nNext, in {project}: {'`piehost playtest`, or ' if example else ''}`piehost up`.")


def _example_files() -> dict[str, bytes]:
    paths = sorted(path for path in _EXAMPLE.rglob("*") if path.is_file())
    return {path.relative_to(_EXAMPLE).as_posix(): path.read_bytes() for path in paths}


def _read(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None
