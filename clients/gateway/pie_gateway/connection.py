"""One HTTP connection: hypercorn's, with fewer trips through the event loop.

hypercorn takes a lock for every write, and starts and stops a task around every request to time the idle connection.
On trio each of those yields several times, and together they cost more than the call that the request carries.
"""

import contextlib
import math
import socket
from typing import Any

import trio
from hypercorn.app_wrappers import ASGIWrapper
from hypercorn.config import Config
from hypercorn.events import Closed, Event, RawData, Updated
from hypercorn.trio.tcp_server import TCPServer
from hypercorn.trio.worker_context import WorkerContext
from starlette.types import Receive, Scope, Send

from pie_gateway.hang_up import HangUp
from pie_gateway.http11 import Http11
from pie_gateway.request_tasks import RequestTasks

READ_SECONDS = 60
"""How long a client may leave a reply, an event or a message half read."""


class Connection(TCPServer):
    def __init__(self, app: Any, config: Config, context: WorkerContext, stream: trio.SocketStream) -> None:
        self._hang_up = HangUp()
        super().__init__(ASGIWrapper(self._serve), config, context, self._hang_up.as_state(), stream)  # type: ignore[arg-type]
        self._app = app
        self._life = trio.CancelScope()
        self._socket = socket.fromfd(stream.socket.fileno(), stream.socket.family, stream.socket.type)
        self._socket.setblocking(False)
        self.idle_until = trio.current_time() + config.keep_alive_timeout

    async def run(self) -> None:
        with self._socket, self._life:
            await super().run()

    def cut(self) -> None:
        """End it now, with whatever serves it."""
        self.stream.socket.close()
        self._life.cancel()

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._app(scope, receive, send)
        if scope["type"] == "websocket":  # hypercorn would wait for ever for room in a queue that nobody reads now.
            self.cut()

    async def protocol_send(self, event: Event) -> None:
        if isinstance(event, Updated):
            self.idle_until = trio.current_time() + self.config.keep_alive_timeout if event.idle else math.inf
            return
        if isinstance(event, RawData) and not self.send_lock.locked():
            with contextlib.suppress(OSError):  # A full buffer or a lost client, which the slow way deals with.
                event = RawData(event.data[self._socket.send(event.data) if event.data else 0 :])
            if not event.data:
                return
        await (self._send_slowly(event.data) if isinstance(event, RawData) else super().protocol_send(event))

    async def _send_slowly(self, data: bytes) -> None:
        try:
            async with self.send_lock:
                with trio.move_on_after(READ_SECONDS, shield=True):  # Half a message would spoil all that follow.
                    await self.stream.send_all(data)
                    return
            self.cut()
        except (trio.BrokenResourceError, trio.ClosedResourceError):
            await self.protocol.handle(Closed())

    async def _close(self) -> None:
        """It runs inside a response's last `send`, which an application may cancel on hearing of the disconnect."""
        with trio.CancelScope(shield=True):
            await super()._close()

    async def _idle_timeout(self) -> None:
        """hypercorn starts this once for the connection, and since it never hears of `Updated`, never again."""
        while trio.current_time() < self.idle_until:
            if not self.context.terminated.is_set():
                with trio.move_on_at(min(self.idle_until, trio.current_time() + self.config.keep_alive_timeout)):
                    await self.context.terminated.wait()
            elif self.idle_until == math.inf:
                await trio.sleep(0.05)
            else:
                break
        with trio.CancelScope(shield=True):
            await self._initiate_server_close()

    async def _read_data(self) -> None:
        chosen = self.protocol
        chosen.protocol = http11 = Http11(
            self.app,
            self.config,
            self.context,
            RequestTasks(chosen.task_group),
            chosen.state,
            False,
            chosen.client,
            chosen.server,
            chosen.send,
        )
        http11.cut = self.cut
        try:
            await super()._read_data()
        finally:
            self._hang_up.happen()
            await self.idle_task.stop()
