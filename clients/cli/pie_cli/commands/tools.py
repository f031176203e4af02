"""`piehost tools`: what a model can call, and the user's settings for each."""

import click

from pie_cli.hosts import HostChoice, project_host
from pie_cli.subcommand import subcommand
from pie_cli.terminal import show, show_json, show_table
from pie_contracts import Capability
from pie_contracts.host.catalog import ConfigureTool, Manifest
from pie_contracts.host.status import WorkerList

_CHANGES: dict[str, dict[str, bool]] = {
    "enable": {"enabled": True},
    "disable": {"enabled": False},
    "ask": {"requires_confirmation": True},
    "allow": {"requires_confirmation": False},
    "reset": {"reset": True},
}


@subcommand("tools")
@click.argument("change", type=click.Choice(list(_CHANGES)), required=False)
@click.argument("names", nargs=-1)
async def tools_command(change: str | None, names: tuple[str, ...], host: HostChoice, as_json: bool) -> None:
    """List the tools, or change the settings of those named. Starts a host if the project has none.

    `ask` makes a model get your yes for each call, `allow` never asks, and `reset` goes back to the tool's defaults.
    """
    if change and not names:
        raise click.UsageError(f"Name the tools, as in `piehost tools {change} bash`.")
    async with project_host(host) as client:
        if change:
            for name in names:  # A misspelled one stops the command before it changes any.
                await client.call("manifest", {"name": name})
            requests = [ConfigureTool.model_validate({"name": name} | _CHANGES[change]) for name in names]
            tools = [Capability.model_validate(await client.call("tool_configure", each)) for each in requests]
            problems = []
        else:
            every = Manifest.model_validate(await client.call("manifest")).capabilities
            tools = [each for each in every if each.kind == "tool" and not each.alias]
            workers = WorkerList.model_validate(await client.call("worker_list")).workers
            problems = [problem for worker in workers for problem in worker.problems]
    if as_json:
        show_json({"tools": tools, "problems": problems})
        return
    rows = [
        (t.name, t.owner, t.risk, "yes" if t.enabled else "no", _asks(t), _undo(t))
        for t in sorted(tools, key=lambda each: each.owner)
    ]
    show_table(("TOOL", "FROM", "RISK", "ENABLED", "ASKS", "UNDO"), rows)
    for problem in problems:
        show(f"\nProblem: {problem}")


def _asks(tool: Capability) -> str:
    if tool.always_allowed:
        return "never (you allowed it)"
    return "yes" if tool.requires_confirmation else "if risky" if tool.prepares else "no"


def _undo(tool: Capability) -> str | None:
    return None if tool.read_only else "yes" if tool.undoable else "no"
