"""A session's whole branch, in pages that each fit in a message and hold the kernel up only briefly."""

from pie_contracts import ErrorCode, PieError
from pie_contracts.agent.chat import HistoryPage, PastMessage
from pie_contracts.bus.codec import pack
from pie_kernel.agent.sessions.open_session import Conversation

_PAGE_MESSAGES = 1000
_PAGE_BYTES = 4 * 1024 * 1024


def page_after(conversation: Conversation, entry_id: str | None) -> HistoryPage:
    session, turn = conversation.session, conversation.turn
    ids = [None, *(entry.id for entry in session.branch)]
    if entry_id not in ids:
        raise PieError(ErrorCode.NOT_FOUND, "That entry is not on the session's branch. Start again without `after`.")
    page: list[PastMessage] = []
    size, more = 0, False
    for entry in session.branch[ids.index(entry_id) :]:
        if not entry.message:
            continue
        size += len(pack(entry.data))
        if more := bool(page) and (len(page) == _PAGE_MESSAGES or size > _PAGE_BYTES):
            break
        turn_id, ends = (entry.facts.turn, bool(entry.facts.outcome)) if entry.facts else (None, False)
        page.append(PastMessage(entry_id=entry.id, client_turn_id=turn_id, ends_turn=ends, message=entry.message))
    return HistoryPage(
        messages=page,
        more=more,
        is_busy=bool(turn),
        is_compacting=bool(conversation.compaction),
        streaming=turn.streaming() if turn else None,
        event_cursor=conversation.events.cursor,
    )
