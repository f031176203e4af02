"""Asking the scene worker for a level, since only it has the edits that are not yet in the level's file."""

import gc
import itertools
from collections.abc import Callable

from pie_contracts import PieError
from pie_host_process.tasks import Changes
from pie_host_world.scene import Scene
from pie_host_world.transfer import unpack_scene
from pie_scene.game.protocol import LevelRead, ReadLevel

_MAX_UNCOLLECTED_BYTES = 1 << 20
_MAX_UNCOLLECTED_LEVELS = 4


class LevelRequests:
    """Those of a game's process that wait for an answer."""

    def __init__(self, send: Callable[[ReadLevel], None]) -> None:
        self._send = send
        self._numbers = itertools.count()
        self._answers: dict[int, tuple[LevelRead, bytes] | None] = {}
        self._changes = Changes()
        self._uncollected = 0

    async def read(self, name: str) -> tuple[str, Scene]:
        self._answers[number := next(self._numbers)] = None
        try:
            self._send(ReadLevel(number, name))
            await self._changes.until(lambda: self._answers[number])
        finally:
            found = self._answers.pop(number)
        assert found
        answer, objects = found
        if answer.failure:
            raise PieError.from_failure(answer.failure)
        self._uncollected += max(len(objects), _MAX_UNCOLLECTED_BYTES // _MAX_UNCOLLECTED_LEVELS)
        if self._uncollected >= _MAX_UNCOLLECTED_BYTES:  # A level that was left holds its physics, and a thread.
            self._uncollected = 0
            gc.collect()
        return answer.name, unpack_scene(objects)

    def answer(self, answer: LevelRead, objects: bytes) -> None:
        if answer.number in self._answers:
            self._answers[answer.number] = answer, objects
            self._changes.announce()
