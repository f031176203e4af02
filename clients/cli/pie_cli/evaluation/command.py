"""`piehost eval`."""

from contextlib import AbstractAsyncContextManager, nullcontext
from pathlib import Path

import click

from pie_cli.hosts import model_reference
from pie_cli.subcommand import subcommand
from pie_cli.terminal import show_json, show_table

_KINDS = ["one-step", "several-steps", "question", "gameplay", "bug", "feature"]
_PARTS = ["development", "held-out"]


@subcommand("eval")
@click.option("--model", help="PROFILE/ID, or the path of a GGUF file. Without it, the default model.")
@click.option("--agent", metavar="COMMAND", help="Grade this program instead. It gets {mcp_config}, and the prompt.")
@click.option("--reference", is_flag=True, help="Run each task's own solution instead, to check the tasks.")
@click.option("--tasks", "paths", type=click.Path(path_type=Path), multiple=True, help="A file of your own tasks.")
@click.option("--part", "parts", type=click.Choice(_PARTS), multiple=True, help="Only this part.")
@click.option("--kind", "kinds", type=click.Choice(_KINDS), multiple=True, help="Only this kind. Repeat it for more.")
@click.option("--name", "names", multiple=True, help="Only this task. * stands for any text. Repeat it for more.")
@click.option("--timeout", type=click.FloatRange(0, 86_400, min_open=True), help="The agent's seconds for each task.")
@click.option("--list", "only_list", is_flag=True, help="List the tasks, and run none.")
@click.option("--yes", "-y", is_flag=True, help="Agree to a download.")
async def eval_command(
    model: str | None,
    agent: str | None,
    reference: bool,
    paths: tuple[Path, ...],
    parts: tuple[str, ...],
    kinds: tuple[str, ...],
    names: tuple[str, ...],
    timeout: float | None,
    only_list: bool,
    yes: bool,
    as_json: bool,
) -> None:
    """Score a model or an outside agent on tasks, each in a scratch project."""
    # Not above, since `piehost --help` loads this file.
    from pie_cli.evaluation.agents import Agent, host_agent, reference_agent
    from pie_cli.evaluation.outside_agent import OutsideAgent
    from pie_cli.evaluation.run import choose, run
    from pie_cli.evaluation.task_files import load_tasks

    if sum([model is not None, agent is not None, reference]) > 1:
        raise click.UsageError("Give only one of --model, --agent and --reference.")
    tasks = choose(load_tasks(paths), parts, kinds, names)
    if only_list:
        rows = [{"name": task.entry.name, "kind": task.entry.kind, "part": task.part} for task in tasks]
        if as_json:
            show_json({"total": len(rows), "tasks": rows})
        else:
            show_table(["NAME", "KIND", "PART"], [list(row.values()) for row in rows])
        return
    starting: AbstractAsyncContextManager[Agent]
    if agent is not None:
        starting = nullcontext(OutsideAgent(agent))
    else:
        starting = reference_agent() if reference else host_agent(model_reference(model), yes=yes)
    async with starting as graded:
        results = await run(tasks, graded, timeout, as_json=as_json)
    if reference and not all(result.passed for result in results):
        raise click.exceptions.Exit(1)
