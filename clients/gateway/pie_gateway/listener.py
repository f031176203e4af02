"""The gateway's port, from binding it to handing it over."""

import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import trio

from pie_contracts import ErrorCode, PieError
from pie_contracts.host.catalog import Manifest
from pie_contracts.host.confirmations import AttendConfirmations
from pie_gateway.access.bodies import BodyLimiter
from pie_gateway.access.guard import AuthMiddleware
from pie_gateway.access.revocation import RevocationWatcher
from pie_gateway.http.mcp_route import McpRoute
from pie_gateway.http.routes import Routes
from pie_gateway.server.http_server import HttpServer
from pie_gateway.websocket.ws_route import SocketRoute
from pie_host_process.tasks import background
from pie_host_project.roles.revocations import Revocations
from pie_sdk import Context
from pie_sdk.bus.peer import Peer
from pie_sdk.client import peer_of
from pie_sdk.worker import finish_if_replaced

_SHUTDOWN_SECONDS = 4
_RECONNECT_SECONDS = 5


def _bind(port: int | None, required: bool) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port or 0))
    except OSError as error:
        if required or not port:
            cause = f"Cannot listen on port {port}: {error.strerror.partition(' (')[0] if error.strerror else error}."
            raise PieError(ErrorCode.HOST_UNAVAILABLE, f"{cause} Give another --port, or none.") from None
    return _bind(None, required=True)


@asynccontextmanager
async def listening(context: Context) -> AsyncIterator[None]:
    peer = peer_of(context)
    welcome = await peer.attached()
    routes = Routes(peer, welcome)
    listener = _bind(welcome.port, welcome.port_required)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Or a body waits 40 ms behind its headers.
    peer.send_hello(port=(port := listener.getsockname()[1]))

    async def finish_requests() -> None:
        """Streams end, and their clients connect to the successor. Calls finish here."""
        await _hold_questions_open(context)
        end_streams()
        manifest = Manifest.model_validate(await context.call("manifest"))
        sockets.end_when_idle({each.name for each in manifest.capabilities if each.standing})
        await server.finish_requests()

    def end_streams() -> None:
        routes.end_streams()
        mcp.end_streams()

    async with background() as services:
        mcp = McpRoute(routes.application, context, services)
        sockets = SocketRoute(mcp, peer.locate, peer.hello.token)
        revocation = RevocationWatcher(Revocations(context.state))
        services.start_soon(revocation.follow, context)
        app = BodyLimiter(AuthMiddleware(sockets, peer.hello.token, revocation))
        async with HttpServer.serving(app, listener) as server:
            async with routes.dialect.discovery_entry(port):
                yield
            server.stop_accepting()
            # The successor may have the port now. Requests in hand are still answered: one may be for this restart.
            peer.send_hello(serving=False)
            with suppress(PieError):  # The host is stopping after all.
                await finish_if_replaced(context, finish_requests)
            sockets.end_streams()
            end_streams()
            services.start_soon(_fail_remaining_calls, peer)
            with trio.move_on_after(_SHUTDOWN_SECONDS):
                await server.finish_requests()


async def _hold_questions_open(context: Context) -> None:
    """Keep confirmations open while the person's client connects again, or they would count as refused."""
    with trio.CancelScope() as attending:
        await context.call(
            "person_attend",
            AttendConfirmations(grace_seconds=_RECONNECT_SECONDS),
            on_progress=lambda _: attending.cancel(),
        )


async def _fail_remaining_calls(peer: Peer) -> None:
    """Fail the calls in hand just before their connections are cut, so that their clients get a reason."""
    await trio.sleep(_SHUTDOWN_SECONDS - 1)
    advice = "If it had an idempotency key, send it again for its answer."
    peer.give_up(PieError(ErrorCode.HOST_UNAVAILABLE, f"The gateway stopped before it had ended. {advice}"))
