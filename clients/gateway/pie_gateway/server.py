"""The gateway's port, from binding it to handing it over."""

import logging
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial

import trio
from hypercorn.config import Config
from hypercorn.trio.worker_context import WorkerContext

from pie_contracts import ErrorCode, PieError
from pie_contracts.host.status import Attend, Manifest
from pie_gateway.bodies import WholeRequests
from pie_gateway.connection import Connection
from pie_gateway.crowd import Crowd, turn_away
from pie_gateway.guard import Guard
from pie_gateway.http11 import MAX_HEAD_BYTES
from pie_gateway.mcp_route import McpRoute
from pie_gateway.role_requests import RoleRequests
from pie_gateway.routes import Routes
from pie_gateway.socket_route import SocketRoute
from pie_host_process.tasks import Changes, background
from pie_host_project.roles.revocations import Revocations
from pie_sdk import Context
from pie_sdk.bus.peer import Peer
from pie_sdk.client import peer_of
from pie_sdk.worker import finish_if_replaced

log = logging.getLogger(__name__)

_GOODBYE_SECONDS = 4
_RECONNECT_SECONDS = 5


class _Config(Config):
    errorlog = log
    keep_alive_timeout = 75  # Longer than clients keep theirs, or a request can cross our closing of its connection.
    keep_alive_max_requests = 1 << 30
    h11_max_incomplete_size = MAX_HEAD_BYTES
    include_server_header = include_date_header = False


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
    config, shared, crowd = _Config(), WorkerContext(max_requests=None), Crowd()
    listener = trio.SocketListener(trio.socket.from_stdlib_socket(_bind(welcome.port, welcome.port_required)))
    open_streams: set[trio.SocketStream] = set()
    ended = Changes()
    peer.say(port=listener.socket.getsockname()[1])

    async def serve(stream: trio.SocketStream) -> None:
        open_streams.add(stream)
        try:
            await (crowd.serve(Connection(app, config, shared, stream)) if crowd.make_room() else turn_away(stream))
        except Exception:  # One client's trouble is not the others'.
            log.exception("A connection failed.")
        finally:
            open_streams.remove(stream)
            ended.announce()

    async def see_out() -> None:
        """Streams end, and their clients connect to the successor. Calls finish here."""
        await _hold_questions_open(context)
        await end_streams()
        manifest = Manifest.model_validate(await context.call("manifest"))
        sockets.end_when_idle({each.name for each in manifest.capabilities if each.standing})
        await ended.until(lambda: not open_streams)

    async def end_streams() -> None:
        routes.end_streams()
        mcp.end_streams()
        await shared.terminated.set()

    async with background() as services, trio.open_nursery() as connections:
        mcp = McpRoute(routes.application(), context, services)
        sockets = SocketRoute(mcp, peer.locate, peer.hello.token)
        role_requests = RoleRequests(Revocations(context.state))
        services.start_soon(role_requests.follow, context)
        app = WholeRequests(Guard(sockets, peer.hello.token, role_requests))
        async with background() as accepting:
            await accepting.start(partial(trio.serve_listeners, serve, [listener], handler_nursery=connections))
            yield
        # The successor may have the port now. Requests in hand are still answered: one may be for this very restart.
        peer.say(serving=False)
        with suppress(PieError):  # The host is stopping after all.
            await finish_if_replaced(context, see_out)
        sockets.end_streams()
        await end_streams()
        connections.cancel_scope.relative_deadline = _GOODBYE_SECONDS
        services.start_soon(_answer_the_rest, peer)


async def _hold_questions_open(context: Context) -> None:
    """Or a confirmation would count as refused while the person's client connects again."""
    with trio.CancelScope() as attending:
        await context.call(
            "person_attend", Attend(grace_seconds=_RECONNECT_SECONDS), on_progress=lambda _: attending.cancel()
        )


async def _answer_the_rest(peer: Peer) -> None:
    """A request that is cut off would get hypercorn's 500, which has no body."""
    await trio.sleep(_GOODBYE_SECONDS - 1)
    advice = "If it had an idempotency key, send it again for its answer."
    peer.give_up(PieError(ErrorCode.HOST_UNAVAILABLE, f"The gateway stopped before it had ended. {advice}"))
