"""Sending a turn's requests to the llm worker. After the first, each carries only the messages that are new."""

from collections.abc import Callable
from dataclasses import dataclass

from pie_contracts import ErrorCode, PieError, Progress, Stamp
from pie_contracts.llm import Complete
from pie_contracts.messages import AssistantMessage
from pie_contracts.model import JsonObject
from pie_kernel.agent.context import context_of, for_model
from pie_kernel.agent.conversation import Abortable
from pie_kernel.agent.entries import Entry
from pie_kernel.agent.session import Session
from pie_kernel.calls.call import own_call


@dataclass(frozen=True)
class _Sent:
    call_id: str
    entries: list[Entry]
    tools: list[JsonObject]


class Requests:
    def __init__(self, session: Session, stamp: Stamp, work: Abortable) -> None:
        self._session = session
        self._stamp = stamp
        self._work = work
        self._last: _Sent | None = None

    async def send(
        self, request: Complete, tools: list[JsonObject], on_progress: Callable[[Progress], None]
    ) -> AssistantMessage:
        """`request` has all but its messages and tools."""
        entries, last = context_of(self._session), self._last

        async def complete(new: list[Entry], **fields: object) -> AssistantMessage:
            messages = [message.wire() for entry in new if (message := for_model(entry.message))]
            call = own_call("llm_complete", request.wire() | {"messages": messages, **fields}, self._stamp, on_progress)
            reply = AssistantMessage.model_validate(await self._work.call(call))
            self._last = _Sent(call.id, entries, tools)
            return reply

        self._last = None
        if last and last.tools is tools and entries[: len(last.entries)] == last.entries:
            try:
                return await complete(entries[len(last.entries) :], continues=last.call_id, system="")
            except PieError as error:
                if error.code != ErrorCode.NOT_FOUND:  # Which means that the worker is a new one.
                    raise
        return await complete(entries, tools=tools)
