"""The file that keeps the storage of the game in play from one run to the next."""

from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

import trio
from pydantic import Field

from pie_contracts import ErrorCode, JsonObject, PieError
from pie_host_game.storage import Storage
from pie_host_process.tasks import Changes
from pie_host_storage.state_file import StateFile, read_state, write_state

_NAME = "game-storage.json"
_ADVICE = "Mend the file, or stop any game and call scene_storage with `clear`."
_REST_SECONDS = 0.25
"""After a write, so that a mod which stores something in every frame does not keep the disk busy."""


class _File(StateFile):
    values: JsonObject = Field(default_factory=dict)


def read_storage(state: Path) -> Storage:
    values = read_state(state / _NAME, _File, _ADVICE).values
    try:
        return Storage(values)
    except PieError as error:
        raise PieError(ErrorCode.INVALID_FILE, f"{state / _NAME}: {error.message} {_ADVICE}") from None


def write_storage(state: Path, values: JsonObject) -> None:
    write_state(state / _NAME, _File(values=values))


class StorageSaver:
    """Writes a running game's storage as soon as it changes, without holding up a frame."""

    def __init__(self, state: Path, storage: Storage, notify: Callable[[str], None]) -> None:
        self._state, self._storage, self._notify = state, storage, notify
        self._changes, self._lock = Changes(), trio.Lock()
        self._is_behind = self._is_failing = False
        storage.on_change = self._note_change

    def _note_change(self) -> None:
        self._is_behind = True
        self._changes.announce()

    async def keep_saved(self) -> NoReturn:
        while True:
            await self._changes.until(lambda: self._is_behind)
            await self.save()
            await trio.sleep(_REST_SECONDS)

    async def save(self) -> None:
        """All that has changed so far. A failure is told once, and the next `save` tries again."""
        if not (self._is_behind or self._lock.locked()):
            return
        with trio.CancelScope(shield=True):
            async with self._lock:
                if self._is_behind:
                    await self._write()

    async def _write(self) -> None:
        self._is_behind = False
        try:
            await trio.to_thread.run_sync(write_storage, self._state, self._storage.values())
            self._is_failing = False
        except PieError as error:
            if not self._is_failing:
                self._notify(f"The game's storage was not saved. {error.message}")
            self._is_failing = True
            self._note_change()
