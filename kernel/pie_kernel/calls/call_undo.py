"""Undoing one call, with the calls that were nested in it."""

from pie_contracts import ErrorCode, PieError, Preview, Risk
from pie_contracts.undo import Diff, UndoCall
from pie_kernel.calls import wording
from pie_kernel.calls.call import RoutedCall
from pie_kernel.calls.history import KEPT_CHANGES, Change, History, author_of
from pie_kernel.calls.path import CallPath
from pie_kernel.calls.rewind import Rewinder
from pie_sdk import Call, tool

_MOST_TRIED = 50


class CallUndo:
    def __init__(self, history: History, rewinder: Rewinder, path: CallPath) -> None:
        self._history = history
        self._rewinder = rewinder
        self._running = path.running

    @tool(ns="host", risk=Risk.MEDIUM, primary=False, journaled=True, undoable=True, timeout=0)
    async def call_undo(self, args: UndoCall, call: Call) -> Diff:
        """Undo an earlier call's changes to the scene and to files. It refuses to overwrite a later change."""
        routed = self._running[call.id]
        if earlier := await self._rewinder.recall(routed, call.fingerprint):
            return earlier
        target, preview = await self._look(args, routed)
        if preview.risk:
            await call.confirm(preview)
        first = self._changes_of(target)[0]
        about = Diff(summary="", session_id=first.session, client_turn_id=first.turn, undone=True)
        what = self._named(target)
        return await self._rewinder.undo(routed, call.fingerprint, what, lambda: self._changes_of(target), about)

    @call_undo.prepare
    async def _preview(self, args: UndoCall, call: Call) -> Preview | None:
        routed = self._running[call.id].parent
        assert routed
        return None if routed.replay else (await self._look(args, routed))[1]

    async def _look(self, args: UndoCall, call: RoutedCall) -> tuple[str, Preview]:
        """The call to undo. A model needs a yes unless it is its own session's, and needed no yes itself."""
        for target in [args.call_id] if args.call_id else self._latest_of(call):
            if target in self._running:
                raise PieError(ErrorCode.NOT_UNDOABLE, "That call is still running. Cancel it, or let it end.")
            changes = self._changes_of(target)
            found = await self._rewinder.diff(changes, call)
            summary = wording.described(self._named(target), found)
            if found.total or found.conflicts:
                risky = any(change.risky or not (change.session and _is_by(change, call)) for change in changes)
                shown = "\n".join(f"{each.action} {each.subject}\n{each.diff or ''}".strip() for each in found.changes)
                return target, Preview(
                    summary=f"It would undo this. {summary}", risk=Risk.HIGH if risky else None, diff=shown
                )
            if args.call_id or found.not_undoable:
                raise PieError(ErrorCode.NOT_UNDOABLE, summary)
        raise PieError(ErrorCode.NOT_FOUND, "You have made no change that can be undone.")

    def _latest_of(self, call: RoutedCall) -> list[str]:
        whose = call.stamp.session or author_of(call)
        own = reversed(self._history.standing(whose, lambda each: _is_by(each, call) and each.undoes is None))
        outermost = dict.fromkeys((change.within or [change.id])[-1] for change in own)
        return [target for target in outermost if target not in self._running][:_MOST_TRIED]

    def _changes_of(self, target: str) -> list[Change]:
        def belongs(change: Change) -> bool:
            return change.id == target or target in (change.within or ())

        if standing := self._history.standing(target, belongs):
            return standing
        if any(map(belongs, self._history.changes(target))):
            raise PieError(ErrorCode.NOT_UNDOABLE, f"The call {target} has already been undone.")
        old = f", or is older than the latest {KEPT_CHANGES:,} changes" if self._history.forgotten else ""
        raise PieError(
            ErrorCode.UNDO_EXPIRED if old else ErrorCode.NOT_FOUND,
            f'There is nothing to undo for "{target[:200]}". It changed nothing, or is no call\'s id{old}.',
        )

    def _named(self, target: str) -> str:
        names = (f"the {each.name} call" for each in self._history.changes(target) if each.id == target)
        return next(names, "the call")


def _is_by(change: Change, call: RoutedCall) -> bool:
    return (change.by, change.session) == (author_of(call), call.stamp.session)
