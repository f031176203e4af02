"""The items that each entry of a session begins or ends. They follow from the file alone, and so do their ids."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

from pie_contracts import ErrorCode
from pie_contracts.agent.messages import AssistantMessage, ToolResultMessage, UserMessage, shown_text, text_of
from pie_contracts.agent.timeline import MAX_SUMMARY, MAX_TEXT, MAX_TOOL_TEXT, ItemStatus, TimelineItem
from pie_contracts.bus.codec import to_json
from pie_kernel.agent.sessions.entries import SessionEntry
from pie_kernel.agent.sessions.listing import one_line

_Message = UserMessage | AssistantMessage | ToolResultMessage

_STOPPED = (ErrorCode.CANCELLED, ErrorCode.NOT_RUN, ErrorCode.OUTCOME_UNKNOWN)


def messages_back_from(entry: SessionEntry | None) -> Iterator[tuple[SessionEntry, _Message]]:
    """The messages of the user, the model and tools, from this entry back to the root."""
    while entry:
        if isinstance(entry.message, _Message):
            yield entry, entry.message
        entry = entry.parent


def running_reply(session_id: str, turn_id: str | None, before: SessionEntry | None, text: str) -> TimelineItem:
    """A reply is named after the message that it follows, since it has no entry while it streams."""
    follows = next(messages_back_from(before), None)
    started = _time_of(*follows) if follows else 0
    return TimelineItem(
        session_id=session_id,
        client_turn_id=turn_id,
        item_id=f"{follows[0].id}.reply" if follows else "reply",
        kind="assistant",
        status="running",
        started_at=started,
        updated_at=started,
        text=text[:MAX_TEXT],
        summary=one_line(text, MAX_SUMMARY),
        is_truncated=len(text) > MAX_TEXT,
    )


def items_of(session_id: str, entry: SessionEntry) -> list[TimelineItem]:
    """A call begins with the reply that asks for it or with a result before it. The entry says how many do."""
    match message := entry.message:
        case UserMessage():
            return [_user(session_id, entry, message)]
        case AssistantMessage():
            items = [_reply(session_id, entry, message)] if _is_shown(entry, message) else []
            begun = range(len(message.tool_calls))[: entry.begins] if message.whole else ()
            return items + [_call(session_id, entry, message, index, _time_of(entry, message)) for index in begun]
        case ToolResultMessage():
            return _after_result(session_id, entry, message)
    return []


def _time_of(entry: SessionEntry, message: _Message) -> int:
    with suppress(KeyError, TypeError, ValueError):
        return round(datetime.fromisoformat(entry.data["timestamp"]).timestamp() * 1000)
    return message.timestamp


def _turn_of(entry: SessionEntry) -> str | None:
    return entry.facts.turn if entry.facts else None


def _ended(item: TimelineItem, status: ItemStatus, time: int, **fields: object) -> TimelineItem:
    ending = {"status": status, "updated_at": time, "completed_at": time, "is_error": status == "failed"}
    return item.model_copy(update=ending | fields)


def _user(session_id: str, entry: SessionEntry, message: UserMessage) -> TimelineItem:
    time = _time_of(entry, message)
    item = running_reply(session_id, _turn_of(entry), None, shown_text(message))
    return _ended(item, "succeeded", time, item_id=entry.id, kind="user", started_at=time)


def _is_shown(entry: SessionEntry, reply: AssistantMessage) -> bool:
    """One that ends a turn badly is shown even if it is empty: a follower may have had text that died with a kernel."""
    if not reply.retried and (before := next(messages_back_from(entry.parent), None)):
        _, earlier = before
        if isinstance(earlier, AssistantMessage) and earlier.retried and earlier.timestamp == reply.timestamp:
            return False  # A retry that was called off records the broken reply again, with the turn's outcome.
    return bool(text_of(reply)) or not (reply.whole or reply.retried)


def _reply(session_id: str, entry: SessionEntry, reply: AssistantMessage) -> TimelineItem:
    status: ItemStatus = "succeeded" if reply.whole else "aborted" if reply.stop_reason == "aborted" else "failed"
    item = running_reply(session_id, _turn_of(entry), entry.parent, text_of(reply))
    return _ended(item, status, _time_of(entry, reply))


def _call(session_id: str, entry: SessionEntry, reply: AssistantMessage, index: int, started: int) -> TimelineItem:
    asked = reply.tool_calls[index]
    arguments = to_json(asked.arguments)
    return TimelineItem(
        session_id=session_id,
        client_turn_id=_turn_of(entry),
        item_id=f"{entry.id}.{index}",
        kind="tool",
        status="running",
        started_at=started,
        updated_at=started,
        summary=one_line(asked.name, MAX_SUMMARY),
        tool_call_id=asked.id,
        tool_name=asked.name,
        args_json=arguments[:MAX_TOOL_TEXT],
        is_truncated=len(arguments) > MAX_TOOL_TEXT,
    )


def _after_result(session_id: str, entry: SessionEntry, result: ToolResultMessage) -> list[TimelineItem]:
    earlier = messages_back_from(entry.parent)
    asking = next((pair for pair in earlier if not isinstance(pair[1], ToolResultMessage)), None)
    if not (asking and isinstance(reply := asking[1], AssistantMessage)):
        return []
    ids = [asked.id for asked in reply.tool_calls]
    if result.tool_call_id not in ids:
        return []
    index, time = ids.index(result.tool_call_id), _time_of(entry, result)
    beginning = next((pair for pair in messages_back_from(entry.parent) if pair[0].begins), asking)
    item = _call(session_id, asking[0], reply, index, _time_of(*beginning))
    details = result.details if isinstance(result.details, dict) else {}
    text, details_json = text_of(result), to_json(details)
    status: ItemStatus = (
        "aborted" if details.get("errorCode") in _STOPPED else "failed" if result.is_error else "succeeded"
    )
    ended = _ended(
        item,
        status,
        time,
        summary=one_line(str(details.get("summary") or item.summary), MAX_SUMMARY),
        result_text=text[:MAX_TOOL_TEXT],
        details_json=details_json[:MAX_TOOL_TEXT],
        is_error=result.is_error,
        is_truncated=item.is_truncated or max(len(text), len(details_json)) > MAX_TOOL_TEXT,
    )
    begun = range(index + 1, len(ids))[: entry.begins]
    return [ended, *(_call(session_id, asking[0], reply, later, time) for later in begun)]
