"""The subcommands that look at hosts and their workers."""

import sys
import time
from pathlib import Path
from typing import Any

import click

from pie_cli.host_choice import HostChoice, stored_state
from pie_cli.quick_client import quick_client
from pie_cli.subcommand import subcommand
from pie_cli.terminal import show, show_json, show_outcome, show_table, tell
from pie_contracts import ErrorCode, PieError
from pie_host_project.discovery import host_around, running_hosts
from pie_host_project.home import log_file

_HEALTH_SECONDS = 3
CHECK_SECONDS = 25
UNFINISHED = "Not every worker finished its check in time, so more may be broken."


def _show_workers(workers: list[dict[str, Any]], problems: list[str]) -> None:
    rows = []
    for worker in workers:
        state = "idle" if worker.get("idle") else worker["state"] + ("" if worker["supervised"] else " (by hand)")
        memory = worker.get("memoryBytes")
        rows.append((worker["name"], state, worker["pid"], worker["restarts"], memory and memory >> 20))
    show_table(("WORKER", "STATE", "PID", "RESTARTS", "MB"), rows)
    for worker in workers:
        if (error := worker.get("lastError")) and error not in problems:
            show(f"\nLast error: {error}")
        if awaited := worker.get("restartWaitsFor"):
            show(f"\nThe restart of {worker['name']} waits for {', '.join(awaited)}.")
    for problem in problems:
        show(f"\nProblem: {problem}")


@subcommand("health")
@click.option("--ready", is_flag=True, help="For a probe: only ask whether every worker serves.")
def health_command(ready: bool, host: HostChoice, as_json: bool) -> None:
    """Say whether a host is ready, and name what is broken. Exits with 1 if anything is."""
    try:
        with quick_client(host, _HEALTH_SECONDS) as client:
            health = client.call("health", {"checkSeconds": 0})
            if not ready:
                client.deadline = time.monotonic() + CHECK_SECONDS + _HEALTH_SECONDS
                health = with_unfinished(client.call("health", check_request(ready=health["ready"])))
    except TimeoutError:
        message = "The kernel does not answer. See `piehost logs`."
        raise PieError(ErrorCode.HOST_UNAVAILABLE, message, {"ready": False}) from None
    well = health.get("ready" if ready else "ok")
    if as_json:
        show_json(health)
    else:
        state = "ready" if well else "serving, but has problems" if health["ready"] else "not ready"
        show(f"{health['instanceId']} ({health['projectPath']}) is {state}.")
        _show_workers(health["workers"], health["problems"])
    if not well:
        sys.exit(1)


def check_request(*, ready: bool) -> dict[str, int]:
    """For the health once the workers have checked their files. A host that is not ready gets only a moment."""
    return {"checkSeconds": CHECK_SECONDS if ready else 1}


def with_unfinished(health: dict[str, Any]) -> dict[str, Any]:
    """A check that did not answer counts as a problem."""
    return health if health["checked"] else health | {"ok": False, "problems": [*health["problems"], UNFINISHED]}


@subcommand("manifest")
@click.option("--namespace", help="Only this namespace.")
@click.option("--name", help="Only this capability, with its schema.")
def manifest_command(namespace: str | None, name: str | None, host: HostChoice, as_json: bool) -> None:
    """List what a host can do."""
    with quick_client(host) as client:
        manifest = client.call("manifest", {"namespace": namespace, "name": name})
    listed = manifest["capabilities"]
    if as_json or name:
        show_json(manifest if as_json else listed[0])
        return
    rows = [(each["ns"], each["name"], each["kind"], _first_sentence(each["description"])) for each in listed]
    show_table(("NAMESPACE", "NAME", "KIND", "DESCRIPTION"), sorted(rows))


def _first_sentence(text: str) -> str:
    return " ".join(text.split()).partition(". ")[0].rstrip(".")


@subcommand("instances")
def instances_command(project: Path | None, as_json: bool) -> None:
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
def workers_command(host: HostChoice, as_json: bool) -> None:
    """List a host's workers, and the processes of its running games."""
    with quick_client(host) as client:
        listed = client.call("worker_list")
    if as_json:
        show_json(listed)
    else:
        workers = listed["workers"]
        _show_workers(workers, [problem for worker in workers for problem in worker["problems"]])
        if listed["games"]:
            show_table(("GAME", "PID"), [(game["world"], game["pid"]) for game in listed["games"]])


@subcommand("restart")
@click.argument("name")
@click.option("--now", is_flag=True, help="Cancel what the worker has in hand, instead of letting that finish.")
def restart_command(name: str, now: bool, host: HostChoice, as_json: bool) -> None:
    """Replace a worker's process. If the new code does not load, the old process keeps serving."""

    def on_wait(message: str | None) -> None:
        tell(f"{message} The old process serves meanwhile. `piehost restart {name} --now` does not wait.")

    with quick_client(host) as client:
        worker = client.call("worker_restart", {"name": name, "now": now}, on_message=on_wait)
    show_outcome(worker, f"The {name} worker is serving as process {worker['pid']}.", as_json=as_json)


@subcommand("logs")
@click.argument("name", required=False)
@click.option("--lines", "-n", type=click.IntRange(1), default=40, show_default=True, help="How many of each log.")
def logs_command(name: str | None, lines: int, host: HostChoice, as_json: bool) -> None:
    """Print the end of the kernel's and the workers' logs, or of one. The host need not be running."""
    from pie_host_project import logs

    state = stored_state(host)
    paths = {path.stem: path for path in sorted(log_file(state, "*").parent.glob("*.log"))}
    if not paths:
        raise PieError(ErrorCode.HOST_NOT_FOUND, "No host has run for this project. Start one with `piehost up`.")
    if name and name not in paths:
        raise PieError(ErrorCode.NOT_FOUND, f'There is no log "{name}". There are: {", ".join(paths)}.')
    tails = {stem: logs.tail(path, lines=lines) for stem, path in paths.items() if name in (None, stem)}
    titled = [text if name else f"==> {stem} <==\n{text}" for stem, text in tails.items()]
    show_outcome({"logs": tails}, *titled, as_json=as_json)
