"""A bare client of /ws, which costs little itself and leaves without a word."""

import json
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import trio
from wsproto import ConnectionType, WSConnection
from wsproto.events import Event, Request, TextMessage


class WebSocket:
    def __init__(self, stream: trio.SocketStream) -> None:
        self._stream = stream
        self._protocol = WSConnection(ConnectionType.CLIENT)

    async def shake_hands(self, port: int) -> None:
        await self._stream.send_all(self._protocol.send(Request(host=f"127.0.0.1:{port}", target="/ws")))
        await self._next_event()

    async def _next_event(self) -> Event:
        while not (event := next(self._protocol.events(), None)):
            self._protocol.receive_data(await self._stream.receive_some() or None)
        return event

    async def send(self, kind: str, body: object, **header: object) -> None:
        await self._stream.send_all(self._protocol.send(TextMessage(json.dumps({"kind": kind, "body": body} | header))))

    async def receive(self, kind: str) -> Any:
        """The body of the next message that is not a ping, which must be of this kind."""
        pieces = []
        while isinstance(event := await self._next_event(), TextMessage):
            pieces.append(event.data)
            if event.message_finished:
                message, pieces = json.loads("".join(pieces)), []
                if message["kind"] != "ping":
                    assert message["kind"] == kind, message
                    return message["body"]
        raise ConnectionError(event)

    async def call(self, name: str, arguments: object) -> Any:
        await self.send("call", arguments, id=uuid.uuid4().hex, target=name)
        return await self.receive("result")


@asynccontextmanager
async def web_socket(port: int, token: str) -> AsyncIterator[WebSocket]:
    async with await trio.open_tcp_stream("127.0.0.1", port) as stream:
        socket = WebSocket(stream)
        await socket.shake_hands(port)
        await socket.send("hello", {"token": token})
        await socket.receive("welcome")
        yield socket
