"""What the authored trees have that their files do not: whether they run, their blackboards, and who made them.

It is a log of its own, since a game's many writes would push creations out of the journal's window for undo.
"""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import NoReturn

import trio
from pydantic import Field

from pie_contracts import JsonObject, Model, PieError, Stamp
from pie_host_process.tasks import Changes
from pie_host_storage.group_sync import GroupSync
from pie_host_storage.record_log import LogFormat, RecordLog
from pie_host_trees.engine import State

log = logging.getLogger(__name__)

SAVE_SECONDS = 1.0
_SLACK_BYTES = 1024 * 1024


class SavedState(Model):
    """The state of one tree or shared blackboard."""

    state: State = State.STOPPED
    stamp: Stamp | None = None
    values: JsonObject = Field(default_factory=dict)
    digest: str | None = Field(default=None, description="Of the version of the tree's file that this belongs to.")
    made_by: str | None = Field(default=None, description="The call that created the tree, unless a file did.")


class _Line(Model):
    """A change to what is kept under a key."""

    key: str
    whole: SavedState | None = None
    gone: bool | None = None
    state: State | None = None
    values: JsonObject | None = None


_FORMAT = LogFormat("pie-tree-memory", _Line)


class StateLog:
    """Saved states by key, and the log of their changes."""

    def __init__(self, path: Path) -> None:
        self.saved: dict[str, SavedState] = {}
        self.unsynced = GroupSync()
        self._log = RecordLog(path, _FORMAT, self.unsynced)
        self._unsaved: dict[str, JsonObject] = {}
        self._unsynced = False
        self._changes = Changes()
        self._compact_bytes = 0
        for line in self._log.load():
            self._apply(line)

    def put(self, key: str, saved: SavedState) -> None:
        """This and `forget` follow a file that has changed already, so a full disk cannot refuse them."""
        self._unsaved.pop(key, None)
        self._write([_Line(key=key, whole=saved)], defer=True)

    def forget(self, key: str) -> None:
        self._unsaved.pop(key, None)
        if key in self.saved:
            self._write([_Line(key=key, gone=True)], defer=True)

    def set_state(self, key: str, state: State) -> None:
        if self.saved[key].state is not state:
            self._write([_Line(key=key, state=state)])

    def note(self, key: str, name: str, value: object) -> None:
        """A blackboard's change. It is written by `save`, or else within `SAVE_SECONDS`."""
        self._unsaved.setdefault(key, {})[name] = value
        self._changes.announce()

    def save(self, coming: Mapping[str, JsonObject] | None = None) -> None:
        """Write all that waits, and with it the values that are `coming` to these keys' boards. All, or none."""
        self._log.flush()
        changes = [*self._unsaved.items(), *(coming or {}).items()]
        if changes:
            self._write([_Line(key=key, values=values) for key, values in changes])
            self._unsaved = {}

    async def keep_saved(self) -> NoReturn:
        while True:
            await self._changes.until(lambda: self._unsaved or self._unsynced)
            await trio.sleep(SAVE_SECONDS)
            try:
                self.save()
                self._unsynced = False
                if self._log.size > 2 * self._compact_bytes + _SLACK_BYTES:
                    self._log.rewrite(_Line(key=key, whole=saved) for key, saved in self.saved.items())
                    self._compact_bytes = self._log.size
                await self.unsynced.wait()
            except PieError as error:
                log.warning("%s", error)

    def close(self) -> None:
        try:
            self.save()
        finally:
            self._log.close()

    def _write(self, lines: list[_Line], *, defer: bool = False) -> None:
        self._log.add(*lines, defer=defer)
        for line in lines:
            self._apply(line)
        self._unsynced = True
        self._changes.announce()

    def _apply(self, line: _Line) -> None:
        saved = self.saved.pop(line.key, None)
        if (saved := line.whole or saved) and not line.gone:
            saved.state = line.state or saved.state
            if line.values:
                saved.values = {
                    name: value for name, value in (saved.values | line.values).items() if value is not None
                }
            self.saved[line.key] = saved
