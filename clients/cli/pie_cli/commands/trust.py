"""`piehost trust`."""

from pathlib import Path

import click

from pie_cli.subcommand import subcommand
from pie_cli.terminal import show_outcome
from pie_cli.trust import claim_project, indented, set_trust
from pie_contracts import ErrorCode, PieError
from pie_contracts.host.project import Trust
from pie_host_project import trust
from pie_host_project.discovery import host_around, project_around, running_hosts


@subcommand("trust")
@click.option("--revoke", is_flag=True, help="Stop running the project's code.")
async def trust_command(revoke: bool, project: Path | None, as_json: bool) -> None:
    """Let the host run this project's own tools and MCP servers. A running host follows at once."""
    folder = (project or Path.cwd()).resolve()
    if not folder.is_dir():
        raise PieError(ErrorCode.NOT_FOUND, f"There is no folder {folder}.")
    if host := host_around(folder, running_hosts()):
        folder = Path(host.project_path)
    elif not project:
        folder = project_around(folder) or folder
    await set_trust(claim_project(folder), not revoke)
    code = trust.what_needs_trust(folder)
    runs = f" This runs:{indented(code)}" if code else ""
    text = f"{folder} is not trusted. None of its code runs." if revoke else f"{folder} is trusted.{runs}"
    show_outcome(Trust(trusted=not revoke, code=code), text, as_json=as_json)
