"""The index that numbers new objects: "Cube 2", "Cube 3"."""

import heapq
from collections.abc import Container
from dataclasses import dataclass, field


@dataclass
class _Stem:
    searched_to: int = 2
    released: list[int] = field(default_factory=list)
    """A heap with every free number below `searched_to`, and perhaps some that have been taken again."""


class FreeNumbers:
    """Finds the lowest number that is free after a name, without counting from 2 each time. Names are case-folded."""

    def __init__(self) -> None:
        self._stems: dict[str, _Stem] = {}

    def lowest(self, stem: str, taken: Container[str]) -> int:
        known = self._stems.setdefault(stem, _Stem())
        while known.released:
            if f"{stem} {known.released[0]}" not in taken:
                return known.released[0]
            heapq.heappop(known.released)
        while f"{stem} {known.searched_to}" in taken:
            known.searched_to += 1
        return known.searched_to

    def release(self, name: str) -> None:
        """Call it whenever an object gives up its name."""
        stem, _, digits = name.rpartition(" ")
        if (known := self._stems.get(stem)) and digits.isdecimal() and 2 <= int(digits) < known.searched_to:
            heapq.heappush(known.released, int(digits))
            if len(known.released) > known.searched_to:  # The same names keep coming and going.
                del self._stems[stem]
