"""Reading a packed buffer of poses. It is taken a column at a time, which keeps the work on each row out of Python."""

import math
import struct
from collections.abc import Iterator, Sequence
from itertools import compress

from pie_contracts import ErrorCode, PieError, Vector3
from pie_contracts.components import MAX_COORDINATE
from pie_contracts.frames import POSE, Posed

_WIDTH = POSE.size // 8
_MASKS = frozenset(range(2 * Posed.DESTROYED))
_COLUMNS = {
    Posed.POSITION: 2,
    Posed.ROTATION: 5,
    Posed.SCALE: 8,
    Posed.HORIZONTAL_VELOCITY: 11,
    Posed.VERTICAL_VELOCITY: 11,
}


class Rows:
    def __init__(self, packed: bytes, watched: Sequence[str]) -> None:
        """Raises unless every row is sound."""
        if len(packed) % POSE.size:
            raise refusal(f"`poses` must be whole rows of {POSE.size} bytes")
        numbers = self._numbers = struct.unpack(f"<{len(packed) // 8}d", packed)
        # Their length is a quick test, which NaN fails too.
        if not math.hypot(*numbers) <= MAX_COORDINATE:
            for at, number in enumerate(numbers):
                if not abs(number) <= MAX_COORDINATE:
                    limit = f"a finite number within ±{MAX_COORDINATE:g}"
                    raise refusal(f"the row for place {numbers[at - at % _WIDTH]:g} has {number:g}, not {limit}")
        places = tuple(map(int, numbers[::_WIDTH]))
        if places and not (places == numbers[::_WIDTH] and min(places) >= 0 and max(places) < len(watched)):
            raise refusal(f"a row is not for one of the {len(watched)} objects that are watched")
        self._masks = numbers[1::_WIDTH]
        self._used = set(self._masks)
        if unknown := self._used - _MASKS:
            raise refusal(f"a row has the mask {min(unknown):g}, which means nothing")
        self.ids = [watched[place] for place in places]

    def setting(self, part: Posed) -> Iterator[tuple[str, Vector3]]:
        """The id and the value from each row that sets this part."""
        if not (masks := {mask for mask in self._used if int(mask) & part.value}):
            return iter(())
        x, y, z = (self._numbers[_COLUMNS[part] + axis :: _WIDTH] for axis in range(3))
        values = zip(self.ids, zip(x, y, z, strict=True), strict=True)
        return values if masks == self._used else compress(values, map(masks.__contains__, self._masks))


def refusal(problem: str) -> PieError:
    return PieError(ErrorCode.INVALID_ARGUMENTS, f"No pose was set: {problem}.")
