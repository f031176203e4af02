"""The subcommands that look at hosts and their workers."""

import sys
from pathlib import Path

import click
import trio

from pie_cli.hosts import HostChoice, get_health, running_host, stored_state
from pie_cli.subcommand import subcommand
from pie_cli.terminal import show, show_json, show_outcome, show_table, tell
from pie_contracts import ErrorCode, PieError, Progress
from pie_contracts.host.catalog import GetManifest, Manifest
from pie_contracts.host.status import Health, WorkerInfo, WorkerList
from pie_host_project import logs
from pie_host_project.discovery import host_around, running_hosts
from pie_host_project.home import log_file
from pie_sdk import Client

_HEALTH_SECONDS = 3
CHECK_SECONDS = 25
UNFINISHED = "Not every worker finished its check in time, so more may be broken."


def _show_workers(workers: list[WorkerInfo], problems: list[str]) -> None:
    rows = []
    for worker in workers:
        state = worker.state if worker.supervised else f"{worker.state} (by hand)"
        rows.append(
            (worker.name, state, worker.pid, worker.restarts, worker.memory_bytes and worker.memory_bytes >> 20)
        )
    show_table(("WORKER", "STATE", "PID", "RESTARTS", "MB"), rows)
    for worker in workers:
        if worker.last_error and worker.last_error not in problems:
            show(f"\nLast error: {worker.last_error}")
        if worker.restart_waits_for:
            show(f"\nThe restart of {worker.name} waits for {', '.join(worker.restart_waits_for)}.")
    for problem in problems:
        show(f"\nProblem: {problem}")


@subcommand("health")
@click.option("--ready", is_flag=True, help="For a probe: only ask whether every worker serves.")
async def health_command(ready: bool, host: HostChoice, as_json: bool) -> None:
    """Say whether a host is ready, and name what is broken. Exits with 1 if anything is."""
    with trio.move_on_after(_HEALTH_SECONDS) as timeout:
        async with running_host(host) as client:
            health = await get_health(client)
            if not ready:
                timeout.deadline = trio.current_time() + CHECK_SECONDS + _HEALTH_SECONDS
                health = await checked_health(client, health)
    if timeout.cancelled_caught:
        raise PieError(ErrorCode.HOST_UNAVAILABLE, "The kernel does not answer. See `piehost logs`.", {"ready": False})
    well = health.ready if ready else health.ok
    if as_json:
        show_json(health)
    else:
        state = "ready" if well else "serving, but has problems" if health.ready else "not ready"
        show(f"{health.instance_id} ({health.project_path}) is {state}.")
        _show_workers(health.workers, health.problems)
    if not well:
        sys.exit(1)


async def checked_health(client: Client, before: Health) -> Health:
    """The health once the workers have checked their files. A host that is not ready gets only a moment for that."""
    health = await get_health(client, check_seconds=CHECK_SECONDS if before.ready else 1)
    if not health.checked:
        health.ok, health.problems = False, [*health.problems, UNFINISHED]
    return health


@subcommand("manifest")
@click.option("--namespace", help="Only this namespace.")
@click.option("--name", help="Only this capability, with its schema.")
async def manifest_command(namespace: str | None, name: str | None, host: HostChoice, as_json: bool) -> None:
    """List what a host can do."""
    async with running_host(host) as client:
        manifest = Manifest.model_validate(await client.call("manifest", GetManifest(namespace=namespace, name=name)))
    if as_json or name:
        show_json(manifest if as_json else manifest.capabilities[0])
        return
    rows = [(each.ns, each.name, each.kind, _first_sentence(each.description)) for each in manifest.capabilities]
    show_table(("NAMESPACE", "NAME", "KIND", "DESCRIPTION"), sorted(rows))


def _first_sentence(text: str) -> str:
    return " ".join(text.split()).partition(". ")[0].rstrip(".")


@subcommand("instances")
async def instances_command(project: Path | None, as_json: bool) -> None:
    """List the running hosts."""
    hosts = running_hosts()
    if project:
        hosts = [host] if (host := host_around(project, hosts)) else []
    if as_json:
        show_json({"instances": [host.public() for host in hosts]})
    elif hosts:
        show_table(("ID", "PORT", "PID", "PROJECT"), [(h.instance_id, h.port, h.pid, h.project_path) for h in hosts])
    else:
        tell("No host is running. Start one with `piehost up`.")


@subcommand("workers")
async def workers_command(host: HostChoice, as_json: bool) -> None:
    """List a host's workers."""
    async with running_host(host) as client:
        listed = await client.call("worker_list")
    if as_json:
        show_json(listed)
    else:
        workers = WorkerList.model_validate(listed).workers
        _show_workers(workers, [problem for worker in workers for problem in worker.problems])


@subcommand("restart")
@click.argument("name")
@click.option("--now", is_flag=True, help="Cancel what the worker has in hand, instead of letting that finish.")
async def restart_command(name: str, now: bool, host: HostChoice, as_json: bool) -> None:
    """Replace a worker's process. If the new code does not load, the old process keeps serving."""

    def on_wait(progress: Progress) -> None:
        tell(f"{progress.message} The old process serves meanwhile. `piehost restart {name} --now` does not wait.")

    async with running_host(host) as client:
        worker = await client.call("worker_restart", {"name": name, "now": now}, on_progress=on_wait)
    show_outcome(worker, f"The {name} worker is serving as process {worker['pid']}.", as_json=as_json)


@subcommand("logs")
@click.argument("name", required=False)
@click.option("--lines", "-n", type=click.IntRange(1), default=40, show_default=True, help="How many of each log.")
async def logs_command(name: str | None, lines: int, host: HostChoice, as_json: bool) -> None:
    """Print the end of the kernel's and the workers' logs, or of one. The host need not be running."""
    state = stored_state(host)
    paths = {path.stem: path for path in sorted(log_file(state, "*").parent.glob("*.log"))}
    if not paths:
        raise PieError(ErrorCode.HOST_NOT_FOUND, "No host has run for this project. Start one with `piehost up`.")
    if name and name not in paths:
        raise PieError(ErrorCode.NOT_FOUND, f'There is no log "{name}". There are: {", ".join(paths)}.')
    tails = {stem: logs.tail(path, lines=lines) for stem, path in paths.items() if name in (None, stem)}
    titled = [text if name else f"==> {stem} <==\n{text}" for stem, text in tails.items()]
    show_outcome({"logs": tails}, *titled, as_json=as_json)
