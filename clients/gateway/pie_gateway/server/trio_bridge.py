"""Running an ASGI application on trio, for a server that runs on a `GuestLoop`."""

import asyncio
import logging
from collections import deque

import trio
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pie_gateway.server.guest_loop import GuestLoop
from pie_host_process.tasks import Changes, TaskPool

log = logging.getLogger(__name__)

_END: Message = {"type": "end"}
_MESSAGE_BYTES = 256  # What an empty message counts for.
_READ_AHEAD_BYTES = 64 * 1024
"""How much the server may read before it waits for the application to take that."""


def until_disconnect(scope: Scope) -> trio.CancelScope:
    """A scope that is cancelled when the request's client hangs up. It costs less than a task that listens for that."""
    disconnected: trio.CancelScope = scope["state"]["disconnected"]
    return disconnected


def has_arrived(scope: Scope) -> bool:
    """Whether all of the request's body is here, so that reading it cannot wait."""
    return bool(scope.get("state", {}).get("whole"))


def bridge_to_trio(app: ASGIApp, loop: GuestLoop, nursery: trio.Nursery) -> ASGIApp:
    """The application as asyncio can call it."""
    tasks = TaskPool(nursery)

    async def call(scope: Scope, receive: Receive, send: Send) -> None:
        relay, lost = _Relay(scope, loop), scope["state"]["lost"]
        reading = None
        if has_arrived(scope):
            await relay.read_all(receive)
        else:
            reading = asyncio.create_task(relay.read_all(receive))
        if scope["type"] == "http":  # uvicorn's `receive` tells only the last of pipelined requests.
            lost.add_done_callback(relay.on_lost)
        tasks.start_soon(lambda _scope: relay.run(app))
        try:
            await relay.write_all(send)
        finally:
            lost.remove_done_callback(relay.on_lost)
            if reading:
                reading.cancel()

    return call


def _is_last(message: Message) -> bool:
    """Whether it ends a body, or the connection."""
    if message["type"] in ("http.request", "http.response.body"):
        return not message.get("more_body")
    return bool(message["type"].endswith(".disconnect"))


class _Relay:
    """Carries one request's messages between the two loops. `run`, `_receive` and `_send` are on trio."""

    def __init__(self, scope: Scope, loop: GuestLoop) -> None:
        self._scope, self._loop = scope, loop
        self._disconnected = scope["state"]["disconnected"] = trio.CancelScope()
        self._inbox: deque[Message] = deque()
        self._outbox: deque[Message] = deque()
        """A message stays here until it has been sent."""
        self._taken: asyncio.Future[None] | None = None
        self._queued: asyncio.Future[None] | None = None
        self._changes = Changes()
        self._ended = False

    async def read_all(self, receive: Receive) -> None:
        size = 0
        while True:
            self._inbox.append(message := await receive())
            self._changes.announce()
            if _is_last(message):
                return
            size += _MESSAGE_BYTES + len(message.get("body") or message.get("bytes") or "")
            if size > _READ_AHEAD_BYTES:
                size, self._taken = 0, self._loop.create_future()
                await self._taken

    def on_lost(self, _lost: object) -> None:
        self._disconnected.cancel()
        self._changes.announce()

    async def write_all(self, send: Send) -> None:
        while True:
            if not self._outbox:
                self._changes.announce()
                self._queued = self._loop.create_future()
                await self._queued
            if (message := self._outbox[0]) is _END:
                return
            if message["type"] == "http.response.start" and _is_last(self._outbox[-1]):
                self._scope["state"]["writer"].hold()  # The end of the reply flushes it.
            try:
                await send(message)
            except OSError:  # The WebSocket has closed, as `receive` will say.
                pass
            except Exception:  # The application is waiting for this, so it must go on.
                log.exception("A message could not be sent.")
            if _is_last(self._outbox.popleft()):
                self._changes.announce()
                return

    async def run(self, app: ASGIApp) -> None:
        try:
            await app(self._scope, self._receive, self._send)
        except Exception:  # One client's trouble is not the others'. uvicorn answers 500 if it still can.
            log.exception("A request failed.")
        finally:
            if not self._ended:
                self._outbox.append(_END)
                self._resume(self._queued)

    async def _receive(self) -> Message:
        await self._changes.until(lambda: self._inbox or self._disconnected.cancel_called or self._ended)
        message = self._inbox.popleft() if self._inbox else {"type": "http.disconnect"}
        if not self._inbox:
            self._resume(self._taken)
        return message

    async def _send(self, message: Message) -> None:
        if self._ended:
            return
        self._outbox.append(message)
        self._ended = _is_last(message)
        if message["type"] == "http.response.start" and b"content-length" in dict(message.get("headers", ())):
            return  # The body comes next.
        self._resume(self._queued)
        if self._ended:
            self._changes.announce()
        elif self._outbox:  # The client reads slowly.
            await self._changes.until(lambda: not self._outbox)
        else:
            await trio.lowlevel.checkpoint()

    def _resume(self, waiting: asyncio.Future[None] | None) -> None:
        """Let `read_all` or `write_all` go on, if it is waiting for this."""
        if waiting and not waiting.done():
            waiting.set_result(None)
            self._loop.step()
