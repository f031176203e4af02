"""`piehost up`."""

import html
import json
import logging
import os
import signal
import sys
import webbrowser
from functools import partial
from pathlib import Path
from urllib.parse import quote

import click
import trio

from pie_cli.downloads import ensure_model
from pie_cli.hosts import model_reference
from pie_cli.service import notify_ready
from pie_cli.subcommand import subcommand
from pie_cli.terminal import show, tell
from pie_cli.trust import claim_project, settle_trust
from pie_contracts import ErrorCode, PieError
from pie_contracts.host.status import Instance, WorkerInfo, WorkerList
from pie_host_process import parent_pipe
from pie_host_process.tasks import background
from pie_host_project.discovery import choose_host, host_of, running_hosts
from pie_host_project.home import default_home, pie_home, state_folder
from pie_host_project.keeper import keep_host
from pie_host_project.settings import host_settings
from pie_host_storage.atomic import write_atomically
from pie_sdk import Client


@subcommand("up", signal_status=0)
@click.option("--workers", help="The workers to run, as a,b. The default is in pie.toml, or else the built-in ones.")
@click.option("--port", type=click.IntRange(0, 65535), help="The HTTP port. The default is last time's, or a free one.")
@click.option(
    "--confirm",
    type=click.Choice(["ask", "allow", "deny"]),
    default="ask",
    help="What to do when a model makes a High or Critical call. With nobody to ask, `ask` means no.",
)
@click.option("--watch", is_flag=True, help="Restart a worker when its source is saved.")
@click.option("--browser/--no-browser", default=None, help="Open the workbench. The default is to, at a terminal.")
@click.option(
    "--child",
    is_flag=True,
    help="For a game that runs its own host: first print `projectPath` as a line of JSON, and stop when stdin closes.",
)
@click.option(
    "--state",
    metavar="ID|PATH",
    help="Give this folder the sessions, settings and trust of a project that is gone, or that was at that path.",
)
async def up_command(
    project: Path | None,
    workers: str | None,
    port: int | None,
    model: str | None,
    confirm: str,
    watch: bool,
    browser: bool | None,
    child: bool,
    state: str | None,
    yes: bool,
) -> None:
    """Run a host for a project until Ctrl-C."""
    logging.basicConfig(format="%(message)s")
    names = None if workers is None else [name.strip() for name in workers.split(",") if name.strip()]
    settings = host_settings(
        project or Path.cwd(), names, port=port or None, model=model_reference(model), confirm=confirm, watch=watch
    )
    if child:
        settings.spare = False
        parent_pipe.when_parent_leaves(partial(signal.raise_signal, signal.SIGTERM))
        show(json.dumps({"projectPath": str(settings.project)}))
        if not state and pie_home() != default_home():  # A game's own state, whose update may replace its folder.
            state = str(settings.project)
    if browser and (running := host_of(settings.project, running_hosts())):
        _announce(running, "already serving")
        await _open_workbench(running)
        return
    claim_project(settings.project, state)
    await settle_trust(settings.project, yes=yes)
    async with keep_host(settings) as keeper, Client.connect(settings.project) as client, background() as nursery:
        if settings.model:
            await _prepare_model(client, settings.model, yes)
        instance = choose_host(settings.project)
        _announce(instance, "serving")
        show(f"Workers: {', '.join(settings.workers)}. Press Ctrl-C to stop.")
        notify_ready()
        nursery.start_soon(_report_problems, client)
        if browser or (browser is None and sys.stdin.isatty() and sys.stdout.isatty()):
            nursery.start_soon(_open_workbench, instance)
        await keeper.stopped.wait()


def _announce(instance: Instance, state: str) -> None:
    show(f"Pie Host is {state} {instance.project_path} at http://127.0.0.1:{instance.port} ({instance.instance_id}).")
    if sys.stdout.isatty():  # The token stays out of logs.
        show(f"Workbench: {_workbench_address(instance)}")


def _workbench_address(instance: Instance) -> str:
    return f"http://127.0.0.1:{instance.port}/#token={quote(instance.token)}"


async def _open_workbench(instance: Instance) -> None:
    """Every user can read a browser's command line, so it is given a private file that leads on to the address."""
    if not _has_desktop():
        return
    address = html.escape(_workbench_address(instance))
    page = state_folder(Path(instance.project_path)) / "open-workbench.html"
    forward = f'<!doctype html><meta http-equiv="refresh" content="0;url={address}"><a href="{address}">Pie Host</a>\n'
    write_atomically(page, forward.encode(), private=True)
    # It waits for a browser that $BROWSER names to exit.
    await trio.to_thread.run_sync(webbrowser.open, page.as_uri(), abandon_on_cancel=True)


def _has_desktop() -> bool:
    """Without one, `webbrowser` would take the terminal over with a text browser."""
    return sys.platform in ("win32", "darwin") or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))


async def _prepare_model(client: Client, model: str, yes: bool) -> None:
    """A missing download is no reason to refuse to serve: everything but chat works without it."""
    try:
        await ensure_model(client, model, yes=yes)
    except PieError as error:
        if error.code == ErrorCode.MODEL_NOT_FOUND:
            raise
        tell(error.message)


async def _report_problems(client: Client) -> None:
    while True:
        try:
            events = await client.events()
            workers = WorkerList.model_validate(await client.call("worker_list")).workers
            for worker in workers:
                if worker.state == "failed":
                    tell(worker.last_error or "")
                for problem in worker.problems:
                    tell(problem)
            told = {worker.name: worker.last_error for worker in workers}
            async for event in events:
                if event.type == "notice":
                    tell(str(event.data.get("message")))
                elif event.type == "worker_changed":
                    worker = WorkerInfo.model_validate(event.data)
                    if worker.last_error and worker.last_error != told.get(worker.name):
                        tell(worker.last_error)
                    elif worker.state == "serving":
                        tell(f"The {worker.name} worker is serving as process {worker.pid}.")
                    told[worker.name] = worker.last_error
        except OSError:  # Nobody reads our output any more, which is no reason to stop serving.
            return
        except PieError:  # The keeper says what became of the kernel.
            continue
