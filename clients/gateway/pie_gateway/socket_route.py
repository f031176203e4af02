"""/ws: the bus's own messages as JSON. Each WebSocket is a peer of its own, so the kernel checks it like any other.

Nothing reaches the kernel, and only a small message is taken, until a `hello` has shown a valid token.
"""

from collections.abc import Callable

import trio
from starlette.types import ASGIApp, Receive, Scope, Send

from pie_contracts import ErrorCode, PieError
from pie_contracts.bus.limits import MAX_HEADER_BYTES
from pie_contracts.bus.wire import OWNER, Address
from pie_contracts.model import JsonObject
from pie_gateway import outside
from pie_gateway.bridge import RESTARTING, Bridge, Ending
from pie_gateway.http11 import intake_of
from pie_gateway.quota import quota_of
from pie_gateway.socket_messages import error_text, id_of, read_message, token_in
from pie_host_project.roles.tokens import Bearer, read_token

MAX_SOCKETS = 250  # Each takes three of ZeroMQ's 1,023.
MAX_SOCKETS_OF_A_USER = 32
MAX_HELLO_BYTES = 1024 * 1024
_MAX_HELLO_VALUES = 100_000
_HELLO_SECONDS = 10


class SocketRoute:
    """Passes every other request on to `others`."""

    def __init__(self, others: ASGIApp, locate: Callable[[], Address], token: str) -> None:
        self._others = others
        self._locate = locate
        self._token = token
        self._strangers: dict[Ending, None] = {}
        """Those that have shown no token yet, oldest first."""
        self._principals: dict[Ending, str] = {}
        self._bridges: set[Bridge] = set()
        self._closing = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "websocket":
            return await self._others(scope, receive, send)
        await receive()
        if scope["path"] != "/ws":
            return await send({"type": "websocket.close"})
        ending = Ending(_HELLO_SECONDS)
        _limit(scope, ending, MAX_HELLO_BYTES, "Until `hello` has been accepted, a")
        await send({"type": "websocket.accept"})
        try:
            with ending.scope:
                await self._serve(ending, scope, receive, send)
        finally:
            self._strangers.pop(ending, None)
            self._principals.pop(ending, None)
        if close := ending.close:
            await send({"type": "websocket.close", "code": close[0], "reason": close[1]})
            with trio.move_on_after(1):  # To hang up before its answer could reset the connection and lose the reason.
                while (await receive())["type"] != "websocket.disconnect":
                    pass
        return None

    def end_streams(self) -> None:
        self._closing = True
        for ending in (*self._strangers, *self._principals):
            ending.end(RESTARTING)

    def end_when_idle(self, standing: set[str]) -> None:
        """Each ends once its only open calls are of these capabilities, which its client can send again."""
        self._closing = True
        for ending in self._strangers:
            ending.end(RESTARTING)
        for bridge in self._bridges:
            bridge.end_when_idle(standing)

    async def _serve(self, ending: Ending, scope: Scope, receive: Receive, send: Send) -> None:
        if self._closing:
            return ending.end(RESTARTING)
        if len(self._strangers) >= MAX_SOCKETS:
            del self._strangers[oldest := next(iter(self._strangers))]
            oldest.end((1013, f"{MAX_SOCKETS} WebSockets may wait to say `hello`, and this one waited longest."))
        self._strangers[ending] = None
        roles_only = outside.is_from_outside(scope)
        if not (greeting := await self._greeting(receive, send, roles_only)):
            return ending.end(None)
        hello, bearer = greeting
        self._strangers.pop(ending, None)
        principal, quota = bearer.stamp.principal, quota_of(bearer)
        if len(self._principals) >= MAX_SOCKETS:
            return ending.end((1013, f"This host already has {MAX_SOCKETS} WebSockets."))
        if principal != OWNER and list(self._principals.values()).count(principal) >= MAX_SOCKETS_OF_A_USER:
            return ending.end((1013, f"Each user may have {MAX_SOCKETS_OF_A_USER} WebSockets. Close one."))
        self._principals[ending] = principal
        _limit(scope, ending, quota.body_bytes + MAX_HEADER_BYTES, "A")
        self._bridges.add(bridge := Bridge(self._locate(), ending, quota, roles_only))
        try:
            return await bridge.carry(hello, receive, send)
        finally:
            self._bridges.remove(bridge)

    async def _greeting(self, receive: Receive, send: Send, roles_only: bool) -> tuple[bytes, Bearer] | None:
        """The first `hello` with a valid token, or None if the client leaves."""
        while (event := await receive())["type"] == "websocket.receive":
            message: JsonObject = {}
            try:
                message = read_message(event["bytes"], _MAX_HELLO_VALUES)
                if message.get("kind") != "hello":
                    raise PieError(ErrorCode.NOT_ATTACHED, "This host does not know you. Send `hello` first.")
                if roles_only:
                    outside.require_role(token_in(message))
                return event["bytes"], read_token(self._token, token_in(message))
            except PieError as error:
                await send({"type": "websocket.send", "text": error_text(id_of(message, "call"), error)})
        return None


def _limit(scope: Scope, ending: Ending, most_bytes: int, subject: str) -> None:
    intake = intake_of(scope)
    intake.max_length = most_bytes
    intake.on_excess = lambda: ending.end((1009, f"{subject} message may have {most_bytes >> 20} MiB."))
