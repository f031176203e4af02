"""The objects that a world's mods have handles for."""

from pie_contracts import ErrorCode, PieError
from pie_contracts.world.frames import MAX_WATCHED


class WatchList:
    """Our side of the list that the world keeps. A row of poses names its object by its place here."""

    def __init__(self) -> None:
        self._places: dict[str, int] = {}
        self._unsent: list[str] = []

    def place_of(self, object_id: str) -> int:
        if object_id not in self._places:
            if len(self._places) >= MAX_WATCHED:
                raise PieError(
                    ErrorCode.TOO_LARGE,
                    f"A world's mods can take handles for {MAX_WATCHED:,} objects in all, destroyed ones included. "
                    "Hide and reuse objects instead of spawning more.",
                )
            self._places[object_id] = len(self._places)
            self._unsent.append(object_id)
        return self._places[object_id]

    def take_unsent(self) -> list[str]:
        unsent, self._unsent = self._unsent, []
        return unsent
