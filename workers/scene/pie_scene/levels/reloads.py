"""The changes that were made to a level's file from outside, so that the agent can be told of them."""

import contextlib
from collections import deque
from typing import NamedTuple

import trio

from pie_contracts import PieError
from pie_host_world.scene import Scene
from pie_scene.levels.records import Objects
from pie_sdk import Journal

_KEPT_RELOADS = 8
_MAX_RELOADED = 1_000


class Reload(NamedTuple):
    """One change from outside, with the objects that it changed as they were before, by id."""

    number: int
    """That of the journal's last record at the time."""
    before: Objects


class ReloadHistory:
    """One level's latest reloads. Only their count outlasts a restart."""

    def __init__(self, journal: Journal, level: str) -> None:
        self._journal, self._mark = journal, f"reloads {level}"
        self.count: int = journal.get_mark(self._mark) or 0
        self._latest: deque[Reload] = deque(maxlen=_KEPT_RELOADS)

    def after(self, count: int) -> list[Reload] | None:
        """None unless each of them is remembered."""
        start = len(self._latest) - (self.count - count)
        return list(self._latest)[start:] if start >= 0 and count <= self.count else None

    async def add(self, old: Scene | None, new: Scene) -> None:
        before = await trio.to_thread.run_sync(_replaced, old, new) if old else None
        if before is None or len(before) > _MAX_RELOADED:
            self._latest.clear()
        else:
            self._latest.append(Reload(self._journal.last_number, before))
        self.count += 1
        with contextlib.suppress(PieError):  # A level must open on a full disk too.
            self._journal.set_mark(self._mark, self.count)


def _replaced(old: Scene, new: Scene) -> Objects:
    """The old scene's objects that the new one lacks or has otherwise, and None for those that only the new has."""
    return {key: old.objects.get(key) for key in new.differences(old)}
