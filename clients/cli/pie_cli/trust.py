"""`piehost trust`, and asking for it when a project has code to run."""

import contextlib
import sys
from pathlib import Path

import click

from pie_cli.command import json_option, on_trio, project_option
from pie_cli.terminal import agree, show, show_json, tell
from pie_contracts import ErrorCode, PieError
from pie_contracts.host.status import Trust
from pie_host_project import trust
from pie_host_project.discovery import entry_path, host_around, project_around, read_entry, running_hosts
from pie_host_project.identity.states import claim_state
from pie_sdk.client import connect_to, follow


def _listed(code: list[str]) -> str:
    return "".join(f"\n  {line}" for line in code)


def claim_project(project: Path, wanted: str | None = None) -> Path:
    """The project's state. The user is told if it is not quite what the folder had before."""
    match = claim_state(project, wanted=wanted)
    if not match.certain:
        tell(f"{project} has been moved or made again. It keeps its sessions, but not trust or any always-allow.")
    elif match.predecessor and (match.predecessor / "sessions").is_dir():
        advice = (
            f"If it is the same project, `piehost up --state {match.predecessor.name}` gives it that one's sessions."
        )
        tell(f"{project} starts afresh, since it is not the folder that was there before. {advice}")
    return match.state


async def _decide(state: Path, trusted: bool) -> None:
    """It holds even if the host does not answer. One that does has followed when this returns."""
    trust.set_trusted(state, trusted)
    if read_entry(entry_path(state.name)):
        with contextlib.suppress(PieError):
            async with connect_to(follow(state.name)) as client:
                await client.call("project_trust", {"trusted": trusted})


async def settle_trust(project: Path, *, yes: bool) -> None:
    if not project.is_dir() or trust.is_trusted(state := claim_project(project)):
        return None
    if not yes and (code := trust.what_needs_trust(project)):
        if not sys.stdin.isatty():
            return tell(trust.ADVICE)
        tell(f"{project} has code that would run on this machine, with your rights:{_listed(code)}")
        yes = bool(await agree("Do you trust this project?"))
    if yes:
        await _decide(state, True)
    return None


@click.command("trust")
@click.option("--revoke", is_flag=True, help="Stop running the project's code.")
@project_option
@json_option
@on_trio
async def trust_command(revoke: bool, project: Path | None, as_json: bool) -> None:
    """Let the host run this project's own tools and MCP servers. A running host follows at once."""
    folder = (project or Path.cwd()).resolve()
    if not folder.is_dir():
        raise PieError(ErrorCode.NOT_FOUND, f"There is no folder {folder}.")
    if host := host_around(folder, running_hosts()):
        folder = Path(host.project_path)
    elif not project:
        folder = project_around(folder) or folder
    await _decide(claim_project(folder), not revoke)
    code = trust.what_needs_trust(folder)
    if as_json:
        show_json(Trust(trusted=not revoke, code=code))
    elif revoke:
        show(f"{folder} is not trusted. None of its code runs.")
    else:
        show(f"{folder} is trusted.{f' This runs:{_listed(code)}' if code else ''}")
