"""The difference between two versions of a file, for a person to read."""

import codecs
import difflib
import itertools
import re

from pie_contracts.limits import DIFF_CUT

_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_MOST_DIFF_CHARACTERS = 20_000
_MOST_LINE_CHARACTERS = 1000
_MOST_COMPARED_LINES = 1000


def encoding_of(head: bytes) -> tuple[bytes, str] | None:
    """The byte-order mark and the encoding of a file that begins so, or None if it is not text."""
    for mark, encoding in _MARKS.items():
        if head.startswith(mark):
            return mark, encoding
    return None if b"\0" in head[:8192] else (b"", "utf-8")


def diff(before: bytes, after: bytes) -> str:
    """Unified hunks. difflib is quadratic, so it is given only a bounded stretch from the first difference."""
    if not (encoding_of(before) and encoding_of(after)):
        return f"Binary data: {len(before):,} bytes before, {len(after):,} after.{DIFF_CUT}"
    old, new = _lines(before), _lines(after)
    same = sum(1 for _ in itertools.takewhile(lambda pair: pair[0] == pair[1], zip(old, new, strict=False)))
    start = max(same - 3, 0)
    ending = zip(reversed(old[same:]), reversed(new[same:]), strict=False)
    dropped = max(sum(1 for _ in itertools.takewhile(lambda pair: pair[0] == pair[1], ending)) - 3, 0)
    old, new = old[start : len(old) - dropped], new[start : len(new) - dropped]
    hunks = difflib.unified_diff(old[:_MOST_COMPARED_LINES], new[:_MOST_COMPARED_LINES], lineterm="")
    text = "\n".join(
        re.sub(r"(?<=[-+])\d+", lambda number: str(int(number[0]) + start), line) if line.startswith("@@") else line
        for line in itertools.islice(hunks, 2, None)
    )
    text, long_lines = re.subn(rf"(?m)^(.{{{_MOST_LINE_CHARACTERS}}}).+", r"\1…", text)
    whole = not long_lines and len(text) <= _MOST_DIFF_CHARACTERS and max(len(old), len(new)) <= _MOST_COMPARED_LINES
    return text if whole else text[:_MOST_DIFF_CHARACTERS] + DIFF_CUT


def _lines(data: bytes) -> list[str]:
    mark, encoding = encoding_of(data) or (b"", "utf-8")
    text = data[len(mark) :].decode(encoding, "replace")
    return re.split(r"\r?\n", text.removesuffix("\n").removesuffix("\r")) if data else []
