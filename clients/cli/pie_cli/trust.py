"""Asking the user to trust a project that has code to run, and recording the answer."""

import contextlib
import sys
from pathlib import Path

from pie_cli.terminal import tell
from pie_cli.terminal_input import agree
from pie_contracts import PieError
from pie_host_project import trust
from pie_host_project.discovery import entry_path, read_entry
from pie_host_project.identity.states import claim_state
from pie_sdk.client import connect_to, follow


def indented(code: list[str]) -> str:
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


async def set_trust(state: Path, trusted: bool) -> None:
    """It holds even if the host does not answer. One that does has followed when this returns."""
    trust.set_trusted(state, trusted)
    if read_entry(entry_path(state.name)):
        with contextlib.suppress(PieError):
            async with connect_to(follow(state.name)) as client:
                await client.call("project_trust", {"trusted": trusted})


async def settle_trust(project: Path, *, yes: bool) -> None:
    if not project.is_dir() or trust.is_trusted(state := claim_project(project)):
        return
    if not yes and (code := trust.what_needs_trust(project)):
        if sys.stdin.isatty():
            tell(f"{project} has code that would run on this machine, with your rights:{indented(code)}")
            yes = bool(await agree("Do you trust this project?"))
        else:
            tell(trust.ADVICE)
    if yes:
        await set_trust(state, True)
