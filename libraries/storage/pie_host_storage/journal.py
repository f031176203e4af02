"""A worker's memory of the calls that changed something, which lets a call be sent twice and applied once."""

import contextlib
import itertools
import logging
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import trio
from pydantic import Field, ValidationError

from pie_contracts import ErrorCode, Model, PieError
from pie_contracts.bus.codec import to_json
from pie_contracts.host.undo import PastCall
from pie_host_storage.archive import PEOPLE, RECENT_TURNS, Archive, ArchiveRow, group_of, is_turn, turn_group
from pie_host_storage.group_sync import GroupSync
from pie_host_storage.locks import Lock
from pie_host_storage.record_log import LogFormat, RecordLog
from pie_host_storage.served_call import ServedCall

log = logging.getLogger(__name__)

KEPT_RECORDS = 2_000
KEPT_BYTES = 16 * 1024 * 1024
_MAX_NOTES = 10 * KEPT_RECORDS
"""Marks, and notes of nested calls. They pile up without a record if the calls fail, or change nothing."""
_MAX_SCANNED_WORDS = 10
_SYNC_SECONDS = 0.05
_SUBJECTS = "pie subjects"


class FileChange(Model):
    """What a call did to one file. Each state is the SHA-256 of its contents, or None for no file."""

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
    group: str | None = Field(default=None, description="What it is archived with.")
    time: float
    effect: Any = None
    inverse: Any = None
    result: Any = None
    files: dict[str, FileChange] | None = None
    part: bool | None = Field(default=None, description="It is one step of its call, and not the call's outcome.")

    @classmethod
    def of(cls, call: ServedCall, **fields: Any) -> "Record":
        return cls(
            call_id=call.id,
            name=call.name,
            fingerprint=call.fingerprint,
            session=call.stamp.session,
            turn=call.stamp.turn,
            group=group_of(call.stamp),
            time=time.time(),
            **fields,
        )

    @property
    def is_for_undo(self) -> bool:
        """The SDK wrote it for an undo function. Its effect and inverse give a subject's state: a record's number."""
        return bool(self.part and self.effect and not self.files)


class _JournalLine(Model):
    """As much of a line as it takes to index it: a record, a mark, or the id of a call that made nested calls."""

    number: int | None = None
    call_id: str | None = None
    name: str | None = None
    session: str | None = None
    turn: str | None = None
    group: str | None = None
    time: float | None = None
    part: bool | None = None
    mark: str | None = None
    value: Any = None
    nested: str | None = None


_FORMAT = LogFormat("pie-journal", _JournalLine)


class _WindowEntry(NamedTuple):
    """A record of the window, unparsed."""

    call_id: str
    group: str
    time: float
    line: bytes


class Journal:
    """A worker's log of the calls that changed something. Get one from `Context.open_journal`.

    Effects, inverses, results and marks are anything that JSON can hold. Members that begin with `_` are for the host's
    own packages: the class is public, and they are not.
    """

    def __init__(self, path: Path) -> None:
        if not (lock := Lock.take(path.with_suffix(".lock"))):
            raise PieError(ErrorCode.FILE_LOCKED, f"Another process is writing {path}. Stop it first.")
        self._lock = lock
        self._entries: dict[int, _WindowEntry] = {}
        self._numbers: dict[str, int] = {}
        self._hidden: set[int] = set()
        """The SDK's own records, and those whose effect an undo function took back without a commit."""
        self._subjects: dict[str, int | None] = {}
        """For each subject of undo functions, the record that last changed it."""
        self._undo_begun = 0
        """The number of the record with which the latest undo function began."""
        self._undoing = "", PEOPLE
        """The latest undo's id, and the group of what it takes back."""
        self._marks: dict[str, Any] = {}
        self._unfinished: dict[str, None] = {}
        self._notes = 0
        self._bytes = 0
        self._unsynced = GroupSync()
        self._log = RecordLog(path, _FORMAT, self._unsynced)
        try:
            self._load()
            oldest = next(iter(self._entries), 1)
            self._archive = Archive(path, oldest, self._entries[oldest].time if oldest > 1 else 0)
        except PieError:
            self.close()
            raise

    def _load(self) -> None:
        lines = self._log.load_lines()
        if lines and not self._log.header:
            raise PieError(ErrorCode.INVALID_FILE, f"{self._log.path} is not a journal. Move it away to start afresh.")
        for entry, line in self._log.parse(lines):
            with contextlib.suppress(ValidationError):  # `_parsed` reports a damaged record when it is read.
                self._index(entry, line)

    def _index(self, entry: _JournalLine, line: bytes) -> None:
        if entry.number is not None and entry.call_id is not None:
            group = entry.group or (turn_group(entry.session, entry.turn) if entry.turn else PEOPLE)
            self._entries[entry.number] = _WindowEntry(entry.call_id, group, entry.time or 0, line)
            self._bytes += len(line)
            if not entry.part:
                self._numbers[entry.call_id] = entry.number
                self._unfinished.pop(entry.call_id, None)
            if entry.part or (entry.name == "undo" and b'"reversible":false' in line):
                self._index_undo(Record.model_validate_json(line))
        elif entry.mark == _SUBJECTS:
            self._subjects.update(entry.value)
        elif entry.mark is not None:
            self._marks[entry.mark] = entry.value
            self._notes += 1
        elif entry.nested is not None:
            self._unfinished[entry.nested] = None
            self._notes += 1

    def _index_undo(self, record: Record) -> None:
        if record.is_for_undo:
            self._hidden.add(record.number)
            self._subjects.update(record.effect)
            if "begun" in record.result:
                self._undo_begun = record.number
            elif (kept := self._entries.get(record.result.get("ended"))) and kept.call_id in self._numbers:
                meanwhile = map(self._entries.get, range(self._undo_begun + 1, record.number))
                if not any(each and each.call_id.startswith(record.call_id) for each in meanwhile):
                    self._hidden.add(self._numbers[kept.call_id])
        elif record.effect is None and isinstance(record.result, dict) and record.result.get("reversible") is False:
            self._hidden.add(record.number)

    def _append(self, value: Model, *, defer: bool = False) -> None:
        line = to_json(value).encode()
        try:
            entry = _JournalLine.model_validate_json(line)  # What could not be read back must not be acknowledged.
        except ValidationError as error:
            raise PieError(ErrorCode.BAD_MESSAGE, f"This cannot be journaled: {error.errors()[0]['msg']}.") from None
        self._log.add(line, defer=defer)
        self._index(entry, line)

    @property
    def last_number(self) -> int:
        """The newest record's number, or 0."""
        return next(reversed(self._entries), 0)

    def commit(self, call: ServedCall, *, effect: object, inverse: object = None, result: object = None) -> None:
        """Record a call. Do this first, then apply the effect and return the same result, with no await between.

        If it raises, nothing was recorded, and the effect must not be applied.
        """
        self._add(Record.of(call, effect=effect, inverse=inverse, result=result))

    def _add(self, record: Record, *, defer: bool = False) -> None:
        """With `defer`, a full disk only delays the write. That is for a record of what has already happened."""
        record.number = self.last_number + 1
        if record.call_id == self._undoing[0] and not record.turn:  # It can be redone as long as that can be undone.
            record.group = self._undoing[1]
        self._append(record, defer=defer)

    async def _of_calls(self, calls: Sequence[PastCall], undo_id: str | None = None) -> list[Record]:
        """These calls' records, oldest first, for the undo `undo_id`. Raises if one may have been dropped."""
        wanted, groups = {call.call_id for call in calls}, {call.group for call in calls}
        lines = {number: entry.line for number, entry in self._entries.items() if entry.call_id in wanted}
        in_window = wanted == {self._entries[number].call_id for number in lines}
        began = min(call.time for call in calls) if calls and in_window else 0  # Only a step of one can be older.
        archive = self._archive
        older = [
            each for each in archive.batches if each.group in groups and (is_turn(each.group) or each.until >= began)
        ]

        def read() -> list[Record]:
            lines.update(archive.find(older, *wanted) if len(wanted) == 1 else archive.scan(older))
            return [each for each in _parsed(lines[number] for number in sorted(lines)) if each.call_id in wanted]

        records = await trio.to_thread.run_sync(read, abandon_on_cancel=True) if older or lines else []
        found = {record.call_id for record in records}
        for call in calls:
            if call.call_id not in found and call.time <= archive.horizon(call.group):
                raise too_old()
        if undo_id and calls:
            self._undoing = undo_id, calls[0].group
        return records

    def _newest_first(self, after: int = 0, *, call_id: str = "", words: Collection[str] = ()) -> Iterator[Record]:
        """The window's records after this number, the SDK's included. Then the archive's with this id, or a word.

        Words take a scan. They only explain a conflict, and an index of all that effects name would slow every trim.
        """
        yield from _parsed(entry.line for number, entry in reversed(list(self._entries.items())) if number > after)
        if call_id or words:
            batches = [batch for batch in self._archive.batches if batch.last_number > after]
            texts = [to_json(word)[1:].encode() for word in itertools.islice(words, _MAX_SCANNED_WORDS)]
            lines = self._archive.find(batches, call_id) if call_id else self._archive.scan(batches, *texts)
            yield from _parsed(lines[number] for number in sorted(lines, reverse=True) if number > after)

    def _texts(self) -> Iterator[tuple[str, bytes, bool]]:
        """All records, unparsed and newest first: a group, a line or a whole batch of it, and whether it is a line."""
        yield from ((entry.group, entry.line, True) for entry in reversed(self._entries.values()))
        for batch in self._archive.batches:
            yield batch.group, b"\n".join(self._archive.scan([batch]).values()), False

    def records(self, after: int = 0) -> Iterator[Record]:
        """The kept commits with a number above `after`, oldest first.

        A call that an undo function took back is left out, unless that function made a commit of its own.
        """
        entries = list(self._entries.items())
        return _parsed(entry.line for number, entry in entries if number > after and number not in self._hidden)

    def recall(self, call: ServedCall) -> Record | None:
        """The record of this very call, if it has already been served."""
        if (number := self._numbers.get(call.id)) is None:
            return None
        record = Record.model_validate_json(self._entries[number].line)
        if record.fingerprint != call.fingerprint:
            raise key_conflict()
        return record

    def set_mark(self, name: str, value: object) -> None:
        """Keep a small fact beside the records, such as how many of them have been saved elsewhere."""
        self._append(_JournalLine(mark=name, value=value))

    def _clear_mark(self, name: str) -> None:
        self._append(_JournalLine(mark=name), defer=True)

    def get_mark(self, name: str) -> Any:
        return self._marks.get(name)

    def trim(self, saved: int) -> None:
        """Forget old records, but none numbered above `saved`. It is cheap unless twice the window has piled up."""
        if len(self._entries) <= 2 * KEPT_RECORDS and self._bytes <= 2 * KEPT_BYTES and self._notes <= _MAX_NOTES:
            return
        kept: dict[int, _WindowEntry] = {}
        size = 0
        for number, entry in reversed(self._entries.items()):
            if kept and number <= saved and (len(kept) >= KEPT_RECORDS or size + len(entry.line) > KEPT_BYTES):
                break
            kept[number] = entry
            size += len(entry.line)
        kept = dict(reversed(kept.items()))
        self._unfinished = dict.fromkeys(list(self._unfinished)[-KEPT_RECORDS:])
        self._archive.add(
            ArchiveRow(number, entry.group, entry.time, [entry.call_id], entry.line)
            for number, entry in self._entries.items()
            if number not in kept
        )
        spans = [(batch.first_number, batch.last_number) for batch in self._archive.batches]
        spans.append((next(iter(self._entries), 0), self.last_number))
        self._subjects = {
            subject: state
            for subject, state in self._subjects.items()
            if state and any(first <= state <= last for first, last in spans)
        }
        notes = [_JournalLine(mark=name, value=value) for name, value in self._marks.items()]
        notes += [_JournalLine(mark=_SUBJECTS, value=self._subjects)] if self._subjects else []
        notes += [_JournalLine(nested=call_id) for call_id in self._unfinished]
        self._log.rewrite([*(entry.line for entry in kept.values()), *notes])
        self._archive.extend_to(next(iter(kept), 1))
        self._entries, self._bytes, self._notes = kept, size, 0
        self._numbers = {call_id: number for call_id, number in self._numbers.items() if number in kept}
        self._hidden &= kept.keys()

    def _note_nesting(self, call_id: str) -> None:
        if call_id not in self._unfinished:
            self._append(_JournalLine(nested=call_id))

    def _nested_without_commit(self, call_id: str) -> bool:
        return call_id in self._unfinished

    async def _keep_synced(self) -> NoReturn:
        await self._unsynced.keep_synced(_SYNC_SECONDS)

    def close(self) -> None:
        self._log.close()
        self._lock.release()


def _parsed(lines: Iterable[bytes]) -> Iterator[Record]:
    for line in lines:
        try:
            record = Record.model_validate_json(line)
        except ValidationError:
            log.warning("A damaged record of the journal was skipped.")
        else:
            yield record


def too_old() -> PieError:
    kept = f"The latest {RECENT_TURNS} turns are kept, and the latest {KEPT_RECORDS:,} changes outside turns."
    return PieError(ErrorCode.UNDO_EXPIRED, f"This is too old to undo. {kept}")


def key_conflict() -> PieError:
    return PieError(
        ErrorCode.IDEMPOTENCY_CONFLICT, "This idempotency key was used for a call with other arguments. Use a new key."
    )
