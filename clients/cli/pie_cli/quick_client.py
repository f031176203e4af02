"""Calls to a running host with no event loop and no models, which take longer to load than a short command runs."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any, TypeVar

import zmq

from pie_cli.host_choice import HostChoice
from pie_contracts import ErrorCode, PieError
from pie_contracts.bus.codec import pack, unpack
from pie_contracts.bus.limits import PING_SECONDS, PROTOCOL_VERSION
from pie_host_project.discovery import Entry, host_around, running_entries

_WELCOME_SECONDS = 3
_ENDINGS = zmq.EVENT_DISCONNECTED | zmq.EVENT_HANDSHAKE_FAILED_NO_DETAIL | zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL

T = TypeVar("T")
OnMessage = Callable[[str | None], None]
"""It is given the message of each progress report."""


class _Lost(Exception):
    """The kernel has gone, or has refused the connection."""


class QuickClient:
    """One blocking connection. If that is refused or lost, the SDK's client takes the call over and finds out why."""

    def __init__(self, host: Entry, seconds: float | None = None) -> None:
        """Its calls raise `TimeoutError` once it is `seconds` old."""
        self.deadline = time.monotonic() + (float("inf") if seconds is None else seconds)
        self._host = host
        self._context = zmq.Context()
        self._socket = self._context.socket(zmq.DEALER)
        self._poller = zmq.Poller()
        self._monitor = self._socket.get_monitor_socket(_ENDINGS)
        for socket in self._socket, self._monitor:
            self._poller.register(socket, zmq.POLLIN)
        self._attached = self._lost = False

    def call(self, name: str, arguments: object = None, *, on_message: OnMessage | None = None) -> Any:
        return self.exchange(name, arguments, on_message=on_message)[1]

    def exchange(
        self, name: str, arguments: object = None, *, key: str | None = None, on_message: OnMessage | None = None
    ) -> tuple[str, Any]:
        """The id that the kernel gave the call, and its result."""
        call_id, body, sent = os.urandom(16).hex(), pack({} if arguments is None else arguments), False
        try:
            self._attach()
            sent = True
            self._send("call", body, id=call_id, target=name, key=key)
            return self._answer(call_id, on_message)
        except _Lost:
            self._lost = True
        from pie_cli.hosts import take_over_call

        seconds = self.deadline - time.monotonic()
        return take_over_call(self._host, call_id, name, arguments, key, on_message, sent=sent, seconds=seconds)

    def close(self) -> None:
        if leaving := self._attached and not self._lost:
            self._send("bye")
        self._context.destroy(linger=500 if leaving else 0)

    def _attach(self) -> None:
        if self._lost:
            raise _Lost
        if self._attached:
            return
        try:
            if self._host.server_key:
                self._socket.curve_publickey, self._socket.curve_secretkey = zmq.curve_keypair()
                self._socket.curve_serverkey = self._host.server_key.encode()
            self._socket.connect(self._host.endpoint)
        except zmq.ZMQError:
            raise _Lost from None
        self._send("hello", pack({"token": self._host.token, "pid": os.getpid()}))
        if self._receive(time.monotonic() + _WELCOME_SECONDS)[0]["kind"] != "welcome":
            raise _Lost
        self._attached = True

    def _answer(self, call_id: str, on_message: OnMessage | None) -> tuple[str, Any]:
        try:
            while True:
                header, body = self._receive()
                if header["kind"] == "result":
                    return header.get("callId", call_id), body
                if header["kind"] == "error":
                    if body["code"] == ErrorCode.NOT_ATTACHED:
                        raise _Lost
                    raise PieError(body["code"], body["message"], body.get("details"))
                if header["kind"] == "progress" and on_message:
                    on_message(body.get("message"))
        except (KeyboardInterrupt, SystemExit, TimeoutError):
            self._send("cancel", id=call_id)
            raise

    def _send(self, kind: str, body: bytes = pack(None), **fields: object) -> None:
        with suppress(zmq.Again):  # The connection has ended, which the monitor reports.
            self._socket.send_multipart([pack({"v": PROTOCOL_VERSION, "kind": kind, **fields}), body], zmq.NOBLOCK)

    def _receive(self, give_up: float = float("inf")) -> tuple[dict[str, Any], Any]:
        """The next message but a ping."""
        while (now := time.monotonic()) < min(self.deadline, give_up):
            ready = dict(self._poller.poll(int(1000 * min(PING_SECONDS, self.deadline - now)) + 1))
            if self._socket in ready:
                header, body = map(unpack, self._socket.recv_multipart())
                if header["kind"] != "ping":
                    return header, body
                self._send("ping")
            elif self._monitor in ready:
                raise _Lost
        raise TimeoutError if now >= self.deadline else _Lost


@contextmanager
def quick_client(choice: HostChoice, seconds: float | None = None) -> Iterator[QuickClient]:
    with closing(QuickClient(choice.find_and_tell(), seconds)) as client:
        yield client


def on_project_host(choice: HostChoice, work: Callable[[QuickClient], T]) -> T:
    """Do the work on the host that is chosen, or else on that of the current project. One is started if none runs."""

    def connected() -> T:
        with quick_client(choice) as client:
            return work(client)

    choice = choice.or_current_project()
    if not choice.project or choice.names_a_process or host_around(choice.project, running_entries()):
        return connected()
    from pie_cli.hosts import run_beside_new_host

    return run_beside_new_host(choice, connected)
