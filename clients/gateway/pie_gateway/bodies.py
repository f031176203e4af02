"""Reading a request's body: as arguments, or only so that its connection can take the next."""

import codecs
from typing import Any

import trio
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pie_contracts import ErrorCode, PieError
from pie_contracts.codec import parse_json
from pie_contracts.limits import MAX_BODY_BYTES

# A client that is hung up on while it is still sending sees a reset, not our reason, so read on for a while.
_MOST_DISCARDED_BYTES = 4 * MAX_BODY_BYTES
_DISCARD_SECONDS = 5


class WholeRequests:
    """Holds a reply back until the request's body has arrived.

    hypercorn hangs up without notice after a reply that came first, as a refusal can, and the client's next request
    on that connection is lost.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        unread = any(name in (b"content-length", b"transfer-encoding") for name, _ in scope["headers"])
        if scope["type"] != "http" or not unread:
            return await self._app(scope, receive, send)

        async def read() -> Message:
            nonlocal unread
            message = await receive()
            unread = message.get("more_body", False)
            return message

        async def reply(message: Message) -> None:
            if unread and message["type"] == "http.response.start":
                with trio.move_on_after(_DISCARD_SECONDS):
                    while unread:
                        await read()
                if unread:
                    message["headers"] = [*message["headers"], (b"connection", b"close")]
            await send(message)

        return await self._app(scope, read, reply)


async def read_json(request: Request) -> Any:
    body, size = bytearray(), 0
    try:
        async for chunk in request.stream():
            size += len(chunk)
            if size <= MAX_BODY_BYTES:
                body += chunk
            elif size > _MOST_DISCARDED_BYTES:
                break
    except ClientDisconnect:
        raise PieError(ErrorCode.BAD_MESSAGE, "The connection closed before the body was complete.") from None
    if size > MAX_BODY_BYTES:
        raise PieError(ErrorCode.TOO_LARGE, f"A body may have {MAX_BODY_BYTES:,} bytes. Send a file's path instead.")
    try:
        return parse_json(bytes(body).removeprefix(codecs.BOM_UTF8).strip() or b"{}")
    except ValueError as error:
        raise PieError(ErrorCode.BAD_MESSAGE, f"The body is not valid JSON: {error}.") from None
