"""Talking to the person at the terminal. Results go to stdout, and everything else to stderr."""

import re
import sys
import threading
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Future

import click
import trio

from pie_contracts.bus.codec import to_json
from pie_host_process import system

ReadLine = Callable[[str], Awaitable[str | None]]

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def plain(text: str) -> str:
    """Escape control characters. Text from a model, a file or an object's name must not move the cursor."""
    return _CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", text.replace("\r\n", "\n"))


def show(text: str, *, newline: bool = True) -> None:
    click.echo(plain(text), nl=newline)


def show_json(value: object) -> None:
    show(to_json(value, indent=2))


def show_outcome(value: object, *lines: str, as_json: bool) -> None:
    """The value for a program, or the lines for a person."""
    show(to_json(value, indent=2) if as_json else "\n".join(lines))


def show_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    cells = [list(header), *(["-" if cell is None else str(cell) for cell in row] for row in rows)]
    widths = [max(len(row[column]) for row in cells) for column in range(len(header))]
    for row in cells:
        show("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def tell(text: str, *, dim: bool = False) -> None:
    click.secho(plain(text), err=True, dim=dim or None)


class _Stdin:
    """Reads lines in a thread. A read cannot be stopped, so a cancelled one's line goes to the next."""

    _reading: Future[bytes] | None = None

    def forget_typing(self) -> None:
        """What was typed before a question was shown is no answer to it."""
        system.discard_typed_input()
        if self._reading and self._reading.done():
            self._reading = None

    async def line(self) -> bytes:
        if not (reading := self._reading):
            reading = self._reading = Future()
            threading.Thread(target=self._read, args=[reading], daemon=True).start()
        line = await trio.to_thread.run_sync(reading.result, abandon_on_cancel=True)
        self._reading = None
        return line

    @staticmethod
    def _read(reading: Future[bytes]) -> None:
        try:
            # Unbuffered, because a thread left waiting on a buffered stdin stops the interpreter from exiting.
            reading.set_result(sys.stdin.buffer.raw.readline())  # type: ignore[union-attr]
        except (AttributeError, OSError):  # The program was started with no stdin.
            reading.set_result(b"")


_STDIN = _Stdin()


async def read_line(prompt: str = "") -> str | None:
    """From stdin, whether or not that is a terminal. None at its end."""
    if prompt and sys.stdin.isatty():
        _STDIN.forget_typing()
    click.echo(plain(prompt), err=True, nl=False)
    line = b""
    try:
        line = await _STDIN.line()
    finally:
        if prompt and not (line and sys.stdin.isatty()):
            click.echo(err=True)
    return line.decode("utf-8-sig", errors="replace").strip() if line else None


async def agree(question: str, read: ReadLine = read_line) -> bool | None:
    """Yes or no. None if there is no answer to be had."""
    answer = await read(f"{question} [y/N] ")
    return None if answer is None else answer.lower() in ("y", "yes")
