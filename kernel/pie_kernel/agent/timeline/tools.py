"""The capability with which a player's client shows a session and follows it."""

import trio

from pie_contracts.agent.messages import AssistantMessage, ToolResultMessage, text_of
from pie_contracts.agent.questions import QuestionRequest
from pie_contracts.agent.timeline import Phase, ReadTimeline, TimelineAttention, TimelineChanges, TimelineStatus
from pie_contracts.host.confirmations import Confirmation
from pie_kernel.agent.sessions.open_session import OpenSession
from pie_kernel.agent.timeline.cursor import Cursor
from pie_kernel.agent.timeline.items import items_of, messages_back_from
from pie_kernel.agent.timeline.view import TimelineView
from pie_kernel.agent.tools import AgentTools
from pie_sdk import Call, tool

_PACE_SECONDS = 0.02
"""The pause after an event that changed nothing for a player. A long run of thinking is thousands of those."""


class TimelineTools(AgentTools):
    """Serves `timeline_read`, which waits until there is a change."""

    @tool(kind="rpc", ns="chat", read_only=True, timeout=0, summed=True, for_roles=True)
    async def timeline_read(self, args: ReadTimeline, call: Call) -> TimelineChanges:
        """Give a session as a player sees it, or what has changed since a cursor. Call it in a loop to follow."""
        cursor = None if args.cursor is None else Cursor.decode(args.cursor)
        deadline, has_waited = trio.current_time() + args.wait_seconds, False
        while True:
            async with self._sessions.entered(args.session_id, call.stamp) as open_session:
                view = self._view(open_session)
                changes, cursor = view.since(cursor) if cursor else ([view.snapshot()], view.cursor())
            session_id = view.session.id
            if changes or trio.current_time() >= deadline:
                return TimelineChanges(session_id=session_id, changes=changes, cursor=cursor.encode())
            if cursor == view.cursor():
                await trio.sleep(_PACE_SECONDS if has_waited else 0)
                await self._events.next_in(session_id, view.event_cursor, deadline - trio.current_time())
                has_waited = True

    def _view(self, open_session: OpenSession) -> TimelineView:
        session, turn = open_session.session, open_session.turn
        reply = open_session.streaming()
        attention = [
            TimelineAttention(
                attention_id=each.attention_id,
                title=each.title,
                question=request if isinstance(request, QuestionRequest) else None,
                confirmation=request if isinstance(request, Confirmation) else None,
            )
            for each, request in self._calls.presence.waiting_in(session.id)
        ]
        status = TimelineStatus(
            phase="asking" if attention else _phase(open_session, reply),
            client_turn_id=turn.id if turn else None,
            position=open_session.position,
        )
        return TimelineView(session, status, text_of(reply) if reply else "", attention, self._events)


def _phase(open_session: OpenSession, reply: AssistantMessage | None) -> Phase:
    session = open_session.session
    if not open_session.turn:
        return "compacting" if open_session.compaction else "idle"
    if reply:
        return "replying" if text_of(reply) else "thinking"
    entry, message = next(messages_back_from(session.branch[-1]))
    if isinstance(message, AssistantMessage | ToolResultMessage):
        if not entry.begins or any(item.status == "running" for item in items_of(session.id, entry)):
            return "tool"
        if isinstance(message, AssistantMessage) and message.retried:
            return "retrying"
        if entry.facts and entry.facts.outcome:
            return "finishing"
    return "thinking"
