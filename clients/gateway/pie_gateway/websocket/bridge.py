"""Carrying messages between one WebSocket and a bus connection of its own."""

import math

import trio
from starlette.types import Receive, Send

from pie_contracts import JsonObject, PieError
from pie_contracts.bus.codec import outline, pack, pack_header, to_json, unpack
from pie_contracts.bus.wire import Address, Header
from pie_gateway.access.guard import require_role
from pie_gateway.access.quota import Quota
from pie_gateway.websocket.messages import error_text, frames_of, id_of, read_message, token_in
from pie_host_process.tasks import Changes
from pie_sdk.bus.peer import NOTHING
from pie_sdk.bus.socket import KernelSocket

Close = tuple[int, str]
RESTARTING: Close = (1012, "The gateway is stopping. Connect again.")
_FINAL_MESSAGE_SECONDS = 0.2


class CloseScope:
    """The cancel scope of one WebSocket, and the code to close it with. Its first deadline is for being welcomed."""

    def __init__(self, seconds: float) -> None:
        self.scope = trio.CancelScope(relative_deadline=seconds)
        self.close: Close | None = (1008, f"Send `hello` with a valid token within {seconds:g} seconds.")
        """What to close it with, if it is still open."""

    def end(self, close: Close | None) -> None:
        if not self.scope.cancel_called:
            self.close = close
            self.scope.cancel()

    def end_soon(self, close: Close) -> None:
        """Leave time for a last message."""
        self.close = close
        self.scope.deadline = min(self.scope.deadline, trio.current_time() + _FINAL_MESSAGE_SECONDS)


class BusBridge:
    """Forwards messages both ways between a WebSocket and the kernel, and tracks the calls that are open."""

    def __init__(self, address: Address, closer: CloseScope, quota: Quota, roles_only: bool) -> None:
        self._link = KernelSocket(address)
        self.closer = closer
        self._quota = quota
        self._roles_only = roles_only
        self._outbox, self._unsent = trio.open_memory_channel[str](math.inf)
        self._unsent_characters = 0
        self._writing = False
        self._unanswered_bytes = 0
        """Sent to the kernel since it was last heard from, which is every second while it is well."""
        self._heard = Changes()
        self._open_calls: dict[str, str] = {}
        """The targets of the unanswered calls in either direction, by id."""
        self._standing: set[str] | None = None

    def end_when_idle(self, standing: set[str]) -> None:
        self._standing = standing
        self._end_if_idle()

    def _end_if_idle(self) -> None:
        if self._standing is None or self._writing or self._unsent_characters:
            return
        if self._standing.issuperset(self._open_calls.values()):
            self.closer.end(RESTARTING)

    def _track_call(self, message: JsonObject) -> None:
        if call_id := id_of(message, "call"):
            self._open_calls[call_id] = str(message.get("target"))[:256]
        else:
            self._open_calls.pop(id_of(message, "result", "error"), None)

    async def carry(self, hello: bytes, receive: Receive, send: Send) -> None:
        """Until it is ended, which it is when either side leaves."""
        try:
            self._to_kernel(hello)
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._read_socket, receive)
                nursery.start_soon(self._write_socket, send)
                await self._link.read_until_lost(self._from_kernel)
                self.closer.end(RESTARTING)
        finally:
            self._link.send(pack_header(Header(kind="bye")), NOTHING)
            self._link.close(linger_ms=500)

    async def _read_socket(self, receive: Receive) -> None:
        while (event := await receive())["type"] == "websocket.receive":
            self._to_kernel(event.pop("bytes"))
            while self._unanswered_bytes > self._quota.body_bytes:
                await self._heard.next()
        self.closer.end(None)

    async def _write_socket(self, send: Send) -> None:
        async for text in self._unsent:
            self._unsent_characters -= len(text)
            self._writing = True
            await send({"type": "websocket.send", "text": text})
            self._writing = False
            self._end_if_idle()  # A ping comes this way every second.

    def _to_kernel(self, text: bytes) -> None:
        message: JsonObject | None = None
        try:
            message = read_message(text, self._quota.values)
            if self._roles_only and message.get("kind") == "hello":
                require_role(token_in(message))
            self._link.send(*frames_of(message))
            self._unanswered_bytes += len(text)
            self._track_call(message)
        except PieError as error:
            message = message or outline(text)
            if answered := id_of(message, "result", "error"):  # Or its caller would wait until the deadline.
                self._fail_in_kernel(answered, error)
            self._queue(error_text(id_of(message, "call"), error))

    def _from_kernel(self, frames: list[bytes]) -> None:
        self._unanswered_bytes = 0
        self._heard.announce()
        header = unpack(frames[0])
        self._track_call(header)
        if header["kind"] == "welcome":
            self.closer.scope.deadline = math.inf
        elif header["kind"] == "error" and not header.get("id"):
            self._open_calls.clear()  # A call that was unreadable gets no other answer.
            if unpack(frames[1]).get("details") == {"revoked": True}:
                self.closer.end_soon((1008, "This token has been revoked."))
        try:
            self._queue(to_json(header | {"body": unpack(frames[1])}))
        except PieError as error:  # JSON has no NaN, for one.
            if header["kind"] == "call":
                self._fail_in_kernel(header["id"], error)
            elif header["kind"] != "progress":
                self._queue(error_text(header.get("id", ""), error))

    def _fail_in_kernel(self, call_id: str, error: PieError) -> None:
        self._open_calls.pop(call_id, None)
        self._link.send(pack_header(Header(kind="error", id=call_id)), pack(error.failure()))

    def _queue(self, text: str) -> None:
        self._unsent_characters += len(text)
        if self._unsent_characters > (most := 2 * self._quota.body_bytes):
            self.closer.end((1008, f"Messages of up to {most >> 20} MiB may wait to be read. Read them sooner."))
        else:
            self._outbox.send_nowait(text)
