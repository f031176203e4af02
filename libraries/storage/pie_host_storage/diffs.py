"""The difference between two versions of a file, for a person to read."""

import difflib
import itertools
import re

from pie_contracts.bus.limits import DIFF_CUT
from pie_host_storage.charsets import Charset, charset_of

_MAX_DIFF_CHARACTERS = 20_000
_MAX_LINE_CHARACTERS = 1000
_MAX_COMPARED_LINES = 1000


def diff(before: bytes, after: bytes) -> str:
    """Unified hunks. difflib is quadratic, so it is given only a bounded stretch from the first difference."""
    if not ((old_charset := charset_of(before)) and (new_charset := charset_of(after))):
        return f"Binary data: {len(before):,} bytes before, {len(after):,} after.{DIFF_CUT}"
    if old_charset.guessed and new_charset.guessed:  # Two guesses could differ, and show lines that did not change.
        new_charset = old_charset
    old, new = _lines(before, old_charset), _lines(after, new_charset)
    same = sum(1 for _ in itertools.takewhile(lambda pair: pair[0] == pair[1], zip(old, new, strict=False)))
    start = max(same - 3, 0)
    ending = zip(reversed(old[same:]), reversed(new[same:]), strict=False)
    dropped = max(sum(1 for _ in itertools.takewhile(lambda pair: pair[0] == pair[1], ending)) - 3, 0)
    old, new = old[start : len(old) - dropped], new[start : len(new) - dropped]
    hunks = difflib.unified_diff(old[:_MAX_COMPARED_LINES], new[:_MAX_COMPARED_LINES], lineterm="")
    text = "\n".join(
        re.sub(r"(?<=[-+])\d+", lambda number: str(int(number[0]) + start), line) if line.startswith("@@") else line
        for line in itertools.islice(hunks, 2, None)
    )
    text, long_lines = re.subn(rf"(?m)^(.{{{_MAX_LINE_CHARACTERS}}}).+", r"\1…", text)
    whole = not long_lines and len(text) <= _MAX_DIFF_CHARACTERS and max(len(old), len(new)) <= _MAX_COMPARED_LINES
    return text if whole else text[:_MAX_DIFF_CHARACTERS] + DIFF_CUT


def _lines(data: bytes, charset: Charset) -> list[str]:
    """A CR that is alone ends a line only in a file with no LF. Elsewhere it is shown, so that it can hide nothing."""
    text = charset.decode(data, "replace")
    return re.split(r"\r?\n" if "\n" in text else r"\r", text.removesuffix("\n").removesuffix("\r")) if data else []
