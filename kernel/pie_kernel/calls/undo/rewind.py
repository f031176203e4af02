"""Taking changes back across workers: all of them or none, and to the end even after a crash."""

import contextlib
import logging
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Literal

import trio
from pydantic import Field, ValidationError

from pie_contracts import ErrorCode, Event, Model, PieError, Stamp
from pie_contracts.bus.codec import fingerprint
from pie_contracts.bus.wire import Step
from pie_contracts.errors import Failure, explain
from pie_contracts.host.undo import Changed, Conflict, Diff, NotUndoable, PastCall, UndoPart, UndoRequest
from pie_host_process.tasks import Changes
from pie_host_storage.archive import group_of
from pie_host_storage.journal import key_conflict
from pie_host_storage.record_log import LogFormat, RecordLog
from pie_kernel.calls.call import RoutedCall
from pie_kernel.calls.path import CallPath
from pie_kernel.calls.undo import messages
from pie_kernel.calls.undo.history import Change, History, author_of, groups_of
from pie_kernel.calls.undo.lost_changes import LostChanges
from pie_kernel.calls.unsynced import UNSYNCED
from pie_kernel.core.events import EventLog
from pie_kernel.core.registry import Registry, RegistryEntry
from pie_sdk.bus.peer import new_call_id

log = logging.getLogger(__name__)

_KEPT_REWINDS = 200
"""Undos of sessions' changes. As many others are kept too."""
_SLACK_BYTES = 4 * 1024 * 1024
_STEP_SECONDS = 120
_QUICK_TRIES = 4
_RETRY_SECONDS = 5
_NO_ANSWER = (
    ErrorCode.WORKER_UNAVAILABLE,
    ErrorCode.OUTCOME_UNKNOWN,
    ErrorCode.DEADLINE_EXCEEDED,
    ErrorCode.CANCELLED,
    ErrorCode.NOT_RUN,
)


class Rewind(Model):
    """One undo's record, written again for each state that it reaches.

    An abandoned one has failed, and is putting back what it had undone.
    """

    id: str
    fingerprint: str
    state: Literal["open", "abandoned", "done", "failed"] = "open"
    time: float = Field(default_factory=time.time)
    stamp: Stamp
    by: str
    what: str
    sessions: list[str] = Field(description="Those whose changes it takes back, or brings back.")
    target: str = Field(default="", description="The turn's group, or the call's id.")
    brings_back: list[str] = Field(default_factory=list, description="The targets of the undos that it takes back.")
    restores: bool = Field(default=False, description="It takes an undo back, so it brings their work back.")
    groups: list[str] = Field(default_factory=list, description="Those of the changes that it takes back.")
    parts: dict[str, list[PastCall]] = Field(description="By worker, in the order in which they are asked.")
    passed_over: list[str] = Field(description="The changes that no worker can take back.")
    put_off: list[str] = Field(default_factory=list, description="The changes whose worker is not running.")
    result: Diff
    failure: Failure | None = None


_FORMAT = LogFormat("pie-rewinds", Rewind)


class Rewinder:
    """Plans undos and carries them out, one at a time, by asking each worker for its part."""

    def __init__(
        self, state: Path, history: History, path: CallPath, registry: Registry, events: EventLog, nursery: trio.Nursery
    ) -> None:
        self.losses = LostChanges(history, path, events)
        self._history = history
        self._path = path
        self._registry = registry
        self._events = events
        self._nursery = nursery
        self._log = RecordLog(state / "rewinds.jsonl", _FORMAT, UNSYNCED)
        self._rewinds = {rewind.id: rewind for rewind in self._log.load()}
        self._trim_at = _SLACK_BYTES
        self._busy = False
        self._stuck: PieError | None = None
        self._moved = Changes()
        last = next(reversed(self._rewinds.values()), None)
        if last and last.state in ("open", "abandoned"):
            self._busy, holder = True, _holder(last.id, last.stamp)
            history.hold_now(holder)  # Before any call is taken.
            nursery.start_soon(self._run_to_end, last.id, holder)

    def close(self) -> None:
        self._log.close()

    def done(self) -> list[Rewind]:
        """Those that changed a session's work, oldest first."""
        return [each for each in self._rewinds.values() if each.sessions and each.state == "done"]

    def undone_by(self, changes: list[Change]) -> list[Rewind]:
        """The undos that made these changes."""
        ids = dict.fromkeys(each.within[0] for each in changes if each.undoes and each.within)
        return [self._rewinds[key] for key in ids if key in self._rewinds]

    async def recall(self, call: RoutedCall, request: str) -> Diff | None:
        """The outcome of this very call, if it has been served before."""
        if call.id not in self._rewinds:
            if call.replay == "recall":
                raise PieError(ErrorCode.NOT_RUN, f"{call.name} was not run.")
            return None
        if self._rewinds[call.id].fingerprint != request:
            raise key_conflict()
        await self._moved.until(lambda: self._rewinds[call.id].state in ("done", "failed") or self._stuck)
        rewind = self._rewinds[call.id]
        if rewind.state == "done":
            return rewind.result
        if rewind.state == "failed" and rewind.failure:  # One that is only abandoned is still half done.
            raise PieError.from_failure(rewind.failure)
        raise self._unfinished()

    def _unfinished(self) -> PieError:
        return PieError(ErrorCode.OUTCOME_UNKNOWN, f"An undo is under way, and will be finished later. {self._stuck}")

    async def diff(self, changes: list[Change], asker: RoutedCall) -> Changed:
        """What these changes came to, and what stands in the way of undoing them."""
        return (await self._plan(changes, asker))[0]

    async def left_of(self, naming: str, chosen: Callable[[Change], bool], asker: RoutedCall) -> list[Change]:
        """The chosen changes that stand. If none does, those that an undo found absent, and that are there again."""
        if standing := self._history.standing(naming, chosen):
            return standing
        if left_over := self._history.standing(naming, chosen, left_over=True):
            found = await self.diff(left_over, asker)
            if found.total > found.absent:
                return left_over
        return []

    async def _plan(self, changes: list[Change], asker: RoutedCall) -> tuple[Changed, dict[str, list[PastCall]]]:
        await self._registry.changes.until(self._registry.complete)
        calls: dict[str, list[PastCall]] = {}
        lasting = []
        for change in reversed(changes):
            if change.lasting is None and change.owner in self._registry.owners:
                past = PastCall(call_id=change.id, time=change.time, group=change.groups[0])
                calls.setdefault(change.owner, []).append(past)
            elif change.owner:
                detail = f"the {change.owner} worker is not running" if change.lasting is None else change.lasting
                lasting.append(NotUndoable(call_id=change.id, name=change.name, detail=detail))
        parts = {owner: await self._step(asker, owner, "diff", calls[owner], new_call_id()) for owner in calls}
        whole = messages.joined([*parts.values(), Changed(not_undoable=lasting[::-1])])
        whole.conflicts = self._with_culprits(whole.conflicts)
        # What cannot be put back goes last, when nothing else can still fail.
        return whole, {owner: calls[owner] for owner in sorted(parts, key=lambda owner: not parts[owner].reversible)}

    def _with_culprits(self, conflicts: list[Conflict]) -> list[Conflict]:
        ids = list(dict.fromkeys(each.call_id for each in conflicts if each.call_id))
        known = {
            key: change
            for place, key in enumerate(ids)
            for change in self._history.changes(key, archived=place < messages.MAX_NAMED)
            if change.id == key
        }
        return [messages.with_culprit(conflict, known.get(conflict.call_id or "")) for conflict in conflicts]

    async def _step(self, parent: RoutedCall, name: str, step: Step, calls: list[PastCall], step_id: str) -> UndoPart:
        if not (owner := self._registry.owners.get(name)):
            gone = [NotUndoable(call_id=each.call_id, name=name, detail="its worker has left") for each in calls]
            return UndoPart(not_undoable=gone)
        call = RoutedCall(step_id, step, UndoRequest(calls=calls).wire(), parent.stamp, parent=parent, step=step)
        call.timeout = _STEP_SECONDS
        try:
            return UndoPart.model_validate(
                await self._path.run(call, RegistryEntry.for_step(owner, step, read_only=step == "diff"))
            )
        except ValidationError as error:
            message = f"The {name} worker's answer to `{step}` is unusable: {explain(error)}"
            raise PieError(ErrorCode.BAD_MESSAGE, message) from None

    async def undo(
        self,
        call: RoutedCall,
        request: str,
        target: str,
        what: str,
        choose: Callable[[], Awaitable[list[Change]]],
        about: Diff,
    ) -> Diff:
        """`choose` is called once other writes are held. `about` has the fields that say whose changes they are."""
        await self._moved.until(lambda: not self._busy or self._stuck)
        if self._busy:
            raise PieError(ErrorCode.NOT_RUN, f"Nothing was undone. {self._unfinished()}")
        self._busy, holder = True, _holder(call.id, call.stamp)
        handed_on = False
        try:
            async with self._history.held(holder, call):
                changes = await choose()
                found, parts = await self._plan(changes, call)
                if found.conflicts:
                    raise messages.refusal(what, found.conflicts)
                asked = {each.call_id for calls in parts.values() for each in calls}
                away = {c.id: c.owner for c in changes if c.owner and c.lasting is None and c.id not in asked}
                if found.total == found.absent and (found.absent or away):
                    raise messages.nothing_applies(what, found, away.values())
                lasting = [each for each in found.not_undoable if each.call_id not in asked]
                earlier = self.undone_by(changes)
                sessions = {*(c.session for c in changes if c.session), *(s for each in earlier for s in each.sessions)}
                only_undos = all(change.undoes is not None for change in changes)
                self._record(
                    Rewind(
                        id=call.id,
                        fingerprint=request,
                        stamp=call.stamp,
                        by=author_of(call),
                        what=what,
                        sessions=sorted(sessions),
                        target=target,
                        brings_back=[each.target for each in earlier],
                        restores=only_undos and any(not each.restores for each in earlier),
                        groups=groups_of(changes),
                        parts=parts,
                        passed_over=[
                            c.id for c in changes if not (c.id in asked or c.id in away or (c.undoes and c.owner))
                        ],
                        put_off=list(away),
                        result=about.model_copy(update={"not_undoable": lasting}),
                    )
                )
            self._history.hold_now(holder)  # With no await between, so no write slips in.
            self._nursery.start_soon(self._run_to_end, call.id, holder)  # Once begun, it outlasts its caller.
            handed_on = True
        finally:
            self._busy = handed_on
            self._moved.announce()
        outcome = await self.recall(call, request)
        assert outcome
        return outcome

    def _record(self, rewind: Rewind, **changes: object) -> None:
        rewind = rewind.model_copy(update=changes)
        self._log.add(rewind)
        self._rewinds[rewind.id] = rewind
        due = len(self._rewinds) > 4 * _KEPT_REWINDS or self._log.size > self._trim_at
        if due and rewind.state in ("done", "failed"):
            with contextlib.suppress(PieError):  # The next undo tries again.
                self._trim()

    def _trim(self) -> None:
        """Only an undo's last state is of use, and its first may name very many calls."""
        kinds = [[key for key, each in self._rewinds.items() if bool(each.sessions) is told] for told in (True, False)]
        kept = {key for keys in kinds for key in keys[-_KEPT_REWINDS:]}
        self._rewinds = {key: each for key, each in self._rewinds.items() if key in kept}
        self._log.rewrite(self._rewinds.values())
        self._trim_at = 2 * self._log.size + _SLACK_BYTES

    async def _run_to_end(self, rewind_id: str, holder: RoutedCall) -> None:
        """A worker that does not answer is asked until it does. Other writes are not held while it is away."""
        while True:
            try:
                async with self._history.held(holder, self._path.running.get(rewind_id)):
                    await self._registry.changes.until(self._registry.complete)
                    await self._finish(rewind_id, holder)
                break
            except PieError as error:
                log.warning("An undo is not finished yet. %s", error)
                self._stuck = error
                self._moved.announce()
                await trio.sleep(_RETRY_SECONDS)
        self._busy, self._stuck = False, None
        self._moved.announce()

    async def _finish(self, rewind_id: str, holder: RoutedCall) -> None:
        """Each step has an id of its own, which its worker journals, so all of this can be done again."""
        rewind = self._rewinds[rewind_id]
        await UNSYNCED.wait()  # The intent is on the disk before any step, and each step before the outcome.
        if rewind.state == "open":
            try:
                parts = {
                    owner: await self._undo_part(holder, owner, calls, _step_id(rewind, owner), rewind.what)
                    for owner, calls in rewind.parts.items()
                }
            except PieError as error:
                if error.code in _NO_ANSWER:
                    raise
                self._record(rewind, state="abandoned", failure=error.failure())
            else:
                await UNSYNCED.wait()
                return self._conclude(rewind, parts)
        rewind = self._rewinds[rewind_id]
        assert rewind.failure
        failure = rewind.failure
        for owner in reversed(rewind.parts):
            step = PastCall(call_id=_step_id(rewind, owner), time=rewind.time, group=_step_group(rewind, owner))
            try:
                await self._undo_part(holder, owner, [step], f"{step.call_id}-back", "the undo")
            except PieError as error:
                if error.code in (*_NO_ANSWER, ErrorCode.STORAGE_FAILED):  # It could write a moment ago.
                    raise
                half = f"The undo stopped half way, and the {owner} worker's part could not be put back."
                failure = Failure(code=ErrorCode.OUTCOME_UNKNOWN, message=f"{half} {error.message}")
        await UNSYNCED.wait()
        return self._record(rewind, state="failed", parts={}, failure=failure)

    async def _undo_part(
        self, holder: RoutedCall, owner: str, calls: list[PastCall], step_id: str, what: str
    ) -> UndoPart:
        for tries_left in reversed(range(_QUICK_TRIES)):
            try:
                part = await self._step(holder, owner, "undo", calls, step_id)
                break
            except PieError as error:
                if error.code not in _NO_ANSWER or not tries_left:
                    raise
        self._history.note_journal(owner)
        if part.conflicts:
            raise messages.refusal(what, self._with_culprits(part.conflicts))
        return part

    def _conclude(self, rewind: Rewind, parts: dict[str, UndoPart]) -> None:
        mark = Change(
            id=rewind.id,
            name="undo",
            owner="",
            time=rewind.time,
            session=rewind.stamp.session,
            turn=rewind.stamp.turn,
            by=rewind.by,
            risky=True,
            undoes=rewind.passed_over,
            group=group_of(rewind.stamp),
            about=rewind.groups,
        )
        for owner, part in parts.items():
            step = {
                "id": _step_id(rewind, owner),
                "owner": owner,
                "within": [rewind.id],
                "undoes": [call.call_id for call in rewind.parts[owner]],
                "lasting": None if part.reversible else "the tools' own undo functions ran",
                "partly": (part.reversible and bool(part.absent)) or None,
                "group": _step_group(rewind, owner),
            }
            self._history.add(mark.model_copy(update=step))
        if rewind.put_off:
            away = {"id": _step_id(rewind, ""), "within": [rewind.id], "undoes": rewind.put_off, "partly": True}
            self._history.add(mark.model_copy(update=away))
        self._history.add(mark)
        self._history.note_taken_back(rewind.target, rewind.brings_back)
        whole = messages.without_absent(messages.joined([*parts.values(), rewind.result]))
        result = rewind.result.model_copy(update=dict(whole) | {"summary": messages.undone(rewind.what, whole)})
        self._record(rewind, state="done", parts={}, passed_over=[], put_off=[], groups=[], result=result)
        self._events.publish(
            Event(
                type="undone",
                data={"callId": rewind.id, "summary": result.summary},
                session_id=result.session_id,
                client_turn_id=result.client_turn_id,
            )
        )


def _holder(rewind_id: str, stamp: Stamp) -> RoutedCall:
    """The parent of a rewind's steps. It is not the asker's call, which may be cancelled or from an earlier kernel."""
    return RoutedCall(rewind_id, "undo", None, stamp)


def _step_group(rewind: Rewind, owner: str) -> str:
    """Outside a turn, an undo is kept with what it takes back. Its worker goes by the same rule."""
    return group_of(rewind.stamp) if rewind.stamp.turn else rewind.parts[owner][0].group


def _step_id(rewind: Rewind, owner: str) -> str:
    return f"undo-{fingerprint([rewind.id, owner])}"
