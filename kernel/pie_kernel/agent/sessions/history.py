"""Reading what was said in a session."""

from pie_contracts import ErrorCode, PieError
from pie_contracts.agent.chat import ChatMessages, GetHistory, HistoryPage, InSession, PastMessage
from pie_contracts.bus.codec import pack
from pie_kernel.agent.prompt.context import messages_of
from pie_kernel.agent.sessions.entries import SessionEntry
from pie_kernel.agent.tools import AgentTools
from pie_sdk import Call, tool

_MAX_PAGE_MESSAGES = 1000
_MAX_PAGE_BYTES = 4 * 1024 * 1024


class HistoryTools(AgentTools):
    """The capabilities that give a session's messages."""

    @tool(kind="rpc", ns="chat", read_only=True)
    async def chat_get_messages(self, args: InSession, call: Call) -> ChatMessages:
        """Give a session's messages since its last compaction, and the event cursor from which to follow it."""
        async with self._sessions.entered(args.session_id, call.stamp) as open_session:
            return ChatMessages(
                session_id=open_session.session.id,
                messages=messages_of(open_session.session),
                streaming=open_session.streaming(),
                event_cursor=open_session.events.cursor,
            )

    @tool(kind="rpc", ns="chat", read_only=True, summed=True)
    async def chat_get_history(self, args: GetHistory, call: Call) -> HistoryPage:
        """Give a page of all that was said in a session, oldest first, with what has since been compacted."""
        async with self._sessions.entered(args.session_id, call.stamp) as open_session:
            messages, more = _page_after(open_session.session.branch, args.after)
            return HistoryPage(
                messages=messages,
                more=more,
                is_busy=bool(open_session.turn),
                is_compacting=bool(open_session.compaction),
                streaming=open_session.streaming(),
                event_cursor=open_session.events.cursor,
            )


def _page_after(branch: list[SessionEntry], entry_id: str | None) -> tuple[list[PastMessage], bool]:
    """As many as fit in a message and hold the kernel up only briefly, and whether more follow."""
    ids = [None, *(entry.id for entry in branch)]
    if entry_id not in ids:
        raise PieError(ErrorCode.NOT_FOUND, "That entry is not on the session's branch. Start again without `after`.")
    page: list[PastMessage] = []
    size = 0
    for entry in branch[ids.index(entry_id) :]:
        if entry.message:
            size += len(pack(entry.data))
            if page and (len(page) == _MAX_PAGE_MESSAGES or size > _MAX_PAGE_BYTES):
                return page, True
            turn_id, ends = (entry.facts.turn, bool(entry.facts.outcome)) if entry.facts else (None, False)
            page.append(PastMessage(entry_id=entry.id, client_turn_id=turn_id, ends_turn=ends, message=entry.message))
    return page, False
