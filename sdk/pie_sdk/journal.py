"""A worker's memory of the calls that changed something, which lets a call be sent twice and applied once."""

import logging
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NoReturn

import trio
from pydantic import Field, ValidationError

from pie_contracts import ErrorCode, Model, PieError
from pie_contracts.codec import parse_json, to_json
from pie_contracts.undo import PastCall
from pie_sdk.append_log import AppendLog
from pie_sdk.call import Call
from pie_sdk.storage import Lock, check_version
from pie_sdk.tasks import Changes

log = logging.getLogger(__name__)

VERSION = 1
KEPT_RECORDS = 2_000
KEPT_BYTES = 16 * 1024 * 1024
_MOST_NOTES = 10 * KEPT_RECORDS
"""Marks, and notes of nested calls. They pile up without a record if the calls fail, or change nothing."""
_SYNC_SECONDS = 0.05
_FORGOTTEN = "forgotten"
"""The mark with the time of the newest record that has been trimmed."""
_HEADER = to_json({"format": "pie-journal", "version": VERSION}).encode()


class FileChange(Model):
    """The SHA-256 of its contents, or None for no file."""

    before: str | None = None
    after: str | None = None
    folders: int = Field(default=0, description="How many of the folders above it were made for it.")


class Record(Model):
    """One call that changed something."""

    number: int = 0
    call_id: str
    name: str
    fingerprint: str
    session: str | None = None
    turn: str | None = None
    time: float
    effect: Any = None
    inverse: Any = None
    result: Any = None
    files: dict[str, FileChange] | None = None
    part: bool | None = Field(default=None, description="It is one step of its call, and not the call's outcome.")

    @classmethod
    def of(cls, call: Call, **fields: Any) -> "Record":
        return cls(
            call_id=call.id,
            name=call.name,
            fingerprint=call.fingerprint,
            session=call.stamp.session,
            turn=call.stamp.turn,
            time=time.time(),
            **fields,
        )


class _Line(Model):
    """As much of a line as it takes to index it: a record, a mark, or the id of a call that made nested calls."""

    number: int | None = None
    call_id: str | None = None
    part: bool | None = None
    mark: str | None = None
    value: Any = None
    nested: str | None = None


class Journal:
    """Get one from `Context.open_journal`. Effects, inverses, results and marks are anything that JSON can hold."""

    def __init__(self, path: Path) -> None:
        lock = Lock.take(path.with_suffix(".lock"))
        if not lock:
            raise PieError(ErrorCode.FILE_LOCKED, f"Another process is writing {path}. Stop it first.")
        self._lock = lock
        self._lines: dict[int, bytes] = {}
        self._numbers: dict[str, int] = {}
        self._calls: dict[int, str] = {}
        self._marks: dict[str, Any] = {}
        self._unfinished: dict[str, None] = {}
        self._notes = 0
        self._bytes = 0
        self._unsynced = False
        self._appended = Changes()
        self._log = AppendLog(path)
        try:
            self._load()
        except PieError:
            self.close()
            raise

    def _load(self) -> None:
        path, lines = self._log.path, self._log.read()
        if not lines:
            self._log.append(_HEADER)
            return
        try:
            version = parse_json(lines[0])["version"]
        except (ValueError, TypeError, KeyError):
            raise PieError(ErrorCode.INVALID_FILE, f"{path} is not a journal. Move it away to start afresh.") from None
        check_version(path, version, VERSION)
        for position, line in enumerate(lines[1:], start=2):
            try:
                self._index(_Line.model_validate_json(line), line)
            except ValidationError:
                log.warning("%s, line %d is damaged and was skipped.", path, position)

    def _index(self, entry: _Line, line: bytes) -> None:
        if entry.number is not None and entry.call_id is not None:
            self._lines[entry.number] = line
            self._calls[entry.number] = entry.call_id
            self._bytes += len(line)
            if not entry.part:
                self._numbers[entry.call_id] = entry.number
                self._unfinished.pop(entry.call_id, None)
        elif entry.mark is not None:
            self._marks[entry.mark] = entry.value
            self._notes += 1
        elif entry.nested is not None:
            self._unfinished[entry.nested] = None
            self._notes += 1

    def _append(self, value: Model, *, owing: bool = False) -> None:
        line = to_json(value).encode()
        try:
            entry = _Line.model_validate_json(line)  # What could not be read back must not be acknowledged.
        except ValidationError as error:
            raise PieError(ErrorCode.BAD_MESSAGE, f"This cannot be journaled: {error.errors()[0]['msg']}.") from None
        (self._log.owe if owing else self._log.append)(line)
        self._index(entry, line)
        self._unsynced = True
        self._appended.announce()

    @property
    def last_number(self) -> int:
        """The newest record's number, or 0."""
        return next(reversed(self._lines), 0)

    def commit(self, call: Call, *, effect: object, inverse: object = None, result: object = None) -> None:
        """Record a call. Do this first, then apply the effect and return the same result, with no await between.

        If it raises, nothing was recorded, and the effect must not be applied.
        """
        self._add(Record.of(call, effect=effect, inverse=inverse, result=result))

    def _add(self, record: Record, *, owing: bool = False) -> None:
        """`owing` is for a record of what has happened already, which stands even if the disk has no room for it."""
        record.number = self.last_number + 1
        self._append(record, owing=owing)

    def _of_calls(self, calls: Sequence[PastCall]) -> list[Record]:
        """Their records, oldest first. Raises if one may have been trimmed."""
        if any(call.time <= (self.get_mark(_FORGOTTEN) or 0) for call in calls):
            raise PieError(
                ErrorCode.UNDO_EXPIRED,
                f"This is too old to undo. A worker keeps at least its latest {KEPT_RECORDS:,} changes, "
                f"up to {KEPT_BYTES >> 20} MiB of them.",
            )
        wanted = {call.call_id for call in calls}
        return [Record.model_validate_json(self._lines[n]) for n, call_id in self._calls.items() if call_id in wanted]

    def _newest_first(self) -> Iterator[Record]:
        return map(Record.model_validate_json, reversed(list(self._lines.values())))

    def records(self, after: int = 0) -> Iterator[Record]:
        """The kept records with a number above `after`, oldest first."""
        return (Record.model_validate_json(line) for number, line in list(self._lines.items()) if number > after)

    def recall(self, call: Call) -> Record | None:
        """The record of this very call, if it has already been served."""
        if (number := self._numbers.get(call.id)) is None:
            return None
        record = Record.model_validate_json(self._lines[number])
        if record.fingerprint != call.fingerprint:
            raise key_conflict()
        return record

    def set_mark(self, name: str, value: object) -> None:
        """Keep a small fact beside the records, such as how many of them have been saved elsewhere."""
        self._append(_Line(mark=name, value=value))

    def _clear_mark(self, name: str) -> None:
        self._append(_Line(mark=name), owing=True)

    def get_mark(self, name: str) -> Any:
        return self._marks.get(name)

    def trim(self, saved: int) -> None:
        """Forget old records, but none numbered above `saved`. It is cheap unless twice the window has piled up."""
        if len(self._lines) <= 2 * KEPT_RECORDS and self._bytes <= 2 * KEPT_BYTES and self._notes <= _MOST_NOTES:
            return
        kept: dict[int, bytes] = {}
        size, marks = 0, dict(self._marks)
        for number, line in reversed(self._lines.items()):
            if kept and number <= saved and (len(kept) >= KEPT_RECORDS or size + len(line) > KEPT_BYTES):
                marks[_FORGOTTEN] = Record.model_validate_json(line).time
                break
            kept[number] = line
            size += len(line)
        kept = dict(reversed(kept.items()))
        self._unfinished = dict.fromkeys(list(self._unfinished)[-KEPT_RECORDS:])
        notes = [_Line(mark=name, value=value) for name, value in marks.items()]
        notes += [_Line(nested=call_id) for call_id in self._unfinished]
        self._log.replace([_HEADER, *kept.values(), *(to_json(note).encode() for note in notes)])
        self._lines, self._bytes, self._notes, self._marks = kept, size, 0, marks
        self._numbers = {call_id: number for call_id, number in self._numbers.items() if number in kept}
        self._calls = {number: self._calls[number] for number in kept}

    def _note_nesting(self, call_id: str) -> None:
        if call_id not in self._unfinished:
            self._append(_Line(nested=call_id))

    def _nested_without_commit(self, call_id: str) -> bool:
        return call_id in self._unfinished

    async def _keep_synced(self) -> NoReturn:
        while True:
            await self._appended.until(lambda: self._unsynced)
            await trio.sleep(_SYNC_SECONDS)
            self._unsynced = False
            try:
                await self._log.sync()
            except PieError as error:
                log.warning("%s", error)

    def close(self) -> None:
        self._log.close()
        self._lock.release()


def key_conflict() -> PieError:
    return PieError(
        ErrorCode.IDEMPOTENCY_CONFLICT, "This idempotency key was used for a call with other arguments. Use a new key."
    )
