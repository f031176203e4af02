"""What every subcommand shares: its options, running on trio, and how it fails."""

import functools
import inspect
import signal
import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import click

from pie_cli.host_choice import HostChoice
from pie_cli.terminal import show_json, tell
from pie_contracts import ErrorCode, PieError
from pie_contracts.errors import envelope
from pie_host_process import system

_Command = TypeVar("_Command", bound=click.Command)

_NO_HOST_CHOSEN = (ErrorCode.HOST_NOT_FOUND, ErrorCode.HOST_AMBIGUOUS)

_PROJECT = click.Option(["--project"], type=click.Path(path_type=Path), help="The project's folder.")
_SHARED_OPTIONS = {
    "project": [_PROJECT],
    "host": [
        _PROJECT,
        click.Option(["--port"], type=click.IntRange(1, 65535), help="The host's HTTP port."),
        click.Option(["--instance"], help="The host's id, as `piehost instances` gives it."),
    ],
    "model": [click.Option(["--model"], help="PROFILE/ID, or the path of a GGUF file.")],
    "new": [
        click.Option(["--new"], is_flag=True, help="Start a new session instead of going on with the current one.")
    ],
    "yes": [click.Option(["--yes", "-y"], is_flag=True, help="Agree to a download, and to trusting the project.")],
    "as_json": [click.Option(["--json", "as_json"], is_flag=True, help="Print JSON.")],
}
"""By the name of the parameter that receives them."""


def shared_options(command: _Command) -> _Command:
    """Add the shared options that its function has parameters for, unless it declares its own by that name."""
    assert command.callback
    own = {each.name for each in command.params}
    for name in inspect.signature(command.callback).parameters:
        if name not in own:
            command.params += _SHARED_OPTIONS.get(name, [])
    return command


def subcommand(
    name: str, group: click.Group | None = None, *, signal_status: int | None = None
) -> Callable[[Callable[..., Awaitable[None] | None]], click.Command]:
    """Like `click.command`, for a sync or async function. It gets its `shared_options`, and a `PieError` fails it."""

    def decorate(function: Callable[..., Awaitable[None] | None]) -> click.Command:
        @functools.wraps(function)
        def run(**options: Any) -> None:
            if "instance" in options:
                options["host"] = HostChoice(options.pop("project"), options.pop("port"), options.pop("instance"))
            try:
                if inspect.iscoroutinefunction(function):
                    from pie_cli.signals import run_until_signal  # Only these pay for trio.

                    run_until_signal(functools.partial(function, **options), signal_status)
                else:
                    with _exiting_on_signal():
                        function(**options)
            except PieError as error:
                if options.get("as_json"):
                    show_json(envelope(None, error=error) | error.details)
                tell(f"{error.code}: {error.message}")
                sys.exit(2 if error.code in _NO_HOST_CHOSEN else 1)
            except BrokenPipeError:
                raise  # click leaves quietly.
            except OSError as error:
                sys.exit(str(error))

        return shared_options(group.command(name)(run) if group else click.command(name)(run))

    return decorate


@contextmanager
def _exiting_on_signal() -> Iterator[None]:
    before = [signal.signal(each, lambda number, _frame: sys.exit(128 + number)) for each in system.STOP_SIGNALS]
    try:
        yield
    finally:
        for each, handler in zip(system.STOP_SIGNALS, before, strict=True):
            signal.signal(each, handler)
