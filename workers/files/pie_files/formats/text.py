"""Cutting text into pages and tails that fit a tool's result."""

from dataclasses import dataclass
from typing import TextIO

from pie_contracts import ErrorCode, PieError
from pie_contracts.workers.files import MAX_BYTES, MAX_LINES


def valid_unicode(text: str) -> str:
    """With `?` for each lone surrogate, which a file's name may have and the bus cannot carry."""
    return text.encode(errors="replace").decode()


def with_note(text: str, note: str) -> str:
    if not note:
        return text
    return text.removesuffix("\n") + f"\n\n[{note}]" if text else f"[{note}]"


def tail(text: str, most_lines: int = MAX_LINES, most_bytes: int = MAX_BYTES) -> str:
    """The end of a text, from the start of a line unless the last line alone is too long."""
    data = text.encode()
    if len(data) > most_bytes:
        start = len(data) - most_bytes
        text = data[data.find(b"\n", start - 1, -1) + 1 or start :].decode(errors="ignore")
    return "\n".join(text.split("\n")[-most_lines - text.endswith("\n") :])


@dataclass(frozen=True)
class TextPage:
    """A run of a text's lines."""

    text: str
    """With a note on how to go on, if there is more."""
    total_lines: int
    next_offset: int | None
    truncated: bool
    whole_lines: int


def page(source: TextIO, offset: int, limit: int = MAX_LINES) -> TextPage:
    """Lines from `offset` on, as many as fit. Neither the source nor a line of it is ever held whole."""
    skipped = 0
    while skipped < offset - 1 and _next_line(source):
        skipped += 1
    lines: list[str] = []
    size = 0
    while (line := _next_line(source)) and len(lines) < min(limit, MAX_LINES):
        size += len(line.encode())
        if size > MAX_BYTES:
            break
        lines.append(line)
    total = skipped + len(lines) + bool(line) + _count_lines(source)
    if offset > max(total, 1):
        raise PieError(ErrorCode.INVALID_ARGUMENTS, f"Offset {offset} is past the end, which is line {total}.")
    notes, whole_lines = [], len(lines)
    if line and not lines:
        lines.append(line.encode()[:MAX_BYTES].decode(errors="ignore"))
        notes.append(f"Line {offset} is cut at {MAX_BYTES // 1024} KiB. Use bash to read the rest of it.")
    last = skipped + len(lines)
    if last < total:
        notes.append(f"Lines {offset}-{last} of {total}. Use offset={last + 1} to go on.")
    text = with_note("".join(lines), " ".join(notes))
    return TextPage(text, total, last + 1 if last < total else None, bool(notes), whole_lines)


def _next_line(source: TextIO) -> str:
    """Of a line that cannot fit, only enough to show that."""
    line = rest = source.readline(MAX_BYTES + 1)
    while rest and not rest.endswith("\n"):
        rest = source.readline(1 << 20)
    return line


def _count_lines(source: TextIO) -> int:
    count, last = 0, "\n"
    while piece := source.read(1 << 20):
        count, last = count + piece.count("\n"), piece[-1]
    return count + (last != "\n")
