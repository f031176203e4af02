"""Where peers' calls enter the path: each is stamped, given its id, and answered exactly once."""

import logging
from collections import defaultdict
from functools import partial
from pathlib import Path

import trio

from pie_contracts import ErrorCode, PieError, Progress, Stamp
from pie_contracts.bus.codec import fingerprint, pack
from pie_contracts.bus.limits import MAX_ROLE_BODY_BYTES
from pie_contracts.bus.wire import OWNER, Header
from pie_contracts.errors import Failure
from pie_host_process.tasks import Changes, TaskPool
from pie_kernel.calls.access.rate_limits import InFlight, UserRateLimits
from pie_kernel.calls.call import RoutedCall
from pie_kernel.calls.idempotency import Answer, IdempotencyKeys
from pie_kernel.calls.level_binding import LastSeen, LevelBinding
from pie_kernel.calls.path import CallPath
from pie_kernel.core.bus import Bus, Connection
from pie_kernel.core.registry import KERNEL, LevelRef, Registry

log = logging.getLogger(__name__)

_MAX_OUTSIDE_MODELS = 10_000


class InboundCalls:
    """Handles the `call` and `cancel` messages of the bus."""

    def __init__(self, bus: Bus, registry: Registry, path: CallPath, state: Path, nursery: trio.Nursery) -> None:
        self._registry = registry
        self._path = path
        self._tasks = TaskPool(nursery)
        self._calls: dict[Connection, dict[str, tuple[RoutedCall, Header]]] = {}
        self._in_flight: defaultdict[Connection, InFlight] = defaultdict(InFlight)
        self._last_seen: dict[Connection | str, LastSeen] = {}
        self._users = UserRateLimits(bus.roles, state)
        # Apart, so that no number of players' calls makes the kernel forget one of the owner's.
        self._owners_keys, self._others_keys = (
            IdempotencyKeys(state / "keys.jsonl"),
            IdempotencyKeys(state / "role-keys.jsonl"),
        )
        self._ended = Changes()
        self._bus = bus
        bus.handlers["call"] = self._on_call
        bus.handlers["cancel"] = self._on_cancel
        bus.on_lost.append(self._on_lost)

    def close(self) -> None:
        """Calls that arrive from now on stay unanswered, and their callers learn that the host has stopped."""
        self._bus.handlers["call"] = lambda *_: None

    def _on_call(self, connection: Connection, header: Header, body: bytes) -> None:
        calls = self._calls.setdefault(connection, {})
        if not header.id or header.id in calls:
            raise PieError(ErrorCode.BAD_MESSAGE, "A call needs an `id` that has never been used, such as a UUID.")
        if connection.stamp.role != OWNER:
            _refuse_owner_fields(header)
        parent = None
        if header.parent:
            parent = self._path.running.get(header.parent) if header.parent in connection.pending else None
            if not parent or parent.scope.cancel_called:
                raise PieError(ErrorCode.CANCELLED, f"{header.target} was not run: the call that made it has ended.")
        stamp = _stamp_for(header, parent, connection)

        def forward(progress: Progress) -> None:
            connection.send_about(header.id, "progress", pack(progress))

        in_flight = self._in_flight[connection]
        if stamp.role != OWNER and not parent and stamp.origin == "person":
            # The gateway, which is the peer with a port, calls for others. Any other owner's peer answers for itself.
            if (connection.stamp.role != OWNER or connection.hello.port) and stamp.role in self._bus.roles:
                in_flight = self._users.count(stamp)
            if len(body) > MAX_ROLE_BODY_BYTES:
                raise PieError(ErrorCode.TOO_LARGE, f"A role's call may have {MAX_ROLE_BODY_BYTES:,} bytes.")
        call_id = _id_for(header, stamp, connection)
        arguments, weight = in_flight.take(body)
        call = RoutedCall(call_id, header.target, arguments, stamp, forward, parent, header.time_left, header.replay)
        call.caller, call.attended = header.caller or connection.hello.name, bool(header.attended)
        call.passive = bool(header.passive)
        call.from_peer = True
        # A role's body is always packed anew, since a worker's decoder might read it otherwise than ours did.
        if connection.stamp.role == OWNER and header.target not in self._registry.owners[KERNEL].tools:
            call.received = arguments, body
        call.written_by_model = header.origin == "model" and not (header.stamp or parent)  # Code passes on a stamp.
        last_seen = self._last_seen_by(header.client or connection) if call.written_by_model else None
        level = LevelRef(stamp.level, stamp.engine)
        call.binding = parent.binding if parent else LevelBinding(level, last_seen=last_seen)
        call.background = bool(
            header.stamp and (connection.hello.game or (connection.hello.launch and not connection.hello.port))
        )
        call.frame = bool(header.frame or (parent and parent.frame))
        calls[header.id] = (call, header)
        self._tasks.start_soon(lambda _scope: self._serve(connection, header, call, in_flight, weight))

    def _last_seen_by(self, model: Connection | str) -> LastSeen:
        """One that has a name keeps its own, whichever connection it calls through."""
        seen = self._last_seen[model] = self._last_seen.pop(model, LastSeen())
        if len(self._last_seen) > _MAX_OUTSIDE_MODELS:
            del self._last_seen[next(iter(self._last_seen))]
        return seen

    def _on_cancel(self, connection: Connection, header: Header, _body: bytes) -> None:
        if found := self._calls.get(connection, {}).get(header.id):
            found[0].cancel()

    def _on_lost(self, connection: Connection) -> None:
        self._in_flight.pop(connection, None)
        self._last_seen.pop(connection, None)
        for call, header in self._calls.pop(connection, {}).values():
            if not header.key:  # Whoever gave a key means to come back for the answer.
                call.cancel()

    async def _serve(
        self, connection: Connection, header: Header, call: RoutedCall, in_flight: InFlight, weight: int
    ) -> None:
        while call.id in self._path.running:  # The same call, sent again while its first sending is still at work.
            await self._ended.next()
        binding = call.binding  # A `level` argument gives the call another, which is not its caller's.
        kind, body = await (self._answer_once(call) if header.key else self._answer(call))
        in_flight.release(weight)
        self._calls.get(connection, {}).pop(header.id, None)
        stamp = binding.stamped(header.stamp, self._registry) if binding and header.stamp else None
        changed = {
            "callId": None if call.id == header.id else call.id,
            "stamp": stamp.wire() if stamp and stamp is not header.stamp else None,
        }
        connection.send_about(header.id, kind, body, changed)
        self._ended.announce()

    async def _answer(self, call: RoutedCall) -> Answer:
        try:
            return "result", call.packed(await self._path.run(call))
        except PieError as error:
            return "error", pack(error.failure())
        except Exception as error:  # No call may take the kernel down.
            log.exception("%s failed in the kernel.", call.name)
            cause = f": {error!r}" if call.stamp.role == OWNER else ""
            return "error", pack(Failure(code=ErrorCode.INTERNAL, message=f"The kernel failed{cause}."))

    async def _answer_once(self, call: RoutedCall) -> Answer:
        keys = self._owners_keys if call.stamp.role == OWNER else self._others_keys
        try:
            request = fingerprint([call.name, call.arguments])
            if answer := keys.recall(call.id, request):
                return answer
        except PieError as error:
            return "error", pack(error.failure())
        if keys.was_started(call.id):
            call.replay = "again"
        call.before_unrepeatable = partial(keys.note_start, call.id)
        answer = await self._answer(call)
        entry = self._registry.entries.get(call.name)
        safe_to_retry = not call.started or (entry and entry.capability.repeatable and not call.wrote_nested)
        if answer[0] == "result" or not safe_to_retry:
            keys.remember(call.id, request, answer)
        return answer


def _refuse_owner_fields(header: Header) -> None:
    """A role may set none of the header's privileged fields. `replay: again` can only keep a call from running."""
    claims = {
        "stamp": header.stamp,
        "origin": header.origin == "model",
        "parent": header.parent,
        "caller": header.caller,
        "frame": header.frame,
        "replay": header.replay == "recall",
    }
    for field, claimed in claims.items():
        if claimed:
            raise PieError(ErrorCode.FORBIDDEN, f"Only a peer with the owner's token may set this `{field}`.")


def _stamp_for(header: Header, parent: RoutedCall | None, connection: Connection) -> Stamp:
    """A nested call may change its world, and can only lose rights."""
    stamp = parent.stamp if parent else connection.stamp
    if given := header.stamp:
        stamp = stamp.model_copy(update={"world": given.world}) if parent else given
    if header.origin == "model" or (given and given.origin == "model"):
        client = stamp.client if given or parent else header.client or header.caller or connection.hello.name
        stamp = stamp.model_copy(update={"origin": "model", "client": client})
    return stamp


def _id_for(header: Header, stamp: Stamp, connection: Connection) -> str:
    """Journals answer a known id with its result, so only the owner's peers are trusted to choose one."""
    if header.key:
        return f"key-{fingerprint([stamp.principal, header.key])}"
    return header.id if connection.stamp.role == OWNER else f"call-{fingerprint([stamp.principal, header.id])}"
