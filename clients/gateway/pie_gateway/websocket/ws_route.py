"""/ws: the bus's own messages as JSON. Each WebSocket is a peer of its own, so the kernel checks it like any other.

Nothing reaches the kernel, and only a small message is taken, until a `hello` has shown a valid token.
"""

from collections.abc import Callable
from functools import partial

from starlette.types import ASGIApp, Receive, Scope, Send

from pie_contracts import ErrorCode, JsonObject, PieError
from pie_contracts.bus.limits import MAX_HEADER_BYTES
from pie_contracts.bus.wire import OWNER, Address
from pie_gateway.access.guard import is_roles_only, require_role
from pie_gateway.access.quota import quota_of
from pie_gateway.server.protocols import MessageLimit
from pie_gateway.websocket.bridge import RESTARTING, BusBridge, CloseScope
from pie_gateway.websocket.messages import error_text, id_of, read_message, token_in
from pie_host_project.roles.tokens import Bearer, read_token

MAX_SOCKETS = 250  # Each takes three of ZeroMQ's 1,023.
MAX_SOCKETS_PER_USER = 32
MAX_HELLO_BYTES = 1024 * 1024
_MAX_HELLO_VALUES = 100_000
_MAX_HELLO_SECONDS = 10


class SocketRoute:
    """Middleware that serves /ws within the limits on WebSockets, and passes HTTP requests on to `others`."""

    def __init__(self, others: ASGIApp, locate: Callable[[], Address], token: str) -> None:
        self._others = others
        self._locate = locate
        self._token = token
        self._unauthenticated: dict[CloseScope, None] = {}
        """The WebSockets that have sent no valid token yet, oldest first."""
        self._principals: dict[BusBridge, str] = {}
        self._closing = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "websocket":
            return await self._others(scope, receive, send)
        await receive()
        if scope["path"] != "/ws":
            return await send({"type": "websocket.close"})
        closer = CloseScope(_MAX_HELLO_SECONDS)
        _limit(scope, closer, MAX_HELLO_BYTES, "Until `hello` has been accepted, a")
        await send({"type": "websocket.accept"})
        try:
            with closer.scope:
                await self._serve(closer, scope, receive, send)
        finally:
            self._unauthenticated.pop(closer, None)
        if close := closer.close:
            await send({"type": "websocket.close", "code": close[0], "reason": close[1]})
        return None

    def end_streams(self) -> None:
        self._closing = True
        for closer in (*self._unauthenticated, *(bridge.closer for bridge in self._principals)):
            closer.end(RESTARTING)

    def end_when_idle(self, standing: set[str]) -> None:
        """Each ends once its only open calls are of these capabilities, which its client can send again."""
        self._closing = True
        for closer in self._unauthenticated:
            closer.end(RESTARTING)
        for bridge in self._principals:
            bridge.end_when_idle(standing)

    async def _serve(self, closer: CloseScope, scope: Scope, receive: Receive, send: Send) -> None:
        if self._closing:
            return closer.end(RESTARTING)
        if len(self._unauthenticated) >= MAX_SOCKETS:
            del self._unauthenticated[oldest := next(iter(self._unauthenticated))]
            oldest.end((1013, f"{MAX_SOCKETS} WebSockets may wait to say `hello`, and this one waited longest."))
        self._unauthenticated[closer] = None
        roles_only = is_roles_only(scope)
        if not (greeting := await self._wait_for_hello(receive, send, roles_only)):
            return closer.end(None)
        hello, bearer = greeting
        self._unauthenticated.pop(closer, None)
        principal, quota = bearer.stamp.principal, quota_of(bearer)
        if len(self._principals) >= MAX_SOCKETS:
            return closer.end((1013, f"This host already has {MAX_SOCKETS} WebSockets."))
        if principal != OWNER and list(self._principals.values()).count(principal) >= MAX_SOCKETS_PER_USER:
            return closer.end((1013, f"Each user may have {MAX_SOCKETS_PER_USER} WebSockets. Close one."))
        _limit(scope, closer, quota.body_bytes + MAX_HEADER_BYTES, "A")
        bridge = BusBridge(self._locate(), closer, quota, roles_only)
        self._principals[bridge] = principal
        try:
            return await bridge.carry(hello, receive, send)
        finally:
            del self._principals[bridge]

    async def _wait_for_hello(self, receive: Receive, send: Send, roles_only: bool) -> tuple[bytes, Bearer] | None:
        """The first `hello` with a valid token, or None if the client leaves."""
        while (event := await receive())["type"] == "websocket.receive":
            message: JsonObject = {}
            try:
                message = read_message(event["bytes"], _MAX_HELLO_VALUES)
                if message.get("kind") != "hello":
                    raise PieError(ErrorCode.NOT_ATTACHED, "This host does not know you. Send `hello` first.")
                if roles_only:
                    require_role(token_in(message))
                return event["bytes"], read_token(self._token, token_in(message))
            except PieError as error:
                await send({"type": "websocket.send", "text": error_text(id_of(message, "call"), error)})
        return None


def _limit(scope: Scope, closer: CloseScope, max_bytes: int, subject: str) -> None:
    limit: MessageLimit = scope["state"]["message_limit"]
    close = 1009, f"{subject} message may have {max_bytes >> 20} MiB."
    limit.on_excess = partial(closer.end, close)
    limit.max_bytes = max_bytes
