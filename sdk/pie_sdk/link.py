"""A ZeroMQ socket on trio."""

import contextlib
import secrets
from collections.abc import Callable
from typing import NoReturn

import trio
import zmq
from zmq.backend import Socket as RawSocket

from pie_contracts.wire import Address

# Plain ints and the raw methods: pyzmq's enums and wrappers cost more than the work that they wrap.
_EVENTS, _POLLIN, _RCVMORE = int(zmq.EVENTS), int(zmq.POLLIN), int(zmq.RCVMORE)
_NOBLOCK, _MORE = int(zmq.NOBLOCK), int(zmq.NOBLOCK | zmq.SNDMORE)
_send, _receive, _get = RawSocket.send, RawSocket.recv, RawSocket.get

_BATCH = 64

Receiver = Callable[[list[bytes]], None]


class Link:
    """One task reads. Any task may send, and sending never waits."""

    def __init__(self, socket: "zmq.Socket[bytes]") -> None:
        self.socket = socket
        self._parked: trio.CancelScope | None = None

    def send(self, *frames: bytes) -> None:
        """Raises `zmq.ZMQError` if a ROUTER's peer has gone or its queue is full."""
        socket = self.socket
        try:
            for frame in frames[:-1]:
                _send(socket, frame, _MORE)
            _send(socket, frames[-1], _NOBLOCK)
        finally:
            # The socket's descriptor signals edges, and a send can swallow the one that the reader is waiting for.
            if self._parked is not None and self._readable():
                self._parked.cancel()
                self._parked = None

    def _readable(self) -> bool:
        events: int = _get(self.socket, _EVENTS)  # type: ignore[assignment]
        return bool(events & _POLLIN)

    def drain(self, receive: Receiver) -> bool:
        """Hand over one batch of waiting messages. True if there may be more."""
        socket = self.socket
        for _ in range(_BATCH):
            try:
                frames = [_receive(socket, _NOBLOCK)]
            except zmq.Again:
                return False
            while _get(socket, _RCVMORE):
                frames.append(_receive(socket, _NOBLOCK))
            receive(frames)
        return True

    async def read(self, receive: Receiver) -> NoReturn:
        descriptor = self.socket.fileno()
        while True:
            with trio.CancelScope() as scope:  # Made anew only after a sender has used it to wake us.
                while True:
                    self._parked = None
                    if self.drain(receive):
                        await trio.lowlevel.checkpoint()
                    else:
                        self._parked = scope
                        await trio.lowlevel.wait_readable(descriptor)


class Dialled(Link):
    """One connection to a kernel. It is never reused, so nothing that it has queued reaches a later kernel."""

    def __init__(self, address: Address) -> None:
        context: zmq.Context[zmq.Socket[bytes]] = zmq.Context.instance()
        super().__init__(context.socket(zmq.DEALER))
        self.socket.sndhwm = 0
        if address.server_key:
            self.socket.curve_publickey, self.socket.curve_secretkey = zmq.curve_keypair()
            self.socket.curve_serverkey = address.server_key.encode()
        # pyzmq's default name is made from the descriptor, which a later socket may be given before the name is free.
        name = f"inproc://monitor-{secrets.token_hex(8)}"
        self._monitor = Link(self.socket.get_monitor_socket(zmq.EVENT_DISCONNECTED, name))
        self.socket.connect(address.endpoint)

    async def read_until_lost(self, receive: Receiver) -> None:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self.read, receive)
            nursery.start_soon(self._monitor.read, lambda _: nursery.cancel_scope.cancel())
        while self.drain(receive):
            pass

    def close(self, linger_ms: int) -> None:
        with contextlib.suppress(zmq.ZMQError):
            self.socket.disable_monitor()
        self._monitor.socket.close(0)
        self.socket.close(linger_ms)
