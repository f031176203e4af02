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
from pie_gateway.server.trio_bridge import on_trio, result_of
from pie_host_process.event_loop import AwakeClock
from pie_host_process.tasks import background


class HttpServer:
    """uvicorn, on an asyncio loop in a second thread. Get one from `serving`."""

    def __init__(self, app: ASGIApp) -> None:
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
        self._server = uvicorn.Server(config)
        self._loop = asyncio.new_event_loop()
        self._loop.time = AwakeClock().current_time  # type: ignore[method-assign]

    @classmethod
    @asynccontextmanager
    async def serving(cls, app: ASGIApp, listener: socket.socket) -> AsyncIterator["HttpServer"]:
        """Requests that are still in hand when the block ends are cancelled."""
        stop = Future[None]()
        async with background() as nursery:
            server = cls(on_trio(app, nursery))
            nursery.start_soon(trio.to_thread.run_sync, server._run, listener, stop)
            try:
                yield server
            finally:
                stop.set_result(None)

    async def stop_accepting(self) -> None:
        """Give the port up. Open connections are still served."""

        async def close() -> None:
            while not self._server.started:  # noqa: ASYNC110
                await asyncio.sleep(0.01)
            for each in self._server.servers:
                each.close()

        await result_of(asyncio.run_coroutine_threadsafe(close(), self._loop))

    async def finish_requests(self) -> None:
        """Close each connection when it has no request, and wait for all of them."""
        if self._server.server_state.connections or self._server.server_state.tasks:  # It takes 0.1 s at least.
            await result_of(asyncio.run_coroutine_threadsafe(self._server.shutdown(), self._loop))

    def _run(self, listener: socket.socket, stop: Future[None]) -> None:
        async def serve() -> None:
            serving = asyncio.create_task(self._server.serve([listener]))
            await asyncio.wait([serving, asyncio.wrap_future(stop)], return_when=asyncio.FIRST_COMPLETED)
            if serving.done():
                serving.result()

        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(serve())
