"""What the authored trees have that their files do not: whether they run, their blackboards, and who made them.

It is a log of its own, since a game's many writes would push creations out of the journal's window for undo.
"""

import logging
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NoReturn

import trio
from pydantic import Field, ValidationError

from pie_contracts import Model, PieError, Stamp
from pie_contracts.bus.codec import to_json
from pie_contracts.errors import check_version
from pie_contracts.model import JsonObject
from pie_host_process.tasks import Changes
from pie_host_storage.append_log import AppendLog
from pie_host_storage.group_sync import GroupSync
from pie_host_trees.engine import State

log = logging.getLogger(__name__)

VERSION = 1
SAVE_SECONDS = 1.0
_HEADER = to_json({"format": "pie-tree-memory", "version": VERSION}).encode()
_SLACK_BYTES = 1024 * 1024


class Kept(Model):
    state: State = State.STOPPED
    stamp: Stamp | None = None
    values: JsonObject = Field(default_factory=dict)
    digest: str | None = Field(default=None, description="Of the version of the tree's file that this belongs to.")
    made_by: str | None = Field(default=None, description="The call that created the tree, unless a file did.")


class _Line(Model):
    """The header, or a change to what is kept under a key."""

    version: int | None = None
    key: str = ""
    whole: Kept | None = None
    gone: bool | None = None
    state: State | None = None
    values: JsonObject | None = None


class Memory:
    def __init__(self, path: Path) -> None:
        self.kept: dict[str, Kept] = {}
        self.unsynced = GroupSync()
        self._log = AppendLog(path, self.unsynced)
        self._unsaved: dict[str, JsonObject] = {}
        self._unsynced = False
        self._changes = Changes()
        lines = self._log.read()
        for number, text in enumerate(lines, 1):
            try:
                line = _Line.model_validate_json(text)
            except ValidationError:
                log.warning("%s, line %d is damaged, and was skipped.", path, number)
                continue
            if line.version is not None:
                check_version(path, line.version, VERSION)
            self._apply(line)
        if not lines:
            self._log.append(_HEADER)
        self._bytes, self._compact_bytes = sum(map(len, lines)), 0

    def put(self, key: str, kept: Kept) -> None:
        """This and `forget` follow a file that has changed already, so a full disk cannot refuse them."""
        self._unsaved.pop(key, None)
        self._write([_Line(key=key, whole=kept)], self._log.owe)

    def forget(self, key: str) -> None:
        self._unsaved.pop(key, None)
        self._write([_Line(key=key, gone=True)], self._log.owe)

    def set_state(self, key: str, state: State) -> None:
        if self.kept[key].state is not state:
            self._write([_Line(key=key, state=state)], self._log.append)

    def note(self, key: str, name: str, value: object) -> None:
        """A blackboard's change. It is written by `save`, or else within `SAVE_SECONDS`."""
        self._unsaved.setdefault(key, {})[name] = value
        self._changes.announce()

    def save(self, coming: Mapping[str, JsonObject] | None = None) -> None:
        """Write all that waits, and with it the values that are `coming` to these keys' boards. All, or none."""
        self._log.settle()
        changes = [*self._unsaved.items(), *(coming or {}).items()]
        if changes:
            self._write([_Line(key=key, values=values) for key, values in changes], self._log.append)
            self._unsaved = {}

    async def keep_saved(self) -> NoReturn:
        while True:
            await self._changes.until(lambda: self._unsaved or self._unsynced)
            await trio.sleep(SAVE_SECONDS)
            try:
                self.save()
                self._unsynced = False
                if self._bytes > 2 * self._compact_bytes + _SLACK_BYTES:
                    self._compact()
                await self.unsynced.wait()
            except PieError as error:
                log.warning("%s", error)

    def close(self) -> None:
        try:
            self.save()
        finally:
            self._log.close()

    def _write(self, lines: list[_Line], write: Callable[[bytes], None]) -> None:
        write(text := "\n".join(map(to_json, lines)).encode())
        for line in lines:
            self._apply(line)
        self._bytes += len(text)
        self._unsynced = True
        self._changes.announce()

    def _apply(self, line: _Line) -> None:
        kept = self.kept.pop(line.key, None)
        if (kept := line.whole or kept) and not line.gone:
            kept.state = line.state or kept.state
            if line.values:
                kept.values = {name: value for name, value in (kept.values | line.values).items() if value is not None}
            self.kept[line.key] = kept

    def _compact(self) -> None:
        lines = [_HEADER, *(to_json(_Line(key=key, whole=kept)).encode() for key, kept in self.kept.items())]
        self._log.replace(lines)
        self._bytes = self._compact_bytes = sum(map(len, lines))
