"""Looking at what a turn changed, and rewinding it."""

import contextlib
from dataclasses import dataclass

from pie_contracts import ErrorCode, PieError, Risk
from pie_contracts.agent.messages import UserMessage, text_of
from pie_contracts.host.undo import Diff, InTurn
from pie_host_storage.archive import turn_group
from pie_host_storage.journal import too_old
from pie_kernel.agent.tools import AgentTools
from pie_kernel.calls.call import RoutedCall, routed_call
from pie_kernel.calls.undo import messages
from pie_kernel.calls.undo.history import Change
from pie_sdk import Call, tool

_MAX_QUOTED = 60


@dataclass(frozen=True)
class _Turn:
    """A turn whose changes are asked about. `what` is its name in a sentence."""

    session_id: str
    id: str
    what: str
    running: bool
    group: str = ""

    def made(self, change: Change) -> bool:
        return (change.session, change.turn) == (self.session_id, self.id)

    def about(self, *, undone: bool) -> Diff:
        return Diff(summary="", session_id=self.session_id, client_turn_id=self.id, undone=undone)


class RewindTools(AgentTools):
    """The capabilities behind /diff and /undo."""

    @tool(kind="rpc", ns="chat", read_only=True, timeout=0, summed=True)
    async def turn_diff(self, args: InTurn, call: Call) -> Diff:
        """Show what a turn changed in the scene and in files, and anything that stands in the way of a rewind."""
        routed, rewinder = routed_call(call), self._calls.rewinder
        turn = await self._find(args, routed)
        standing = await rewinder.left_of(turn.id, turn.made, routed)
        changes = standing or [change for change in self._calls.history.changes(turn.id) if turn.made(change)]
        found, undone = await rewinder.diff(changes, routed), bool(changes and not standing)
        summary = messages.described(turn.what, found) + (" It has been rewound." if undone else messages.absent(found))
        fields = dict(found) | {"summary": summary, "conflicts": [] if undone else found.conflicts}
        return turn.about(undone=undone).model_copy(update=fields)

    @tool(kind="rpc", ns="chat", risk=Risk.MEDIUM, journaled=True, timeout=0)
    async def turn_rewind(self, args: InTurn, call: Call) -> Diff:
        """Take back all that a turn changed in the scene and in files, or nothing if that would overwrite a change."""
        routed, rewinder = routed_call(call), self._calls.rewinder
        if earlier := await rewinder.recall(routed, call.fingerprint):
            return earlier
        turn = await self._find(args, routed)
        if turn.running:
            raise PieError(ErrorCode.SESSION_TURN_ACTIVE, "That turn is still running. Abort it, or wait for its end.")

        async def choose() -> list[Change]:
            standing = await rewinder.left_of(turn.id, turn.made, routed)
            if not standing and any(map(turn.made, self._calls.history.changes(turn.id))):
                raise PieError(ErrorCode.NOT_UNDOABLE, f"Nothing is left to take back of {turn.what}.")
            return standing

        try:
            return await rewinder.undo(routed, call.fingerprint, turn.group, turn.what, choose, turn.about(undone=True))
        except PieError as error:
            if error.code == ErrorCode.NOT_UNDOABLE and not args.client_turn_id:  # Or /undo would never get past it.
                with contextlib.suppress(PieError):
                    before = await self._latest(turn.session_id, routed, but=turn.id)
                    message = f"{error.message} For the turn before it: /undo {before}"
                    error = PieError(error.code, message, error.details)
            raise error from None

    async def _find(self, args: InTurn, call: RoutedCall) -> _Turn:
        turn_id = args.client_turn_id
        changes = self._calls.history.changes(turn_id) if turn_id else []
        holders = sorted({change.session for change in changes if change.session and change.turn == turn_id})
        if not args.session_id and len(holders) > 1:
            message = f'Several sessions have a turn "{turn_id}". Give `sessionId`: {", ".join(holders)}.'
            raise PieError(ErrorCode.AMBIGUOUS, message)
        async with self._sessions.entered(args.session_id or next(iter(holders), None), call.stamp) as open_session:
            session, running = open_session.session, open_session.turn and open_session.turn.id
        turn_id = turn_id or await self._latest(session.id, call)
        prompt = session.prompt_of(turn_id)
        if not prompt and session.id not in holders and args.client_turn_id:
            raise PieError(ErrorCode.NOT_FOUND, f'The session {session.id} has no turn "{turn_id[:200]}".')
        group = turn_group(session.id, turn_id, session.stamp.role)
        if prompt and prompt.timestamp / 1000 < self._calls.history.forgotten(group):
            raise too_old()
        return _Turn(session.id, turn_id, _named(prompt), running == turn_id, group)

    async def _latest(self, session_id: str, call: RoutedCall, but: str | None = None) -> str:
        """The session's latest turn with changes to take back. One whose writes all failed is passed over."""
        rewinder, tried = self._calls.rewinder, {None, but}
        for archived in (False, True):
            own = self._calls.history.standing(
                session_id, lambda change: change.session == session_id, archived=archived, left_over=True
            )
            for turn_id in dict.fromkeys(each.turn for each in reversed(own)):
                if turn_id and turn_id not in tried:
                    tried.add(turn_id)
                    changes = await rewinder.left_of(turn_id, _Turn(session_id, turn_id, "", False).made, call)
                    found = await rewinder.diff(changes, call)
                    if found.total or found.not_undoable or found.conflicts:
                        return turn_id
        raise PieError(ErrorCode.NOT_FOUND, "No turn of this session has changes that still stand.")


def _named(prompt: UserMessage | None) -> str:
    text = " ".join((prompt.display_content or text_of(prompt)).split()) if prompt else ""
    return f'the turn "{text[:_MAX_QUOTED]}{"…" * (len(text) > _MAX_QUOTED)}"' if text else "the turn"
