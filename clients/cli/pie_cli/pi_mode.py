"""`piehost --mode rpc`. Its start is timed against Pi's, so its workers are started before the kernel is imported."""

import contextlib
import locale
import select
import sys
import time
from collections.abc import AsyncIterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import trio

from pie_host_process import event_loop, garbage
from pie_host_process.forks import Fork, can_fork, fork_each
from pie_kernel.core.launch import start_unassigned

if TYPE_CHECKING:
    from pie_sdk import Client

_WORKERS = ["files", "llm"]
_FIRST_SESSION_SECONDS = 0.08
_PI_TOOLS = {
    "read": "read_file",
    "write": "write_file",
    "edit": "edit_file",
    "grep": "grep_text",
    "find": "find_files",
    "ls": "list_dir",
}
# Pi's extensions, prompt templates, themes and update checks do not exist here, so these have nothing to switch.
_IGNORED_FLAGS = (
    "--no-extensions",
    "-ne",
    "--no-prompt-templates",
    "-np",
    "--no-themes",
    "--offline",
    "--approve",
    "-a",
    "--no-approve",
    "-na",
    "--verbose",
)


def _names(_context: click.Context, _option: click.Parameter, text: str | None) -> list[str] | None:
    return None if text is None else [name.strip() for name in text.split(",") if name.strip()]


@click.command(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.option("--mode", type=click.Choice(["rpc"]), required=True, expose_value=False)
@click.option("--attach", is_flag=True, help="Drive the project's running host, with all its tools.")
@click.option("--project", type=click.Path(path_type=Path), help="The project's folder.")
@click.option("--confirm", type=click.Choice(["ask", "allow", "deny"]), help="For risky calls. The default is allow.")
@click.option("--provider", help="A profile of models.json.")
@click.option("--model", help="ID or PROFILE/ID, with :LEVEL for its thinking.")
@click.option("--thinking", type=click.Choice(["off", "minimal", "low", "medium", "high", "xhigh", "max"]))
@click.option("--api-key", help="Used until the process ends, and never stored.")
@click.option("--models", callback=_names, help="The models that cycle_model walks, as a,b.")
@click.option("--session", help="A session's path or id.")
@click.option("--session-id", help="A session's id. It is made if it is new.")
@click.option("--session-dir", type=click.Path(path_type=Path), help="Where sessions are kept.")
@click.option("--no-session", is_flag=True, help="Keep no session.")
@click.option("--continue", "-c", "resume_latest", is_flag=True, help="Go on with the latest session.")
@click.option("--fork", help="Start from a copy of this session.")
@click.option("--name", "-n", help="The session's name.")
@click.option("--system-prompt", help="Text, or a file, to use instead of the host's own prompt.")
@click.option("--append-system-prompt", multiple=True, help="Text, or a file, to add to the prompt.")
@click.option("--tools", "-t", callback=_names, help="The only tools to offer, as a,b.")
@click.option("--exclude-tools", "-xt", callback=_names, help="Tools not to offer, as a,b.")
@click.option("--no-tools", "-nt", is_flag=True, help="Offer no tools.")
@click.option("--no-skills", "-ns", is_flag=True, help="List no skills.")
@click.option("--no-context-files", "-nc", is_flag=True, help="Leave out AGENTS.md.")
@click.option("--extension", "-e", multiple=True, hidden=True)
@click.option(*_IGNORED_FLAGS, "_idle", is_flag=True, hidden=True, expose_value=False)
def pi_mode_command(**options: Any) -> None:
    """Speak Pi's RPC protocol on stdin and stdout, with a private host that ends when stdin does."""
    if options["extension"]:
        raise click.UsageError("Pi's extensions cannot run here. Leave out -e.")
    if options["attach"] and (given := [name for name in _HOST_OPTIONS if options[name]]):
        raise click.UsageError(f"--{given[0].replace('_', '-')} configures a new host, so it cannot go with --attach.")
    event_loop.run(_start, options, {} if options["attach"] else _fork_workers())


def _fork_workers() -> dict[str, Fork]:
    """They share the imports that have been done by now."""
    if not can_fork() or {sys.getfilesystemencoding(), locale.getpreferredencoding().lower()} != {"utf-8"}:
        return {}  # A new process is put in UTF-8 mode, and a fork cannot be.
    from pie_host_project.settings import CHAT_WORKER
    from pie_kernel.core import boot

    def become(name: str) -> None:
        """Only `llm` is needed to open the first session. The others leave the processor to that."""
        if name != "llm":
            select.select([0], [], [])
            time.sleep(_FIRST_SESSION_SECONDS)
        boot.main(name)

    garbage.collect_less_often()  # So that the forks do not write to the pages that they share.
    return fork_each([*_WORKERS, CHAT_WORKER], become)


_HOST_OPTIONS = (
    "confirm",
    "api_key",
    "session_dir",
    "no_session",
    "system_prompt",
    "append_system_prompt",
    "tools",
    "exclude_tools",
    "no_tools",
    "no_skills",
    "no_context_files",
)


async def _start(options: dict[str, Any], forks: Mapping[str, Fork]) -> None:
    started: Mapping[str, trio.Process | Fork] = forks
    if not (forks or options["attach"]):
        started = {"llm": await start_unassigned("llm")}

    from pie_cli.signals import until_signal
    from pie_contracts import PieError
    from pie_pi_rpc.launch import LaunchOptions
    from pie_pi_rpc.server import serve

    passed = ("provider", "model", "thinking", "api_key", "session", "session_id", "fork", "resume_latest", "name")
    launch = LaunchOptions(
        **{name: options[name] for name in passed},
        models=tuple(options["models"] or ()),
        stored=not options["no_session"],
        attached=options["attach"],
    )

    async def run() -> None:
        project = options["project"] or Path.cwd()
        host = _running_host(project) if options["attach"] else _own_host(project, options, started)
        async with host as client:
            await serve(client, launch)

    try:
        sys.exit(await until_signal(run))
    except PieError as error:
        sys.exit(f"{error.code}: {error.message}")


def _running_host(project: Path) -> contextlib.AbstractAsyncContextManager["Client"]:
    from pie_cli.host_choice import HostChoice
    from pie_cli.hosts import running_host

    return running_host(HostChoice(project))


def _text_or_file(given: str) -> str:
    from pie_host_storage.user_files import read_text

    with contextlib.suppress(OSError, ValueError):  # Text can be too long to be a file's name.
        if Path(given).is_file():
            return read_text(Path(given)) or ""
    return given


@contextlib.asynccontextmanager
async def _own_host(
    project: Path, options: dict[str, Any], started: Mapping[str, trio.Process | Fork]
) -> AsyncIterator["Client"]:
    """The kernel runs in this process. So does the chat worker, unless it is a fork, which takes little memory."""
    from pie_host_process.tasks import background, outlasting
    from pie_host_project.identity.states import claim_state, keep_through_refill
    from pie_host_project.settings import CHAT_WORKER, AgentOptions, host_settings
    from pie_host_storage.scratch_state import scratch_state
    from pie_kernel.host import Kernel
    from pie_sdk.client import connect_to

    tools = options["tools"] or ([] if options["no_tools"] else options["tools"])
    agent = AgentOptions(
        system_prompt=_text_or_file(options["system_prompt"] or "") or None,
        appended_prompts=[_text_or_file(text) for text in options["append_system_prompt"]],
        tools=None if tools is None else [_PI_TOOLS.get(name, name) for name in tools],
        excluded_tools=[_PI_TOOLS.get(name, name) for name in options["exclude_tools"] or ()],
        skills=not options["no_skills"],
        context_files=not options["no_context_files"],
    )
    with scratch_state() as state, contextlib.ExitStack() as ending:
        settings = host_settings(
            project,
            [*_WORKERS, CHAT_WORKER] if CHAT_WORKER in started else _WORKERS,
            spare=False,
            confirm=options["confirm"] or "allow",
            private_state=state,
            agent=agent,
        )
        if not options["no_session"]:
            if not (sessions := options["session_dir"]):
                stored = claim_state(settings.project).state
                ending.callback(lambda: keep_through_refill(stored, settings.project))
                sessions = stored / "sessions"
            settings.sessions_folder = sessions.expanduser().absolute()
        host, ready = Kernel(settings, state, keeper_pid=0), trio.Event()

        async def keep() -> None:
            async with host.serving(started), background() as nursery:
                if CHAT_WORKER not in started:
                    from pie_host_chat import worker as chat_worker

                    peer = chat_worker._new_peer(lambda: host.address)
                    nursery.start_soon(chat_worker._serve, peer)
                    await peer.attached()  # Its capabilities are now in the manifest.
                ready.set()
                await trio.sleep_forever()

        garbage.collect_less_often()
        async with outlasting(keep):
            await ready.wait()
            async with connect_to(lambda: host.address) as client:
                yield client
