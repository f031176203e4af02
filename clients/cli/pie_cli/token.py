"""`piehost token`."""

from pathlib import Path

import click

from pie_cli.command import host_options, json_option, on_trio
from pie_cli.hosts import project_host
from pie_cli.terminal import show, show_json


@click.command("token")
@click.argument("role")
@click.option("--user", metavar="NAME", help="Whose it is. Without it, a new user is made up.")
@click.option("--expires-in", "seconds", type=click.IntRange(min=1), metavar="SECONDS", help="Without it, it lasts.")
@host_options
@json_option
@on_trio
async def token_command(
    role: str,
    user: str | None,
    seconds: int | None,
    project: Path | None,
    port: int | None,
    instance: str | None,
    as_json: bool,
) -> None:
    """Print a token with the rights of ROLE: `player`, or one from pie.toml. Starts a host if the project has none."""
    async with project_host(project, port, instance) as client:
        made = await client.call("token_create", {"role": role, "user": user, "expiresInSeconds": seconds})
    if as_json:
        show_json(made)
    else:
        show(made["token"])
