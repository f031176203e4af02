"""Replacing text in a file's bytes, and showing what changed."""

import difflib
import itertools
import re
from collections.abc import Sequence

from pie_contracts import ErrorCode, PieError
from pie_contracts.files import Replacement
from pie_files.text import encoding_of, sendable

_LINE_END = r"(?:\r\n|(?<!\r)\n)"
_MOST_DIFF_CHARACTERS = 20_000
_MOST_COMPARED_LINES = 1000


def apply_edits(data: bytes, replacements: Sequence[Replacement], name: str) -> bytes:
    """Every byte outside the replaced text stays as it is, even one that is not valid in the file's encoding."""
    if not (form := encoding_of(data)):
        raise PieError(ErrorCode.INVALID_FILE, f"{name} is not text, so it cannot be edited.")
    mark, encoding = form
    errors = "surrogateescape" if encoding == "utf-8" else "surrogatepass"
    try:
        text = data[len(mark) :].decode(encoding, errors)
    except UnicodeDecodeError:
        raise PieError(ErrorCode.INVALID_FILE, f"{name} ends within a character. Replace it with write_file.") from None
    labels = ["oldText"] if len(replacements) == 1 else [f"edits[{n}].oldText" for n in range(len(replacements))]
    spans = sorted(
        (*_only_match(text, replacement.old_text, label, name), label, replacement.new_text)
        for label, replacement in zip(labels, replacements, strict=True)
    )
    pieces, position, previous = [], 0, ""
    for start, end, label, new_text in spans:
        if start < position:
            message = f"{previous} and {label} overlap in {name}. Nothing was changed. Make them one edit."
            raise PieError(ErrorCode.INVALID_ARGUMENTS, message)
        pieces += [text[position:start], _line_end_at(text, start).join(_lines(new_text))]
        position, previous = end, label
    return mark + "".join([*pieces, text[position:]]).encode(encoding, errors)


def _lines(text: str) -> list[str]:
    return text.replace("\r\n", "\n").split("\n")


def _only_match(text: str, old_text: str, label: str, name: str) -> tuple[int, int]:
    pattern = re.compile(_LINE_END.join(map(re.escape, _lines(old_text))))
    if not (first := pattern.search(text)):
        spaced_otherwise = old_text.strip() and "".join(old_text.split()) in "".join(text.split())
        advice = "It is there with other spaces, tabs or line breaks. " if spaced_otherwise else ""
        message = f"{label} is not in {name}. Nothing was changed. {advice}Read the file and copy the text exactly."
        raise PieError(ErrorCode.NOT_FOUND, message)
    if second := pattern.search(text, first.start() + 1):
        one, other = (text.count("\n", 0, match.start()) + 1 for match in (first, second))
        raise PieError(
            ErrorCode.AMBIGUOUS,
            f"{label} is in {name} more than once, first at lines {one} and {other}. Nothing was changed. "
            "Add some of the text around it.",
        )
    return first.span()


def _line_end_at(text: str, position: int) -> str:
    """That of this line, or of the one before if this has none. A file may mix both kinds."""
    end = text.find("\n", position)
    end = text.rfind("\n") if end < 0 else end
    return "\r\n" if end > 0 and text[end - 1] == "\r" else "\n"


def diff(before: bytes, after: bytes) -> str:
    """Unified hunks. difflib is quadratic, so it is given only a bounded stretch from the first difference."""
    old, new = _readable_lines(before), _readable_lines(after)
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
    whole = len(text) <= _MOST_DIFF_CHARACTERS and max(len(old), len(new)) <= _MOST_COMPARED_LINES
    return sendable(text if whole else f"{text[:_MOST_DIFF_CHARACTERS]}\n[The rest of the change is not shown.]")


def _readable_lines(data: bytes) -> list[str]:
    mark, encoding = encoding_of(data) or (b"", "utf-8")
    return _lines(data[len(mark) :].decode(encoding, "replace").removesuffix("\n").removesuffix("\r")) if data else []
