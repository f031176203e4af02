"""The open connections, and the limit on their number."""

import contextlib
import logging
import math
import socket

import trio
from starlette.types import ASGIApp

from pie_contracts import ErrorCode, PieError
from pie_gateway.server.connection import ClientConnection
from pie_gateway.server.guest_loop import GuestLoop
from pie_gateway.server.protocols import raw_refusal
from pie_host_process.tasks import Changes

log = logging.getLogger(__name__)

MAX_CONNECTIONS = 2000


class ConnectionPool:
    """Serves an application on each stream that it is given."""

    def __init__(self, app: ASGIApp, loop: GuestLoop) -> None:
        self._app, self._loop = app, loop
        self._open: set[ClientConnection] = set()
        self._closing = False
        self._changes = Changes()

    async def serve(self, stream: trio.SocketStream) -> None:
        if not self._make_room():
            return await _refuse(stream)
        client = socket.socket(fileno=stream.socket.detach())
        client.setblocking(False)
        self._open.add(connection := ClientConnection(self._app, self._loop, client))
        if self._closing:
            connection.close_when_idle()
        try:
            await connection.run()
        except Exception:  # One client's trouble is not the others'.
            log.exception("A connection failed.")
        finally:
            self._open.discard(connection)
            self._changes.announce()

    def close_when_idle(self) -> None:
        self._closing = True
        for connection in self._open:
            connection.close_when_idle()

    async def wait_closed(self) -> None:
        await self._changes.until(lambda: not self._open)

    def _make_room(self) -> bool:
        """A connection with no request in hand gives way, so that silent ones cannot keep anybody out."""
        if len(self._open) >= MAX_CONNECTIONS:
            idlest = min(self._open, key=lambda connection: connection.idle_until)
            if idlest.idle_until == math.inf:
                return False
            self._open.remove(idlest)
            idlest.abort()
        return True


async def _refuse(stream: trio.SocketStream) -> None:
    message = f"This host already has {MAX_CONNECTIONS:,} requests in hand. Try again when one has ended."
    with trio.move_on_after(1), contextlib.suppress(trio.BrokenResourceError):
        await stream.send_all(raw_refusal(PieError(ErrorCode.HOST_UNAVAILABLE, message, {"retryAfterSeconds": 1})))
        async for _ in stream:  # To hang up on an unread request could reset the connection and lose the reason.
            pass
