"""The packed poses that a participant sends with a frame."""

import struct
from collections.abc import Iterable, Mapping
from itertools import compress

from pie_contracts import ErrorCode, PieError, Vector3
from pie_contracts.world.components import MAX_COORDINATE
from pie_contracts.world.frames import POSE, Posed

# Arithmetic on an IntFlag is slow.
POSITION, ROTATION, SCALE = int(Posed.POSITION), int(Posed.ROTATION), int(Posed.SCALE)
HORIZONTAL_VELOCITY, VERTICAL_VELOCITY = int(Posed.HORIZONTAL_VELOCITY), int(Posed.VERTICAL_VELOCITY)

_WIDTH = POSE.size // 8
_MASKS = frozenset(range(2 * Posed.DESTROYED))
_SAFE_TOP_BYTES = bytes(byte for byte in range(256) if byte & 0x7F < 0x43)
"""The last byte of any double under 2**49, which is within range. It has the sign and most of the exponent."""
_COLUMNS = {
    part: struct.Struct(f"<{8 * first}x3d{POSE.size - 8 * (first + 3)}x")
    for part, first in {POSITION: 2, ROTATION: 5, SCALE: 8, HORIZONTAL_VELOCITY: 11, VERTICAL_VELOCITY: 11}.items()
}


class RowLayout:
    """Which object each row is for, and what it sets. A participant mostly sends the same in frame after frame."""

    def __init__(self, heads: tuple[bytes, bytes], watched: Mapping[float, str]) -> None:
        self.heads = heads
        """The column of places and the column of masks."""
        places, masks = (memoryview(column).cast("d").tolist() for column in heads)
        try:
            self.ids = list(map(watched.__getitem__, places))
        except KeyError as error:
            raise refusal(f"place {error.args[0]:g} is not one of the {len(watched)} that are watched") from None
        if unknown := (used := set(masks)) - _MASKS:
            raise refusal(f"a row has the mask {min(unknown):g}, which means nothing")
        self.parts: dict[int, list[bool] | None] = {}
        """For each part that is set, by which rows. None is all."""
        for part in _COLUMNS:
            if setting := {mask for mask in used if int(mask) & part}:
                self.parts[part] = None if setting == used else list(map(setting.__contains__, masks))

    def setting(self, part: int, packed: bytes) -> Iterable[tuple[str, Vector3]]:
        """The id and the value from each row that sets one of `parts`. No row is handled in Python."""
        values = zip(self.ids, _COLUMNS[part].iter_unpack(packed), strict=True)
        return compress(values, rows) if (rows := self.parts[part]) else values


def checked_layout(packed: bytes, watched: Mapping[float, str], last: RowLayout | None) -> RowLayout:
    """Raises unless every row is sound."""
    if len(packed) % POSE.size:
        raise refusal(f"`poses` must be whole rows of {POSE.size} bytes")
    numbers = memoryview(packed).cast("d")  # Every platform that we run on is little-endian.
    if packed[7::8].translate(None, _SAFE_TOP_BYTES):
        for at, number in enumerate(numbers):
            if not abs(number) <= MAX_COORDINATE:
                limit = f"a finite number within ±{MAX_COORDINATE:g}"
                raise refusal(f"the row for place {numbers[at - at % _WIDTH]:g} has {number:g}, not {limit}")
    heads = numbers[::_WIDTH].tobytes(), numbers[1::_WIDTH].tobytes()
    return last if last and last.heads == heads else RowLayout(heads, watched)


def refusal(problem: str) -> PieError:
    return PieError(ErrorCode.INVALID_ARGUMENTS, f"No pose was set: {problem}.")
