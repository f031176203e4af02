"""An open session, with what is going on in it."""

from dataclasses import dataclass, field
from typing import Any, Protocol

import trio

from pie_contracts import ErrorCode, Event, PieError
from pie_contracts.agent.characters import Character
from pie_contracts.agent.chat import CONTEXT, QueueMode, Turn, UnsentMessage
from pie_contracts.agent.messages import AssistantMessage, BashExecution
from pie_contracts.model import JsonObject
from pie_contracts.workers.llm import ModelInfo, ThinkingLevel
from pie_kernel.agent.sessions.character import character_of, store_character
from pie_kernel.agent.sessions.entries import Entry
from pie_kernel.agent.sessions.file import Session
from pie_kernel.agent.turn.pending_results import HeldResults
from pie_kernel.agent.turn.queues import MessageQueues, Waiting
from pie_kernel.agent.turn.undo_notes import UndoNotes
from pie_kernel.calls.access.policy import Policy
from pie_kernel.calls.call import RoutedCall
from pie_kernel.calls.level_binding import LevelBinding
from pie_kernel.calls.path import CallPath
from pie_kernel.core.events import EventLog


@dataclass
class Preferences:
    """Chosen with `chat_configure`, for the life of the kernel. The model and the level also go in the file."""

    model: str | None = None
    thinking_level: ThinkingLevel | None = None
    steering_mode: QueueMode = "one-at-a-time"
    follow_up_mode: QueueMode = "one-at-a-time"
    auto_compaction: bool = True
    auto_retry: bool = True


class Abortable:
    """A run of calls and waits that can be cut short. A call that is cut short still says what became of it."""

    def __init__(self, path: CallPath) -> None:
        self.aborted = False
        self.binding = LevelBinding(path.open_place())
        self._path = path
        self._calls: set[RoutedCall] = set()
        self._wait: trio.CancelScope | None = None

    def abort(self) -> None:
        self.aborted = True
        self.stop_waiting()
        for call in self._calls:
            call.cancel()

    def stop_waiting(self) -> None:
        if self._wait:
            self._wait.cancel()

    def runs_in_parallel(self, name: str) -> bool:
        return self._path.runs_in_parallel(name)

    async def call(self, call: RoutedCall) -> Any:
        if self.aborted:
            call.cancel()
        call.binding = self.binding
        self._calls.add(call)
        try:
            return await self._path.run(call)
        finally:
            self._calls.remove(call)

    async def wait(self, seconds: float) -> bool:
        """False if it was cut short."""
        with trio.CancelScope() as self._wait:
            await trio.sleep(0 if self.aborted else seconds)
            return not self.aborted
        return False


class TurnInProgress(Protocol):
    id: str
    work: Abortable
    model: ModelInfo

    async def result(self) -> Turn: ...

    def streaming(self) -> AssistantMessage | None: ...


@dataclass
class Conversation:
    session: Session
    queues: MessageQueues
    held_results: HeldResults
    preferences: Preferences
    events: EventLog
    undo_notes: UndoNotes
    policy: Policy
    character: Character | None = None
    turn: TurnInProgress | None = None
    before_turn: Entry | None = None
    """The leaf when the latest turn began."""
    compaction: Abortable | None = None
    commands_to_note: list[BashExecution] = field(default_factory=list)
    """Held until the turn ends, since nothing may come between a tool call and its result."""
    door: trio.Lock = field(default_factory=trio.Lock)
    """Held while a turn is being started or an interrupted one closed."""

    def __post_init__(self) -> None:
        self.policy.narrow(self.session.id, self.character.tools if self.character else None)

    @property
    def idle(self) -> bool:
        return not (self.turn or self.compaction or self.door.locked())

    def require_rest(self) -> None:
        if self.turn:
            advice = "Wait for it, abort it, or queue your message as steering or a follow-up."
            raise PieError(ErrorCode.SESSION_TURN_ACTIVE, f"This session is in the middle of a turn. {advice}")
        if self.compaction:
            raise PieError(
                ErrorCode.SESSION_TURN_ACTIVE, "This session is being compacted. Wait for that, or abort it."
            )

    def become(self, character: Character) -> None:
        """Stored, unless the session's branch says so already."""
        if character != character_of(self.session):
            store_character(self.session, character)
        self.character = character
        self.policy.narrow(self.session.id, character.tools)

    def catch_up(self) -> None:
        """Add what has been undone or perceived meanwhile. Not between a tool call and its result."""
        for entry in self.undo_notes.add_new():
            self._tell_of(entry)
        if held := self.queues.of("context"):
            for item in held:
                if not self.queues.delivered(item.id):
                    self.add_context(item)
            self.queues.remove(*held)

    def hand_back(self) -> list[UnsentMessage] | None:
        """Empty the queues, so that no order for a turn that did not complete is sent after a later message."""
        if not self.queues.hand_back():
            return None
        self.publish("queue_changed", self.queues.texts().wire())
        return self.queues.unsent()

    def add_context(self, item: Waiting) -> None:
        fields = {"customType": CONTEXT, "content": item.message.content, "display": False, "queued": item.id}
        self._tell_of(self.session.append("custom_message", **fields))

    def _tell_of(self, entry: Entry) -> None:
        assert entry.message
        self.publish("message_end", {"message": entry.message.wire()})

    def publish(self, event_type: str, data: JsonObject) -> None:
        self.events.publish(
            Event(
                type=event_type,
                data=data,
                audience=self.session.stamp.principal,
                session_id=self.session.id,
                client_turn_id=self.turn.id if self.turn else None,
            )
        )
