"""Sending a turn's requests to the llm worker. After the first, each carries only the messages that are new."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from pie_contracts import ErrorCode, PieError, Progress, Stamp
from pie_contracts.agent.messages import OLD_PICTURE, AssistantMessage
from pie_contracts.bus.limits import MAX_BODY_BYTES
from pie_contracts.model import JsonObject
from pie_contracts.workers.llm import COMPLETE, Complete, ModelInfo
from pie_kernel.agent.models.budget import Budget
from pie_kernel.agent.prompt.context import context_tokens, message_for_model, request_entries
from pie_kernel.agent.sessions.entries import SessionEntry
from pie_kernel.agent.sessions.file import Session
from pie_kernel.agent.turn.abortable import Abortable
from pie_kernel.calls.call import own_call

_MAX_PICTURE_BYTES = MAX_BODY_BYTES * 3 // 4  # The rest is for the text.


def leave_out_old_pictures(messages: list[JsonObject], limit: int = _MAX_PICTURE_BYTES) -> None:
    """So that a request fits in one message on the bus. Half go at a time, since each removal spoils a cache."""
    kept: deque[tuple[list[JsonObject], int]] = deque()
    size = 0
    for content in (message["content"] for message in messages):
        for position in (position for position, block in enumerate(content) if block["type"] == "image"):
            kept.append((content, position))
            size += len(content[position]["data"])
            room = limit // 2 if size > limit else limit
            while size > room and len(kept) > 1:
                blocks, oldest = kept.popleft()
                size -= len(blocks[oldest]["data"])
                blocks[oldest] = {"type": "text", "text": OLD_PICTURE}


@dataclass(frozen=True)
class _Sent:
    """The last request, which the next may continue."""

    call_id: str
    entries: list[SessionEntry]
    system: str
    tools: list[JsonObject]


class TurnRequests:
    """Sends one turn's requests, and remembers what the llm worker already has."""

    def __init__(self, session: Session, stamp: Stamp, work: Abortable, budget: Budget) -> None:
        self._session = session
        self._stamp = stamp
        self._work = work
        self._budget = budget
        self._last: _Sent | None = None

    async def send(
        self, request: Complete, model: ModelInfo, tools: list[JsonObject], on_progress: Callable[[Progress], None]
    ) -> AssistantMessage:
        """The session's messages go before those of `request`, which are for this once."""
        entries, last = request_entries(self._session), self._last

        async def complete(new: list[SessionEntry], **fields: object) -> AssistantMessage:
            body = request.wire()
            body["messages"][:0] = [message.wire() for entry in new if (message := message_for_model(entry))]
            leave_out_old_pictures(body["messages"])
            call = own_call(COMPLETE, body | fields, self._stamp, on_progress)
            reply = await self._budget.spend(call, self._work.call, model, lambda: context_tokens(self._session))
            self._last = None if request.messages else _Sent(call.id, entries, request.system, tools)
            return reply

        self._last = None
        same = last and last.tools is tools and last.system == request.system
        if last and same and entries[: len(last.entries)] == last.entries:
            try:
                return await complete(entries[len(last.entries) :], continues=last.call_id, system="")
            except PieError as error:
                if error.code != ErrorCode.NOT_FOUND:  # Which means that the worker no longer has it.
                    raise
        return await complete(entries, tools=tools)
