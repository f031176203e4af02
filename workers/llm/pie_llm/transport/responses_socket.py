"""The Responses API over WebSockets. A session keeps its connection, on which the server remembers the last reply."""

import math
from dataclasses import dataclass, field

import httpx
import trio

from pie_contracts import JsonObject, PieError
from pie_contracts.agent.messages import AssistantMessage
from pie_contracts.bus.codec import to_json
from pie_llm.apis.openai_responses import ResponsesDecoder, items_of
from pie_llm.endpoint import Endpoint
from pie_llm.errors import check_stream
from pie_llm.reply.builder import ReplyBuilder
from pie_llm.transport.websocket import WebSocket, connect

_KEEP_SECONDS = 300
_MAX_KEPT = 256

_Key = tuple[object, ...]
"""A session, and then all that its connection was opened with. Empty for a request of no session."""


@dataclass
class _Connection:
    socket: WebSocket
    life: trio.CancelScope
    response_id: str | None = None
    remembered: list[JsonObject] = field(default_factory=list)
    """The items that the server holds under that id."""


class SocketPool:
    """The idle WebSocket of each session, kept for its next request."""

    def __init__(self, client: httpx.AsyncClient, nursery: trio.Nursery) -> None:
        self._client = client
        self._nursery = nursery
        self._idle: dict[_Key, _Connection] = {}
        self._avoided_until: dict[str, float] = {}

    def close(self, session: str) -> None:
        for key in [key for key in self._idle if key[0] == session]:
            self._idle.pop(key).life.cancel()

    async def complete(
        self, endpoint: Endpoint, headers: dict[str, str], body: JsonObject, session: str | None, reply: ReplyBuilder
    ) -> AssistantMessage | None:
        """None if the transport is `auto` and no WebSocket can be had. Nothing has been sent then."""
        url = endpoint.server.url("/responses")
        key = (session, url, endpoint.info.id, *headers.items()) if session else ()
        if kept := self._idle.pop(key, None):
            decoder = ResponsesDecoder(reply)
            try:
                return await self._ask(kept, key, endpoint, body, decoder)
            except PieError as error:
                # The connection may have lapsed, or forgotten the last reply. Servers word both as they like.
                if decoder.begun or error.details.get("overflow") or error.details.get("status") == 429:
                    raise
        optional = endpoint.transport == "auto"
        if optional and trio.current_time() < self._avoided_until.get(url, -math.inf):
            return None
        try:
            connection = await self._nursery.start(self._hold, url, headers)
        except (PieError, httpx.HTTPError):
            if not optional:
                raise
            self._avoided_until[url] = trio.current_time() + _KEEP_SECONDS
            return None
        return await self._ask(connection, key, endpoint, body, ResponsesDecoder(reply))

    async def _ask(
        self, connection: _Connection, key: _Key, endpoint: Endpoint, body: JsonObject, decoder: ResponsesDecoder
    ) -> AssistantMessage:
        connection.life.deadline = math.inf
        try:
            await _exchange(connection.socket, _event(body, connection), decoder, endpoint.server.idle_seconds)
            message = decoder.finish()
        except BaseException:
            connection.life.cancel()  # The rest of this reply must not be taken for the next one.
            raise
        # The server's copy is of no use if ours had to be mended.
        same = message.stop_reason != "length" and decoder.call_ids == [call.id for call in message.tool_calls]
        connection.response_id = message.response_id if same and endpoint.compat.responses_continuation else None
        connection.remembered = [*body["input"], *items_of(message, endpoint)] if connection.response_id else []
        if key and key not in self._idle and len(self._idle) < _MAX_KEPT:
            self._idle[key] = connection
            connection.life.deadline = trio.current_time() + _KEEP_SECONDS
        else:
            connection.life.cancel()
        return message

    async def _hold(self, url: str, headers: dict[str, str], task_status: trio.TaskStatus[_Connection]) -> None:
        """A connection outlives the call that opened it, so it has a task of its own."""
        connection = None
        try:
            with trio.CancelScope() as life:
                async with connect(self._client, url, headers) as socket:
                    task_status.started(connection := _Connection(socket, life))
                    await trio.sleep_forever()
        except Exception:
            if not connection:  # Later, whoever uses it finds it closed.
                raise
        finally:
            self._idle = {key: other for key, other in self._idle.items() if other is not connection}


def _event(body: JsonObject, connection: _Connection) -> str:
    event = {"type": "response.create", **body}
    del event["stream"]
    known = len(connection.remembered)
    if connection.response_id and len(body["input"]) > known and body["input"][:known] == connection.remembered:
        event |= {"previous_response_id": connection.response_id, "input": body["input"][known:]}
    return to_json(event)


async def _exchange(socket: WebSocket, event: str, decoder: ResponsesDecoder, idle_seconds: float) -> None:
    total = 0
    with trio.move_on_after(idle_seconds) as silence:
        await socket.send(event)
        while not decoder.done:
            silence.relative_deadline = idle_seconds
            for message in await socket.receive():
                check_stream(total := total + len(message))
                decoder.feed(message)
    if silence.cancelled_caught:
        raise httpx.ReadTimeout("")
