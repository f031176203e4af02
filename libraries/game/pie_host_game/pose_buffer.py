"""The packed poses that a participant sends with a frame."""

from collections.abc import Iterator, Mapping
from itertools import compress

from pie_contracts import ErrorCode, PieError, Vector3
from pie_contracts.world.components import MAX_COORDINATE
from pie_contracts.world.frames import POSE, Posed

_WIDTH = POSE.size // 8
_MASKS = frozenset(range(2 * Posed.DESTROYED))
_SAFE_TOP_BYTES = bytes(byte for byte in range(256) if byte & 0x7F < 0x43)
"""The last byte of any double under 2**49, which is within range. It has the sign and most of the exponent."""
_COLUMNS = {
    Posed.POSITION: 2,
    Posed.ROTATION: 5,
    Posed.SCALE: 8,
    Posed.HORIZONTAL_VELOCITY: 11,
    Posed.VERTICAL_VELOCITY: 11,
}


class PoseBuffer:
    """Checked rows of poses. They are read a column at a time, which keeps the work on each row out of Python."""

    def __init__(self, packed: bytes, watched: Mapping[float, str]) -> None:
        """Raises unless every row is sound."""
        if len(packed) % POSE.size:
            raise refusal(f"`poses` must be whole rows of {POSE.size} bytes")
        numbers = self._numbers = memoryview(packed).cast("d")  # Every platform that we run on is little-endian.
        if packed[7::8].translate(None, _SAFE_TOP_BYTES):
            for at, number in enumerate(numbers):
                if not abs(number) <= MAX_COORDINATE:
                    limit = f"a finite number within ±{MAX_COORDINATE:g}"
                    raise refusal(f"the row for place {numbers[at - at % _WIDTH]:g} has {number:g}, not {limit}")
        try:
            self.ids = list(map(watched.__getitem__, numbers[::_WIDTH].tolist()))
        except KeyError as error:
            raise refusal(f"place {error.args[0]:g} is not one of the {len(watched)} that are watched") from None
        self._masks = numbers[1::_WIDTH].tolist()
        self._used = set(self._masks)
        if unknown := self._used - _MASKS:
            raise refusal(f"a row has the mask {min(unknown):g}, which means nothing")

    def setting(self, part: Posed) -> Iterator[tuple[str, Vector3]]:
        """The id and the value from each row that sets this part."""
        if not (masks := {mask for mask in self._used if int(mask) & part.value}):
            return iter(())
        x, y, z = (self._numbers[_COLUMNS[part] + axis :: _WIDTH].tolist() for axis in range(3))
        values = zip(self.ids, zip(x, y, z, strict=True), strict=True)
        return values if masks == self._used else compress(values, map(masks.__contains__, self._masks))


def refusal(problem: str) -> PieError:
    return PieError(ErrorCode.INVALID_ARGUMENTS, f"No pose was set: {problem}.")
