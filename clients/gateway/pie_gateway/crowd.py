"""The connections that are open, and what becomes of one too many."""

import contextlib
import math

import trio

from pie_contracts import ErrorCode, PieError
from pie_gateway.connection import Connection
from pie_gateway.replies import refusal

MAX_CONNECTIONS = 2000


class Crowd:
    def __init__(self) -> None:
        self._open: set[Connection] = set()

    def make_room(self) -> bool:
        """A connection with no request in hand gives way, so that silent ones cannot keep anybody out."""
        if len(self._open) >= MAX_CONNECTIONS:
            idlest = min(self._open, key=lambda connection: connection.idle_until)
            if idlest.idle_until == math.inf:
                return False
            self._open.remove(idlest)
            idlest.cut()
        return True

    async def serve(self, connection: Connection) -> None:
        self._open.add(connection)
        try:
            await connection.run()
        finally:
            self._open.discard(connection)


async def turn_away(stream: trio.SocketStream) -> None:
    message = f"This host already has {MAX_CONNECTIONS:,} requests in hand. Try again when one has ended."
    reply = refusal(PieError(ErrorCode.HOST_UNAVAILABLE, message, {"retryAfterSeconds": 1}))
    head = b"".join(b"%s: %s\r\n" % header for header in reply.raw_headers)
    with trio.move_on_after(1), contextlib.suppress(trio.BrokenResourceError):
        await stream.send_all(b"HTTP/1.1 503 \r\n%sconnection: close\r\n\r\n%s" % (head, bytes(reply.body)))
        async for _ in stream:  # To hang up on an unread request could reset the connection and lose the reason.
            pass
