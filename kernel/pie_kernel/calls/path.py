"""The path that every call takes.

resolve -> allowed? -> validate -> before hooks -> route -> confirm -> dispatch -> after hooks -> audit
"""

import contextlib
from dataclasses import dataclass
from typing import Any, cast

import trio
from pydantic import ValidationError

from pie_contracts import ErrorCode, JsonObject, PieError, Preview, Stamp
from pie_contracts.bus.wire import OWNER
from pie_contracts.errors import explain
from pie_contracts.host.catalog import CallTool
from pie_kernel.calls import world_routing
from pie_kernel.calls.access.confirmation import Confirmer
from pie_kernel.calls.access.policy import Policy
from pie_kernel.calls.audit.recorder import Audit
from pie_kernel.calls.call import RoutedCall, kernel_call
from pie_kernel.calls.dispatch import dispatch, outcome_when_stopped
from pie_kernel.calls.hooks import Hooks, RequiredHooks
from pie_kernel.calls.level_binding import LevelBinding
from pie_kernel.calls.placeholders import with_note, without_placeholders
from pie_kernel.calls.undo.history import History
from pie_kernel.core.registry import LevelRef, Registry, RegistryEntry

_MAX_NESTING = 32
_CATCH_UP_SECONDS = 5


@dataclass(eq=False)
class CallPath:
    """Runs calls, whoever makes them. Start reading at `run`."""

    _registry: Registry
    _policy: Policy
    _confirmer: Confirmer
    _history: History
    _audit: Audit
    _required_hooks: RequiredHooks

    def __post_init__(self) -> None:
        self.running: dict[str, RoutedCall] = {}
        self._hooks = Hooks(self._registry, self._required_hooks, self.run)

    async def run(self, call: RoutedCall, entry: RegistryEntry | None = None) -> Any:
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
                result = await self._run_until_deadline(call, entry)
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
            if not isinstance(failure, PieError):
                raise
            if call.hooked is not None and not call.cancelled:
                await self._hooks.failed(call, call.hooked, failure)
            raise self._error_for_caller(call, failure) from None
        finally:
            del self.running[call.id]
            if call.parent:
                call.parent.children.discard(call)
            if not call.step:
                self._audit.record(call, call.capability, result, error)

    async def _run_until_deadline(self, call: RoutedCall, entry: RegistryEntry | None) -> Any:
        try:
            if call.timeout is not None:
                call.limit(call.timeout)
            with call.scope:
                if entry:
                    arguments = cast(JsonObject, call.arguments)
                else:
                    entry, arguments = await self._admit(call, await self._resolve(call))
                return await dispatch(call, entry, arguments, self._registry, self.run)
            return outcome_when_stopped(call)
        except PieError as error:
            if call.in_doubt and not call.sendings and error.code == ErrorCode.STORAGE_FAILED:  # No worker denied it.
                raise call.unknown_outcome(f"it was sent before. {error.message.rstrip('.')}") from error
            raise
        finally:
            self._history.leave(call)
            for child in call.children:
                child.cancel()

    async def _resolve(self, call: RoutedCall) -> RegistryEntry:
        """`tool_call` becomes the call that it names, so every rule for that one holds."""
        while True:
            try:
                if call.name not in self._registry.entries and _may_name_a_new_file(call):
                    await self.catch_up(_CATCH_UP_SECONDS)
                entry = await self._registry.find(call.name)
            except PieError as error:
                raise self._policy.unknown(call, error) from None
            if not (call.name == "tool_call" and entry.capability.enabled):
                return entry
            named = CallTool.model_validate(_valid_arguments(call, entry))
            call.name, call.arguments = named.tool, named.data

    async def _admit(self, call: RoutedCall, entry: RegistryEntry) -> tuple[RegistryEntry, JsonObject]:
        """Whom to send it to and with which arguments, once nothing stands in the call's way."""
        call.capability = capability = entry.capability
        call.risk = capability.risk
        self._policy.check(call, capability)
        if call.parent and sum(1 for _ in call.lineage()) > _MAX_NESTING:
            raise PieError(ErrorCode.TOO_LARGE, f"Calls may nest {_MAX_NESTING} deep. Does {call.name} call itself?")
        if call.replay and not capability.repeatable:
            raise call.unknown_outcome("it was sent before, and its answer is lost")
        call.in_doubt = bool(call.replay) and not capability.read_only
        if capability.timeout_seconds:
            call.limit(capability.timeout_seconds)
        arguments = _valid_arguments(call, entry)
        if await self._hooks.apply_to(call, entry):
            call.hooked = arguments = await self._hooks.before(call, entry, arguments)
        entry, to_send = world_routing.route(call, entry, arguments, self._registry)  # A person sees them as given.
        if call.replay != "recall":
            world_routing.check_level(call, entry.capability, self._registry)  # Before anyone is asked for a yes.
            if call.stamp.origin == "model":
                await self._confirmer.confirm(call, entry, arguments, await self._preview(call, entry, arguments))
            if self._history.follows(call, entry.capability):
                await self._history.enter(call, entry.capability, arguments)
            self._audit.begin(call, entry.capability)
        return entry, to_send

    async def _preview(self, call: RoutedCall, entry: RegistryEntry, arguments: JsonObject) -> Preview | None:
        if not (entry.capability.prepares and self._confirmer.wants_previews):
            return None
        step = kernel_call(call.name, arguments, call.stamp, parent=call)
        step.step = "prepare"
        try:
            answer = await self.run(step, RegistryEntry.for_step(entry.owner, call.name, read_only=True))
            return None if answer is None else Preview.model_validate(answer)
        except ValidationError as error:
            raise PieError(ErrorCode.INTERNAL, f"The preview of {call.name} is unusable: {explain(error)}") from None

    def _error_for_caller(self, call: RoutedCall, error: PieError) -> PieError:
        error = self._policy.redact(call, error)
        if call.stamp.origin == "model":  # A tool's error may quote its key, as in the address of a failed request.
            (secrets := self._audit.secrets).refresh(now=not call.parent)
            error = PieError(error.code, secrets.without(error.message), secrets.without(error.details))
        return PieError(error.code, f"{error.message} {call.note}", error.details) if call.note else error

    async def catch_up(self, seconds: float) -> None:
        """Wait until the workers whose capabilities come from the project provide what its files hold now."""

        async def ask(check: str) -> None:
            (call := kernel_call(check, {}, Stamp())).timeout = seconds
            with contextlib.suppress(PieError):  # What it could not load is among its problems.
                await self.run(call)

        async with trio.open_nursery() as nursery:
            for check in self._registry.checks():
                if (owner := self._registry.entries[check].owner).guest and owner.supervised:
                    nursery.start_soon(ask, check)

    def runs_in_parallel(self, name: str) -> bool:
        """Whether a model's call of it may run beside others of which that is true. One that needs a yes may not."""
        if not (entry := self._registry.entries.get(name)):
            return False
        capability = entry.capability
        declared = capability.read_only if capability.parallel is None else capability.parallel
        return declared and not (capability.requires_confirmation and self._confirmer.wants_previews)

    def open_place(self) -> LevelRef:
        return self._registry.open_place

    def lineage_of(self, call_id: str) -> list[str]:
        """The ids of a running call and of those that it is nested in."""
        return [each.id for each in self.running[call_id].lineage()]


def _may_name_a_new_file(call: RoutedCall) -> bool:
    """Whether its tool may have been saved a moment ago. Not for a call from code, which may itself be loading."""
    return call.stamp.role == OWNER and not call.parent and (call.written_by_model or call.stamp.origin == "person")


def _valid_arguments(call: RoutedCall, entry: RegistryEntry) -> JsonObject:
    if call.written_by_model:
        call.arguments, call.note = without_placeholders(entry.capability, call.arguments)
    return entry.checked(call.arguments)
