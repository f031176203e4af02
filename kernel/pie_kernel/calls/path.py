"""resolve -> allowed? -> coerce and validate -> confirm -> dispatch under a deadline."""

from typing import Any

import trio

from pie_contracts import ErrorCode, Model, PieError, Progress
from pie_contracts.codec import pack
from pie_contracts.limits import CANCEL_GRACE_SECONDS
from pie_contracts.model import JsonObject
from pie_contracts.wire import Header
from pie_kernel.calls.arguments import checked
from pie_kernel.calls.call import RoutedCall, own_call
from pie_kernel.calls.confirmation import Confirmer
from pie_kernel.core.bus import Connection, Errand
from pie_kernel.core.registry import Entry, Registry
from pie_sdk import Call
from pie_sdk.peer import OnProgress

_DEEPEST_NESTING = 32


class CallPath:
    def __init__(self, registry: Registry, confirmer: Confirmer) -> None:
        self.running: dict[str, RoutedCall] = {}
        self._registry = registry
        self._confirmer = confirmer

    async def run(self, call: RoutedCall) -> Any:
        """The call's result, or a `PieError`. To end it early and still learn what happened, use `call.cancel`."""
        self.running[call.id] = call
        if call.parent:
            call.parent.children.add(call)
        errands: list[Errand] = []
        try:
            if call.timeout is not None:
                call.limit(call.timeout)
            with call.scope:
                entry = await self._registry.find(call.name)
                self._check_allowed(call, entry)
                if entry.capability.timeout_seconds:
                    call.limit(entry.capability.timeout_seconds)
                arguments = checked(entry, call.arguments)
                if call.replay != "recall" and self._confirmer.is_needed(call, entry.capability):
                    await self._confirmer.confirm(call, entry.capability, arguments)
                return await self._dispatch(call, entry, arguments, errands)
            if errands and _is_settled(errands[-1]):
                return _outcome(errands[-1])  # It finished while it was being cancelled, and the truth is better.
            raise _stopped(call)
        finally:
            del self.running[call.id]
            if call.parent:
                call.parent.children.discard(call)
            for child in call.children:
                child.cancel()

    def _check_allowed(self, call: RoutedCall, entry: Entry) -> None:
        capability = entry.capability
        if call.stamp.origin == "model" and capability.kind == "rpc":
            raise PieError(ErrorCode.FORBIDDEN, f"{call.name} is for people and programs. A model may not call it.")
        if call.parent and sum(1 for _ in call.lineage()) > _DEEPEST_NESTING:
            raise PieError(
                ErrorCode.TOO_LARGE, f"Calls may nest {_DEEPEST_NESTING} deep. Does {call.name} call itself?"
            )
        if call.replay and not capability.repeatable:
            raise _unknown(call, "it was sent before, and its answer is lost")
        call.in_doubt = bool(call.replay) and not capability.read_only

    async def _dispatch(self, call: RoutedCall, entry: Entry, arguments: JsonObject, errands: list[Errand]) -> Any:
        owner, capability = entry.owner, entry.capability
        if local := owner.tools.get(call.name):
            await trio.lowlevel.checkpoint_if_cancelled()
            _note_start(call, entry)
            return await local.run(arguments, Call(call.id, call.name, arguments, call.stamp, _LocalLine(self, call)))
        body = pack(arguments)
        while True:
            connection = await self._connection_for(call, entry)
            _note_start(call, entry)
            header = Header(
                kind="call",
                id=call.id,
                target=call.name,
                time_left=call.time_left(),
                stamp=call.stamp,
                replay=call.replay,
            )
            errands.append(errand := connection.hand(header, body, call.on_progress))
            try:
                await errand.ended.wait()
            except trio.Cancelled:
                await _withdraw(call, connection, errand)
                call.in_doubt |= not errand.answered and not capability.read_only
                raise
            if _is_settled(errand):
                return _outcome(errand)
            call.in_doubt = not capability.read_only or call.wrote_nested
            if len(errands) > 1 or not capability.repeatable or call.wrote_nested:
                cause = f"the {owner.name} worker stopped with it in hand{' twice' if len(errands) > 1 else ''}"
                if call.in_doubt:
                    raise _unknown(call, cause)
                raise PieError(ErrorCode.WORKER_UNAVAILABLE, f"{call.name} failed: {cause}. See `piehost workers`.")

    async def _connection_for(self, call: RoutedCall, entry: Entry) -> Connection:
        """Waits through a restart. A draining worker still takes the calls nested in those that it holds."""
        owner = entry.owner
        while True:
            await trio.lowlevel.checkpoint_if_cancelled()
            current = self._registry.entries.get(call.name)
            if not current or current.owner is not owner or (owner.failure and not owner.serving):
                cause = owner.failure or f'"{owner.name}" no longer provides {call.name}.'
                if call.in_doubt:
                    raise _unknown(call, cause.rstrip("."))
                raise PieError(ErrorCode.WORKER_UNAVAILABLE, f"{call.name} was not run. {cause}")
            connection = owner.connection
            if connection and owner.serving:  # noqa: SIM102
                if not owner.draining or any(above.id in connection.in_hand for above in call.lineage()):
                    return connection
            await self._registry.changes.next()


def _note_start(call: RoutedCall, entry: Entry) -> None:
    if call.before_unrepeatable and not entry.capability.repeatable:
        call.before_unrepeatable()
    call.started = True
    if call.parent and not entry.capability.read_only:
        for above in call.parent.lineage():
            above.wrote_nested = True


async def _withdraw(call: RoutedCall, connection: Connection, errand: Errand) -> None:
    connection.withdraw(call.id)
    for child in call.children:
        child.cancel()
    with trio.move_on_after(CANCEL_GRACE_SECONDS, shield=True):
        await errand.ended.wait()
        return
    connection.put_down(f"did not answer a cancel of {call.name} within {CANCEL_GRACE_SECONDS:g} s")
    connection.drop()  # At once, so that the next call waits for the successor.


def _is_settled(errand: Errand) -> bool:
    """Whether the worker's answer is the call's own outcome, and not only an echo of our cancel."""
    return errand.answered and not (errand.withdrawn and errand.error and errand.error.code == ErrorCode.CANCELLED)


def _outcome(errand: Errand) -> Any:
    if errand.error:
        raise errand.error
    return errand.result


def _unknown(call: RoutedCall, cause: str) -> PieError:
    return PieError(
        ErrorCode.OUTCOME_UNKNOWN, f"{call.name} may or may not have applied: {cause}. Check before you repeat it."
    )


def _stopped(call: RoutedCall) -> PieError:
    cause = "was cancelled" if call.cancelled else "ran out of time"
    if call.in_doubt:
        return _unknown(call, f"it {cause}, and its worker gave no answer")
    code = ErrorCode.CANCELLED if call.cancelled else ErrorCode.DEADLINE_EXCEEDED
    return PieError(code, f"{call.name} {cause}{' and was stopped' if call.started else ' before it started'}.")


class _LocalLine:
    def __init__(self, path: CallPath, call: RoutedCall) -> None:
        self._path = path
        self._call = call

    def report(self, progress: Progress) -> None:
        self._call.on_progress(progress)

    async def nest(self, name: str, arguments: object, on_progress: OnProgress | None) -> Any:
        result = await self._path.run(own_call(name, arguments, self._call.stamp, on_progress, parent=self._call))
        return result.wire() if isinstance(result, Model) else result  # As it would have come over the bus.
