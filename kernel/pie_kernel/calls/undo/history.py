"""Which calls changed something, in order. The workers keep what it takes to undo them; this says whom to ask."""

import contextlib
import functools
import time
from collections.abc import AsyncIterator, Callable, Collection, Iterable, Iterator
from pathlib import Path

import trio
from pydantic import Field, ValidationError

from pie_contracts import Capability, ErrorCode, JsonObject, Model, PieError, Risk
from pie_contracts.bus.codec import to_json
from pie_contracts.bus.copies import is_playtest
from pie_contracts.bus.wire import AUTHORED
from pie_host_process.tasks import Changes
from pie_host_storage.archive import PEOPLE, Archive, ArchiveRow, group_of, turn_group
from pie_host_storage.record_log import LogFormat, RecordLog
from pie_kernel.calls.call import RoutedCall
from pie_kernel.calls.unsynced import UNSYNCED

KEPT_CHANGES = 10_000
"""In memory. Older ones go to the archive."""
MAX_TURN_CHANGES = 100_000
"""A rewind reads them all at once, and names them in one message to their worker."""
_MAX_WAIT_SECONDS = 15
_KEPT_TAKEN_BACK = 200
_UNDOES = "undoes"
"""The field, and the key in the archive, of every change that takes others back."""


class Change(Model):
    """A call that may have changed something. It is written before the call is sent, so it may never have applied."""

    id: str
    name: str
    owner: str
    time: float = Field(default_factory=time.time)
    within: list[str] | None = Field(default=None, description="The calls that it was nested in, innermost first.")
    session: str | None = None
    turn: str | None = None
    by: str = Field(description="The caller and the origin of the outermost call.")
    risky: bool | None = Field(default=None, description="A model may need a yes for it.")
    lasting: str | None = Field(default=None, description="What it did, if that cannot be undone.")
    undoes: list[str] | None = Field(default=None, description="The changes that it took back.")
    partly: bool | None = Field(default=None, description="Some of those were absent, or their worker was.")
    began: float | None = Field(default=None, description="When the call that it is nested in began.")
    group: str | None = Field(default=None, description="What it is archived with, here and by its worker.")
    about: list[str] | None = Field(default=None, description="The groups of what it took back, which keep it too.")

    @property
    def groups(self) -> list[str]:
        """Its own first."""
        own = self.group or (turn_group(self.session, self.turn) if self.turn else PEOPLE)
        return list(dict.fromkeys([own, *(self.about or ())]))

    @property
    def lookup_keys(self) -> list[str]:
        keys = self.id, *(self.within or ()), self.turn, self.session, self.by, self.owner, self.undoes and _UNDOES
        return [key for key in keys if isinstance(key, str) and key]


_FORMAT = LogFormat("pie-changes", Change)


def groups_of(changes: Iterable[Change]) -> list[str]:
    return list(dict.fromkeys(group for change in changes for group in change.groups))


def author_of(call: RoutedCall) -> str:
    return f"{call.root.caller}/{call.stamp.origin}"


class History:
    """The log of changes, and the gate that holds new ones back during an undo."""

    def __init__(self, path: Path) -> None:
        self._log = RecordLog(path, _FORMAT, UNSYNCED)
        self._lines = self._log.load_lines()
        """The window. A line is parsed only when it is asked for, which keeps a start quick."""
        self._first: int = self._log.header.get("dropped", 0)
        """The number of the window's first line."""
        self._parsed: dict[int, Change | None] = {}
        self._parsed_archived: dict[int, Change | None] = {}
        """Only until the next change. One undo asks for the same several times."""
        oldest = next(filter(None, map(_parse, self._lines)), None) if self._log.header.get("trimmed") else None
        self._archive = Archive(path, self._first, oldest.time if oldest else 0)
        self._journals = functools.cache(lambda owner: path.parent / "journals" / f"{owner}.jsonl")
        self._writing: set[RoutedCall] = set()
        self._holder: RoutedCall | None = None
        self._moved = Changes()
        self._taken_back: dict[str, None] = {}
        """The latest turns, by group, and calls that have been undone. Their background work may change no more."""
        self.mark = 0
        """Rises with each change."""
        self._latest_run: tuple[str | None, int] = None, 0
        """The session that made the latest changes, and the mark before the first of them."""

    def close(self) -> None:
        self._log.close()

    @staticmethod
    def follows(call: RoutedCall, capability: Capability) -> bool:
        if is_playtest(call.stamp.world) or (capability.takes_world and call.stamp.world != AUTHORED):
            return False  # A copy is thrown away whole.
        worth_a_mention = capability.kind == "tool" and capability.risk != Risk.LOW
        return not capability.read_only and (capability.undoable or worth_a_mention) and capability.name != "call_undo"

    async def enter(self, call: RoutedCall, capability: Capability, arguments: JsonObject) -> None:
        """Note a call that is about to be sent. One that can be undone first waits for any rewind."""
        if capability.undoable:
            self._check_room(call)
            while self._holder and not any(each is self._holder or each in self._writing for each in call.lineage()):
                await self._moved.next()
            if self._taken_back.keys() & {group_of(call.stamp), call.stamp.started_by}:
                raise PieError(ErrorCode.CANCELLED, f"{call.name} was not run: what started it has been undone.")
            self._writing.add(call)
        above = [each.id for each in call.lineage()][1:] + ([call.stamp.started_by] if call.stamp.started_by else [])
        text = next((value for value in arguments.values() if isinstance(value, str)), "")
        self.add(
            Change(
                id=call.id,
                name=call.name,
                owner=capability.owner,
                within=above or None,
                session=call.stamp.session,
                turn=call.stamp.turn,
                by=author_of(call),
                risky=call.risk.needs_yes or bool(call.decision) or (capability.prepares and not call.approved) or None,
                lasting=None if capability.undoable else " ".join(text[:200].split()),
                began=call.root.began if call.parent and not call.stamp.started_by else None,
                group=group_of(call.stamp),
            )
        )

    def _check_room(self, call: RoutedCall) -> None:
        """A tree may edit for ever. Once its turn is full, it goes on outside it."""
        if call.stamp.turn and self._archive.counts[group_of(call.stamp)] >= MAX_TURN_CHANGES:
            if call.root.caller == "agent":
                limit = f"a turn may make {MAX_TURN_CHANGES:,} calls that change something, so that it can be undone"
                raise PieError(ErrorCode.TOO_LARGE, f"{call.name} was not run: {limit}. Go on in a new turn.")
            call.stamp = call.stamp.model_copy(update={"turn": None})

    async def settle(self, call: RoutedCall) -> None:
        """For a call that has ended. The answer to a top-level write waits until all that it wrote is on the disk."""
        if not (capability := call.capability) or not call.started:
            return
        in_a_copy = call.stamp.world != AUTHORED and capability.takes_world
        if writes := not (capability.read_only or capability.summed or in_a_copy):
            self.note_journal(capability.owner)
        if (writes or call.wrote_nested) and not (call.parent or call.frame or call.background or call.hook_for):
            try:
                await UNSYNCED.wait()
            except PieError as error:
                message = f"{call.name} ran, but what it changed may not outlast a power cut. {error.message}"
                raise PieError(ErrorCode.OUTCOME_UNKNOWN, message) from None

    def note_taken_back(self, name: str, brought_back: Collection[str]) -> None:
        kept = [each for each in self._taken_back if each not in brought_back][-_KEPT_TAKEN_BACK:]
        self._taken_back = dict.fromkeys([*kept, name])

    def note_journal(self, owner: str) -> None:
        """The kernel syncs a worker's journal itself. That takes no message, and works if the worker has just died."""
        UNSYNCED.note(self._journals(owner))

    def leave(self, call: RoutedCall) -> None:
        if call in self._writing:
            self._writing.remove(call)
            self._moved.announce()

    def add(self, change: Change) -> None:
        if len(self._lines) >= 2 * KEPT_CHANGES:
            self._trim()
        self._log.add(line := to_json(change).encode())
        self._lines.append(line)
        self._parsed_archived.clear()
        if change.session != self._latest_run[0]:
            self._latest_run = change.session, self.mark
        self.mark += 1

    def _trim(self) -> None:
        leaving, kept = self._lines[:-KEPT_CHANGES], self._lines[-KEPT_CHANGES:]
        self._archive.add(
            ArchiveRow(number, group, change.time, change.lookup_keys, line)
            for number, line in enumerate(leaving, self._first)
            if (change := _parse(line))
            for group in change.groups
        )
        self._log.rewrite(kept, trimmed=True, dropped=self._first + len(leaving))
        self._lines, self._first, self._parsed = kept, self._first + len(leaving), {}
        self._archive.extend_to(self._first)

    def others_wrote(self, session: str, mark: int) -> bool:
        """Whether anyone but this session has made a change since the mark."""
        latest, began = self._latest_run
        return (began if latest == session else self.mark) > mark

    def hold_now(self, holder: RoutedCall) -> None:
        self._holder = holder

    @contextlib.asynccontextmanager
    async def held(self, holder: RoutedCall, asker: RoutedCall | None = None) -> AsyncIterator[None]:
        """For the block, nothing that can be undone is being changed, except by calls nested in `holder`."""
        self._holder, waiting_for_us = holder, set(asker.lineage() if asker else ())
        try:
            with trio.move_on_after(_MAX_WAIT_SECONDS):
                await self._moved.until(lambda: self._writing <= waiting_for_us)
            if busy := self._writing - waiting_for_us:
                raise PieError(ErrorCode.NOT_RUN, f"{busy.pop().name} is still running. Try again when it has ended.")
            yield
        finally:
            self._holder = None
            self._moved.announce()

    def changes(self, naming: str, *, archived: bool = True, with_undos: bool = False) -> list[Change]:
        """Those `naming` a call, turn, session or the like. Oldest first, and a call sent twice only once.

        `with_undos` adds every change that may have taken one of them back.
        """
        lines, archive = self._in_window(naming, self._first), self._archive
        oldest = next(self._changes_in(lines), None)
        if archived and not (oldest and oldest.id == naming):  # Nothing names a call before the call itself.
            lines |= (older := archive.find(archive.batches, naming))
            if with_undos:
                groups = set(groups_of(self._changes_in(older)))
                lines |= archive.find([batch for batch in archive.batches if batch.group in groups], _UNDOES)
        if with_undos and lines:
            lines |= self._in_window(_UNDOES, max(min(lines), self._first))
        first: dict[str, Change] = {}
        for change in self._changes_in(lines):
            first.setdefault(change.id, change)
        return list(first.values())

    def _in_window(self, word: str, start: int) -> dict[int, bytes]:
        """By number, the window's lines from `start` on that have this word as a field or a value."""
        quoted, lines = to_json(word).encode(), self._lines[start - self._first :]
        return {number: line for number, line in enumerate(lines, start) if line.find(quoted) >= 0}

    def _changes_in(self, lines: dict[int, bytes]) -> Iterator[Change]:
        """Oldest first, without those that are damaged."""
        for number in sorted(lines):
            parsed = self._parsed if number >= self._first else self._parsed_archived
            if number not in parsed:
                parsed[number] = _parse(lines[number])
            if change := parsed[number]:
                yield change

    def forgotten(self, group: str | None = None) -> float:
        """This group's changes from before this time may be missing. Without a group, anyone's."""
        return self._archive.horizon(group)

    def standing(
        self, naming: str, chosen: Callable[[Change], bool], *, archived: bool = True, left_over: bool = False
    ) -> list[Change]:
        """The chosen changes that have not been taken back, oldest first. `naming` is a value that each of them has.

        A chosen undo is kept together with what it took back, so that the two come to nothing. If it cannot be undone,
        both are left out. With `left_over`, changes that were only partly taken back count as standing.
        """
        undone_by: dict[str, Change] = {}
        kept: dict[str, Change] = {}
        cancelled: set[str] = set()
        for change in reversed(self.changes(naming, archived=archived, with_undos=True)):
            if not (undo := undone_by.get(change.id)) and not (left_over and change.partly):
                undone_by.update(dict.fromkeys(change.undoes or (), change))
            if chosen(change):
                if not undo or (undo.id in kept and undo.lasting is None):
                    kept[change.id] = change
                else:
                    cancelled.add(change.id)
        moot = {key for key, each in kept.items() if each.lasting and each.undoes and cancelled >= set(each.undoes)}
        return [change for key, change in reversed(kept.items()) if key not in moot]


def _parse(line: bytes) -> Change | None:
    try:
        return Change.model_validate_json(line)
    except ValidationError:
        return None
