"""MCP over streamable HTTP, with sessions that outlast the process.

Revisions until 2025-11-25 have sessions. The SDK answers 404 to one that it does not know, and the official clients do
not then open another. So a session's id holds all that we need from its handshake, and any gateway can take it up.
"""

import logging
import re
import secrets
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial

import trio
from mcp import types
from mcp.server.connection import Connection
from mcp.server.runner import serve_connection
from mcp.server.streamable_http import MCP_SESSION_ID_HEADER, StreamableHTTPServerTransport
from mcp.server.streamable_http_manager import DEFAULT_SESSION_IDLE_TIMEOUT, StreamableHTTPSessionManager
from mcp.shared.inbound import MCP_PROTOCOL_VERSION_HEADER
from mcp.shared.jsonrpc_dispatcher import JSONRPCDispatcher
from mcp.shared.transport_context import TransportContext
from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS
from pydantic import ValidationError
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.types import Message, Receive, Scope, Send

from pie_contracts import ErrorCode, PieError
from pie_contracts.bus.limits import MAX_BODY_BYTES
from pie_contracts.errors import explain
from pie_host_process.tasks import background
from pie_mcp_server.limits import check_message, refusal_of
from pie_mcp_server.server import ToolServer
from pie_mcp_server.translation import shows_forms
from pie_sdk import Client

log = logging.getLogger(__name__)

_SESSION_ID = re.compile(r"[0-9a-f]{32}-(forms|plain)")
_MAX_ENDED_SESSIONS = 1000
_MAX_SESSIONS = 1000
_STATUSES: dict[str, int] = {ErrorCode.TOO_LARGE: 413, ErrorCode.RATE_LIMITED: 429}


@dataclass
class _McpSession:
    """The SDK's objects for one open session."""

    transport: StreamableHTTPServerTransport
    connection: Connection


class HttpServer:
    """An ASGI application. Whoever mounts it checks the token, Host and Origin, and the size of a body."""

    def __init__(self, client: Client, nursery: trio.Nursery) -> None:
        self._nursery = nursery
        self._server = ToolServer(client, nursery)
        self._sessionless = StreamableHTTPSessionManager(
            self._server.mcp, stateless=True, max_request_body_size=MAX_BODY_BYTES
        )
        self._sessions: dict[str, _McpSession] = {}
        """The one that was used longest ago comes first."""
        self._ended: deque[str] = deque(maxlen=_MAX_ENDED_SESSIONS)
        self._opening = trio.Lock()

    @classmethod
    @asynccontextmanager
    async def running(cls, client: Client) -> AsyncIterator["HttpServer"]:
        async with background() as nursery:
            server = cls(client, nursery)
            async with server._sessionless.run():
                yield server

    def end_streams(self) -> None:
        """End the streams that wait for list changes, which would never end by themselves."""
        self._server.end_subscriptions()
        for session in self._sessions.values():
            session.transport.close_standalone_sse_stream()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, body = Request(scope, receive), b""
        try:
            check_message(body := await request.body())
        except PieError as error:
            refusal = refusal_of(body, error).model_dump(by_alias=True)
            return await JSONResponse(refusal, _STATUSES.get(error.code, 400))(scope, receive, send)
        except ClientDisconnect:
            return None
        if _revision(request) in HANDSHAKE_PROTOCOL_VERSIONS:
            return await self._serve_in_session(request, body, _replaying(body, receive), send)
        return await self._sessionless.handle_request(scope, _replaying(body, receive), send)

    async def _serve_in_session(self, request: Request, body: bytes, receive: Receive, send: Send) -> None:
        scope = request.scope
        if (session_id := request.headers.get(MCP_SESSION_ID_HEADER)) is None:
            try:
                session_id = _new_session_id(body)
            except ValidationError as error:
                problem = f"A request without Mcp-Session-Id must be `initialize`: {explain(error)}"
                return await _refusal(400, problem)(scope, receive, send)
        if not _SESSION_ID.fullmatch(session_id) or session_id in self._ended:
            return await _refusal(404, "There is no such session. Send `initialize` again.")(scope, receive, send)
        async with self._opening:
            if not (session := self._sessions.pop(session_id, None)):
                self._make_room()
                session = await self._nursery.start(self._run_session, session_id, _revision(request))
            self._sessions[session_id] = session
        if request.method == "GET":
            return await self._stream_changes(session, scope, receive, send)
        await session.transport.handle_request(scope, receive, send)
        if session.transport.is_terminated:
            self._ended.append(session_id)
        return None

    def _make_room(self) -> None:
        if len(self._sessions) >= _MAX_SESSIONS:
            idle_scope = self._sessions.pop(next(iter(self._sessions))).transport.idle_scope
            assert idle_scope
            idle_scope.cancel()

    async def _run_session(self, session_id: str, revision: str, task_status: trio.TaskStatus[_McpSession]) -> None:
        """Until the client ends it, or it has been idle for long. An idle one can be taken up again."""
        transport = StreamableHTTPServerTransport(session_id, idle_timeout=DEFAULT_SESSION_IDLE_TIMEOUT)
        async with transport.connect() as (incoming, outgoing):
            dispatcher = JSONRPCDispatcher[TransportContext](
                incoming, outgoing, inline_methods=frozenset({"initialize"})
            )
            capabilities: dict[str, object] = {"elicitation": {}} if session_id.endswith("forms") else {}
            connection = Connection.from_envelope(revision, None, capabilities, outbound=dispatcher)
            task_status.started(session := _McpSession(transport, connection))
            assert transport.idle_scope
            try:
                with transport.idle_scope:
                    await serve_connection(
                        self._server.mcp,
                        dispatcher,
                        connection=connection,
                        lifespan_state={},
                        init_options=self._server.handshake,
                    )
            except Exception:  # One client's trouble is not the others'.
                log.exception("An MCP session failed.")
            finally:
                if self._sessions.get(session_id) is session:
                    del self._sessions[session_id]

    async def _stream_changes(self, session: _McpSession, scope: Scope, receive: Receive, send: Send) -> None:
        announce = partial(session.connection.notify, "notifications/tools/list_changed", None)
        async with background() as following:

            async def follow() -> None:
                await following.start(self._server.follow_tools, announce)
                await announce()  # The list may have changed while the client had no stream.

            async def follow_once_open(message: Message) -> None:
                await send(message)
                if message["type"] == "http.response.start" and message["status"] == 200:
                    following.start_soon(follow)

            await session.transport.handle_request(scope, receive, follow_once_open)


def _revision(request: Request) -> str:
    return request.headers.get(MCP_PROTOCOL_VERSION_HEADER, types.DEFAULT_NEGOTIATED_VERSION)


def _new_session_id(body: bytes) -> str:
    capabilities = types.InitializeRequest.model_validate_json(body).params.capabilities
    return f"{secrets.token_hex(16)}-{'forms' if shows_forms(capabilities) else 'plain'}"


def _replaying(body: bytes, receive: Receive) -> Receive:
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay


def _refusal(status: int, message: str) -> Response:
    error = {"code": types.INVALID_REQUEST, "message": message}
    return JSONResponse({"jsonrpc": "2.0", "id": None, "error": error}, status)
