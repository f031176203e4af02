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
from hypercorn.events import Event, RawData, Updated
from hypercorn.trio.tcp_server import TCPServer
from hypercorn.trio.worker_context import WorkerContext

from pie_gateway.hang_up import HangUp


class Connection(TCPServer):
    def __init__(self, app: Any, config: Config, context: WorkerContext, stream: trio.SocketStream) -> None:
        self._hang_up = HangUp()
        super().__init__(ASGIWrapper(app), config, context, self._hang_up.as_state(), stream)  # type: ignore[arg-type]
        self._socket = socket.fromfd(stream.socket.fileno(), stream.socket.family, stream.socket.type)
        self._socket.setblocking(False)
        self._idle_until = trio.current_time() + config.keep_alive_timeout

    async def run(self) -> None:
        with self._socket:
            await super().run()

    async def protocol_send(self, event: Event) -> None:
        if isinstance(event, Updated):
            self._idle_until = trio.current_time() + self.config.keep_alive_timeout if event.idle else math.inf
            return
        if isinstance(event, RawData) and not self.send_lock.locked():
            with contextlib.suppress(OSError):  # A full buffer or a lost client, which hypercorn's own way deals with.
                event = RawData(event.data[self._socket.send(event.data) if event.data else 0 :])
            if not event.data:
                return
        await super().protocol_send(event)

    async def _close(self) -> None:
        """It runs inside a response's last `send`, which an application may cancel on hearing of the disconnect."""
        with trio.CancelScope(shield=True):
            await super()._close()

    async def _idle_timeout(self) -> None:
        """hypercorn starts this once for the connection, and since it never hears of `Updated`, never again."""
        while trio.current_time() < self._idle_until:
            if not self.context.terminated.is_set():
                with trio.move_on_after(1):
                    await self.context.terminated.wait()
            elif self._idle_until == math.inf:
                await trio.sleep(0.05)
            else:
                break
        with trio.CancelScope(shield=True):
            await self._initiate_server_close()

    async def _read_data(self) -> None:
        try:
            await super()._read_data()
        finally:
            self._hang_up.happen()
            await self.idle_task.stop()
