"""Starting and stopping uvicorn from trio."""

import asyncio
import socket
import sys
from collections.abc import AsyncIterator
from concurrent.futures import Future
from contextlib import asynccontextmanager

import trio
import uvicorn
from starlette.types import ASGIApp

from pie_gateway.server.protocols import MAX_IDLE_SECONDS, HttpProtocol, WebSocketProtocol
from pie_gateway.server.trio_bridge import bridge_to_trio, result_of
from pie_host_process.event_loop import AwakeClock
from pie_host_process.tasks import background


class UvicornThread:
    """uvicorn, on an asyncio loop in a second thread. Get one from `serving`."""

    def __init__(self, app: ASGIApp, listener: socket.socket) -> None:
        config = uvicorn.Config(
            app,
            http=HttpProtocol,
            ws=WebSocketProtocol,
            ws_max_size=sys.maxsize,  # `MessageLimit` decides.
            ws_per_message_deflate=False,  # A compressed message is inflated before it can be measured.
            ws_ping_interval=None,
            timeout_keep_alive=MAX_IDLE_SECONDS,
            callback_notify=self._check_listener,
            timeout_notify=0,
            lifespan="off",
            proxy_headers=False,
            server_header=False,
            date_header=False,
            log_config=None,
            log_level="error",
            access_log=False,
        )
        self._server, self._listener = uvicorn.Server(config), listener
        self._started, self._stopped = Future[asyncio.AbstractEventLoop](), Future[None]()

    @classmethod
    @asynccontextmanager
    async def serving(cls, app: ASGIApp, listener: socket.socket) -> AsyncIterator["UvicornThread"]:
        """Requests that are still in hand when the block ends are cancelled."""
        async with background() as nursery:
            server = cls(bridge_to_trio(app, nursery), listener)
            nursery.start_soon(trio.to_thread.run_sync, lambda: asyncio.run(server._serve()))
            try:
                await result_of(server._started)
                yield server
            finally:
                server._stopped.set_result(None)

    async def stop_accepting(self) -> None:
        """Give the port up. Open connections are still served."""

        async def close() -> None:
            self._server.config.callback_notify = None
            self._server.servers[0].close()

        await result_of(asyncio.run_coroutine_threadsafe(close(), self._started.result()))

    async def finish_requests(self) -> None:
        """After `stop_accepting`: close each connection when it has no request, and wait for all of them."""
        if self._server.server_state.connections or self._server.server_state.tasks:  # It takes 0.1 s at least.
            await result_of(asyncio.run_coroutine_threadsafe(self._server.shutdown(), self._started.result()))

    async def _serve(self) -> None:
        loop = asyncio.get_running_loop()
        loop.time = AwakeClock().current_time  # type: ignore[method-assign]
        serving = asyncio.create_task(self._server.serve([self._listener]))
        while not (self._server.started or serving.done()):  # noqa: ASYNC110
            await asyncio.sleep(0)
        self._started.set_result(loop)
        await asyncio.wait([serving, asyncio.wrap_future(self._stopped)], return_when=asyncio.FIRST_COMPLETED)
        if serving.done():
            serving.result()

    async def _check_listener(self) -> None:
        """On Windows, asyncio closes a listener when one accept fails. Then the gateway fails, and is replaced."""
        if self._listener.fileno() < 0:
            raise OSError("The gateway's port was closed.")
