"""Poses that a mod has yet to be shown."""

from collections import deque

from pie_contracts.world.frames import MAX_WATCHED, POSE

_BUFFER_BYTES = MAX_WATCHED * POSE.size


class PoseQueue:
    """Rows of poses that wait until the mod next runs, so that a mod with nothing to do is not woken for them."""

    def __init__(self) -> None:
        self._batches: deque[tuple[bytes, bool]] = deque()
        self._size = 0

    @property
    def overflowing(self) -> bool:
        return self._size > _BUFFER_BYTES

    def put(self, rows: bytes, *, whole: bool) -> None:
        self._batches.append((rows, whole))
        self._size += len(rows)

    def take(self) -> tuple[bytes, list[tuple[int, bool]]]:
        """As many of the oldest as fit in the sandbox's buffer, with each batch's size and whether it is whole."""
        if len(self._batches) == 1 and not self.overflowing:  # As in most frames.
            (rows, whole), self._size = self._batches.pop(), 0
            return rows, [(len(rows), whole)]
        taken, room = [], _BUFFER_BYTES
        while self._batches and len(self._batches[0][0]) <= room:
            taken.append(self._batches.popleft())
            room -= len(taken[-1][0])
        self._size -= _BUFFER_BYTES - room
        return b"".join(rows for rows, _ in taken), [(len(rows), whole) for rows, whole in taken]
