"""The ways into a host. Sending and receiving are apart, so that a client can stall or vanish between the two."""

import socket
import struct
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import h11
import psutil
import trio
import wsproto
import zmq
from wsproto import events

from faults.history import Answer, Request
from pie_contracts import JsonObject, PieError
from pie_contracts.bus.codec import pack, parse_json, to_json, unpack
from pie_contracts.host.status import Instance
from pie_sdk.bus.peer import Peer, new_call_id

LOST_CONNECTION = (OSError, trio.BrokenResourceError, h11.ProtocolError, wsproto.utilities.ProtocolError)
_FACTS = ("sessionId", "outcome", "status", "errorCode", "appliedCount", "executionStateUnknown", "summary", "level")
_CLOGGING_CALLS = 12


def success(result: Any, call_id: str | None = None) -> Answer:
    return Answer(call_id=call_id, facts={name: result[name] for name in _FACTS if name in result})


def failure(error: PieError) -> Answer:
    return Answer(code=error.code, message=error.message)


class Interface(ABC):
    """One client's connection. Each method may raise one of `LOST_CONNECTION`."""

    name: str

    async def open(self) -> None:  # noqa: B027
        """Connect, unless it is connected."""

    @abstractmethod
    async def send(self, request: Request) -> None: ...

    @abstractmethod
    async def receive(self) -> Answer: ...

    async def clog(self) -> None:  # noqa: B027
        """Ask for much more, which will lie unread."""

    def close(self) -> None:  # noqa: B027
        """With no goodbye, as when its process is killed."""


class SdkInterface(Interface):
    """The SDK's own client, which sends a call again by itself to the next kernel."""

    name = "sdk"

    def __init__(self, peer: Peer) -> None:
        self._peer = peer

    async def open(self) -> None:
        await self._peer.changes.until(lambda: self._peer.welcome)

    async def send(self, request: Request) -> None:
        self._request = request

    async def receive(self) -> Answer:
        reply = await self._peer.exchange(self._request.name, self._request.arguments, key=self._request.key)
        return failure(reply.error) if isinstance(reply.error, PieError) else success(reply.unwrap(), reply.call_id)


async def _dial(port: int) -> trio.SocketStream:
    stream = await trio.open_tcp_stream("127.0.0.1", port)
    stream.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))  # Closing resets it.
    return stream


async def _read(stream: trio.SocketStream) -> bytes:
    if not (data := await stream.receive_some()):
        raise ConnectionResetError
    return bytes(data)


class HttpInterface(Interface):
    name = "http"

    def __init__(self, locate: Callable[[], Instance]) -> None:
        self._locate = locate
        self._streams: list[trio.SocketStream] = []

    async def open(self) -> None:
        self.close()
        self._instance = self._locate()
        self._streams.append(await _dial(self._instance.port))

    def _encode(self, http: h11.Connection, method: str, target: str, key: str | None = None, body: str = "") -> bytes:
        data = body.encode()
        headers = [("Host", "127.0.0.1"), ("Authorization", f"Bearer {self._instance.token}")]
        headers += [("Content-Length", str(len(data))), *([("Idempotency-Key", key)] if key else [])]
        parts = h11.Request(method=method, target=target, headers=headers), h11.Data(data), h11.EndOfMessage()
        return b"".join(http.send(part) or b"" for part in parts)

    async def send(self, request: Request) -> None:
        self._http = h11.Connection(h11.CLIENT)
        data = self._encode(self._http, "POST", f"/rpc/{request.name}", request.key, to_json(request.arguments))
        await self._streams[0].send_all(data)

    async def receive(self) -> Answer:
        body = b""
        while not isinstance(event := self._http.next_event(), h11.EndOfMessage):
            if event is h11.NEED_DATA:
                self._http.receive_data(await _read(self._streams[0]))
            elif isinstance(event, h11.Data):
                body += event.data
        reply = parse_json(body)
        if reply["ok"]:
            return success(reply["result"], reply["callId"])
        return Answer(code=reply["errorCode"], message=reply["error"])

    async def clog(self) -> None:
        for target in "/events", *["/manifest"] * _CLOGGING_CALLS:
            self._streams.append(stream := await _dial(self._instance.port))
            await stream.send_all(self._encode(h11.Connection(h11.CLIENT), "GET", target))

    def close(self) -> None:
        while self._streams:
            self._streams.pop().socket.close()


class _ProtocolInterface(Interface):
    """Speaks the bus's protocol itself."""

    def __init__(self, locate: Callable[[], Instance]) -> None:
        self._locate = locate
        self._connected = False

    @abstractmethod
    async def _connect(self, instance: Instance) -> None: ...

    @abstractmethod
    async def _put(self, header: JsonObject, body: object) -> None: ...

    @abstractmethod
    async def _take(self) -> JsonObject:
        """The next message: its header's fields, and `body`."""

    async def open(self) -> None:
        if not self._connected:
            await self._connect(instance := self._locate())
            self._connected = True
            await self._put({"kind": "hello"}, {"token": instance.token})
            while (await self._take())["kind"] != "welcome":
                pass

    async def send(self, request: Request) -> None:
        self._id = new_call_id()
        await self._put({"kind": "call", "id": self._id, "target": request.name, "key": request.key}, request.arguments)

    async def receive(self) -> Answer:
        while (message := await self._take()).get("id") != self._id or message["kind"] == "progress":
            pass
        if message["kind"] == "result":
            return success(message["body"], message.get("callId") or self._id)
        if message["body"]["code"] == "NOT_ATTACHED":
            self.close()
        return Answer(code=message["body"]["code"], message=message["body"]["message"])

    async def clog(self) -> None:
        for _ in range(_CLOGGING_CALLS):
            await self._put({"kind": "call", "id": new_call_id(), "target": "manifest"}, {})


class SocketInterface(_ProtocolInterface):
    name = "ws"

    async def _connect(self, instance: Instance) -> None:
        self._stream, self._connected = await _dial(instance.port), True
        self._socket = wsproto.WSConnection(wsproto.ConnectionType.CLIENT)
        await self._stream.send_all(self._socket.send(events.Request(host="127.0.0.1", target="/ws")))
        if not isinstance(await self._event(), events.AcceptConnection):
            raise ConnectionRefusedError

    async def _event(self) -> events.Event:
        while not (event := next(self._socket.events(), None)):
            self._socket.receive_data(await _read(self._stream))
        return event

    async def _put(self, header: JsonObject, body: object) -> None:
        await self._stream.send_all(self._socket.send(events.TextMessage(to_json(header | {"body": body}))))

    async def _take(self) -> JsonObject:
        text = ""
        while not isinstance(event := await self._event(), events.CloseConnection):
            if isinstance(event, events.TextMessage):
                text += event.data
                if event.message_finished:
                    return dict(parse_json(text))
        raise ConnectionResetError

    def close(self) -> None:
        if self._connected:
            self._connected = False
            self._stream.socket.close()


class BusInterface(_ProtocolInterface):
    name = "bus"

    async def _connect(self, instance: Instance) -> None:
        self._socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.DEALER)
        self._socket.set(zmq.RCVHWM, 1)  # Or ZeroMQ's own thread would read on for a client that has stalled.
        if instance.server_key:
            public_key, secret_key = zmq.curve_keypair()
            self._socket.set(zmq.CURVE_PUBLICKEY, public_key)
            self._socket.set(zmq.CURVE_SECRETKEY, secret_key)
            self._socket.set(zmq.CURVE_SERVERKEY, instance.server_key.encode())
        self._socket.connect(instance.endpoint)
        self._kernel = instance.pid

    async def _put(self, header: JsonObject, body: object) -> None:
        self._socket.send_multipart([pack(header), pack(body)])

    async def _take(self) -> JsonObject:
        while not self._socket.poll(0):
            if not psutil.pid_exists(self._kernel):
                raise ConnectionResetError
            with trio.move_on_after(0.1):
                await trio.lowlevel.wait_readable(self._socket.fileno())
        header, body = self._socket.recv_multipart()
        return {**unpack(header), "body": unpack(body)}

    def close(self) -> None:
        if self._connected:
            self._connected = False
            self._socket.close(linger=0)


BARE_INTERFACES: dict[str, Callable[[Callable[[], Instance]], Interface]] = {
    "bus": BusInterface,
    "http": HttpInterface,
    "ws": SocketInterface,
}
