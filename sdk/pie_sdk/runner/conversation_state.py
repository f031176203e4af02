"""What the game knows of a conversation."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from pie_contracts import ErrorCode, PieError
from pie_contracts.agent.chat import Turn
from pie_contracts.agent.timeline import (
    MAX_ITEMS,
    TimelineAttention,
    TimelineChange,
    TimelineItem,
    TimelineSnapshot,
    TimelineStatus,
)
from pie_contracts.workers.voice import Speech, Transcript

log = logging.getLogger(__name__)

T = TypeVar("T")


class Signal(Generic[T]):
    """A list of callbacks that `poll` calls. To add one, call this with it, or use this as its decorator."""

    def __init__(self) -> None:
        self._callbacks: list[Callable[[T], object]] = []

    def __call__(self, callback: Callable[[T], object]) -> Callable[[T], object]:
        self._callbacks.append(callback)
        return callback

    def __bool__(self) -> bool:
        return bool(self._callbacks)

    def remove(self, callback: Callable[[T], object]) -> None:
        self._callbacks.remove(callback)

    def _emit(self, value: T) -> None:
        for callback in tuple(self._callbacks):
            try:
                callback(value)
            except Exception:
                log.exception("A callback failed.")


@dataclass(frozen=True)
class Binding:
    """What became of one `new_session` or `resume`. It has a `session_id` or an `error`."""

    request_id: str
    session_id: str | None = None
    error: PieError | None = None


class ConversationState:
    """A conversation's session, timeline and status as of the last poll, and the callbacks for their changes."""

    def __init__(self, name: str, main: "ConversationState | None") -> None:
        self.name = name
        self.session_id: str | None = None
        """None until it has a session, and again while `new_session` or `resume` is at work."""
        self.title = ""
        self.status = TimelineStatus()

        self.on_delta: Signal[str] = Signal()
        """What is new in a reply's text."""
        self.on_message: Signal[str] = Signal()
        """A whole reply."""
        self.on_tool_start: Signal[TimelineItem] = Signal()
        self.on_tool_end: Signal[TimelineItem] = Signal()
        self.on_item: Signal[TimelineItem] = Signal()
        self.on_snapshot: Signal[TimelineSnapshot] = Signal()
        self.on_status: Signal[TimelineStatus] = Signal()
        self.on_turn_finished: Signal[Turn] = Signal()
        """Once for each `send`, whatever became of it."""
        self.on_binding: Signal[Binding] = Signal()
        self.on_attention: Signal[TimelineAttention] = Signal()
        """With no callback here, the model is told that there is nobody to ask."""
        self.on_transcript: Signal[Transcript] = Signal()
        self.on_speech: Signal[Speech] = Signal()
        """Sentences for the game to play. With no callback here, the host plays them."""
        self.on_error: Signal[PieError] = Signal()
        """With no callback here, a character's errors go to the Runner's, and the Runner's are logged."""

        self._main = main
        self._items: dict[str, TimelineItem] = {}
        self._unfinished: dict[str, None] = {}
        self._aborted: set[str] = set()
        self._generation = 0
        """It counts the sessions that were left, so that what still arrives from an earlier one is dropped."""
        self._request_id: str | None = None

    @property
    def items(self) -> list[TimelineItem]:
        """The timeline, the oldest first. A running reply has its text so far."""
        return list(self._items.values())

    @property
    def busy(self) -> bool:
        """From `send` until its turn has finished."""
        return bool(self._unfinished or self.status.client_turn_id)

    @property
    def position(self) -> str | None:
        """Save it with `session_id`, and give both to `resume`. In mid-turn, it is from before the turn."""
        return self.status.position

    def _handle_binding(self, generation: int, session_id: str | None, error: PieError | None) -> None:
        if generation == self._generation and self._request_id is not None:
            request_id, self._request_id = self._request_id, None
            if error and not self.on_binding:
                self._handle_error(error)
            self.on_binding._emit(Binding(request_id, session_id, error))

    def _handle_change(self, generation: int, change: TimelineChange) -> None:
        if generation != self._generation:
            return
        if snapshot := change.snapshot:
            self.session_id, self.title, self.status = snapshot.session_id, snapshot.title, snapshot.status
            self._items = {item.item_id: item for item in snapshot.items}
            self.on_snapshot._emit(snapshot)
            for attention in snapshot.attention:
                self.on_attention._emit(attention)
        elif change.item:
            self._handle_item(change.item)
        elif change.title is not None:
            self.title = change.title
        elif change.status:
            self.status = change.status
            self.on_status._emit(change.status)
        elif change.attention:
            self.on_attention._emit(change.attention)
        elif change.turn:
            self._finish(change.turn)

    def _handle_item(self, item: TimelineItem) -> None:
        self._items[item.item_id] = item
        if len(self._items) > MAX_ITEMS:
            del self._items[next(iter(self._items))]
        self.on_item._emit(item)
        if item.kind == "tool":
            (self.on_tool_start if item.status == "running" else self.on_tool_end)._emit(item)
        elif item.kind == "assistant" and item.status == "succeeded":
            self.on_message._emit(item.text)

    def _handle_delta(self, generation: int, item_id: str, text: str) -> None:
        if generation == self._generation and (item := self._items.get(item_id)):
            self._items[item_id] = item.model_copy(update={"text": item.text + text})
            self.on_delta._emit(text)

    def _finish(self, turn: Turn) -> None:
        self._unfinished.pop(turn.client_turn_id, None)
        self._aborted.discard(turn.client_turn_id)
        if turn.outcome == "failed":
            code, message = turn.error_code or ErrorCode.INTERNAL, turn.error or "The turn failed."
            self._handle_error(PieError(code, message, {"clientTurnId": turn.client_turn_id}))
        self.on_turn_finished._emit(turn)

    def _handle_send_result(self, turn: Turn, *, quietly: bool = False) -> None:
        if quietly:
            self._unfinished.pop(turn.client_turn_id, None)
        elif turn.client_turn_id in self._unfinished:
            self._finish(turn)

    def _handle_error(self, error: PieError) -> None:
        if self.on_error:
            self.on_error._emit(error)
        elif self._main:
            self._main._handle_error(PieError(error.code, error.message, error.details | {"character": self.name}))
        else:
            log.error("%s: %s", error.code, error.message)
