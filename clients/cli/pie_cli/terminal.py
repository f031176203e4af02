"""Writing to the person at the terminal. Results go to stdout, and everything else to stderr."""

import re
from collections.abc import Sequence

import click

from pie_contracts.bus.codec import to_json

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
