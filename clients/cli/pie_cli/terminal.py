"""Talking to the person at the terminal. Results go to stdout, and everything else to stderr."""

import re
import sys
from collections.abc import Sequence

import click
import trio

from pie_contracts.codec import to_json

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def plain(text: str) -> str:
    """Text from a model, a file or an object's name must not be able to move the cursor or retitle the window."""
    return _CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", text.replace("\r\n", "\n"))


def show(text: str, *, newline: bool = True) -> None:
    click.echo(plain(text), nl=newline)


def show_json(value: object) -> None:
    show(to_json(value, indent=2))


def show_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    cells = [list(header), *(["-" if cell is None else str(cell) for cell in row] for row in rows)]
    widths = [max(len(row[column]) for row in cells) for column in range(len(header))]
    for row in cells:
        show("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def tell(text: str, *, dim: bool = False) -> None:
    click.secho(plain(text), err=True, dim=dim or None)


async def agree(question: str) -> bool | None:
    """Yes or no, read from stdin whether or not that is a terminal. None if there is no answer to be had."""
    click.echo(f"{plain(question)} [y/N] ", err=True, nl=False)
    # Unbuffered, because a thread left waiting on a buffered stdin stops the interpreter from exiting.
    read_line = sys.stdin.buffer.raw.readline  # type: ignore[union-attr]
    answer: bytes = await trio.to_thread.run_sync(read_line, abandon_on_cancel=True)
    if not (answer and sys.stdin.isatty()):
        click.echo(err=True)
    return answer.strip().lower() in (b"y", b"yes") if answer else None
