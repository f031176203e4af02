"""`piehost init`."""

from pathlib import Path

import click

from pie_cli.command import json_option, on_trio, project_option
from pie_cli.terminal import show, show_json
from pie_sdk.project_template import init_project


@click.command("init")
@click.option("--example", is_flag=True, help="Also add a small game: a level, its mods and its playtest.")
@project_option
@json_option
@on_trio
async def init_command(example: bool, project: Path | None, as_json: bool) -> None:
    """Make this folder a project. Nothing that is there is overwritten."""
    files = init_project((project or Path.cwd()).resolve(), example=example)
    if as_json:
        show_json(files)
        return
    for name in sorted([*files.created, *files.kept]):
        show(f"{'Kept   ' if name in files.kept else 'Created'} {name}")
    show(f"\nNext, in {files.project}: {'`piehost playtest`, or ' if example else ''}`piehost up`.")
