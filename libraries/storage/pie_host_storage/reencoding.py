"""Turning a file's new text into bytes, with the encoding, BOM and line ends that the file has."""

import json
import re
from collections import defaultdict, deque
from pathlib import Path

from pie_contracts import ErrorCode, PieError
from pie_host_storage.atomic import check_writable, write_atomically, writing
from pie_host_storage.charsets import UTF8, Charset, charset_of

_LINE_END = re.compile(r"(\r\n|\r|\n)")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")


def write_text(path: Path, text: str, *, is_json: bool = False, private: bool = False) -> None:
    """Replace the text of a user's file, or make the file. If `private`, others lose their rights to it."""
    check_writable(path)
    with writing(path):
        before = path.read_bytes() if path.exists() else None
        data = encode_like(before, text, str(path), is_json=is_json)
        if private and before is not None and path.stat().st_mode & 0o077:
            path.chmod(path.stat().st_mode & 0o700)
    write_atomically(path, data, private=private and before is None)


def encode_like(before: bytes | None, text: str, name: str, *, is_json: bool = False) -> bytes:
    """What a file that held `before` should hold now. A new file, or one that was not text, gets plain UTF-8.

    A character that the file's encoding lacks is refused, except in JSON, where it is written as an escape.
    """
    if not before or not (charset := charset_of(before)):
        return text.encode()
    text = with_line_ends_of(charset.decode(before, "replace"), text.removeprefix("\ufeff") if charset.bom else text)
    if is_json and charset.guessed:
        text = _NOT_ASCII.sub(lambda c: c[0] if round_trips(c[0], charset) else json.dumps(c[0])[1:-1], text)
    return encode_exactly(text, charset, name, "Save the file as UTF-8 first.")


def encode_exactly(text: str, charset: Charset, name: str, advice: str) -> bytes:
    """Refuses text that would not be read back as it is."""
    if charset != UTF8 and not round_trips(text, charset):
        lacked = next((each for each in dict.fromkeys(text) if not round_trips(each, charset)), text[:20])
        message = f"{name} is in {charset.name}, which cannot hold {lacked!r}. Nothing was changed. {advice}"
        raise PieError(ErrorCode.INVALID_ARGUMENTS, message)
    return charset.encode(text, charset.lossless)


def round_trips(text: str, charset: Charset) -> bool:
    """Some codecs write a look-alike for a character that they lack, and raise nothing."""
    try:
        return charset.decode(charset.encode(text, charset.lossless), charset.lossless) == text
    except UnicodeError:
        return False


def usual_line_end(text: str) -> str:
    both = text.count("\r\n")
    counts = {"\n": text.count("\n") - both, "\r\n": both, "\r": text.count("\r") - both}
    return max(counts, key=counts.__getitem__)


def with_line_ends_of(old: str, new: str) -> str:
    """A line that `old` has too ends as it does there, and any other as most do. Text with a CR is taken as it is."""
    if "\r" not in old or "\r" in new:
        return new
    usual = usual_line_end(old)
    if old.count(usual) * len(usual) == old.count("\r") + old.count("\n"):
        return new.replace("\n", usual)
    parts, ends = _LINE_END.split(old), defaultdict[str, deque[str]](deque)
    for line, end in zip(parts[::2], parts[1::2], strict=False):
        ends[line].append(end)
    *lines, last = new.split("\n")
    pieces: list[str] = []
    for line in lines:
        end = ends[line].popleft() if ends.get(line) else usual
        joins = not line and end == "\n" and pieces[-1:] == ["\r"]  # The two would be read as one CRLF.
        pieces += [line, "\r" if joins else end]
    return "".join([*pieces, last])
