"""A worker's side of undo: the interface that it serves, and its implementation by the tools' own undo functions."""

import itertools
from collections.abc import Callable, Mapping
from typing import Protocol

from pie_contracts import PieError
from pie_contracts.host.undo import MAX_LISTED, Conflict, Difference, NotUndoable, UndoPart
from pie_host_storage.journal import Journal, Record
from pie_host_storage.net_change import NetChange, blame, states_of
from pie_sdk.call import Call
from pie_sdk.tools import Tool

_NO_FUNCTION = "it has no undo function now"
_INTERRUPTED = "its undo was interrupted, and may have applied in part"


class Undoer(Protocol):
    """A worker's part of an undo. Each method is given the records to take back, oldest first."""

    async def diff(self, records: list[Record]) -> UndoPart: ...

    async def undo(self, records: list[Record], call: Call) -> UndoPart:
        """All of them or, if there is a conflict, none. It commits the call with its answer."""


class UndoFunctions:
    """Undo by the tools' own functions. A subject's state is the number of the record that last changed it."""

    def __init__(
        self, journal: Journal, tools: Callable[[], Mapping[str, Tool]], problems: Callable[[], list[str]]
    ) -> None:
        self._problems = problems
        self._journal = journal
        self._tools = tools
        self._cut_short = list(itertools.takewhile(_is_kept, journal._newest_first()))
        """What was kept just before the last process ended. Its call may not have reached its commit."""

    def keep(self, call: Call, subject: str, value: object) -> None:
        for record in [each for each in self._cut_short if each.call_id == call.id]:
            if self._tools()[call.name].capability.journaled:  # It is being run again, so it never applied.
                ((its_subject, before),) = record.inverse.items()
                self._note(call, its_subject, before, {"void": record.number})
                self._cut_short.remove(record)
        self._note(call, subject, self._journal.last_number + 1, {"kept": value})

    def _note(self, call: Call, subject: str, state: int | None, result: object) -> None:
        inverse = {subject: self._journal._subjects.get(subject)}
        self._journal._add(Record.of(call, part=True, effect={subject: state}, inverse=inverse, result=result))

    async def diff(self, records: list[Record]) -> UndoPart:
        kept = _kept_in(records)
        net = NetChange.of(kept, states_of)
        now = self._journal._subjects
        clashing = [key for key in net.after if key in net.overtaken or now.get(key) != net.after[key]]
        later = blame(self._journal, kept, clashing, lambda each: states_of(each) if each.is_for_undo else ({}, {}))
        able = {name for name, tool in self._tools().items() if tool._undo}
        lasting = [record for record in kept if record.name not in able]
        changes = _differences([record for record in kept if record.name in able])
        missing = {each.name for each in lasting} if self._problems() else ()
        return UndoPart(
            total=len(changes),
            changes=changes[:MAX_LISTED],
            conflicts=[  # Once the problem is mended the tool may be back, so its undo is not given up.
                Conflict(subject=name, message=f"cannot be loaded ({self._problems()[0].rstrip('.')})")
                for name in sorted(missing)
            ]
            + [
                Conflict(subject=key, message="was changed later", call_id=later[key].call_id if key in later else None)
                for key in clashing
            ],
            not_undoable=[_not_undoable(each, _NO_FUNCTION) for each in lasting],
            reversible=False,
        )

    async def undo(self, records: list[Record], call: Call) -> UndoPart:
        """Each function runs at most once. One that a crash interrupted is reported, and not run again."""
        journal, records = self._journal, _kept_in(records)
        past = journal._newest_first(records[-1].number, call_id=call.id) if records else ()
        mine = [record.result for record in past if record.call_id == call.id and record.is_for_undo]
        begun, ended = ({note[word] for note in mine if word in note} for word in ("begun", "ended"))
        if not begun and (plan := await self.diff(records)).conflicts:
            return plan
        part, undone = UndoPart(reversible=False), []
        for record in reversed(records):
            ((subject, before),) = record.inverse.items()
            if not ((tool := self._tools().get(record.name)) and tool._undo):
                part.not_undoable.append(_not_undoable(record, _NO_FUNCTION))
                continue
            # With an id of its own, so that the function may commit.
            own = Call(f"{call.id}-{record.number}", call.name, {}, call.stamp, call._channel)
            if record.number not in begun and record.number not in ended:
                self._note(call, subject, journal._subjects.get(subject), {"begun": record.number})
                try:
                    await tool._take_back(record.result["kept"], own)
                except PieError as error:
                    part.not_undoable.append(_not_undoable(record, error.message))
                    continue
            elif record.number not in ended and not journal.recall(own):
                part.not_undoable.append(_not_undoable(record, _INTERRUPTED))
                continue
            if record.number not in ended:
                self._note(call, subject, before, {"ended": record.number})
            undone.append(record)
        changes = _differences(undone[::-1])
        part.total, part.changes = len(changes), changes[:MAX_LISTED]
        self._journal.commit(call, effect=None, result=part.wire())
        return part


def _is_kept(record: Record) -> bool:
    return record.is_for_undo and "kept" in record.result


def _kept_in(records: list[Record]) -> list[Record]:
    void = {record.result.get("void") for record in records if record.is_for_undo}
    return [record for record in records if _is_kept(record) and record.number not in void]


def _differences(records: list[Record]) -> list[Difference]:
    tools = {subject: record.name for record in records for subject in record.effect}
    return [Difference(kind=name, action="changed", subject=subject) for subject, name in tools.items()]


def _not_undoable(record: Record, why: str) -> NotUndoable:
    return NotUndoable(call_id=record.call_id, name=record.name, detail=why)
