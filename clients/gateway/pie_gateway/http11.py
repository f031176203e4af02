"""hypercorn's HTTP/1.1, mended where a client could make it hold more than our limits allow."""

from collections.abc import Callable
from typing import Any

import h11
from hypercorn.protocol.h11 import H11Protocol
from hypercorn.protocol.ws_stream import WebsocketBuffer, WSStream
from starlette.types import Scope
from wsproto.events import Message

from pie_contracts import ErrorCode, PieError
from pie_gateway.replies import refusal

MAX_HEAD_BYTES = 64 * 1024
_INTAKE = "pie.intake"


class Intake(WebsocketBuffer):
    """Gathers a WebSocket's message as bytes. hypercorn's own keeps what follows the limit, and does not say why."""

    def __init__(self) -> None:
        super().__init__(max_length=MAX_HEAD_BYTES)
        self.on_excess: Callable[[], None] = lambda: None
        self._parts: list[bytes] | None = []
        """None once a message has been too long."""

    def extend(self, event: Message[Any]) -> None:
        if self._parts is not None:
            self._parts.append(part := event.data.encode() if isinstance(event.data, str) else event.data)
            self.length += len(part)
            if self.length > self.max_length:
                self._parts = None
                self.on_excess()

    def clear(self) -> None:
        if self._parts:
            self._parts, self.length = [], 0

    def to_message(self) -> dict[str, Any]:
        return {"type": "websocket.receive", "bytes": b"".join(self._parts or ()), "text": None}


def intake_of(scope: Scope) -> Intake:
    intake: Intake = scope["state"][_INTAKE]
    return intake


class Http11(H11Protocol):
    cut: Callable[[], None]
    """Ends the connection and all that serves it."""

    async def _check_protocol(self, event: h11.Request) -> None:
        """Stay with HTTP/1.1, so that a limit on connections is one on requests."""

    async def _create_stream(self, request: h11.Request) -> None:
        await super()._create_stream(request)
        if isinstance(self.stream, WSStream):
            self.stream.buffer = self.stream.scope["state"][_INTAKE] = Intake()
            self.stream.handshake.extensions = None  # A compressed message is inflated before it can be measured.

    async def _maybe_recycle(self) -> None:
        if self.connection.their_state is h11.SEND_BODY:
            self.cut()  # hypercorn would wait for ever for room in the queue that the unread body has filled.
        else:
            await super()._maybe_recycle()

    async def _send_error_response(self, status_code: int) -> None:
        if status_code == 431:
            error = PieError(ErrorCode.TOO_LARGE, f"A request's line and headers may have {MAX_HEAD_BYTES:,} bytes.")
        else:
            error = PieError(ErrorCode.BAD_MESSAGE, "This is not a request of HTTP/1.1.")
        reply = refusal(error)
        headers = [*reply.raw_headers, (b"connection", b"close")]
        await self._send_h11_event(h11.Response(status_code=status_code, headers=headers))
        await self._send_h11_event(h11.Data(data=bytes(reply.body)))
        await self._send_h11_event(h11.EndOfMessage())
