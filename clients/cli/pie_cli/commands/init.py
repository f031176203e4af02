"""`piehost init`."""

import contextlib
from pathlib import Path
from typing import get_args

import click

from pie_cli.subcommand import subcommand
from pie_cli.terminal import show_outcome
from pie_contracts import PieError
from pie_contracts.host.project import Example
from pie_host_project import trust
from pie_host_project.identity.states import claim_state
from pie_host_project.template import init_project


@subcommand("init")
@click.option(
    "--example",
    type=click.Choice(get_args(Example)),
    is_flag=False,
    flag_value="island",
    help="Also add a game, with its levels, mods and playtests. With no name, the island.",
)
async def init_command(example: Example | None, project: Path | None, as_json: bool) -> None:
    """Make this folder a project. Nothing that is there is overwritten."""
    folder = (project or Path.cwd()).resolve()
    was_empty = trust.is_empty(folder)
    files = init_project(folder, example=example or False)
    if was_empty:
        with contextlib.suppress(PieError):  # With no home to write to, the user is asked for trust later.
            trust.note_initialised(claim_state(folder).state)
    lines = [
        f"{'Kept   ' if name in files.kept else 'Created'} {name}" for name in sorted([*files.created, *files.kept])
    ]
    advice = f"\nNext, in {files.project}: {'`piehost playtest`, or ' if example else ''}`piehost up`."
    show_outcome(files, *lines, advice, as_json=as_json)
