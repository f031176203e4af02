"""A session's timeline, as a snapshot or as changes."""

from collections.abc import Iterator
from dataclasses import dataclass

from pie_contracts.agent.messages import AssistantMessage, UserMessage, shown_text, text_of
from pie_contracts.agent.timeline import (
    MAX_ITEMS,
    MAX_TURNS,
    TimelineAttention,
    TimelineChange,
    TimelineDelta,
    TimelineItem,
    TimelineSnapshot,
    TimelineStatus,
)
from pie_kernel.agent.sessions.entries import SessionEntry
from pie_kernel.agent.sessions.file import Session
from pie_kernel.agent.sessions.listing import one_line
from pie_kernel.agent.timeline.cursor import Cursor
from pie_kernel.agent.timeline.items import items_of, messages_back_from, running_reply
from pie_kernel.agent.turn.recorder import turn_of
from pie_kernel.core.events import EventLog

_MAX_ENTRIES = 100
"""The most that one result covers. The rest come with the next."""


@dataclass
class TimelineView:
    """A session at this moment, which can be given whole or as what has changed since a cursor."""

    session: Session
    status: TimelineStatus
    streamed: str
    """The text so far of the reply that is arriving."""
    attention: list[TimelineAttention]
    events: EventLog

    def __post_init__(self) -> None:
        self.event_cursor = self.events.cursor

    def cursor(self) -> Cursor:
        return Cursor(
            session=self.session.id,
            entry=self.session.leaf.id if self.session.leaf else None,
            streamed=len(self.streamed),
            turn=self.status.client_turn_id,
            status=self.status,
            attention=[each.attention_id for each in self.attention],
            events=self.event_cursor,
        )

    def snapshot(self) -> TimelineChange:
        newest_first: dict[str, TimelineItem] = {}
        turns, turn_id, has_earlier = 0, None, False
        for item in self._newest_first():
            if item.item_id not in newest_first:
                # Another program's turns have no ids. Each of them begins with a message of the user's.
                starts = item.client_turn_id != turn_id or not newest_first
                turns += starts or (turn_id is None and next(reversed(newest_first.values())).kind == "user")
                turn_id = item.client_turn_id
                if has_earlier := turns > MAX_TURNS or len(newest_first) == MAX_ITEMS:
                    break
                if item.status == "running" and (turn_id is None or turn_id != self.status.client_turn_id):
                    item.status = "aborted"
                newest_first[item.item_id] = item
            elif item.kind == "tool":  # Its place is where it began, which may be before others that still run.
                newest_first[item.item_id] = newest_first.pop(item.item_id)
        snapshot = TimelineSnapshot(
            session_id=self.session.id,
            title=self._title(),
            items=list(reversed(newest_first.values())),
            has_earlier=has_earlier,
            status=self.status,
            attention=self.attention,
        )
        return TimelineChange(type="snapshot", snapshot=snapshot)

    def _newest_first(self) -> Iterator[TimelineItem]:
        if self.streamed:
            yield running_reply(self.session.id, self.status.client_turn_id, self.session.leaf, self.streamed)
        for entry in reversed(self.session.branch):
            yield from reversed(items_of(self.session.id, entry))

    def _title(self) -> str:
        said = (shown_text(entry.message) for entry in self.session.branch if isinstance(entry.message, UserMessage))
        return one_line(self.session.name or next(said, ""))

    def since(self, before: Cursor) -> tuple[list[TimelineChange], Cursor]:
        """The changes since this cursor, and the next cursor. A snapshot stands in for changes after going back."""
        cursor = before.model_copy()
        changes: list[TimelineChange] = []
        entries = self._entries_after(cursor.entry) if cursor.session == self.session.id else None
        if entries is None:
            return self._start_over(before)
        for entry in entries[:_MAX_ENTRIES]:
            items = items_of(self.session.id, entry)
            if cursor.streamed and isinstance(entry.message, AssistantMessage) and not _has_reply(items):
                return self._start_over(before)
            changes += self._pass(cursor, entry, items)
        if len(entries) > _MAX_ENTRIES:
            return changes, cursor
        if cursor.streamed > len(self.streamed):
            return self._start_over(before)
        changes += self._stream(cursor, self.session.leaf, self.status.client_turn_id, self.streamed)
        changes += self._attention_since(cursor)
        if cursor.turn != self.status.client_turn_id:
            changes += self._end_turn(cursor)
        if cursor.status != self.status:
            # Before a turn's end, so that whoever saves the game on hearing of that has the new position.
            ends = bool(changes) and changes[-1].type == "turn"
            changes.insert(len(changes) - ends, TimelineChange(type="status", status=self.status))
        return changes, self.cursor()

    def _start_over(self, before: Cursor) -> tuple[list[TimelineChange], Cursor]:
        has_ended = before.session == self.session.id and before.turn != self.status.client_turn_id
        resolved = [change for change in self._attention_since(before) if change.attention and change.attention.outcome]
        return [*resolved, self.snapshot(), *(self._end_turn(before) if has_ended else ())], self.cursor()

    def _entries_after(self, entry_id: str | None) -> list[SessionEntry] | None:
        """None if it is not on the branch."""
        branch = self.session.branch
        if entry_id is None:
            return branch
        return next((branch[at + 1 :] for at in reversed(range(len(branch))) if branch[at].id == entry_id), None)

    def _pass(self, cursor: Cursor, entry: SessionEntry, items: list[TimelineItem]) -> Iterator[TimelineChange]:
        """Move the cursor over one entry."""
        if items and items[0].client_turn_id != cursor.turn:
            yield from self._end_turn(cursor)
            cursor.turn = items[0].client_turn_id
        if isinstance(entry.message, AssistantMessage) and _has_reply(items):
            yield from self._stream(cursor, entry.parent, cursor.turn, text_of(entry.message))
            cursor.streamed = 0
        yield from (TimelineChange(type="item", item=item) for item in items)
        if entry.type == "session_info" or (items and not next(messages_back_from(entry.parent), None)):
            yield TimelineChange(type="title", title=self._title())
        cursor.entry = entry.id

    def _stream(
        self, cursor: Cursor, before: SessionEntry | None, turn_id: str | None, text: str
    ) -> Iterator[TimelineChange]:
        if new := text[cursor.streamed :]:
            item = running_reply(self.session.id, turn_id, before, "")
            if not cursor.streamed:
                yield TimelineChange(type="item", item=item)
            yield TimelineChange(type="delta", delta=TimelineDelta(item_id=item.item_id, text=new))

    def _end_turn(self, cursor: Cursor) -> Iterator[TimelineChange]:
        if cursor.turn and (last := self.session.last_facts(cursor.turn)):
            turn = turn_of(self.session, *last)
            turn.outcome = turn.outcome or "aborted"  # Another program carried the session on.
            yield TimelineChange(type="turn", turn=turn)

    def _attention_since(self, cursor: Cursor) -> Iterator[TimelineChange]:
        now = {each.attention_id: each for each in self.attention}
        ended = [self._resolution(key, cursor.events) for key in cursor.attention if key not in now]
        begun = [each for key, each in now.items() if key not in cursor.attention]
        return (TimelineChange(type="attention", attention=each) for each in (*ended, *begun))

    def _resolution(self, attention_id: str, since: str) -> TimelineAttention:
        """How a question or confirmation ended. One with no event was lost with the kernel that asked it."""
        for event in self.events.read(since, session_id=self.session.id, types=["attention_resolved"]).events:
            if event.data.get("attentionId") == attention_id:
                return TimelineAttention.model_validate(event.data)
        return TimelineAttention(attention_id=attention_id, outcome="cancelled", reason="aborted")


def _has_reply(items: list[TimelineItem]) -> bool:
    return bool(items) and items[0].kind == "assistant"
