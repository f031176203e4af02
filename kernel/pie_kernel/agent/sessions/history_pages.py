"""A session's whole branch, in pages that each fit in a message and hold the kernel up only briefly."""

from pie_contracts import ErrorCode, PieError
from pie_contracts.agent.chat import HistoryPage, PastMessage
from pie_contracts.bus.codec import pack
from pie_kernel.agent.sessions.open_session import OpenSession

_MAX_PAGE_MESSAGES = 1000
_MAX_PAGE_BYTES = 4 * 1024 * 1024


def page_after(open_session: OpenSession, entry_id: str | None) -> HistoryPage:
    session, turn = open_session.session, open_session.turn
    ids = [None, *(entry.id for entry in session.branch)]
    if entry_id not in ids:
        raise PieError(ErrorCode.NOT_FOUND, "That entry is not on the session's branch. Start again without `after`.")
    page: list[PastMessage] = []
    size, more = 0, False
    for entry in session.branch[ids.index(entry_id) :]:
        if not entry.message:
            continue
        size += len(pack(entry.data))
        if more := bool(page) and (len(page) == _MAX_PAGE_MESSAGES or size > _MAX_PAGE_BYTES):
            break
        turn_id, ends = (entry.facts.turn, bool(entry.facts.outcome)) if entry.facts else (None, False)
        page.append(PastMessage(entry_id=entry.id, client_turn_id=turn_id, ends_turn=ends, message=entry.message))
    return HistoryPage(
        messages=page,
        more=more,
        is_busy=bool(turn),
        is_compacting=bool(open_session.compaction),
        streaming=turn.streaming() if turn else None,
        event_cursor=open_session.events.cursor,
    )
