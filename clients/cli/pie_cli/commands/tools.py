"""`piehost tools`: what a model can call, and the user's settings for each."""

from functools import partial
from typing import Any

import click

from pie_cli.host_choice import HostChoice
from pie_cli.quick_client import QuickClient, on_project_host
from pie_cli.subcommand import subcommand
from pie_cli.terminal import show, show_json, show_table

_Tool = dict[str, Any]
"""A capability, as the manifest gives it."""

_CHANGES: dict[str, dict[str, bool]] = {
    "enable": {"enabled": True},
    "disable": {"enabled": False},
    "ask": {"requiresConfirmation": True},
    "allow": {"requiresConfirmation": False},
    "reset": {"reset": True},
}


@subcommand("tools")
@click.argument("change", type=click.Choice(list(_CHANGES)), required=False)
@click.argument("names", nargs=-1)
def tools_command(change: str | None, names: tuple[str, ...], host: HostChoice, as_json: bool) -> None:
    """List the tools, or change the settings of those named. Starts a host if the project has none.

    `ask` makes a model get your yes for each call, `allow` never asks, and `reset` goes back to the tool's defaults.
    """
    if change and not names:
        raise click.UsageError(f"Name the tools, as in `piehost tools {change} bash`.")
    tools, problems = on_project_host(host, partial(_change, names, _CHANGES[change]) if change else _list)
    if as_json:
        show_json({"tools": tools, "problems": problems})
        return
    rows = [
        (t["name"], t["owner"], t["risk"], "yes" if t["enabled"] else "no", _asks(t), _undo(t))
        for t in sorted(tools, key=lambda each: each["owner"])
    ]
    show_table(("TOOL", "FROM", "RISK", "ENABLED", "ASKS", "UNDO"), rows)
    for problem in problems:
        show(f"\nProblem: {problem}")


def _list(client: QuickClient) -> tuple[list[_Tool], list[str]]:
    tools = [each for each in client.call("manifest")["capabilities"] if each["kind"] == "tool" and not each["alias"]]
    return tools, [problem for worker in client.call("worker_list")["workers"] for problem in worker["problems"]]


def _change(names: tuple[str, ...], change: dict[str, bool], client: QuickClient) -> tuple[list[_Tool], list[str]]:
    for name in names:  # A misspelled one stops the command before it changes any.
        client.call("manifest", {"name": name})
    return [client.call("tool_configure", {"name": name, **change}) for name in names], []


def _asks(tool: _Tool) -> str:
    if tool.get("alwaysAllowed"):
        return "never (you allowed it)"
    return "yes" if tool.get("requiresConfirmation") else "if risky" if tool["prepares"] else "no"


def _undo(tool: _Tool) -> str | None:
    return None if tool["readOnly"] else "yes" if tool["undoable"] else "no"
