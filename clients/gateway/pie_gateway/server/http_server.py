"""Starting and stopping uvicorn from trio."""

import socket
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

import trio
import uvicorn
from starlette.types import ASGIApp

from pie_gateway.server.guest_loop import GuestLoop
from pie_gateway.server.protocols import MAX_IDLE_SECONDS, HttpProtocol, WebSocketProtocol
from pie_gateway.server.trio_bridge import bridge_to_trio
from pie_host_process.tasks import background


class _Uvicorn(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """They are the worker's to handle."""
        yield


class HttpServer:
    """uvicorn, on an asyncio loop inside trio. Get one from `serving`."""

    def __init__(self, app: ASGIApp, listener: socket.socket, loop: GuestLoop) -> None:
        config = uvicorn.Config(
            app,
            http=HttpProtocol,
            ws=WebSocketProtocol,
            ws_max_size=sys.maxsize,  # `MessageLimit` decides.
            ws_per_message_deflate=False,  # A compressed message is inflated before it can be measured.
            ws_ping_interval=None,
            timeout_keep_alive=MAX_IDLE_SECONDS,
            lifespan="off",
            proxy_headers=False,
            server_header=False,
            date_header=False,
            log_config=None,
            log_level="error",
            access_log=False,
        )
        self._server, self._listener, self._loop = _Uvicorn(config), listener, loop

    @classmethod
    @asynccontextmanager
    async def serving(cls, app: ASGIApp, listener: socket.socket) -> AsyncIterator["HttpServer"]:
        """Requests that are still in hand when the block ends are cancelled."""
        async with GuestLoop.running() as loop, background() as nursery:
            server = cls(bridge_to_trio(app, loop, nursery), listener, loop)
            await nursery.start(server._serve)
            yield server

    def stop_accepting(self) -> None:
        """Give the port up. Open connections are still served."""
        self._loop.call_soon(self._server.servers[0].close)
        self._loop.step()

    async def finish_requests(self) -> None:
        """After `stop_accepting`: close each connection when it has no request, and wait for all of them."""
        if self._server.server_state.connections or self._server.server_state.tasks:  # It takes 0.1 s at least.
            await self._loop.wait_for(self._loop.start(self._server.shutdown()))

    async def _serve(self, task_status: trio.TaskStatus[None]) -> None:
        serving = self._loop.start(self._server.serve([self._listener]))
        if self._server.started:  # It waits for nothing on the way there.
            task_status.started()
        await self._loop.wait_for(serving)
