"""uvicorn's protocols for HTTP and WebSockets, with our form of refusal and a limit on messages that can change."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from starlette.types import Scope
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol
from uvicorn.protocols.websockets.wsproto_impl import WSProtocol
from wsproto.events import BytesMessage, TextMessage

from pie_contracts import ErrorCode, PieError
from pie_gateway.replies import refusal

MAX_HEAD_BYTES = 64 * 1024
NOT_HTTP = PieError(ErrorCode.BAD_MESSAGE, "This is not a valid HTTP/1.1 request.")
_OTHER_UPGRADE = re.compile(rb"^upgrade:(?![ \t]*websocket)[^\n]*\n", re.IGNORECASE | re.MULTILINE)


def raw_refusal(error: PieError, status: int | None = None) -> bytes:
    """The last response of a connection, for a request that the application does not see."""
    reply = refusal(error, status=status)
    headers = b"".join(b"%s: %s\r\n" % header for header in reply.raw_headers)
    return b"HTTP/1.1 %d \r\n%sconnection: close\r\n\r\n%s" % (reply.status_code, headers, reply.body)


def without_other_upgrades(data: bytes) -> bytes:
    """Drop an offer such as `Upgrade: h2c`, which Java's client makes. httptools would skip that request's body."""
    head, blank_line, rest = data.partition(b"\n\r\n")
    return _OTHER_UPGRADE.sub(b"", head + blank_line) + rest if b"upgrade:" in head.lower() else data


class HttpProtocol(HttpToolsProtocol):
    """HTTP/1.1, which refuses a malformed request in JSON like any other."""

    def send_400_response(self, msg: str) -> None:
        self.transport.write(raw_refusal(NOT_HTTP))
        self.transport.close()


@dataclass
class MessageLimit:
    """The size that a WebSocket's messages may have. Once one has passed it, no more are taken."""

    max_bytes: int = MAX_HEAD_BYTES
    on_excess: Callable[[], None] = lambda: None

    @staticmethod
    def of(scope: Scope) -> "MessageLimit":
        limit: MessageLimit = scope["state"]["message_limit"]
        return limit


class WebSocketProtocol(WSProtocol):
    """A WebSocket that keeps to its `MessageLimit`. Text comes as bytes, since a `str` can take four times the room."""

    _message_bytes = 0
    _exceeded = False

    def handle_message(self, event: TextMessage | BytesMessage) -> None:
        limit: MessageLimit = self.app_state["message_limit"]
        data = event.data.encode() if isinstance(event.data, str) else event.data
        self._message_bytes += len(data)
        if self._exceeded or self._message_bytes > limit.max_bytes:
            self._exceeded = True
            limit.on_excess()
            return
        super().handle_message(BytesMessage(data, message_finished=event.message_finished))
        if event.message_finished:
            self._message_bytes = 0
