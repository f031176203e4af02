"""One client's connection. uvicorn speaks the protocol on the guest loop, and the application runs on trio."""

import asyncio
import contextlib
import math
import socket
import sys
from functools import cache
from typing import Any, cast

import trio
import uvicorn
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from uvicorn.server import ServerState

from pie_contracts import ErrorCode, PieError
from pie_gateway.server.guest_loop import GuestLoop
from pie_gateway.server.protocols import (
    MAX_HEAD_BYTES,
    NOT_HTTP,
    HttpProtocol,
    MessageLimit,
    WebSocketProtocol,
    raw_refusal,
    without_other_upgrades,
)
from pie_gateway.server.transport import MAX_WRITE_SECONDS, SocketTransport
from pie_host_process.tasks import Changes, background

MAX_IDLE_SECONDS = 75  # Longer than clients keep theirs, or a request can cross our closing of its connection.
_CLOSE_HANDSHAKE_SECONDS = 1  # To hang up before the client's answer could reset the connection and lose the reason.


@cache
def _config() -> uvicorn.Config:
    async def hand_over(scope: Scope, receive: Receive, send: Send) -> None:
        await scope["state"]["connection"].hand_over(scope, receive, send)

    return uvicorn.Config(
        hand_over,
        ws=WebSocketProtocol,
        ws_max_size=sys.maxsize,  # `MessageLimit` decides.
        ws_per_message_deflate=False,  # A compressed message is inflated before it can be measured.
        ws_ping_interval=None,
        timeout_keep_alive=MAX_IDLE_SECONDS + MAX_WRITE_SECONDS,  # Ours ends first, and counts the headers' time too.
        proxy_headers=False,
        log_config=None,
        log_level="error",
        access_log=False,
    )


def until_disconnect(scope: Scope) -> trio.CancelScope:
    """A scope that is cancelled when the request's client hangs up. It costs less than a task that listens for that."""
    connection: ClientConnection = scope["state"]["connection"]
    return connection.new_request_scope()


class ClientConnection:
    """Serves the requests of one socket, in turn.

    uvicorn is given data only when it has no request, or the application waits for more of one. So a client cannot make
    it queue requests, a body or messages.
    """

    def __init__(self, app: ASGIApp, loop: GuestLoop, client: socket.socket) -> None:
        self._app, self.loop, self._socket = app, loop, client
        self.transport = SocketTransport(client, lambda: loop.call_soon(self._on_close))
        self.changes = Changes()
        self._open = trio.CancelScope(deadline=trio.current_time() + MAX_IDLE_SECONDS)
        self._request_scope = trio.CancelScope()
        self._request: _AsgiBridge | None = None
        self._head_bytes = 0
        """Read since a request last began or got some of its body."""
        self._http = loop.start(self._connect()).result()

    @property
    def idle_until(self) -> float:
        """When it will be closed for want of a request. Infinite while it has one."""
        return self._open.deadline

    def abort(self) -> None:
        self._open.cancel()

    def close_when_idle(self) -> None:
        if not self._is_websocket():
            self._http.shutdown()

    async def run(self) -> None:
        """Until the socket is closed and the application has returned."""
        async with trio.open_nursery() as self._nursery:
            try:
                with self._socket, self._open:
                    async with background() as reading:
                        reading.start_soon(self._read)
                        await self.transport.write_until_closed()
            finally:
                self.transport.abort()
                self.loop.run_forever()

    def new_request_scope(self) -> trio.CancelScope:
        self._request_scope = trio.CancelScope()
        if self.transport.is_closing():
            self._request_scope.cancel()
        return self._request_scope

    async def hand_over(self, scope: Scope, receive: Receive, send: Send) -> None:
        """On the guest loop: have trio serve a request, and wait for that."""
        scope["headers"] = list(scope["headers"])  # uvicorn adds trailers to its list, perhaps after our checks.
        if scope["type"] == "http" and b"upgrade" in dict(scope["headers"]):  # Not dropped, so the body may be lost.
            self._refuse(NOT_HTTP)
        if not self.transport.is_closing():
            self._request = request = _AsgiBridge(self, scope, receive, send)
            self._open.deadline = math.inf
            self._nursery.start_soon(request.serve, self._app)
            await request.served

    def finish(self, request: "_AsgiBridge") -> None:
        if self._request is request:  # Or a pipelined one has begun.
            self._request = None
            seconds = _CLOSE_HANDSHAKE_SECONDS if self._is_websocket() else MAX_IDLE_SECONDS
            self._open.deadline = trio.current_time() + seconds
            self.changes.announce()

    def _is_websocket(self) -> bool:
        return self.transport.get_protocol() is not self._http

    async def _connect(self) -> HttpProtocol:
        http = HttpProtocol(_config(), ServerState(), {"connection": self, "message_limit": MessageLimit()})
        self.transport.set_protocol(http)
        http.connection_made(self.transport)
        return http

    def _on_close(self) -> None:
        self.transport.get_protocol().connection_lost(None)
        self._request_scope.cancel()
        self.changes.announce()

    async def _read(self) -> None:
        while data := await self.transport.read():
            await self.changes.until(self._wants_data)
            request, unsent = self._request, self.transport.get_write_buffer_size()
            self.loop.start(self._feed(data)).result()
            progressed = self._request is not request or not self._wants_data() or self._is_websocket()
            self._head_bytes = 0 if progressed else self._head_bytes + len(data)
            if self._head_bytes > MAX_HEAD_BYTES:
                limit = f"A request's line and headers may have {MAX_HEAD_BYTES:,} bytes."
                self._refuse(PieError(ErrorCode.TOO_LARGE, limit), 431)
            elif self.transport.get_write_buffer_size() > unsent:  # Pongs, say, which must not pile up unread.
                self.transport.flush()
                await self.transport.drain()
        self.transport.close()

    def _wants_data(self) -> bool:
        return not self._request or self._request.wants_data()

    async def _feed(self, data: bytes) -> None:
        protocol = cast(asyncio.Protocol, self.transport.get_protocol())
        if not self.transport.is_closing():
            protocol.data_received(data if self._request or self._is_websocket() else without_other_upgrades(data))

    def _refuse(self, error: PieError, status: int | None = None) -> None:
        self.transport.write(raw_refusal(error, status))
        self.transport.close()


class _AsgiBridge:
    """Runs the application on trio for one request or WebSocket, and relays `receive` and `send` to uvicorn's."""

    def __init__(self, connection: ClientConnection, scope: Scope, receive: Any, send: Any) -> None:
        self._connection, self._loop, self._transport = connection, connection.loop, connection.transport
        self._scope, self._receive, self._send = scope, receive, send
        self.served: asyncio.Future[None] = self._loop.create_future()
        self._body_ended = False
        self._receiving: asyncio.Task[Message] | None = self._loop.create_task(self._next_message())
        """It outlasts a cancelled `receive`, so that no message is lost."""

    def wants_data(self) -> bool:
        return not self._body_ended and self._receiving is not None and not self._receiving.done()

    async def serve(self, app: ASGIApp) -> None:
        try:
            await app(self._scope, self.receive, self.send)
        except Exception as error:  # uvicorn logs it, and answers 500 if it still can.
            self.served.set_exception(error)
        finally:
            if self._receiving:
                self._receiving.cancel()
            if not self.served.done():
                self.served.set_result(None)
            self._loop.run_forever()
            self._transport.flush()
            self._connection.finish(self)

    async def receive(self) -> Message:
        if not self._receiving:
            self._receiving = self._loop.start(self._next_message())
            self._connection.changes.announce()
        receiving = self._receiving
        await self._connection.changes.until(lambda: receiving.done() or self._transport.is_closing())
        if not receiving.done():  # uvicorn tells only the last of pipelined requests.
            return {"type": f"{self._scope['type']}.disconnect"}
        self._receiving = None
        return receiving.result()

    async def send(self, message: Message) -> None:
        await self._transport.drain()
        if self._transport.is_closing():
            return
        with contextlib.suppress(OSError):  # The WebSocket has closed, as `receive` will say.
            self._loop.start(self._send(message)).result()
        if message["type"] == "http.response.start" and b"content-length" in dict(message.get("headers", ())):
            return  # The body comes next, and one packet wakes the client once.
        self._transport.flush()
        await self._transport.drain()
        if message["type"] == "http.response.body" and not message.get("more_body"):
            self._connection.finish(self)

    async def _next_message(self) -> Message:
        message: Message = await self._receive()
        self._body_ended |= message["type"] == "http.request" and not message["more_body"]
        self._connection.changes.announce()
        return message
