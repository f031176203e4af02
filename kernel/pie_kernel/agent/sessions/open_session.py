"""A session that is open."""

from dataclasses import dataclass, field

import trio
from pydantic import ValidationError

from pie_contracts import ErrorCode, Event, JsonObject, PieError
from pie_contracts.agent.characters import Character
from pie_contracts.agent.chat import CONTEXT, QueueMode, UnsentMessage
from pie_contracts.agent.messages import AssistantMessage, BashExecution
from pie_contracts.workers.llm import ThinkingLevel
from pie_kernel.agent.prompt.undo_notes import UndoNotes
from pie_kernel.agent.sessions.entries import SessionEntry, ancestry
from pie_kernel.agent.sessions.file import Session
from pie_kernel.agent.sessions.queues import MessageQueues, QueuedMessage
from pie_kernel.agent.turn.abortable import Abortable
from pie_kernel.agent.turn.pending_results import PendingResults
from pie_kernel.agent.turn.state import TurnState
from pie_kernel.calls.access.policy import Policy
from pie_kernel.core.events import EventLog

_CHARACTER = "pie-character"
"""The `customType` of the entry that stores a character. Pi leaves `custom` entries alone."""
RESUMED = "pie-resumed"
"""The `customType` of the entry that records going back. A file's last line is its leaf, so that takes a line."""
_START = "start"


@dataclass
class Preferences:
    """What `chat_configure` chose, for the life of the kernel. The model and the level also go in the file."""

    model: str | None = None
    thinking_level: ThinkingLevel | None = None
    steering_mode: QueueMode = "one-at-a-time"
    follow_up_mode: QueueMode = "one-at-a-time"
    auto_compaction: bool = True
    auto_retry: bool = True


@dataclass
class OpenSession:
    """A session's file, with all that the kernel holds for it: its queues, its settings and its running turn."""

    session: Session
    queues: MessageQueues
    pending_results: PendingResults
    preferences: Preferences
    events: EventLog
    undo_notes: UndoNotes
    policy: Policy
    character: Character | None = None
    turn: TurnState | None = None
    before_turn: SessionEntry | None = None
    """The leaf when the latest turn began."""
    compaction: Abortable | None = None
    commands_to_note: list[BashExecution] = field(default_factory=list)
    """Held until the turn ends, since nothing may come between a tool call and its result."""
    lock: trio.Lock = field(default_factory=trio.Lock)
    """Held while a turn is being started or an interrupted one closed."""

    def __post_init__(self) -> None:
        self.policy.narrow(self.session.id, self.character.tools if self.character else None)

    @property
    def idle(self) -> bool:
        return not (self.turn or self.compaction or self.lock.locked())

    def streaming(self) -> AssistantMessage | None:
        return self.turn.partial.so_far() if self.turn and self.turn.partial else None

    def require_idle(self) -> None:
        if self.turn:
            advice = "Wait for it, abort it, or queue your message as steering or a follow-up."
            raise PieError(ErrorCode.SESSION_TURN_ACTIVE, f"This session is in the middle of a turn. {advice}")
        if self.compaction:
            raise PieError(ErrorCode.SESSION_TURN_ACTIVE, "This session is being compacted. Wait, or abort that.")

    @property
    def position(self) -> str:
        """Where the session stands, for a saved game: an entry's id."""
        entry = self.before_turn if self.turn else self.session.leaf
        while entry and entry.data.get("customType") == RESUMED:
            entry = entry.parent
        return entry.id if entry else _START

    def go_back(self, position: str) -> None:
        """Continue the session from this position. What came after stays in the file, on the branch that is left."""
        self.require_idle()
        entry = self.session.entries.get(position)
        facts = next((each.facts for each in reversed(ancestry(entry)) if each.facts), None)
        is_inside_a_turn = facts and not facts.outcome
        if not (entry or position == _START) or is_inside_a_turn:
            advice = "Give one from its chat_get_state, or from the result of one of its turns."
            raise PieError(ErrorCode.NOT_FOUND, f'This session has no position "{position[:100]}". {advice}')
        if self.queues.waiting:
            self.queues.clear()
            self.publish_queues()
        if position == self.position:
            return
        self.session.branch_from(entry, "custom", customType=RESUMED)
        if self.character:  # A player may go back, and must not get a tool back that the game has taken away.
            self.set_character(self.character)
        self.publish("session_resumed", {"position": position})

    def set_character(self, character: Character) -> None:
        """It applies at once, and is stored unless the session's branch has it already."""
        if character != character_of(self.session):
            self.session.append("custom", customType=_CHARACTER, data=character)
        self.character = character
        self.policy.narrow(self.session.id, character.tools)

    def catch_up(self) -> None:
        """Append new undo notes and queued context. Never call it between a tool call and its result."""
        for entry in self.undo_notes.add_new():
            self._publish_entry(entry)
        if held := self.queues.of("context"):
            for item in held:
                if not self.queues.delivered(item.id):
                    self.add_context(item)
            self.queues.remove(*held)

    def hand_back(self) -> list[UnsentMessage] | None:
        """Empty the queues, so that a message meant for a turn that did not complete is not sent in a later one."""
        if not self.queues.hand_back():
            return None
        self.publish_queues()
        return self.queues.unsent()

    def add_context(self, item: QueuedMessage) -> None:
        fields = {"customType": CONTEXT, "content": item.message.content, "display": False, "queued": item.id}
        self._publish_entry(self.session.append("custom_message", **fields))

    def _publish_entry(self, entry: SessionEntry) -> None:
        assert entry.message
        self.publish("message_end", {"message": entry.message.wire()})

    def publish_queues(self) -> None:
        self.publish("queue_changed", self.queues.texts().wire())

    def publish(
        self, event_type: str, data: JsonObject, turn_id: str | None = None, merge_key: str | None = None
    ) -> None:
        """With no `turn_id`, the event belongs to the running turn, if there is one."""
        event = Event(
            type=event_type,
            data=data,
            audience=self.session.stamp.principal,
            session_id=self.session.id,
            client_turn_id=turn_id or (self.turn.id if self.turn else None),
            merge_key=merge_key,
        )
        self.events.publish(event)


def character_of(session: Session) -> Character | None:
    """The latest that is stored on the session's branch."""
    entry = next(
        (entry for entry in session.latest_first("custom") if entry.data.get("customType") == _CHARACTER), None
    )
    try:
        return Character.model_validate(entry.data.get("data")) if entry else None
    except ValidationError:  # To go on without it would give the character tools that it was denied.
        message = f"{session.path}: its latest {_CHARACTER} entry is damaged. Mend that line, or start a new session."
        raise PieError(ErrorCode.INVALID_FILE, message) from None
