"""What every subcommand shares: its options, running on trio, and how it fails."""

import functools
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

import click
import trio

from pie_cli.hosts import HostChoice
from pie_cli.terminal import show_json, tell
from pie_contracts import ErrorCode, PieError
from pie_contracts.errors import envelope
from pie_host_process import event_loop, system
from pie_host_process.tasks import background

_NO_HOST_CHOSEN = (ErrorCode.HOST_NOT_FOUND, ErrorCode.HOST_AMBIGUOUS)

project_option = click.option("--project", type=click.Path(path_type=Path), help="The project's folder.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
model_option = click.option("--model", help="PROFILE/ID, or the path of a GGUF file.")
new_option = click.option("--new", is_flag=True, help="Start a new session instead of going on with the current one.")
yes_option = click.option("--yes", "-y", is_flag=True, help="Agree to a download, and to trusting the project.")


def host_options(function: Callable[..., None]) -> Callable[..., None]:
    """Add the options that choose among several hosts. The command gets them as one argument, `host`."""

    @project_option
    @click.option("--port", type=click.IntRange(1, 65535), help="The host's HTTP port.")
    @click.option("--instance", help="The host's id, as `piehost instances` gives it.")
    @functools.wraps(function)
    def command(project: Path | None, port: int | None, instance: str | None, **options: Any) -> None:
        function(host=HostChoice(project, port, instance), **options)

    return command


async def until_signal(work: Callable[[], Awaitable[None]], signal_status: int | None = None) -> int:
    """The exit status. Ctrl-C cancels the work, so that what it started is stopped in order."""
    status = 0
    with trio.open_signal_receiver(*system.STOP_SIGNALS) as signals:
        async with background() as nursery:

            async def cancel_on_signal() -> None:
                nonlocal status
                number = await anext(signals)
                status = 128 + number if signal_status is None else signal_status
                nursery.cancel_scope.cancel()

            nursery.start_soon(cancel_on_signal)
            await work()
    return status


def on_trio(function: Callable[..., Awaitable[None]], *, signal_status: int | None = None) -> Callable[..., None]:
    """Run a subcommand. A `PieError` exits non-zero."""

    @functools.wraps(function)
    def command(**options: Any) -> None:
        try:
            sys.exit(event_loop.run(until_signal, functools.partial(function, **options), signal_status))
        except PieError as error:
            if options.get("as_json"):
                show_json(envelope(None, error=error) | error.details)
            tell(f"{error.code}: {error.message}")
            sys.exit(2 if error.code in _NO_HOST_CHOSEN else 1)
        except BrokenPipeError:
            raise  # click leaves quietly.
        except OSError as error:
            sys.exit(str(error))

    return command
