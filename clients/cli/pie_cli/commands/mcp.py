"""`piehost mcp`."""

import os
from pathlib import Path

import click

from pie_cli.host_choice import HostChoice, current_project
from pie_cli.hosts import project_host
from pie_cli.subcommand import subcommand
from pie_cli.terminal import tell
from pie_contracts import ErrorCode, PieError
from pie_host_process import interpreter
from pie_host_project.home import pie_home
from pie_mcp_server.client_config import CLIENTS, ServerCommand, common_json

_ANY_CLIENT = "json"


@subcommand("mcp")
@click.option("--yes", "-y", is_flag=True, help="Trust the project: let the host run its tools and MCP servers.")
@click.option(
    "--print-config",
    type=click.Choice([*CLIENTS, _ANY_CLIENT], case_sensitive=False),
    is_flag=False,
    flag_value=_ANY_CLIENT,
    help="Print a client's configuration instead. With no client: the JSON that most take.",
)
async def mcp_command(host: HostChoice, yes: bool, print_config: str | None) -> None:
    """Serve the host's tools to an MCP client on stdin and stdout. Starts a host if the project has none."""
    if print_config:
        _print_config(print_config, _project_folder(host), yes)
        return
    from pie_mcp_server.stdio import serve_stdio  # Not above: it takes a second, and --print-config does without.

    async with project_host(host, yes=yes) as client:
        await serve_stdio(client)


def _project_folder(host: HostChoice) -> Path:
    if host.names_a_process:
        return Path(host.find().project_path)
    if host.project and not host.project.is_dir():
        raise PieError(ErrorCode.NOT_FOUND, f"{host.project} is not a folder. Give --project the project's folder.")
    return host.project.resolve() if host.project else current_project()


def _print_config(client: str, project: Path, yes: bool) -> None:
    """A client starts us in a folder of its own, with a PATH of its own and little of this shell's environment."""
    command = interpreter.module_command("pie_cli", "mcp", "--project", str(project), *(["--yes"] if yes else []))
    launch = ServerCommand(command, {"PIE_HOME": str(pie_home())} if os.environ.get("PIE_HOME") else {})
    if config := CLIENTS.get(client):
        tell(config.advice)
    click.echo(config.snippet(launch) if config else common_json(launch))
