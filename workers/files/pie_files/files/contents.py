"""The bytes that a write or an edit leaves in a file. All but the change comes back as it was, or it is refused."""

import re
from collections.abc import Sequence

from pie_contracts import ErrorCode, PieError
from pie_contracts.workers.files import EditFile, Replacement, WriteFile
from pie_host_storage.charsets import UTF8, Charset, charset_of, named_charset
from pie_host_storage.reencoding import encode_exactly, round_trips, usual_line_end, with_line_ends_of

_CONVERT = 'To convert the file, give write_file all of its text and `encoding` "utf-8".'
_LINE_END = r"(?:\r\n|\r(?!\n)|(?<!\r)\n)"
_INVALID = re.compile("[\ud800-\udfff]")


def edited(before: bytes, args: EditFile) -> bytes:
    """Every byte outside the replaced text stays as it is, even one that is not valid in the file's encoding."""
    if not (charset := named_charset(args.encoding, before) if args.encoding else charset_of(before)):
        raise PieError(ErrorCode.INVALID_FILE, f"{args.path} is not text, so it cannot be edited.")
    old = _exact_text(before, charset, args.path)
    new = _replaced(old, args.replacements(), args.path)
    if args.encoding and _added(old, new) and not _may_be_in(charset, before, old):
        cause = f"is not all in {charset.name}, so the new text would leave two encodings in it"
        raise PieError(ErrorCode.INVALID_ARGUMENTS, f"{args.path} {cause}. Nothing was changed. Leave `encoding` out.")
    return _encoded(old, new, charset, args.path)


def written(before: bytes | None, args: WriteFile) -> bytes:
    found = charset_of(before or b"")
    charset = named_charset(args.encoding, before or b"") if args.encoding else found or UTF8
    if not (before and found):
        old = ""
    elif args.encoding:
        old = found.decode(before, "replace")
    else:
        old = _exact_text(before, found, args.path)
    if "\ufffd" in args.content and _INVALID.search(old):
        cause = f"has bytes that are not {charset.name}, and U+FFFD would take their place"
        raise PieError(ErrorCode.INVALID_ARGUMENTS, f"{args.path} {cause}. Use edit_file, which keeps them. {_CONVERT}")
    content = args.content.removeprefix("\ufeff") if charset.bom else args.content
    return _encoded(old, with_line_ends_of(old, content), charset, args.path)


def _replaced(text: str, replacements: Sequence[Replacement], name: str) -> str:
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


def _exact_text(data: bytes, charset: Charset, name: str) -> str:
    try:
        text = charset.decode(data, charset.lossless)
        if charset == UTF8 or charset.encode(text, charset.lossless) == data:
            return text
        cause = f"has characters that {charset.name} would write as other bytes"
    except UnicodeError:
        cause = f"is not valid {charset.name}, or ends within a character"
    raise PieError(ErrorCode.INVALID_FILE, f"{name} {cause}. Nothing was changed. {_CONVERT}")


def _encoded(old: str, new: str, charset: Charset, name: str) -> bytes:
    advice = f"If that is a wrong guess, give the right `encoding`. {_CONVERT}" if charset.guessed else _CONVERT
    data = encode_exactly(new, charset, name, advice)
    if charset.guessed and (added := _added(old, new)):
        doubts = [each for each in map(Charset, charset.rivals) if _writes_otherwise(each, charset, added)]
        if not doubts and (next_guess := charset_of(data) or UTF8).decode(data, "replace") != new:
            doubts = [next_guess]
        if doubts:
            names = " or ".join(each.name for each in (charset, *doubts))
            cause = f"may be in {names}, and the new text could leave two encodings in it"
            advice = f'If it reads right, repeat the call with `encoding` "{charset.name}".'
            raise PieError(ErrorCode.AMBIGUOUS, f"{name} {cause}. Nothing was changed. {advice}")
    return data


def _added(old: str, new: str) -> str:
    """The characters beyond ASCII that are new to the file."""
    return "".join(each for each in set(new) - set(old) if not each.isascii())


def _may_be_in(charset: Charset, data: bytes, text: str) -> bool:
    found = charset_of(data)
    return not _INVALID.search(text) and (not found or found.guessed or found.decode(data, "replace") == text)


def _writes_otherwise(rival: Charset, charset: Charset, text: str) -> bool:
    return round_trips(text, rival) and rival.encode(text) != charset.encode(text)
