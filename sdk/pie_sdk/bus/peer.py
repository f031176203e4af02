"""One end of the bus protocol: attaching, making calls, and finding the kernel again after a restart."""

import os
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal

import trio
from pydantic import ValidationError

from pie_contracts import ErrorCode, JsonObject, PieError, Progress, Stamp
from pie_contracts.bus.codec import header_about, pack, pack_header, unpack, unpack_as, unpack_header
from pie_contracts.bus.wire import Address, Header, Hello, Kind, Origin, Welcome
from pie_contracts.errors import Failure, explain
from pie_contracts.host.status import Instance
from pie_host_process.tasks import Changes
from pie_host_project.roles.tokens import is_for_a_role
from pie_sdk.bus.socket import KernelSocket

_RECONNECT_SECONDS = 20.0
"""How long a call waits for a kernel that is being replaced."""
_WELCOME_SECONDS = 3.0
_RETRY_SECONDS = 0.1
_MAX_FAILED_HANDSHAKES = 3  # ZeroMQ reports a wrong key just as it does a kernel that dies in the handshake.

_CALL_FLAGS = ("attended", "frame", "passive")
_CALL_OPTIONS = ("id", "target", "time_left", "key", "origin", "caller", "client", "replay", *_CALL_FLAGS)

NOTHING = pack(None)

OnProgress = Callable[[Progress], None]


def new_call_id() -> str:
    return os.urandom(16).hex()


@dataclass(slots=True)
class CallReply:
    """A call's result or error, with the id and the stamp that the kernel gave it."""

    call_id: str
    result: Any = None
    error: Exception | None = None
    stamp: Stamp | None = None

    def unwrap(self) -> Any:
        if self.error:
            raise self.error
        return self.result


@dataclass(slots=True)
class _Outgoing:
    id: str
    fields: JsonObject
    """The rest of its header."""
    body: bytes
    on_progress: OnProgress | None
    waiting_since: float
    sent: bool = False
    reply: CallReply | None = None
    answered: trio.Event = field(default_factory=trio.Event)


class Peer:
    """A connection to the kernel that outlasts its restarts. Subclasses that serve calls override the `on_` methods."""

    def __init__(self, locate: Callable[[], Address], hello: Hello) -> None:
        self.hello = hello
        self.welcome: Welcome | None = None
        """None while there is no kernel to talk to."""
        self.changes = Changes()
        self.locate = locate
        self._link: KernelSocket | None = None
        self._connection = trio.CancelScope()
        self._pending: dict[str, _Outgoing] = {}
        self._refusal: PieError | None = None
        self._failed_handshakes = 0

    def on_message(self, header: Header, body: bytes) -> None:
        """A `call`, `cancel` or `bye` has arrived."""

    def on_lost(self) -> None:
        """The connection has ended."""

    def on_no_host(self, error: PieError) -> None:
        """The host has stopped for good, as far as discovery can tell."""

    async def attached(self) -> Welcome:
        with trio.move_on_after(float("inf") if self.hello.launch else _RECONNECT_SECONDS):
            await self.changes.until(lambda: self.welcome or self._refusal)
        if self.welcome:
            return self.welcome
        raise self._refusal or _no_answer()

    async def run(self) -> None:
        """Keep a connection until cancelled."""
        while True:
            try:
                await self._connect(self.locate())
            except PieError as error:
                self._refusal = error
                self.changes.announce()
                self.give_up(error)
                self.on_no_host(error)
                await trio.sleep(10 * _RETRY_SECONDS)
            else:
                self.give_up(self._refusal or _no_answer(), before=trio.current_time() - _RECONNECT_SECONDS)
                await trio.sleep(_RETRY_SECONDS)

    async def _connect(self, address: Address) -> None:
        self._refusal = None
        self._link = link = KernelSocket(address)
        try:
            with trio.CancelScope() as self._connection:
                if not self.hello.launch:  # A supervised worker is welcomed only when its predecessor has handed over.
                    self._connection.relative_deadline = _WELCOME_SECONDS
                self.send_hello(token=address.token)
                await link.read_until_lost(self._receive)
        finally:
            leaving = self.welcome is not None and trio.current_effective_deadline() == float("-inf")
            if leaving:
                self.send(Header(kind="bye"))
            link.close(linger_ms=500 if leaving else 0)
            if self.welcome:
                for pending in self._pending.values():
                    pending.waiting_since = trio.current_time()
            self._link = self.welcome = None
        self._failed_handshakes = self._failed_handshakes + 1 if link.handshake_failed else 0
        if self._failed_handshakes >= _MAX_FAILED_HANDSHAKES:
            raise _wrong_key(address)
        if self._refusal and not _may_be_stale(address, self._refusal):
            raise self._refusal
        self.on_lost()

    def give_up(self, error: PieError, before: float = float("inf")) -> None:
        """Fail the calls that have waited since `before`. Those that were sent are not cancelled."""
        for pending in list(self._pending.values()):
            if pending.waiting_since <= before:
                unknown = PieError(ErrorCode.OUTCOME_UNKNOWN, f"The call may or may not have run. {error.message}")
                self._settle(pending, CallReply(pending.id, error=unknown if pending.sent else error))

    def send_hello(self, **changes: object) -> None:
        """Send `hello`, with these fields changed."""
        self.hello = self.hello.model_copy(update=changes)
        self.send(Header(kind="hello"), pack(self.hello))

    def send(self, header: Header, body: bytes = NOTHING) -> None:
        if self._link:
            self._link.send(pack_header(header), body)

    def send_about(self, call_id: str, kind: Kind, body: bytes = NOTHING, fields: JsonObject | None = None) -> None:
        """Send a call, or a message about one."""
        if self._link:
            self._link.send(header_about(call_id, kind, fields), body)

    async def exchange(
        self,
        name: str,
        arguments: object = None,
        *,
        timeout: float | None = None,
        key: str | None = None,
        parent: str | None = None,
        stamp: Stamp | None = None,
        origin: Origin | None = None,
        caller: str | None = None,
        client: str | None = None,
        attended: bool = False,
        passive: bool = False,
        frame: bool = False,
        on_progress: OnProgress | None = None,
        call_id: str | None = None,
        replay: Literal["again", "recall"] | None = None,
    ) -> CallReply:
        """Make a call, or `replay` the one with that `call_id`. Cancelling the task cancels the call."""
        flags = attended or None, frame or None, passive or None
        options = call_id or "", name, timeout, key, origin, caller, client, replay, *flags
        try:  # The kernel could not tell which call an unreadable header was about.
            fields = _call_fields(*options)
        except (ValidationError, TypeError) as error:
            cause = (
                explain(error) if isinstance(error, ValidationError) else f"an option is a list or a dict ({error})."
            )
            raise PieError(ErrorCode.BAD_MESSAGE, f"This call cannot be made: {cause}") from None
        call_id = call_id or new_call_id()
        if parent or stamp:
            fields = fields | {"parent": parent, "stamp": stamp and stamp.wire()}
        pending = _Outgoing(
            call_id, fields, pack({} if arguments is None else arguments), on_progress, trio.current_time()
        )
        await trio.lowlevel.checkpoint_if_cancelled()
        self._pending[call_id] = pending
        try:
            if self.welcome:
                self._dispatch(pending)
            await pending.answered.wait()
        finally:
            if self._pending.pop(call_id, None) and self.welcome:
                self.send_about(call_id, "cancel")
        assert pending.reply
        return pending.reply

    def _dispatch(self, pending: _Outgoing) -> None:
        if pending.sent:
            pending.fields = pending.fields | {"replay": "again"}
        pending.sent = True
        self.send_about(pending.id, "call", pending.body, pending.fields)

    def _settle(self, pending: _Outgoing, reply: CallReply) -> None:
        del self._pending[pending.id]
        pending.reply = reply
        pending.answered.set()

    def _receive(self, frames: list[bytes]) -> None:
        header, body = unpack_header(frames[0]), frames[1]
        match header.kind:
            case "error" if unpack_as(Failure, body).code == ErrorCode.NOT_ATTACHED:
                self._connection.cancel()
            case "error" if not header.id:
                self._refusal = PieError.from_failure(unpack_as(Failure, body))
                self._connection.cancel()
            case "result" | "error" | "progress":
                if pending := self._pending.get(header.id):
                    self._receive_answer(pending, header, body)
            case "ping":
                self.send(header)
            case "welcome":
                self._connection.deadline = float("inf")
                self.welcome = unpack_as(Welcome, body)
                for pending in self._pending.values():
                    self._dispatch(pending)
                self.changes.announce()
            case _:
                self.on_message(header, body)

    def _receive_answer(self, pending: _Outgoing, header: Header, body: bytes) -> None:
        call_id = header.call_id or header.id
        try:
            if header.kind == "result":
                self._settle(pending, CallReply(call_id, unpack(body), stamp=header.stamp))
            elif header.kind == "error":
                failure = PieError.from_failure(unpack_as(Failure, body))
                self._settle(pending, CallReply(call_id, error=failure, stamp=header.stamp))
            elif pending.on_progress:
                pending.on_progress(unpack_as(Progress, body))
        except Exception as error:  # A faulty callback fails its own call, not the connection.
            self.send_about(header.id, "cancel")
            self._settle(pending, CallReply(call_id, error=error))


@lru_cache(maxsize=256)
def _call_fields(*values: Hashable) -> JsonObject:
    """The values of `_CALL_OPTIONS`, checked and as they are sent. Most calls repeat those of an earlier one."""
    header = Header.model_validate({"kind": "call"} | dict(zip(_CALL_OPTIONS, values, strict=True)))
    return header.model_dump(exclude={"kind"}, exclude_defaults=True)


def _may_be_stale(address: Address, refusal: PieError) -> bool:
    """A kernel with a new token listens before it has replaced its predecessor's entry."""
    return refusal.code == ErrorCode.UNAUTHORIZED and isinstance(address, Instance) and not is_for_a_role(address.token)


def _wrong_key(address: Address) -> PieError:
    cause = "does not accept this `serverKey`" if address.server_key else "wants a `serverKey`, and none was given"
    advice = "Take it from the host's entry in ~/.pie/instances. Each kernel has a new one."
    return PieError(ErrorCode.UNAUTHORIZED, f"The bus at {address.endpoint} {cause}. {advice}")


def _no_answer() -> PieError:
    return PieError(ErrorCode.HOST_UNAVAILABLE, "The host does not answer. See `piehost logs`.")
