"""Replacing parts of a text, whatever its line ends."""

import re
from collections.abc import Sequence

from pie_contracts import ErrorCode, PieError
from pie_contracts.workers.files import Replacement
from pie_host_storage.reencoding import usual_line_end

_LINE_END = r"(?:\r\n|\r(?!\n)|(?<!\r)\n)"


def apply_edits(text: str, replacements: Sequence[Replacement], name: str) -> str:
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
    return "".join([*pieces, text[position:]])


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
        one, other = (len(re.findall(_LINE_END, text[: match.start()])) + 1 for match in (first, second))
        raise PieError(
            ErrorCode.AMBIGUOUS,
            f"{label} is in {name} more than once, first at lines {one} and {other}. Nothing was changed. "
            "Add some of the text around it.",
        )
    return first.span()


def _line_end_at(text: str, position: int) -> str:
    """That of this line, or of the one before if this has none. A file may mix both kinds."""
    end = text.find("\n", position)
    if end < 0 and (end := text.rfind("\n")) < 0:
        return usual_line_end(text)
    return "\r\n" if end > 0 and text[end - 1] == "\r" else "\n"
