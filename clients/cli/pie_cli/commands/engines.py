"""`piehost engines`: which engines have taken the scene's place, and taking it back."""

import click

from pie_cli.host_choice import HostChoice
from pie_cli.hosts import project_host
from pie_cli.subcommand import subcommand
from pie_cli.terminal import show, show_json, show_table
from pie_contracts.bus.engines import EngineList, ReleaseEngine


@subcommand("engines")
@click.argument("change", type=click.Choice(["release"]), required=False)
@click.argument("name", required=False)
async def engines_command(change: str | None, name: str | None, host: HostChoice, as_json: bool) -> None:
    """List the engines that have a world, or give one's world back to the built-in scene.

    Starts a host if the project has none.
    """
    if change and not name:
        raise click.UsageError("Name the engine, as in `piehost engines release blender`.")
    async with project_host(host) as client:
        answer = await (client.call("engine_release", ReleaseEngine(name=name)) if name else client.call("engine_list"))
    engines = EngineList.model_validate(answer).engines
    if as_json:
        show_json(answer)
    elif engines:
        rows = [(e.name, e.world, "attached" if e.attached else "away", e.title, ", ".join(e.lacks)) for e in engines]
        show_table(("engine", "world", "state", "title", "lacks"), rows)
    else:
        show("No engine has a world. The built-in scene serves.")
