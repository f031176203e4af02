"""An asyncio transport on a socket that trio waits for."""

import asyncio
import socket
from collections.abc import Callable

import trio

from pie_host_process.tasks import Changes

MAX_WRITE_SECONDS = 60
"""How long a client may leave a reply, an event or a message half read."""
_READ_BYTES = 64 * 1024


class SocketTransport(asyncio.Transport):
    """Buffers what a protocol writes until `flush`. Its owner reads for the protocol, and does the flow control."""

    def __init__(self, client: socket.socket, on_close: Callable[[], object]) -> None:
        super().__init__()
        self._socket = client
        self._on_close = on_close
        self._protocol = asyncio.BaseProtocol()
        self._buffer = bytearray()
        self._blocked = self._closing = False
        self._changes = Changes()

    def set_protocol(self, protocol: asyncio.BaseProtocol) -> None:
        self._protocol = protocol

    def get_protocol(self) -> asyncio.BaseProtocol:
        return self._protocol

    def pause_reading(self) -> None:
        """Nothing to do, since a protocol is given data only on demand."""

    resume_reading = pause_reading

    def write(self, data: bytes | bytearray | memoryview) -> None:
        if not self._closing:
            self._buffer += data

    def get_write_buffer_size(self) -> int:
        return len(self._buffer)

    def is_closing(self) -> bool:
        return self._closing

    def close(self) -> None:
        if not self._closing:
            self._closing = True
            self._on_close()
            self._changes.announce()

    def abort(self) -> None:
        self._buffer.clear()
        self.flush()
        self.close()

    def flush(self) -> None:
        """Send what the socket takes now. `write_until_closed` sends the rest."""
        try:
            if self._buffer:
                del self._buffer[: self._socket.send(self._buffer)]
        except BlockingIOError:
            pass
        except OSError:
            self.abort()
        if self._blocked != bool(self._buffer):
            self._blocked = not self._blocked
            self._changes.announce()

    async def drain(self) -> None:
        """Wait until the socket has taken all that was flushed."""
        while self._blocked:
            await self._changes.next()

    async def write_until_closed(self) -> None:
        """Returns when it is closed and all is sent, or when the client has been too slow to read."""
        while self._buffer or not self._closing:
            await self._changes.until(lambda: self._blocked or self._closing)
            with trio.move_on_after(MAX_WRITE_SECONDS) as timeout:
                while self._buffer:
                    await trio.lowlevel.wait_writable(self._socket)
                    self.flush()
            if timeout.cancelled_caught:
                self.abort()

    async def read(self) -> bytes:
        """The next bytes from the client, or none once it has left."""
        while True:
            await trio.lowlevel.wait_readable(self._socket)
            try:
                return self._socket.recv(_READ_BYTES)
            except BlockingIOError:
                continue
            except OSError:
                return b""
