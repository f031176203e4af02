"""A ZeroMQ socket on trio."""

import contextlib
import secrets
import sys
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import NoReturn

import trio
import zmq
from zmq.backend import Socket as RawSocket

from pie_contracts import ErrorCode, PieError
from pie_contracts.bus.wire import Address
from pie_host_process.tasks import Changes, background

# Plain ints and the raw methods: pyzmq's enums and wrappers cost more than the work that they wrap.
_EVENTS, _POLLIN, _RCVMORE = int(zmq.EVENTS), int(zmq.POLLIN), int(zmq.RCVMORE)
_NOBLOCK, _MORE = int(zmq.NOBLOCK), int(zmq.NOBLOCK | zmq.SNDMORE)
_send, _receive, _get = RawSocket.send, RawSocket.recv, RawSocket.get

_BATCH = 64
_ENDINGS = zmq.EVENT_DISCONNECTED | zmq.EVENT_HANDSHAKE_FAILED_NO_DETAIL | zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL
_BUSY = 8
"""So many messages in one turn of the reader mean that more are about to be sent."""

Frames = Sequence[bytes]
Receiver = Callable[[list[bytes]], None]


class TrioSocket:
    """A ZeroMQ socket with one reader. Any task may send, and sending never waits.

    Each send wakes ZeroMQ's thread and then the receiving process, which costs more than the message does. So while
    the link is busy, what the tasks send in one turn of the event loop is held, and the reader sends it together.
    """

    def __init__(self, socket: "zmq.Socket[bytes]", undeliverable: Callable[[Frames], None] | None = None) -> None:
        """`undeliverable` is given each message for a ROUTER's peer that has gone, or whose queue is full."""
        self.socket = socket
        self._undeliverable = undeliverable
        self._resting = False
        """The reader waits, and has not been told to look again."""
        self._nudges = Changes()
        self._busy = False
        self._held: deque[Frames] = deque()

    def send(self, *frames: bytes) -> None:
        if self._busy:
            self._held.append(frames)
        else:
            self._transmit(frames)
        # The socket's descriptor signals edges, and a send can swallow the one that the reader is waiting for.
        if self._resting and (self._held or self._readable()):
            self._resting = False
            self._nudges.announce()

    def close(self, linger_ms: int) -> None:
        self._flush()
        self.socket.close(linger_ms)

    def _transmit(self, frames: Frames) -> None:
        socket = self.socket
        try:
            for frame in frames[:-1]:
                _send(socket, frame, _MORE)
            _send(socket, frames[-1], _NOBLOCK)
        except zmq.ZMQError:
            if not self._undeliverable:
                raise
            self._undeliverable(frames)

    def _flush(self) -> int:
        count = len(self._held)
        while self._held:
            self._transmit(self._held.popleft())
        return count

    def _readable(self) -> bool:
        events: int = _get(self.socket, _EVENTS)  # type: ignore[assignment]
        return bool(events & _POLLIN)

    def _next_message(self) -> list[bytes]:
        socket = self.socket
        frames = [_receive(socket, _NOBLOCK)]
        while _get(socket, _RCVMORE):
            frames.append(_receive(socket, _NOBLOCK))
        return frames

    def _drain(self, receive: Receiver, *, signalled: bool = False) -> int:
        """Hand over one batch of waiting messages, and say how many it had."""
        for count in range(_BATCH):
            # Asking costs a system call, and failing costs far more. So ask only where the answer is most often no.
            if (count == 1 or not (count or signalled)) and not self._readable():
                return count
            try:
                frames = self._next_message()
            except zmq.Again:
                return count
            receive(frames)
        return _BATCH

    async def read(self, receive: Receiver) -> None:
        """Until cancelled. It takes two tasks, since only a costly cancel wakes one that waits for a descriptor."""
        try:
            async with background() as nursery:
                nursery.start_soon(self._pump, receive, self._nudges.next)
                await self._pump(receive, partial(trio.lowlevel.wait_readable, self.socket.fileno()))
        finally:
            self._flush()
            self._busy = self._resting = False

    async def _pump(self, receive: Receiver, wait: Callable[[], Awaitable[None]]) -> NoReturn:
        """Send what is held and hand over what has come, and again after each `wait`."""
        woken = False
        while True:
            self._resting = False
            sent = self._flush()
            received = self._drain(receive, signalled=woken and not sent)
            if received == _BATCH or self._held:
                self._busy, woken = True, False
                await trio.lowlevel.checkpoint()
                continue
            if sent or received:
                self._busy = sent + received >= _BUSY
            self._resting = woken = True
            await wait()


class KernelSocket(TrioSocket):
    """One connection to a kernel. It is never reused, so nothing that it has queued reaches a later kernel."""

    def __init__(self, address: Address) -> None:
        context: zmq.Context[zmq.Socket[bytes]] = zmq.Context.instance()
        super().__init__(context.socket(zmq.DEALER))
        self.socket.sndhwm = 0
        self.handshake_failed = False
        if address.server_key:
            self.socket.curve_publickey, self.socket.curve_secretkey = zmq.curve_keypair()
            try:
                self.socket.curve_serverkey = address.server_key.encode()
            except zmq.ZMQError:
                self.socket.close(0)
                message = "The `serverKey` is not a CURVE key. Copy all 40 characters from the host's entry."
                raise PieError(ErrorCode.UNAUTHORIZED, message) from None
        # pyzmq's default name is made from the descriptor, which a later socket may be given before the name is free.
        name = f"inproc://monitor-{secrets.token_hex(8)}"
        self._monitor = TrioSocket(self.socket.get_monitor_socket(_ENDINGS, name))
        self.socket.connect(address.endpoint)

    def _next_message(self) -> list[bytes]:
        """A kernel sends two frames, so there is no need to ask whether more follow."""
        return [_receive(self.socket, _NOBLOCK), _receive(self.socket, _NOBLOCK)]

    async def read_until_lost(self, receive: Receiver) -> None:
        def on_ending(event: list[bytes]) -> None:
            self.handshake_failed |= int.from_bytes(event[0][:2], sys.byteorder) != zmq.EVENT_DISCONNECTED
            nursery.cancel_scope.cancel()

        async with trio.open_nursery() as nursery:
            nursery.start_soon(self.read, receive)
            nursery.start_soon(self._monitor.read, on_ending)
        while self._drain(receive) == _BATCH:
            pass

    def close(self, linger_ms: int) -> None:
        with contextlib.suppress(zmq.ZMQError):
            self.socket.disable_monitor()
        self._monitor.close(0)
        super().close(linger_ms)
