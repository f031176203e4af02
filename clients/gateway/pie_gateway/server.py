"""The gateway's port, from binding it to handing it over."""

import logging
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

import hypercorn
import hypercorn.trio
import trio
from hypercorn.config import Sockets

from pie_contracts import ErrorCode, PieError
from pie_gateway.guard import Guard
from pie_gateway.routes import Routes
from pie_sdk import Context
from pie_sdk.client import peer_of


class _Config(hypercorn.Config):
    graceful_timeout = 4
    errorlog = logging.getLogger("hypercorn")
    keep_alive_max_requests = 1 << 30
    include_server_header = False

    def __init__(self, listener: socket.socket) -> None:
        self._listener = listener

    def create_sockets(self) -> Sockets:
        return Sockets(secure_sockets=[], insecure_sockets=[self._listener], quic_sockets=[])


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
    routes = Routes(context, peer, welcome)
    app: Any = Guard(routes.application(), peer.hello.token)
    listener = _bind(welcome.port, welcome.port_required)
    peer.say(port=listener.getsockname()[1])
    stop = trio.Event()
    async with trio.open_nursery() as nursery:
        await nursery.start(partial(hypercorn.trio.serve, app, _Config(listener), shutdown_trigger=stop.wait))
        yield
        stop.set()
        routes.end_streams()
        while listener.fileno() != -1:  # hypercorn closes it within a few turns of the loop, and does not say when.
            await trio.lowlevel.checkpoint()
        # The successor may have the port now. Requests in hand are still answered: one may be for this very restart.
        peer.say(serving=False)
