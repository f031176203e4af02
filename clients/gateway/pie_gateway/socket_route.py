"""/ws: the bus's own messages as JSON. Each WebSocket is a peer of its own, so the kernel checks it like any other."""

import contextlib
import math
from collections.abc import Callable

import trio
from starlette.types import ASGIApp, Receive, Scope, Send

from pie_contracts import ErrorCode, PieError
from pie_contracts.codec import pack, pack_header, parse_json, to_json, unpack
from pie_contracts.limits import MAX_BODY_BYTES, MAX_HEADER_BYTES
from pie_contracts.model import JsonObject
from pie_contracts.wire import Address, Header
from pie_gateway import outside
from pie_sdk.link import Dialled
from pie_sdk.peer import NOTHING

MOST_MESSAGE_CHARACTERS = MAX_HEADER_BYTES + MAX_BODY_BYTES
MOST_SOCKETS = 250  # Each takes three of ZeroMQ's 1,023.
_MOST_UNSENT_CHARACTERS = 2 * MAX_BODY_BYTES
_HELLO_SECONDS = 10

_Close = tuple[int, str]
_RESTARTING: _Close = (1012, "The gateway is stopping. Connect again.")
_FULL: _Close = (1013, f"This host already has {MOST_SOCKETS} WebSockets.")
_NO_HELLO: _Close = (1008, f"Send `hello` with a valid token within {_HELLO_SECONDS} seconds.")
_TOO_SLOW: _Close = (1008, "Too many messages were waiting to be read.")


class SocketRoute:
    """Passes every other request on to `others`."""

    def __init__(self, others: ASGIApp, locate: Callable[[], Address]) -> None:
        self._others = others
        self._locate = locate
        self._bridges: set[_Bridge] = set()
        self._closing = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "websocket":
            return await self._others(scope, receive, send)
        await receive()
        if scope["path"] != "/ws":
            return await send({"type": "websocket.close"})
        await send({"type": "websocket.accept"})
        if self._closing or len(self._bridges) >= MOST_SOCKETS:
            close: _Close | None = _RESTARTING if self._closing else _FULL
        else:
            self._bridges.add(bridge := _Bridge(self._locate(), outside.is_from_outside(scope)))
            try:
                close = await bridge.carry(receive, send)
            finally:
                self._bridges.remove(bridge)
        if close:
            await send({"type": "websocket.close", "code": close[0], "reason": close[1]})
            with trio.move_on_after(1):  # To hang up before its answer could reset the connection and lose the reason.
                while (await receive())["type"] != "websocket.disconnect":
                    pass
        return None

    def end_streams(self) -> None:
        self._closing = True
        for bridge in self._bridges:
            bridge.end(_RESTARTING)


class _Bridge:
    def __init__(self, address: Address, roles_only: bool) -> None:
        self._roles_only = roles_only
        self._link = Dialled(address)
        self._outbox, self._unsent = trio.open_memory_channel[str](math.inf)
        self._unsent_characters = 0
        self._scope = trio.CancelScope(relative_deadline=_HELLO_SECONDS)
        self._close: _Close | None = _NO_HELLO

    def end(self, close: _Close | None) -> None:
        self._close = close
        self._scope.cancel()

    async def carry(self, receive: Receive, send: Send) -> _Close | None:
        """Until either side leaves. It gives what to close the WebSocket with, if that is still open."""
        try:
            with self._scope:
                async with trio.open_nursery() as nursery:
                    nursery.start_soon(self._read_socket, receive)
                    nursery.start_soon(self._write_socket, send)
                    await self._link.read_until_lost(self._from_kernel)
                    self.end(_RESTARTING)
        finally:
            self._link.send(pack_header(Header(kind="bye")), NOTHING)
            self._link.close(linger_ms=500)
        return self._close

    async def _read_socket(self, receive: Receive) -> None:
        while (event := await receive())["type"] == "websocket.receive":
            message: JsonObject = {}
            try:
                message = _parsed(event.get("text") or event.get("bytes") or "")
                body = message.pop("body", None)
                if self._roles_only and message.get("kind") == "hello":
                    outside.require_role(body.get("token") if isinstance(body, dict) else None)
                self._link.send(pack(message), pack({} if body is None and message.get("kind") == "call" else body))
            except PieError as error:
                self._fail(message.get("id") if message.get("kind") == "call" else None, error)
        self.end(None)

    async def _write_socket(self, send: Send) -> None:
        async for text in self._unsent:
            self._unsent_characters -= len(text)
            await send({"type": "websocket.send", "text": text})

    def _from_kernel(self, frames: list[bytes]) -> None:
        header = unpack(frames[0])
        if header["kind"] == "welcome":
            self._scope.deadline = math.inf
        try:
            self._post(header | {"body": unpack(frames[1])})
        except PieError as error:  # JSON has no NaN, for one.
            if header["kind"] == "call":
                self._link.send(pack_header(Header(kind="error", id=header["id"])), pack(error.failure()))
            elif header["kind"] != "progress":
                self._fail(header.get("id"), error)

    def _fail(self, call_id: object, error: PieError) -> None:
        header = Header(kind="error", id=call_id[:128] if isinstance(call_id, str) else "")
        self._post(header.wire() | {"body": error.failure()})

    def _post(self, message: JsonObject) -> None:
        text = to_json(message)
        self._unsent_characters += len(text)
        if self._unsent_characters > _MOST_UNSENT_CHARACTERS:
            self.end(_TOO_SLOW)
        with contextlib.suppress(trio.BrokenResourceError):
            self._outbox.send_nowait(text)


def _parsed(text: str | bytes) -> JsonObject:
    try:
        message = parse_json(text)
    except ValueError as error:
        raise PieError(ErrorCode.BAD_MESSAGE, f"The message is not valid JSON: {error}.") from None
    if not isinstance(message, dict):
        raise PieError(ErrorCode.BAD_MESSAGE, "A message is one JSON object: the header's fields, and `body`.")
    return message
