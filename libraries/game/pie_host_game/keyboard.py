"""A game's input."""

from collections.abc import Sequence

from pie_contracts import ErrorCode, PieError
from pie_contracts.world.keys import key_named

_MAX_QUEUED = 1024


class KeyboardState:
    """The keys that are held. Changes are queued, and arrive at the start of a frame."""

    def __init__(self) -> None:
        self.held: set[str] = set()
        self._queue: list[tuple[str, bool]] = []

    def press(self, down: Sequence[str] = (), up: Sequence[str] = (), tap: Sequence[str] = ()) -> None:
        groups = ((up, False), (down, True), (tap, True), (tap, False))
        strokes = [(key_named(name), pressed) for names, pressed in groups for name in names]
        if len(self._queue) + len(strokes) > _MAX_QUEUED:
            raise PieError(ErrorCode.TOO_LARGE, f"Only {_MAX_QUEUED} key changes can wait. Run some frames first.")
        self._queue += strokes

    def held_after_queue(self) -> list[str]:
        states = dict.fromkeys(self.held, True) | dict(self._queue)
        return sorted(key for key, pressed in states.items() if pressed)

    def advance(self) -> list[tuple[str, bool]]:
        """This frame's changes. A key that goes down stays down for the frame, so that a tap is seen."""
        changes: list[tuple[str, bool]] = []
        queue, self._queue = self._queue, []
        postponed = set()
        for key, pressed in queue:
            if key in postponed or (not pressed and (key, True) in changes):
                postponed.add(key)
                self._queue.append((key, pressed))
            elif pressed != (key in self.held):
                self.held ^= {key}
                changes.append((key, pressed))
        return changes
