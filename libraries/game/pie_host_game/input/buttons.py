"""Keys, and the buttons of a mouse or a gamepad."""

from collections.abc import Sequence

from pie_contracts import ErrorCode, PieError

MAX_QUEUED = 1024

Stroke = tuple[str, bool]
"""A button, and whether it goes down."""


class Buttons:
    """Those of one device that are held. Changes are queued, and arrive at the start of a frame."""

    def __init__(self) -> None:
        self.held: set[str] = set()
        self.queue: list[Stroke] = []

    def press(self, down: Sequence[str] = (), up: Sequence[str] = (), tap: Sequence[str] = ()) -> None:
        groups = ((up, False), (down, True), (tap, True), (tap, False))
        strokes = [(name, pressed) for names, pressed in groups for name in names]
        if len(self.queue) + len(strokes) > MAX_QUEUED:
            raise PieError(ErrorCode.TOO_LARGE, f"Only {MAX_QUEUED} key changes can wait. Run some frames first.")
        self.queue += strokes

    def held_after_queue(self) -> list[str]:
        states = dict.fromkeys(self.held, True) | dict(self.queue)
        return sorted(key for key, pressed in states.items() if pressed)

    def advance(self) -> list[Stroke]:
        """This frame's changes. One that goes down stays down for the frame, so that a tap is seen."""
        changes: list[Stroke] = []
        queue, self.queue = self.queue, []
        postponed = set()
        for key, pressed in queue:
            if key in postponed or (not pressed and (key, True) in changes):
                postponed.add(key)
                self.queue.append((key, pressed))
            elif pressed != (key in self.held):
                self.held ^= {key}
                changes.append((key, pressed))
        return changes
