"""How deep a message is, and how many values it holds.

One byte on the wire can decode to a map of 64, so values are counted before any is made.
"""

import gc
import io
import math
import re
from functools import cache

import msgpack

from pie_contracts.bus.limits import MAX_DEPTH
from pie_contracts.errors import ErrorCode, PieError

_BYTES_A_VALUE = 80
_ARRAYS = frozenset([*range(0x90, 0xA0), 0xDC, 0xDD])
_MAPS = frozenset([*range(0x80, 0x90), 0xDE, 0xDF])
_RUN = 256
_READ_BYTES = 64 * 1024
_HARMLESS_FRAME_BYTES = 1024


def weight(size: int, values: int) -> int:
    """About how many bytes a message takes once it is decoded."""
    return size + _BYTES_A_VALUE * values


def too_deep() -> PieError:
    return PieError(ErrorCode.TOO_LARGE, f"Lists and objects may nest {MAX_DEPTH} deep. Flatten the data.")


def too_many(max_values: int) -> PieError:
    return PieError(ErrorCode.TOO_LARGE, f"A message may hold {max_values:,} values, keys included. Send it in parts.")


def check_frame(frame: bytes, max_values: int) -> None:
    """Before msgpack decodes it. If it is not msgpack, this may raise what msgpack does."""
    if len(frame) > max_values:
        _count_frame(frame, max_values)
    if len(frame) > _HARMLESS_FRAME_BYTES:  # Decoding makes room for each list at the length that it claims.
        _reader_at(frame, 0).skip()


def _reader_at(frame: bytes, position: int) -> msgpack.Unpacker:
    (file := io.BytesIO(frame)).seek(position)
    return msgpack.Unpacker(file, max_buffer_size=len(frame), read_size=min(len(frame), _READ_BYTES))


@cache
def _run_of_values() -> re.Pattern[bytes]:
    """Matches `_RUN` values in a row, unless one has over 255 bytes. A list or a map is one, before its members."""
    sizes = {0xCB: 8, 0xCA: 4, 0xCC: 1, 0xCD: 2, 0xCE: 4, 0xCF: 8, 0xD0: 1, 0xD1: 2, 0xD2: 4, 0xD3: 8}  # Numbers.
    sizes |= {0xA0 + size: size for size in range(32)}  # Short strings.
    sizes |= {0xDC: 2, 0xDD: 4, 0xDE: 2, 0xDF: 4}  # The lengths of long lists and maps.
    one_byte = rb"[\x00-\x9f\xc0\xc2\xc3\xe0-\xff]"
    fixed = b"|".join(rb"\x%02x.{%d}" % each for each in sizes.items())
    counted = b"|".join(rb"\x%02x.{%d}" % (size, size) for size in range(256))
    return re.compile(rb"(?:%s|%s|[\xc4\xd9](?:%s)){%d}" % (one_byte, fixed, counted, _RUN), re.DOTALL)


def _count_frame(frame: bytes, max_values: int) -> None:
    """Runs of small values are counted by a pattern, in a tenth of the time that a loop takes."""
    position = values = 0
    while position < len(frame):
        if run := _run_of_values().match(frame, position):
            position, values = run.end(), values + _RUN
        else:
            position, count = _read_run(frame, position)
            values += count
        if values > max_values:
            raise too_many(max_values)


def _read_run(frame: bytes, start: int) -> tuple[int, int]:
    """Where the next `_RUN` values end, and how many there were."""
    reader = _reader_at(frame, start)
    for count in range(_RUN):
        if (position := start + reader.tell()) == len(frame):
            return position, count
        if (lead := frame[position]) in _ARRAYS:
            reader.read_array_header()
        elif lead in _MAPS:
            reader.read_map_header()
        else:
            reader.skip()
    return start + reader.tell(), _RUN


def marks_in(text: bytes) -> int:
    """In JSON, one of these comes before each value but the first. Those inside strings are counted too."""
    return len(text) - len(text.translate(None, b",:[{"))


def check_text(text: bytes, max_values: int) -> None:
    """Before it is parsed as JSON."""
    if len(text) <= max_values or marks_in(text) < max_values:
        return
    unescaped = text.replace(b"\\\\", b"").replace(b'\\"', b"")
    if unescaped.count(b'"') > 2 * max_values:
        raise too_many(max_values)
    bare = b'"'.join(unescaped.split(b'"')[::2]).translate(None, b" \t\r\n")
    if marks_in(bare) - bare.count(b"[]") - bare.count(b"{}") >= max_values:
        raise too_many(max_values)


def check_depth(value: object, wrappers: int = 0, *, finite: bool = False) -> int:
    """Of plain data, whose outermost `wrappers` levels are not held against it. It gives the count, without keys."""
    level, values = [value], 0
    for _ in range(MAX_DEPTH + wrappers):
        values += len(level)
        # The members of every list and map of this level, found many times faster than a loop would.
        if not (level := gc.get_referents(*level)):
            return values
        if finite and (math.inf in level or -math.inf in level):
            raise PieError(ErrorCode.BAD_MESSAGE, "A number is too large. The largest is about 1.8e308.")
    if any(isinstance(each, dict | list) for each in level):
        raise too_deep()
    return values + len(level)
