"""uvicorn's protocols for HTTP and WebSockets, with the limits on a connection that it has no options for."""

import asyncio
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol
from uvicorn.protocols.websockets.wsproto_impl import WSProtocol
from wsproto.events import BytesMessage, Ping, TextMessage

from pie_contracts import ErrorCode, PieError
from pie_gateway.replies import refusal

MAX_CONNECTIONS = 2000
MAX_HEAD_BYTES = 64 * 1024
MAX_PIPELINED = 16
MAX_IDLE_SECONDS = 75  # Longer than clients keep theirs, or a request can cross our closing of its connection.
MAX_WRITE_SECONDS = 60
_LINGER_SECONDS = 1  # To hang up on a client that is still sending could reset the connection and lose the reason.
_OTHER_UPGRADE = re.compile(rb"^upgrade:(?![ \t]*websocket)[^\n]*\n", re.IGNORECASE | re.MULTILINE)


@dataclass
class MessageLimit:
    """The size that a WebSocket's messages may have."""

    max_bytes: int = MAX_HEAD_BYTES
    on_excess: Callable[[], None] = lambda: None


class ReplyWriter:
    """What a request writes its reply to. A head and a body that go out apart would wake the client twice."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport = transport
        self._held: list[bytes] | None = None
        self.is_closing = transport.is_closing

    def hold(self) -> None:
        """Keep what is written until `flush`."""
        self._held = []

    def write(self, data: bytes) -> None:
        if self._held is None:
            self._transport.write(data)
        else:
            self._held.append(data)

    def flush(self) -> None:
        held, self._held = self._held, None
        if held:
            self._transport.write(b"".join(held))

    def close(self) -> None:
        self.flush()
        self._transport.close()


class _WriteTimeout(asyncio.Protocol):
    """What both protocols add: a time limit on writing, and a future, `lost`, in the state of each request."""

    app_state: dict[str, Any]
    transport: asyncio.Transport
    _write_timer: asyncio.TimerHandle | None = None

    def pause_writing(self) -> None:
        super().pause_writing()
        self._write_timer = asyncio.get_running_loop().call_later(MAX_WRITE_SECONDS, self.transport.abort)

    def resume_writing(self) -> None:
        super().resume_writing()
        if self._write_timer:
            self._write_timer.cancel()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self.app_state["lost"].set_result(None)
        if self._write_timer:
            self._write_timer.cancel()


class HttpProtocol(_WriteTimeout, HttpToolsProtocol):
    """HTTP/1.1, with limits on the number of connections and on the size and time of a request's headers."""

    _idle_since: float | None = None
    """None while it has a request in hand."""
    _idle_timer: asyncio.TimerHandle | None = None
    _head_bytes = 0
    _refused = False

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        self.app_state = {
            "lost": self.loop.create_future(),
            "message_limit": MessageLimit(),
            "writer": ReplyWriter(transport),
        }
        has_room = len(self.connections) < MAX_CONNECTIONS or self._evict_idlest()
        super().connection_made(transport)
        transport.set_write_buffer_limits(0)  # So that whatever is left unread is timed.
        self._set_idle(has_room)
        if not has_room:
            message = f"This host already has {MAX_CONNECTIONS:,} requests in hand. Try again when one has ended."
            self._refuse(PieError(ErrorCode.HOST_UNAVAILABLE, message, {"retryAfterSeconds": 1}))

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._set_idle(False)
        if self._idle_timer:
            self._idle_timer.cancel()

    def data_received(self, data: bytes) -> None:
        if self._refused:
            return
        self._head_bytes += len(data)
        super().data_received(_without_other_upgrades(data) if self._idle_since is not None else data)
        if self._head_bytes > MAX_HEAD_BYTES and not self._refused:
            limit = f"A request's line and headers may have {MAX_HEAD_BYTES:,} bytes."
            self._refuse(PieError(ErrorCode.TOO_LARGE, limit), 431)

    def on_headers_complete(self) -> None:
        upgrade = dict(self.headers).get(b"upgrade", b"").lower()
        if len(self.pipeline) >= MAX_PIPELINED or upgrade not in (b"", b"websocket"):
            raise ValueError("uvicorn answers this with `send_400_response`.")
        self._head_bytes = 0
        self._set_idle(False)
        super().on_headers_complete()
        self.scope["headers"] = self.headers.copy()  # uvicorn adds trailers to its list, perhaps after our checks.
        if self.cycle:
            self.cycle.transport = self.app_state["writer"]

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        super().on_message_complete()
        self.scope["state"]["whole"] = True
        if not self.pipeline:  # A long body pauses reading, and then a hang-up would go unnoticed.
            self.flow.resume_reading()

    def on_response_complete(self) -> None:
        self.app_state["writer"].flush()
        self._set_idle(not self.pipeline)
        super().on_response_complete()

    def send_400_response(self, msg: str) -> None:
        self._refuse(PieError(ErrorCode.BAD_MESSAGE, "This is not an HTTP/1.1 request that the gateway can read."))

    def _set_idle(self, idle: bool) -> None:
        """uvicorn's own timer stops at the first byte of a request, and does not cover the first request."""
        self._idle_since = self.loop.time() if idle else None
        if not self._idle_timer:
            self._check_idle()

    def _check_idle(self) -> None:
        """One timer serves many requests: when it is due, it is set again for the time that is left."""
        self._idle_timer = None
        if self._idle_since is not None:
            if (left := self._idle_since + MAX_IDLE_SECONDS - self.loop.time()) > 0:
                self._idle_timer = self.loop.call_later(left, self._check_idle)
            else:
                self.transport.abort()

    def _evict_idlest(self) -> bool:
        """A connection with no request in hand gives way, so that silent ones cannot keep anybody out."""
        idle = {
            each: each._idle_since
            for each in self.connections
            if isinstance(each, HttpProtocol) and each._idle_since is not None
        }
        if idle:
            self.connections.discard(idlest := min(idle, key=idle.__getitem__))
            idlest.transport.abort()
        return bool(idle)

    def _refuse(self, error: PieError, status: int | None = None) -> None:
        reply, self._refused = refusal(error, status=status), True
        if self.cycle and not (self.cycle.more_body or self.cycle.response_complete):
            return self.shutdown()  # It is pipelined. Those before it are answered, and its client can send it again.
        headers = b"".join(b"%s: %s\r\n" % header for header in reply.raw_headers)
        self.transport.write(
            b"HTTP/1.1 %d \r\n%sconnection: close\r\n\r\n%s" % (reply.status_code, headers, reply.body)
        )
        self.loop.call_later(_LINGER_SECONDS, self.transport.close)
        return None


def _without_other_upgrades(data: bytes) -> bytes:
    """Drop an offer such as `Upgrade: h2c`, which Java's client makes. httptools would skip that request's body."""
    head, blank_line, rest = data.partition(b"\n\r\n")
    return _OTHER_UPGRADE.sub(b"", head + blank_line) + rest if b"upgrade:" in head.lower() else data


class WebSocketProtocol(_WriteTimeout, WSProtocol):
    """A WebSocket that keeps to its `MessageLimit`. Text comes as bytes, since a `str` can take four times the room."""

    _message_bytes: float = 0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.close_timeout = _LINGER_SECONDS

    def handle_message(self, event: TextMessage | BytesMessage) -> None:
        limit: MessageLimit = self.app_state["message_limit"]
        data = event.data.encode() if isinstance(event.data, str) else event.data
        self._message_bytes += len(data)
        if self._message_bytes > limit.max_bytes:
            self._message_bytes = math.inf  # No later message is taken either.
            return limit.on_excess()
        if event.message_finished:
            self._message_bytes = 0
        return super().handle_message(BytesMessage(data, message_finished=event.message_finished))

    def handle_ping(self, event: Ping) -> None:
        if not self.transport.get_write_buffer_size():  # Pongs must not pile up unread.
            super().handle_ping(event)

    def shutdown(self) -> None:
        """The application closes it, once its calls have ended."""
