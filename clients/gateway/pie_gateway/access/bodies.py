"""Reading a request's body: within its sender's quota, and to its end even if the request is refused."""

import codecs
from collections import Counter
from contextlib import nullcontext
from typing import Any

import trio
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pie_contracts import ErrorCode, PieError
from pie_contracts.bus import shape
from pie_contracts.bus.codec import parse_message
from pie_contracts.bus.limits import SMALL_BODY_BYTES
from pie_gateway.access.quota import quota_of
from pie_gateway.server.trio_bridge import has_arrived

MAX_BODY_SECONDS = 60
_GRACE_SECONDS = 5


class BodyLimiter:
    """Middleware that limits a body's size and time, and the bytes that a user has in flight.

    Past a limit, the application's `receive` raises a `PieError`, which each route words in its own dialect.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._held: Counter[str] = Counter()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = dict(scope["headers"])
        if scope["type"] != "http" or not (b"content-length" in headers or b"transfer-encoding" in headers):
            return await self._app(scope, receive, send)
        body = _BodyReader(scope, receive, send, int(headers.get(b"content-length", 0)), self._held)
        try:
            return await self._app(scope, body.read, body.reply)
        finally:
            body.release()


class _BodyReader:
    """One request's body, as it is read and counted."""

    def __init__(self, scope: Scope, receive: Receive, send: Send, declared: int, held: Counter[str]) -> None:
        """`held` is what each principal's requests in hand weigh together."""
        self._scope, self._receive, self._send = scope, receive, send
        self._declared = declared
        self._held = held
        self._deadline = trio.current_time() + MAX_BODY_SECONDS
        self._unread = True
        self._refused = False
        self._size = self._marks = self._weight = 0

    async def read(self) -> Message:
        if not self._unread:
            return await self._receive()
        try:
            self._check_size(self._declared)
            with nullcontext() if has_arrived(self._scope) else trio.move_on_at(self._deadline):
                message = await self._next()
                self._count(message.get("body", b""))
                return message
            raise PieError(ErrorCode.BAD_MESSAGE, f"A body must arrive within {MAX_BODY_SECONDS} seconds.")
        except PieError:
            self._refused = True
            raise

    async def reply(self, message: Message) -> None:
        """Read the rest of the body first. A client that is still sending would see a reset, and not our reason."""
        if self._unread and message["type"] == "http.response.start":
            if not self._refused:  # The rest may be on its way, and then the connection can take another request.
                await self._discard(trio.current_time())
            if self._unread:
                message["headers"] = [*message["headers"], (b"connection", b"close")]
        elif self._unread and self._refused and not message.get("more_body"):
            await self._send({**message, "more_body": True})
            await self._discard(self._deadline)
            message = {"type": "http.response.body"}
        await self._send(message)

    def release(self) -> None:
        if self._weight:
            self._held -= Counter({self._scope["auth"].stamp.principal: self._weight})

    async def _next(self) -> Message:
        message = await self._receive()
        self._unread = message.get("more_body", False)
        return message

    async def _discard(self, due: float) -> None:
        with trio.move_on_at(due + _GRACE_SECONDS):
            while self._unread:
                await self._next()

    def _check_size(self, size: int) -> None:
        if size > (most := quota_of(self._scope["auth"]).body_bytes):
            raise PieError(ErrorCode.TOO_LARGE, f"A body may have {most:,} bytes. Send less, or a file's path.")

    def _count(self, chunk: bytes) -> None:
        self._size += len(chunk)
        if self._size <= SMALL_BODY_BYTES or not chunk:
            return
        self._check_size(self._size)
        bearer = self._scope["auth"]
        quota, principal = quota_of(bearer), bearer.stamp.principal
        self._marks += shape.marks_in(chunk)
        weight = shape.weight(self._size, min(self._marks, quota.values))
        if self._held[principal] - self._weight + weight > quota.bytes_in_flight:
            self.release()  # At once, so that one of those that are arriving together gets through.
            self._weight = 0
            limit = f"Your requests may have {quota.bytes_in_flight >> 20} MiB of arguments in flight."
            raise PieError(ErrorCode.RATE_LIMITED, f"{limit} Wait for an answer.", {"retryAfterSeconds": 1})
        self._held[principal] += weight - self._weight
        self._weight = weight


async def read_json(request: Request) -> Any:
    chunks, more = [], True
    while more:
        if (message := await request.receive())["type"] == "http.disconnect":
            raise PieError(ErrorCode.BAD_MESSAGE, "The connection closed before the body was complete.")
        chunks.append(message.get("body", b""))
        more = message.get("more_body", False)
    body = b"".join(chunks)
    chunks.clear()
    try:
        return parse_message(body.removeprefix(codecs.BOM_UTF8).strip() or b"{}", 0, quota_of(request.auth).values)
    except ValueError as error:
        raise PieError(ErrorCode.BAD_MESSAGE, f"The body is not valid JSON: {error}.") from None
