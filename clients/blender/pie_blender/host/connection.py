"""One WebSocket to a host, and the calls that have been made on it."""

import contextlib
import json
import select
import socket
import uuid
from concurrent.futures import Future
from typing import Any

import websocket

from ..errors import Json, PieError
from .discovery import HostEntry

LOST = "HOST_UNAVAILABLE"
_STALLED_SECONDS = 15


class FutureResult(Future[Any]):
    """The future result of a call to the host."""

    def __init__(self) -> None:
        super().__init__()
        self.call_id = uuid.uuid4().hex


class HostSocket:
    """One WebSocket to a host. Any thread may send, and only one may receive."""

    def __init__(self, host: HostEntry) -> None:
        """Raises `ConnectionError`."""
        self.host = host
        self.closed = False
        self._replies: dict[str, FutureResult] = {}
        try:
            self._socket = host.connect()
            self._socket.settimeout(_STALLED_SECONDS)
            self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            url = f"ws://127.0.0.1:{host.port}/ws"
            # Its own check of UTF-8 is a loop in Python over every byte, and decoding checks it anyway.
            options = {"suppress_origin": True, "skip_utf8_validation": True, "redirect_limit": 0}
            self._web = websocket.create_connection(url, socket=self._socket, **options)
        except (OSError, websocket.WebSocketException) as error:
            raise ConnectionError(str(error)) from None

    def send(self, kind: str, body: object = None, **header: object) -> None:
        """It never raises. A failure closes the socket, and `receive` then reports it."""
        text = json.dumps({"v": 1, "kind": kind, **header, "body": body}, allow_nan=False, separators=(",", ":"))
        try:
            self._web.send(text)
        except (OSError, websocket.WebSocketException):
            with contextlib.suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)

    def call(self, target: str, arguments: Json, **header: object) -> FutureResult:
        reply = FutureResult()
        self._replies[reply.call_id] = reply
        self.send("call", arguments, id=reply.call_id, target=target, **header)
        if self.closed:
            self._fail_replies()
        return reply

    def receive(self, seconds: float) -> Json | None:
        """The next message but a ping or a reply. Raises `ConnectionError`, or the host's refusal as a `PieError`."""
        try:
            if not select.select([self._socket], [], [], seconds)[0]:
                return None
            opcode, data = self._web.recv_data(control_frame=True)
            if opcode in (websocket.ABNF.OPCODE_PING, websocket.ABNF.OPCODE_PONG):
                return None
            if opcode == websocket.ABNF.OPCODE_CLOSE:
                raise ConnectionError("the host closed the connection")
            message: Json = json.loads(data)
        except (OSError, ValueError, websocket.WebSocketException) as error:
            raise ConnectionError(str(error)) from None
        if message["kind"] == "ping":
            self.send("ping")
        elif message["kind"] == "error" and not message.get("id"):
            raise PieError(message["body"]["code"], message["body"]["message"])
        elif message["kind"] in ("result", "error") and (reply := self._replies.pop(message.get("id", ""), None)):
            if message["kind"] == "result":
                reply.set_result(message.get("body"))
            else:
                reply.set_exception(PieError(message["body"]["code"], message["body"]["message"]))
        else:
            return message
        return None

    def close(self) -> None:
        self.closed = True
        self._socket.close()
        self._fail_replies()

    def _fail_replies(self) -> None:
        with contextlib.suppress(KeyError):
            while True:
                self._replies.popitem()[1].set_exception(PieError(LOST, "The connection to the host was lost."))
