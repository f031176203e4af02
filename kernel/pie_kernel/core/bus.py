"""The kernel's one socket, and the peers on the other side of it."""

import logging
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import trio
import zmq

from pie_contracts import Capability, ErrorCode, JsonObject, PieError, Progress
from pie_contracts.bus.codec import header_about, pack, pack_header, unpack_as, unpack_body, unpack_header
from pie_contracts.bus.limits import MAX_BODY_BYTES
from pie_contracts.bus.wire import OWNER, Address, Facts, Header, Hello, Kind, Welcome
from pie_contracts.errors import Failure
from pie_host_process import system
from pie_host_project.roles.revocations import Revocations, revoked
from pie_host_project.roles.tokens import Bearer, read_token
from pie_host_project.settings import Role
from pie_sdk.bus.peer import NOTHING
from pie_sdk.bus.socket import Frames, TrioSocket

log = logging.getLogger(__name__)

_MAX_SOCKET_PATH = 100  # sun_path holds 104 bytes on macOS and 108 on Linux.
_MAX_QUEUED = 20_000
_MAX_UNREAD = 256
"""Past these, a peer's messages wait in its own process and not in ours."""
_ROLES_KINDS = ("hello", "call", "cancel", "ping", "bye")


@dataclass(slots=True)
class PendingCall:
    """A call that has been sent to a peer. If it ends unanswered, the peer was lost."""

    capability: Capability
    on_progress: Callable[[Progress], None]
    ended: trio.Event = field(default_factory=trio.Event)
    answered: bool = False
    result: Any = None
    body: bytes = NOTHING
    """The result as it came."""
    error: PieError | None = None
    withdrawn: bool = False
    """The kernel has asked the peer to stop working on it."""

    @property
    def settled(self) -> bool:
        """Whether the peer's answer is the call's own outcome, and not only an echo of our cancel."""
        return self.answered and not (self.withdrawn and self.error and self.error.code == ErrorCode.CANCELLED)

    def unwrap(self) -> Any:
        if self.error:
            raise self.error
        return self.result


class Connection:
    """One peer, from its first `hello` until it is lost."""

    def __init__(self, bus: "Bus", identity: bytes, hello: Hello, bearer: Bearer) -> None:
        self.hello = hello
        self.bearer = bearer
        self.stamp = bearer.stamp
        self.pending: dict[str, PendingCall] = {}
        self.missed_pings = 0
        self.lost = False
        self.replaced = False
        """Another process serves in its place, and it only finishes what it has in hand."""
        self.on_answer: Callable[[], None] | None = None
        self.outdated = False
        """It has the project's old path. Calls wait for its successor."""
        self.terminate: Callable[[str], None] = lambda _reason: self.drop()
        """Ends a peer that no longer answers. The supervisor replaces it with one that kills the process."""
        self._bus = bus
        self._identity = identity

    def send(self, header: Header, body: bytes = NOTHING) -> None:
        if not self.lost:
            self._bus.send(self._identity, pack_header(header), body)

    def send_about(self, call_id: str, kind: Kind, body: bytes = NOTHING, fields: JsonObject | None = None) -> None:
        """Send a call, or a message about one."""
        if not self.lost:
            self._bus.send(self._identity, header_about(call_id, kind, fields), body)

    def welcome(self, welcome: Welcome) -> None:
        if (role := self.stamp.role) != OWNER:
            told = welcome.model_dump(include={"epoch", "instance_id"})
            welcome = Welcome(**told, project_path="", state_path="", role=role, user=self.stamp.user)
        self.send(Header(kind="welcome"), pack(welcome))

    def send_call(
        self,
        call_id: str,
        fields: JsonObject,
        body: bytes,
        capability: Capability,
        on_progress: Callable[[Progress], None],
    ) -> PendingCall:
        header = header_about(call_id, "call", fields)
        pending = self.pending[call_id] = PendingCall(capability, on_progress)
        if not self.lost:
            self._bus.send(self._identity, header, body)
        return pending

    def withdraw(self, call_id: str) -> None:
        if pending := self.pending.get(call_id):
            pending.withdrawn = True
            self.send_about(call_id, "cancel")

    def refuse(self, error: PieError) -> None:
        self.send(Header(kind="error"), pack(error.failure()))
        self.drop()

    def drop(self) -> None:
        if not self.lost:
            self.lost = True
            del self._bus.connections[self._identity]
            unanswered, self.pending = self.pending, {}
            for pending in unanswered.values():
                pending.ended.set()
            for listener in self._bus.on_lost:
                listener(self)

    def receive_facts(self, _header: Header, body: bytes) -> None:
        self.hello.facts = unpack_as(Facts, body)

    def receive_answer(self, header: Header, body: bytes) -> None:
        if not (pending := self.pending.get(header.id)):
            return
        try:
            if header.kind == "progress":
                # A restart takes back all standing calls at once. What one says of the others' ends would mislead.
                if not (pending.withdrawn and pending.capability.standing):
                    pending.on_progress(unpack_as(Progress, body))
                return
            if header.kind == "result":
                pending.result, pending.body = unpack_body(body), body
            else:
                pending.error = PieError.from_failure(unpack_as(Failure, body))
        except PieError as error:
            pending.error = PieError(error.code, f"The {self.hello.name} worker's answer was unusable. {error.message}")
            self.withdraw(header.id)
        pending.answered = True
        self.pending.pop(header.id, None)
        pending.ended.set()
        if self.on_answer:
            self.on_answer()


Handler = Callable[[Connection, Header, bytes], None]


class Bus:
    """The kernel's socket. It checks each message and passes it to the handler of its kind, which raises to refuse."""

    def __init__(self, folder: Path, token: str, roles: Mapping[str, Role]) -> None:
        self.roles = roles
        self.revocations = Revocations(folder)
        self.connections: dict[bytes, Connection] = {}
        self.handlers: dict[Kind, Handler] = {
            "ping": lambda *_: None,
            "bye": lambda connection, *_: connection.drop(),
            "facts": Connection.receive_facts,
            "progress": Connection.receive_answer,
            "result": Connection.receive_answer,
            "error": Connection.receive_answer,
        }
        self.on_lost: list[Callable[[Connection], None]] = []
        self._context = zmq.Context()
        socket = self._context.socket(zmq.ROUTER)
        socket.router_mandatory = True
        socket.sndhwm, socket.rcvhwm = _MAX_QUEUED, _MAX_UNREAD
        socket.maxmsgsize = 2 * MAX_BODY_BYTES  # Past this ZeroMQ hangs up in silence, so leave room to say why.
        path, public_key = folder / "bus", None
        if system.HAS_IPC and os.environ.get("PIE_BUS") != "tcp" and len(os.fsencode(path)) <= _MAX_SOCKET_PATH:
            socket.bind(f"ipc://{path}")
            path.chmod(0o600)
        else:
            public_key, socket.curve_secretkey = zmq.curve_keypair()
            socket.curve_server = True
            socket.bind("tcp://127.0.0.1:*")
        endpoint = socket.get_string(zmq.LAST_ENDPOINT)
        self.address = Address(endpoint=endpoint, token=token, server_key=public_key.decode() if public_key else None)
        self._link = TrioSocket(socket, self._drop_addressee)

    def close(self) -> None:
        self._link.close(linger_ms=200)
        self._context.term()

    def send(self, identity: bytes, header: bytes, body: bytes) -> None:
        self._link.send(identity, header, body)

    def drop_revoked(self) -> None:
        for connection in list(self.connections.values()):
            if connection.stamp.role != OWNER and self.revocations.holds(connection.bearer):
                connection.refuse(revoked())

    def _drop_addressee(self, frames: Frames) -> None:
        """It has gone, or has stopped reading for so long that its queue is full."""
        if connection := self.connections.get(frames[0]):
            connection.drop()

    async def read(self) -> None:
        await self._link.read(self._receive)

    def _receive(self, frames: list[bytes]) -> None:
        identity, call_id = frames[0], ""
        try:
            if len(frames) != 3:
                message = f"A message is two frames, a header and a body. This one has {len(frames) - 1}."
                raise PieError(ErrorCode.BAD_MESSAGE, message)
            header, body = unpack_header(frames[1]), frames[2]
            call_id = header.id if header.kind == "call" else ""
            if len(body) > MAX_BODY_BYTES:
                raise PieError(ErrorCode.TOO_LARGE, f"A body may have {MAX_BODY_BYTES:,} bytes. Send a file's path.")
            if header.kind not in self.handlers:
                raise PieError(ErrorCode.BAD_MESSAGE, f"Only the kernel sends `{header.kind}`.")
            connection = (
                self._authenticate(identity, body) if header.kind == "hello" else self.connections.get(identity)
            )
            if not connection:
                raise PieError(ErrorCode.NOT_ATTACHED, "This kernel does not know you. Connect anew and send `hello`.")
            if connection.stamp.role != OWNER and header.kind not in _ROLES_KINDS:
                raise PieError(ErrorCode.FORBIDDEN, f"Only a peer with the owner's token may send `{header.kind}`.")
            connection.missed_pings = 0
            self.handlers[header.kind](connection, header, body)
        except PieError as error:
            self.send(identity, header_about(call_id, "error"), pack(error.failure()))
        except Exception as error:  # No message may take the kernel down.
            log.exception("A message could not be handled.")
            failure = Failure(code=ErrorCode.INTERNAL, message=f"The kernel failed on this message: {error!r}.")
            self.send(identity, header_about(call_id, "error"), pack(failure))

    def _authenticate(self, identity: bytes, body: bytes) -> Connection:
        hello = unpack_as(Hello, body)
        bearer = read_token(self.address.token, hello.token)
        if bearer.role != OWNER:
            if bearer.role not in self.roles:
                raise PieError(ErrorCode.UNAUTHORIZED, f'This host no longer has the token\'s role, "{bearer.role}".')
            if self.revocations.holds(bearer):
                raise revoked()
            if hello.capabilities or hello.claim:
                raise PieError(ErrorCode.FORBIDDEN, "Providing capabilities or a world takes the owner's token.")
            hello = Hello(token=hello.token)  # Nothing else that it says of itself is believed.
        if not (connection := self.connections.get(identity)):
            connection = self.connections[identity] = Connection(self, identity, hello, bearer)
        elif bearer.stamp != connection.stamp:
            raise PieError(ErrorCode.FORBIDDEN, "A connection keeps its role and user. To take others, connect anew.")
        elif (hello.name, hello.launch) != (connection.hello.name, connection.hello.launch):
            raise PieError(ErrorCode.BAD_MESSAGE, "A peer keeps its name. To take another, connect anew.")
        connection.hello, connection.bearer = hello, bearer
        return connection
