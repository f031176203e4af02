"""resolve -> allowed? -> validate -> before hooks -> confirm -> dispatch under a deadline -> after hooks -> audit."""

import contextlib
import itertools
from typing import Any, cast

import trio
from pydantic import ValidationError

from pie_contracts import Capability, ErrorCode, Model, PieError, Preview, Progress, Risk, Stamp
from pie_contracts.bus.codec import pack
from pie_contracts.bus.engines import BUILT_IN, for_engine
from pie_contracts.bus.limits import CANCEL_GRACE_SECONDS
from pie_contracts.bus.wire import AUTHORED, OWNER, Header
from pie_contracts.errors import explain
from pie_contracts.host.status import CallTool
from pie_contracts.model import JsonObject
from pie_kernel.calls.access.confirmation import Confirmer
from pie_kernel.calls.access.policy import Policy, written_by
from pie_kernel.calls.arguments import checked
from pie_kernel.calls.audit import Audit
from pie_kernel.calls.call import RoutedCall, own_call
from pie_kernel.calls.hooks import Hooks
from pie_kernel.calls.level_binding import LevelBinding, LevelRef, open_place
from pie_kernel.calls.placeholders import with_note, without_placeholders
from pie_kernel.calls.required_hooks import RequiredHooks
from pie_kernel.calls.undo.history import History
from pie_kernel.calls.unsynced import UNSYNCED
from pie_kernel.core.bus import Connection, PendingCall
from pie_kernel.core.registry import Entry, Registry
from pie_sdk import Call, tool
from pie_sdk.bus.peer import OnProgress

_DEEPEST_NESTING = 32
_CATCH_UP_SECONDS = 5


class CallPath:
    def __init__(
        self,
        registry: Registry,
        policy: Policy,
        confirmer: Confirmer,
        history: History,
        audit: Audit,
        required_hooks: RequiredHooks,
    ) -> None:
        self.running: dict[str, RoutedCall] = {}
        self._registry = registry
        self._policy = policy
        self._confirmer = confirmer
        self._history = history
        self._audit = audit
        self._hooks = Hooks(registry, required_hooks, self.run)

    def runs_in_parallel(self, name: str) -> bool:
        """Whether a model's call of it may run beside others of which that is true. One that needs a yes may not."""
        if not (entry := self._registry.entries.get(name)):
            return False
        capability = entry.capability
        declared = capability.read_only if capability.parallel is None else capability.parallel
        return declared and not (capability.requires_confirmation and self._confirmer.wants_previews)

    def open_place(self) -> LevelRef:
        return open_place(self._registry)

    def lineage_of(self, call_id: str) -> list[str]:
        """The ids of a running call and of those that it is nested in."""
        return [each.id for each in self.running[call_id].lineage()]

    async def run(self, call: RoutedCall, entry: Entry | None = None) -> Any:
        """The call's result, or a `PieError`. To end it early and still learn what happened, use `call.cancel`.

        A step of the kernel's own comes with its `entry`, and is only dispatched.
        """
        self.running[call.id] = call
        if call.parent:
            call.parent.children.add(call)
            call.binding = call.parent.binding
        call.binding = call.binding or LevelBinding(LevelRef(call.stamp.level, call.stamp.engine))
        call.stamp = call.binding.stamped(call.stamp, self._registry)
        result = error = None
        try:
            try:
                result = await self._outcome(call, entry)
            finally:
                await self._history.settle(call)
            if call.hooked is not None:
                result = await self._hooks.after(call, call.hooked, result)
            if call.capability and call.capability.redact_result and call.stamp.origin == "model":
                self._audit.secrets.refresh(now=True)
                result = self._audit.secrets.without(result)
            return with_note(result, call.note) if call.note else result
        except BaseException as failure:
            error = failure
            if call.hooked is not None and isinstance(failure, PieError) and not call.cancelled:
                await self._hooks.failed(call, call.hooked, failure)
            if isinstance(failure, PieError):
                told = self._without_secrets(call, self._policy.told(call, failure))
                raise (
                    PieError(told.code, f"{told.message} {call.note}", told.details) if call.note else told
                ) from None
            raise
        finally:
            del self.running[call.id]
            if call.parent:
                call.parent.children.discard(call)
            if not call.step:
                self._audit.record(call, call.capability, result, error)

    def _without_secrets(self, call: RoutedCall, error: PieError) -> PieError:
        """A tool's error may quote its key, as in the address of a request that failed."""
        if call.stamp.origin != "model":
            return error
        (secrets := self._audit.secrets).refresh(now=not call.parent)
        return PieError(error.code, secrets.without(error.message), secrets.without(error.details))

    async def _outcome(self, call: RoutedCall, entry: Entry | None) -> Any:
        errands: list[PendingCall] = []
        try:
            if call.timeout is not None:
                call.limit(call.timeout)
            with call.scope:
                if entry:
                    return await self._dispatch(call, entry, cast(JsonObject, call.arguments), errands)
                entry, arguments = await self._admit(call, await self._resolve(call))
                return await self._dispatch(call, entry, arguments, errands)
            if errands and _is_settled(errands[-1]):
                return _answer(errands[-1])  # It finished while it was being cancelled, and the truth is better.
            raise _stopped(call)
        except PieError as error:
            if call.in_doubt and not errands and error.code == ErrorCode.STORAGE_FAILED:  # No worker has denied it.
                raise _unknown(call, f"it was sent before. {error.message.rstrip('.')}") from error
            raise
        finally:
            self._history.leave(call)
            for child in call.children:
                child.cancel()

    async def _resolve(self, call: RoutedCall) -> Entry:
        """`tool_call` becomes the call that it names, so every rule for that one holds."""
        entry = await self._find(call)
        while call.name == "tool_call" and entry.capability.enabled:
            _drop_placeholders(call, entry)
            named = CallTool.model_validate(checked(entry, call.arguments))
            call.name, call.arguments = named.tool, named.data
            entry = await self._find(call)
        return entry

    async def _find(self, call: RoutedCall) -> Entry:
        try:
            if call.name not in self._registry.entries and _may_name_a_new_file(call):
                await self.catch_up(_CATCH_UP_SECONDS)
            return await self._registry.find(call.name)
        except PieError as error:
            raise self._policy.unknown(call, error) from None

    async def catch_up(self, seconds: float) -> None:
        """Wait until the workers whose capabilities come from the project provide what its files hold now."""

        async def ask(check: str) -> None:
            (call := own_call(check, {}, Stamp())).timeout = seconds
            with contextlib.suppress(PieError):  # What it could not load is among its problems.
                await self.run(call)

        async with trio.open_nursery() as nursery:
            for check in self._registry.hooks.get("check", ()):
                if (owner := self._registry.entries[check].owner).guest and owner.supervised:
                    nursery.start_soon(ask, check)

    async def _admit(self, call: RoutedCall, entry: Entry) -> tuple[Entry, JsonObject]:
        """Whom to send it to and with which arguments, once nothing stands in the call's way."""
        capability = entry.capability
        call.capability, call.risk = capability, capability.risk
        self._policy.check(call, capability)
        if call.parent and sum(1 for _ in call.lineage()) > _DEEPEST_NESTING:
            raise PieError(
                ErrorCode.TOO_LARGE, f"Calls may nest {_DEEPEST_NESTING} deep. Does {call.name} call itself?"
            )
        if call.replay and not capability.repeatable:
            raise _unknown(call, "it was sent before, and its answer is lost")
        call.in_doubt = bool(call.replay) and not capability.read_only
        if capability.timeout_seconds:
            call.limit(capability.timeout_seconds)
        _drop_placeholders(call, entry)
        arguments = checked(entry, call.arguments)
        if await self._hooks.apply_to(call, entry):
            call.hooked = arguments = await self._hooks.before(call, entry, arguments)
        if capability.takes_world and (world := arguments.get("world")):
            self._policy.check_world(call, capability, world)
            call.stamp = call.stamp.model_copy(update={"world": world})
        elif capability.prefers_play and call.stamp.world == AUTHORED:
            call.stamp = call.stamp.model_copy(update={"world": self._registry.preferred_world()})
        if capability.takes_world and isinstance(level := arguments.get("level"), str) and level:
            call.binding = LevelBinding(LevelRef(level), named=True)
            call.stamp = call.binding.stamped(call.stamp, self._registry)
        call.in_level = call.stamp.world == AUTHORED and capability.claimable and not capability.summed
        to_send = arguments  # A person is asked about the arguments as they were given.
        if call.stamp.world == BUILT_IN:
            if AUTHORED in self._registry.claims and entry.owner is not self._registry.built_in:
                message = f'Only the scene\'s own tools reach "{BUILT_IN}" while an engine has the level.'
                raise PieError(ErrorCode.INVALID_ARGUMENTS, f"{call.name} was not run. {message}")
            call.stamp = call.stamp.model_copy(update={"world": AUTHORED})
        elif self._registry.claims:
            routed = self._registry.in_world(entry, call.stamp.world)
            if routed.owner.claim and (normalized := for_engine(capability, arguments)) is not None:
                entry, capability, to_send = routed, routed.capability, normalized
                call.capability, call.risk = capability, capability.risk
        if call.replay != "recall":
            self._check_level(call, capability)  # Before anyone is asked for a yes.
            if call.stamp.origin == "model":
                await self._confirmer.confirm(call, entry, arguments, await self._preview(call, entry, arguments))
            if self._history.follows(call, capability):
                await self._history.enter(call, capability, arguments)
            self._audit.begin(call, capability)
        return entry, to_send

    def _check_level(self, call: RoutedCall, capability: Capability) -> None:
        binding = call.binding
        assert binding
        call.stamp = binding.stamped(call.stamp, self._registry)
        if call.in_level and not capability.opens_level and call.replay != "recall":
            binding.check_engine(call.name, self._registry)
            if binding.last_seen and any(binding.place):
                writes = not capability.read_only and capability.risk != Risk.LOW
                binding.last_seen.check(call.name, binding.place, writes=writes, looks=not call.parent)

    def _follow_opening(self, call: RoutedCall, entry: Entry, before: LevelRef, result: object) -> None:
        """An engine may open a scene in any call that runs code, as a journaled edit does not."""
        assert call.binding
        capability, now = entry.capability, self.open_place()
        if capability.opens_level and isinstance(result, dict) and isinstance(level := result.get("level"), str):
            call.binding.move_to(now if entry.owner.claim else LevelRef(level, now.engine))
        elif (
            entry.owner.claim and not capability.repeatable and call.binding.place.engine == before.engine != now.engine
        ):
            call.binding.move_to(now)

    async def _preview(self, call: RoutedCall, entry: Entry, arguments: JsonObject) -> Preview | None:
        if not (entry.capability.prepares and self._confirmer.wants_previews):
            return None
        step = own_call(call.name, arguments, call.stamp, parent=call)
        step.step = "prepare"
        try:
            answer = await self.run(step, Entry.for_step(entry.owner, call.name, read_only=True))
            return None if answer is None else Preview.model_validate(answer)
        except ValidationError as error:
            raise PieError(ErrorCode.INTERNAL, f"The preview of {call.name} is unusable: {explain(error)}") from None

    @tool(kind="rpc", ns="host", read_only=True, timeout=0)
    async def confirmation_request(self, args: Preview, call: Call) -> None:
        """For a tool in the middle of a call: get a person's yes for a risk that it has just found."""
        asking = self.running[call.id].parent
        if not asking:
            raise PieError(ErrorCode.FORBIDDEN, "Only a tool can ask this, nested in the call that it is serving.")
        if asking.stamp.origin == "model":
            entry = await self._registry.find(asking.name)
            preview = args.model_copy(update={"risk": args.risk or Risk.HIGH})
            await self._confirmer.confirm(asking, entry, checked(entry, asking.arguments), preview)

    async def _dispatch(self, call: RoutedCall, entry: Entry, arguments: JsonObject, errands: list[PendingCall]) -> Any:
        owner, capability = entry.owner, entry.capability
        if local := owner.tools.get(call.name):
            await trio.lowlevel.checkpoint_if_cancelled()
            await _note_key(call, entry)
            _note_start(call, entry)
            served = Call(call.id, call.name, arguments, call.stamp, _LocalLine(self, call), call.approved)
            return await (local._preview if call.step else local.run)(arguments, served)
        body = pack(arguments)
        while True:
            connection = await self._connection_for(call, entry)
            if await _note_key(call, entry):
                continue  # The worker may have left meanwhile.
            try:
                self._check_level(call, capability)  # Time has passed, if it waited for a person or a worker.
            except PieError as error:
                if call.in_doubt:
                    raise _unknown(call, "the engine has opened another scene since it was sent") from error
                raise
            before = self.open_place() if capability.opens_level or owner.claim else None
            _note_start(call, entry)
            header = Header(
                kind="call",
                id=call.id,
                target=call.name,
                time_left=call.time_left(),
                stamp=call.stamp,
                replay=call.replay,
                step=call.step,
                approved=call.approved,
                written_by=written_by(call),
            )
            errands.append(errand := connection.hand(header, body, capability, call.on_progress))
            try:
                await errand.ended.wait()
            except trio.Cancelled:
                await _withdraw(call, connection, errand)
                call.in_doubt |= not errand.answered and not capability.read_only
                raise
            if _could_be_from_a_move(call, capability, errand):
                self._registry.before_dispatch(connection)
                if connection.outdated:
                    continue
            if _is_settled(errand):
                if before is not None:
                    self._follow_opening(call, entry, before, errand.result)
                return _answer(errand)
            call.in_doubt = not capability.read_only or call.wrote_nested
            twice = sum(not each.answered for each in errands) > 1  # One that a restart took back did no harm.
            if twice or not capability.repeatable or call.wrote_nested:
                cause = f"the {owner.name} worker stopped with it in hand{' twice' if twice else ''}"
                if call.in_doubt:
                    raise _unknown(call, cause)
                raise PieError(ErrorCode.WORKER_UNAVAILABLE, f"{call.name} failed: {cause}. See `piehost workers`.")

    async def _connection_for(self, call: RoutedCall, entry: Entry) -> Connection:
        """Waits through a restart. A draining worker still takes the calls that those in its hands wait for."""
        owner, served = entry.owner, call.root.hook_for
        while True:
            await trio.lowlevel.checkpoint_if_cancelled()
            if not (_is_checked_afterwards(entry.capability) and owner.connection and not owner.connection.outdated):
                self._registry.before_dispatch(owner.connection)
            current = self._registry.entries.get(call.name)
            by_name = call.step or owner.claim
            provided = owner.name in self._registry.owners if by_name else current and current.owner is owner
            if not provided or (owner.failure and not owner.serving):
                cause = owner.failure or f'"{owner.name}" no longer provides {call.name}.'
                if call.in_doubt:
                    raise _unknown(call, cause.rstrip("."))
                raise PieError(ErrorCode.WORKER_UNAVAILABLE, f"{call.name} was not run. {cause}")
            connection = owner.connection
            if connection and owner.serving:
                waiting = itertools.chain(call.lineage(), served.lineage() if served else ())
                if not (owner.draining or connection.outdated) or any(
                    above.id in connection.in_hand for above in waiting
                ):
                    call.awaited = None
                    return connection
            call.awaited = owner.claim.title if owner.claim else f"the {owner.name} worker"
            await self._registry.changes.next()


def _could_be_from_a_move(call: RoutedCall, capability: Capability, errand: PendingCall) -> bool:
    """Whether the answer may be wrong if the project was renamed meanwhile, and the call can be sent again."""
    if not errand.answered or not capability.repeatable or call.wrote_nested:
        return False
    if errand.error:
        return errand.error.code not in (ErrorCode.NOT_CONFIRMED, ErrorCode.CANCELLED)
    return _is_checked_afterwards(capability)


def _is_checked_afterwards(capability: Capability) -> bool:
    """A read at the project's old path does no harm, as long as its answer is not used."""
    return capability.read_only and capability.kind == "tool"


def _may_name_a_new_file(call: RoutedCall) -> bool:
    """Not a call from code, which may itself be loading."""
    return call.stamp.role == OWNER and not call.parent and (call.written_by_model or call.stamp.origin == "person")


def _drop_placeholders(call: RoutedCall, entry: Entry) -> None:
    if call.written_by_model:
        call.arguments, call.note = without_placeholders(entry.capability, call.arguments)


async def _note_key(call: RoutedCall, entry: Entry) -> bool:
    """Put it on the disk that a call which must not run twice is about to start. False if there was no need."""
    if not (note := call.before_unrepeatable) or entry.capability.repeatable:
        return False
    note()
    call.before_unrepeatable = None
    if not call.frame:
        await UNSYNCED.wait()
    return True


def _note_start(call: RoutedCall, entry: Entry) -> None:
    call.started = True
    if call.parent and not entry.capability.read_only:
        for above in call.parent.lineage():
            above.wrote_nested = True


async def _withdraw(call: RoutedCall, connection: Connection, errand: PendingCall) -> None:
    connection.withdraw(call.id)
    for child in call.children:
        child.cancel()
    with trio.move_on_after(CANCEL_GRACE_SECONDS, shield=True):
        await errand.ended.wait()
        return
    connection.put_down(f"did not answer a cancel of {call.name} within {CANCEL_GRACE_SECONDS:g} s")
    connection.drop()  # At once, so that the next call waits for the successor.


def _is_settled(errand: PendingCall) -> bool:
    """Whether the worker's answer is the call's own outcome, and not only an echo of our cancel."""
    return errand.answered and not (errand.withdrawn and errand.error and errand.error.code == ErrorCode.CANCELLED)


def _answer(errand: PendingCall) -> Any:
    if errand.error:
        raise errand.error
    return errand.result


def _unknown(call: RoutedCall, cause: str) -> PieError:
    return PieError(
        ErrorCode.OUTCOME_UNKNOWN, f"{call.name} may or may not have applied: {cause}. Check before you repeat it."
    )


def _stopped(call: RoutedCall) -> PieError:
    cause = "was cancelled" if call.cancelled else "ran out of time"
    cause += f" waiting for {call.awaited}" if call.awaited else ""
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

    def keep(self, call: Call, subject: str, value: object) -> None:
        raise TypeError("the kernel's own capabilities have no undo functions")
