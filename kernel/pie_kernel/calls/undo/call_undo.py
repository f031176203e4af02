"""Undoing one call, with the calls that were nested in it."""

from collections.abc import Iterator
from functools import partial

from pie_contracts import ErrorCode, PieError, Preview, Risk
from pie_contracts.host.undo import Diff, UndoCall
from pie_host_storage.journal import too_old
from pie_kernel.calls.call import RoutedCall, routed_call
from pie_kernel.calls.path import CallPath
from pie_kernel.calls.undo import messages
from pie_kernel.calls.undo.history import Change, History, author_of
from pie_kernel.calls.undo.rewind import Rewinder
from pie_sdk import Call, tool

_MAX_TRIED = 50


class CallUndo:
    """Serves `call_undo`."""

    def __init__(self, history: History, rewinder: Rewinder, path: CallPath) -> None:
        self._history = history
        self._rewinder = rewinder
        self._running = path.running

    @tool(ns="host", risk=Risk.MEDIUM, primary=False, journaled=True, undoable=True, timeout=0)
    async def call_undo(self, args: UndoCall, call: Call) -> Diff:
        """Undo an earlier call's changes to the scene and to files. It refuses to overwrite a later change."""
        routed = routed_call(call)
        if earlier := await self._rewinder.recall(routed, call.fingerprint):
            return _for_caller(earlier, call)
        target, preview = await self._find_target(args, routed)
        if preview.risk:
            await call.confirm(preview)
        changes = await self._changes_of(target, routed)
        about = Diff(summary="", session_id=changes[0].session, client_turn_id=changes[0].turn, undone=True)
        for rewind in self._rewinder.undone_by(changes[:1]):  # To undo an undo is about the same turn as that was.
            about.session_id, about.client_turn_id = rewind.result.session_id, rewind.result.client_turn_id
        choose = partial(self._changes_of, target, routed)
        done = await self._rewinder.undo(routed, call.fingerprint, target, self._named(target), choose, about)
        return _for_caller(done, call)

    @call_undo.prepare
    async def _preview(self, args: UndoCall, call: Call) -> Preview | None:
        routed = routed_call(call).parent
        assert routed
        return None if routed.replay else (await self._find_target(args, routed))[1]

    async def _find_target(self, args: UndoCall, call: RoutedCall) -> tuple[str, Preview]:
        """The call to undo. A model needs a yes unless it is its own session's, and needed no yes itself."""
        for target in [args.call_id] if args.call_id else self._latest_of(call):
            if target in self._running:
                raise PieError(ErrorCode.NOT_UNDOABLE, "That call is still running. Cancel it, or let it end.")
            changes = await self._changes_of(target, call)
            found = await self._rewinder.diff(changes, call)
            summary = messages.described(self._named(target), found)
            if found.total or found.conflicts:
                risky = any(change.risky or not (change.session and _is_by(change, call)) for change in changes)
                shown = "\n".join(f"{each.action} {each.subject}\n{each.diff or ''}".strip() for each in found.changes)
                return target, Preview(
                    summary=f"It would undo this. {summary}", risk=Risk.HIGH if risky else None, diff=shown
                )
            if args.call_id or found.not_undoable:
                raise PieError(ErrorCode.NOT_UNDOABLE, summary)
        raise PieError(ErrorCode.NOT_FOUND, "You have made no change that can be undone.")

    def _latest_of(self, call: RoutedCall) -> Iterator[str]:
        whose, tried = call.stamp.session or author_of(call), set(self._running)
        most = len(tried) + _MAX_TRIED
        for archived in (False, True):
            own = self._history.standing(
                whose, lambda each: _is_by(each, call) and each.undoes is None, archived=archived
            )
            for target in ((change.within or [change.id])[-1] for change in reversed(own)):
                if target not in tried and len(tried) < most:
                    tried.add(target)
                    yield target

    async def _changes_of(self, target: str, call: RoutedCall) -> list[Change]:
        def belongs(change: Change) -> bool:
            return change.id == target or target in (change.within or ())

        if changes := await self._rewinder.left_of(target, belongs, call):
            first = self._history.changes(target)[0]
            forgotten = self._history.forgotten(first.groups[0])
            if first.id != target and forgotten and (first.began or 0) <= forgotten:
                raise too_old()  # The first of its nested calls may be gone.
            return changes
        if any(map(belongs, self._history.changes(target))):
            raise PieError(ErrorCode.NOT_UNDOABLE, f"The call {target} has already been undone.")
        old = ", or is too old" if self._history.forgotten() else ""
        raise PieError(
            ErrorCode.UNDO_EXPIRED if old else ErrorCode.NOT_FOUND,
            f'There is nothing to undo for "{target[:200]}". That call changed nothing, or is unknown{old}.',
        )

    def _named(self, target: str) -> str:
        names = (
            "the undo" if each.undoes is not None else f"the {each.name} call"
            for each in self._history.changes(target)
            if each.id == target
        )
        return next(names, "the call")


def _for_caller(result: Diff, call: Call) -> Diff:
    """A model gets no diffs of files: one may quote a file that it is not allowed to read."""
    if call.stamp.origin != "model":
        return result
    changes = [each.model_copy(update={"diff": None}) if each.kind == "file" else each for each in result.changes]
    return result.model_copy(update={"changes": changes})


def _is_by(change: Change, call: RoutedCall) -> bool:
    return (change.by, change.session) == (author_of(call), call.stamp.session)
