"""Running an ASGI application on trio, for a server that runs on asyncio in another thread."""

import asyncio
import contextlib
import logging
from collections import deque
from concurrent.futures import Future
from typing import TypeVar

import trio
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pie_host_process.tasks import Changes

log = logging.getLogger(__name__)

T = TypeVar("T")
_Parcel = tuple[Message, Future[None] | None]
"""A message, and perhaps a receipt that its sender waits for."""

_END: Message = {"type": "end"}
_BODY_WAIT_SECONDS = 0.01
_MESSAGE_BYTES = 256  # What an empty message counts for.
_WINDOW_BYTES = 64 * 1024
"""How much one thread may pass to the other before it waits for that to be taken."""


def until_disconnect(scope: Scope) -> trio.CancelScope:
    """A scope that is cancelled when the request's client hangs up. It costs less than a task that listens for that."""
    disconnected: trio.CancelScope = scope["state"]["disconnected"]
    return disconnected


async def result_of(future: Future[T]) -> T:
    """Wait on trio for another thread's future."""
    done, token = trio.Event(), trio.lowlevel.current_trio_token()
    future.add_done_callback(lambda _: token.run_sync_soon(done.set))
    await done.wait()
    return future.result()


def bridge_to_trio(app: ASGIApp, nursery: trio.Nursery) -> ASGIApp:
    """The application as asyncio can call it. A small request crosses between the threads once each way."""
    token = trio.lowlevel.current_trio_token()

    async def call(scope: Scope, receive: Receive, send: Send) -> None:
        relay, lost, first = _Relay(scope, token), scope["state"]["lost"], None
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_BODY_WAIT_SECONDS):
                first = await receive()
        reading = None if first and _is_last(first) else asyncio.create_task(relay.read_all(receive))
        if scope["type"] == "http":  # uvicorn's `receive` tells only the last of pipelined requests.
            lost.add_done_callback(relay.on_lost)
        token.run_sync_soon(nursery.start_soon, relay.run, app, first)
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


class _Window:
    """Flow control in one direction: the sender waits for its messages to be taken once they fill it."""

    _bytes = 0

    def receipt_for(self, message: Message) -> Future[None] | None:
        self._bytes += _MESSAGE_BYTES + len(message.get("body") or message.get("bytes") or message.get("text") or "")
        if self._bytes <= _WINDOW_BYTES:
            return None
        self._bytes, receipt = 0, Future[None]()
        receipt.set_running_or_notify_cancel()  # So that it cannot be cancelled.
        return receipt


class _Relay:
    """Carries one request's messages between the threads. `run`, `_receive` and `_send` are on trio."""

    def __init__(self, scope: Scope, token: trio.lowlevel.TrioToken) -> None:
        self._scope, self._token, self._loop = scope, token, asyncio.get_running_loop()
        self._disconnected = scope["state"]["disconnected"] = trio.CancelScope()
        self._inbox: deque[_Parcel] = deque()
        self._arrivals = Changes()
        self._outbox: asyncio.Queue[list[_Parcel]] = asyncio.Queue()
        self._batch: list[_Parcel] = []
        self._window = _Window()
        self._ended = False

    async def read_all(self, receive: Receive) -> None:
        window = _Window()
        while True:
            self._inbox.append((message := await receive(), receipt := window.receipt_for(message)))
            self._token.run_sync_soon(self._arrivals.announce)
            if _is_last(message):
                return
            if receipt:
                await asyncio.wrap_future(receipt)

    def on_lost(self, _lost: object) -> None:
        self._token.run_sync_soon(self._disconnected.cancel)
        self._token.run_sync_soon(self._arrivals.announce)

    async def write_all(self, send: Send) -> None:
        while True:
            for message, receipt in await self._outbox.get():
                if message is _END:
                    return
                try:
                    await send(message)
                except OSError:  # The WebSocket has closed, as `receive` will say.
                    pass
                except Exception:  # The application may be waiting for a receipt, so this must go on.
                    log.exception("A message could not be sent.")
                if receipt:
                    receipt.set_result(None)
                if _is_last(message):
                    return

    async def run(self, app: ASGIApp, first: Message | None) -> None:
        if first:
            self._inbox.appendleft((first, None))
        try:
            await app(self._scope, self._receive, self._send)
        except Exception:  # One client's trouble is not the others'. uvicorn answers 500 if it still can.
            log.exception("A request failed.")
        finally:
            self._flush(_END, None)

    async def _receive(self) -> Message:
        await self._arrivals.until(lambda: self._inbox or self._disconnected.cancel_called or self._ended)
        message, receipt = self._inbox.popleft() if self._inbox else ({"type": "http.disconnect"}, None)
        if receipt:
            receipt.set_result(None)
        return message

    async def _send(self, message: Message) -> None:
        if message["type"] == "http.response.start" and b"content-length" in dict(message.get("headers", ())):
            self._batch.append((message, None))  # The body comes next.
        elif not self._ended:
            self._flush(message, receipt := self._window.receipt_for(message))
            if receipt:
                await result_of(receipt)

    def _flush(self, message: Message, receipt: Future[None] | None) -> None:
        if not self._ended:
            batch, self._batch, self._ended = [*self._batch, (message, receipt)], [], _is_last(message)
            with contextlib.suppress(RuntimeError):  # The server has stopped.
                self._loop.call_soon_threadsafe(self._outbox.put_nowait, batch)
            if self._ended:
                self._arrivals.announce()
