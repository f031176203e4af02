"""Sending an admitted call to its owner, through restarts and crashes, without ever running a write twice."""

import itertools
from typing import Any

import trio

from pie_contracts import Capability, ErrorCode, JsonObject, PieError
from pie_contracts.bus.limits import CANCEL_GRACE_SECONDS
from pie_kernel.calls.access.policy import written_by
from pie_kernel.calls.call import LocalChannel, RoutedCall, Run
from pie_kernel.calls.unsynced import UNSYNCED
from pie_kernel.calls.world_routing import check_level, follow_opening
from pie_kernel.core.bus import Connection, PendingCall
from pie_kernel.core.registry import Registry, RegistryEntry
from pie_sdk import Call


async def dispatch(call: RoutedCall, entry: RegistryEntry, arguments: JsonObject, registry: Registry, run: Run) -> Any:
    """The owner's answer. `run` is for the nested calls of the kernel's own capabilities."""
    owner, capability = entry.owner, entry.capability
    if local := owner.tools.get(call.name):
        await trio.lowlevel.checkpoint_if_cancelled()
        await _note_key(call, capability)
        _note_start(call, capability)
        served = Call(call.id, call.name, arguments, call.stamp, LocalChannel(call, run), call.approved)
        return await (local._preview if call.step else local.run)(arguments, served)
    if call.passive and owner.is_needed:
        owner.passive_calls += 1
        try:
            with call.clocks_stopped():
                await registry.changes.until(lambda: not owner.is_needed)
            return await dispatch(call, entry, arguments, registry, run)
        finally:
            owner.passive_calls -= 1
            registry.changes.announce()
    body, call.received = call.packed(arguments), None
    while True:
        connection = await _connection_for(call, entry, registry)
        if await _note_key(call, capability):
            continue  # The worker may have left meanwhile.
        try:
            check_level(call, capability, registry)  # Time has passed, if it waited for a person or a worker.
        except PieError as error:
            if call.in_doubt:
                raise call.unknown_outcome("the engine has opened another scene since it was sent") from error
            raise
        before = registry.open_place if capability.opens_level or owner.claim else None
        _note_start(call, capability)
        pending = connection.send_call(call.id, _header(call), body, capability, call.on_progress)
        call.sendings.append(pending)
        try:
            await pending.ended.wait()
        except trio.Cancelled:
            await _withdraw(call, connection, pending)
            call.in_doubt |= not pending.answered and not capability.read_only
            raise
        if _may_be_from_the_old_path(call, capability, pending):
            registry.before_dispatch(connection)
            if connection.outdated:
                continue
        if pending.settled:
            if before is not None:
                follow_opening(call, entry, before, pending.result, registry)
            return pending.unwrap()
        if owner.game:  # Whatever the call did there is gone with it.
            continue
        call.in_doubt = not capability.read_only or call.wrote_nested
        twice = sum(not each.answered for each in call.sendings) > 1  # One that a restart took back did no harm.
        if twice or not capability.repeatable or call.wrote_nested:
            cause = f"the {owner.name} worker stopped with it in hand{' twice' if twice else ''}"
            if call.in_doubt:
                raise call.unknown_outcome(cause)
            raise PieError(ErrorCode.WORKER_UNAVAILABLE, f"{call.name} failed: {cause}. See `piehost workers`.")


def outcome_when_stopped(call: RoutedCall) -> Any:
    """For a call that was cancelled or ran out of time. If it finished meanwhile, its caller gets the real answer."""
    if call.sendings and call.sendings[-1].settled:
        return call.sendings[-1].unwrap()
    cause = "was cancelled" if call.cancelled else "ran out of time"
    cause += f" waiting for {call.awaited}" if call.awaited else ""
    if call.in_doubt:
        raise call.unknown_outcome(f"it {cause}, and its worker gave no answer")
    code = ErrorCode.CANCELLED if call.cancelled else ErrorCode.DEADLINE_EXCEEDED
    raise PieError(code, f"{call.name} {cause}{' and was stopped' if call.started else ' before it started'}.")


async def _connection_for(call: RoutedCall, entry: RegistryEntry, registry: Registry) -> Connection:
    """Waits through a restart. A draining worker still takes the calls that its running calls wait for."""
    owner, hooked = entry.owner, call.root.hook_for
    while True:
        await trio.lowlevel.checkpoint_if_cancelled()
        if not (_is_checked_afterwards(entry.capability) and owner.connection and not owner.connection.outdated):
            registry.before_dispatch(owner.connection)
        current = registry.entries.get(call.name)
        provided = owner.name in registry.owners if call.step or owner.claim else current and current.owner is owner
        if owner.ended:
            raise PieError.from_failure(owner.ended.failure())
        if not (provided or owner.game) or (owner.failure and not owner.serving):
            cause = owner.failure or f'"{owner.name}" no longer provides {call.name}.'
            if call.in_doubt:
                raise call.unknown_outcome(cause.rstrip("."))
            raise PieError(ErrorCode.WORKER_UNAVAILABLE, f"{call.name} was not run. {cause}")
        if (connection := owner.connection) and owner.serving:
            waiting = itertools.chain(call.lineage(), hooked.lineage() if hooked else ())
            held = owner.draining or connection.outdated or (owner.passive_calls and not call.passive)
            if not held or any(each.id in connection.pending for each in waiting):
                call.awaited = None
                return connection
        call.awaited = owner.claim.title if owner.claim else f"the {owner.name} worker"
        registry.wake(owner)
        await registry.changes.next()


def _header(call: RoutedCall) -> JsonObject:
    return {
        "target": call.name,
        "timeLeft": call.time_left(),
        "stamp": call.stamp.wire(),
        "replay": call.replay,
        "step": call.step,
        "approved": call.approved,
        "writtenBy": written_by(call),
    }


def _may_be_from_the_old_path(call: RoutedCall, capability: Capability, pending: PendingCall) -> bool:
    """Whether the answer may be wrong if the project was renamed meanwhile, and the call can be sent again."""
    if not pending.answered or not capability.repeatable or call.wrote_nested:
        return False
    if pending.error:
        return pending.error.code not in (ErrorCode.NOT_CONFIRMED, ErrorCode.CANCELLED)
    return _is_checked_afterwards(capability)


def _is_checked_afterwards(capability: Capability) -> bool:
    """A read at the project's old path does no harm, as long as its answer is not used."""
    return capability.read_only and capability.kind == "tool"


async def _note_key(call: RoutedCall, capability: Capability) -> bool:
    """Put it on the disk that a call which must not run twice is about to start. False if there was no need."""
    if not (note := call.before_unrepeatable) or capability.repeatable:
        return False
    note()
    call.before_unrepeatable = None
    if not call.frame:
        await UNSYNCED.wait()
    return True


def _note_start(call: RoutedCall, capability: Capability) -> None:
    call.started = True
    if call.parent and not capability.read_only:
        for ancestor in call.parent.lineage():
            ancestor.wrote_nested = True


async def _withdraw(call: RoutedCall, connection: Connection, pending: PendingCall) -> None:
    connection.withdraw(call.id)
    for child in call.children:
        child.cancel()
    with trio.move_on_after(CANCEL_GRACE_SECONDS, shield=True):
        await pending.ended.wait()
        return
    connection.terminate(f"did not answer a cancel of {call.name} within {CANCEL_GRACE_SECONDS:g} s")
    connection.drop()  # At once, so that the next call waits for the successor.
