"""A WebSocket client that hands over messages in batches. httpx-ws switches tasks for each."""

import base64
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Protocol

import httpx
import trio
from wsproto.connection import Connection, ConnectionType
from wsproto.events import CloseConnection, Event, Ping, TextMessage

from pie_host_process.tasks import Changes, background
from pie_llm.errors import MAX_EVENT_BYTES, http_error, model_error

_HANDSHAKE_SECONDS = 15
_PING_SECONDS = 30
_CLOSE_SECONDS = 0.25
_READ_BYTES = 65_536


class _Stream(Protocol):
    async def read(self, max_bytes: int) -> bytes: ...

    async def write(self, buffer: bytes) -> None: ...


class WebSocket:
    """The client's end of an open WebSocket, for text messages."""

    def __init__(self, stream: _Stream) -> None:
        self._stream = stream
        self._protocol = Connection(ConnectionType.CLIENT)
        self._writing = trio.Lock()
        self._changes = Changes()
        self._messages: list[str] = []
        self._pieces: list[str] = []
        self._unread = 0
        self._why_closed: str | None = None

    async def send(self, text: str) -> None:
        await self._write(TextMessage(text))

    async def receive(self) -> list[str]:
        """All that has arrived since the last time. A connection that was lost, even in `send`, is reported here."""
        await self._changes.until(lambda: self._messages or self._why_closed)
        if not self._messages:
            raise model_error(f"The WebSocket closed before the reply ended: {self._why_closed}.", retryable=True)
        messages, self._messages, self._unread = self._messages, [], sum(map(len, self._pieces))
        return messages

    def _close(self, why: str) -> None:
        self._why_closed = self._why_closed or why
        self._changes.announce()

    async def _write(self, event: Event) -> None:
        async with self._writing:
            try:
                await self._stream.write(self._protocol.send(event))
            except Exception as error:  # Those of httpcore, ssl and wsproto have no base in common.
                self._close(str(error) or type(error).__name__)

    async def _listen(self) -> None:
        while not self._why_closed:
            with trio.move_on_after(_PING_SECONDS) as silence:
                try:
                    self._protocol.receive_data(await self._stream.read(_READ_BYTES) or None)
                except Exception as error:
                    self._close(str(error) or type(error).__name__)
            if silence.cancelled_caught:  # Routers forget a connection that is silent.
                await self._write(Ping())
            for event in self._protocol.events():
                if isinstance(event, TextMessage):
                    self._take(event)
                elif isinstance(event, Ping):
                    await self._write(event.response())
                elif isinstance(event, CloseConnection):
                    self._close(event.reason or f"code {event.code}")
            self._changes.announce()

    def _take(self, piece: TextMessage) -> None:
        if piece.data:  # Empty ones would count for nothing, however many came.
            self._pieces.append(piece.data)
        self._unread += len(piece.data) + piece.message_finished
        if self._unread > MAX_EVENT_BYTES:
            self._close(f"the server went past the limit of {MAX_EVENT_BYTES >> 20} MiB in one event")
        elif piece.message_finished:
            self._messages.append("".join(self._pieces))
            self._pieces.clear()


@asynccontextmanager
async def connect(client: httpx.AsyncClient, url: str, headers: dict[str, str]) -> AsyncIterator[WebSocket]:
    key = base64.b64encode(secrets.token_bytes(16)).decode()
    upgrade = {"connection": "upgrade", "upgrade": "websocket", "sec-websocket-version": "13", "sec-websocket-key": key}
    async with client.stream("GET", url, headers=headers | upgrade, timeout=_HANDSHAKE_SECONDS) as response:
        if response.status_code != 101:
            advice = 'The server refused a WebSocket. If it has none, set "transport" to "sse" or "auto".'
            raise http_error(response.status_code, response.headers, advice)
        socket = WebSocket(response.extensions["network_stream"])
        try:
            async with background() as nursery:
                nursery.start_soon(socket._listen)
                yield socket
        finally:
            socket._close("the host closed it")
            with trio.move_on_after(_CLOSE_SECONDS, shield=True):
                await socket._write(CloseConnection(1000))
