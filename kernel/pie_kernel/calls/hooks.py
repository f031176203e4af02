"""Letting workers see, change or block the calls of tools."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NoReturn

from pydantic import Field, ValidationError

from pie_contracts import Capability, ErrorCode, JsonObject, PieError
from pie_contracts.bus.capability import Hook
from pie_contracts.bus.hooks import AfterAnswer, BeforeAnswer, HookedCall
from pie_contracts.errors import explain
from pie_host_storage.state_file import StateFile, read_replaceable_state, write_state
from pie_kernel.calls.call import RoutedCall, Run, kernel_call
from pie_kernel.core.registry import Provider, Registry, RegistryEntry

log = logging.getLogger(__name__)


class _File(StateFile):
    hooks: dict[str, list[str]] = Field(default_factory=dict, description="Their display names, by worker.")


class RequiredHooks:
    """Remembers the `before` hooks on disk, so that calls are blocked if their worker fails to start."""

    def __init__(self, path: Path, registry: Registry) -> None:
        self._path = path
        self._registry = registry
        self._hooks = read_replaceable_state(path, _File).hooks

    def missing(self) -> tuple[str, Provider] | None:
        """A hook that an earlier kernel knew, whose worker has failed to start under this one."""
        for name, hooks in self._hooks.items():
            if hooks and (owner := self._registry.owners.get(name)) and owner.failure and not owner.declared:
                return hooks[0], owner
        return None

    async def remember(self) -> NoReturn:
        while True:
            await self._registry.changes.until(lambda: self._known() != self._hooks)
            self._hooks = self._known()
            try:
                write_state(self._path, _File(hooks=self._hooks))
            except PieError as error:
                log.warning("%s", error)

    def _known(self) -> dict[str, list[str]]:
        known = dict(self._hooks)
        for owner in self._registry.owners.values():
            if owner.supervised and owner.declared:
                known[owner.name] = [
                    each.declared.display_name for each in owner.offered if each.declared.hook == "before"
                ]
        return {name: hooks for name, hooks in known.items() if hooks}


class Hooks:
    """Calls the `before`, `after` and `error` hooks. While a hook's worker restarts, a call waits for it."""

    def __init__(self, registry: Registry, required_hooks: RequiredHooks, run: Run) -> None:
        self._registry = registry
        self._required_hooks = required_hooks
        self._run = run

    async def apply_to(self, call: RoutedCall, entry: RegistryEntry) -> bool:
        capability, registry = entry.capability, self._registry
        if capability.kind != "tool" or capability.alias or call.frame or call.replay == "recall":
            return False
        # A worker that is still starting may have hooks. Its own calls cannot wait for it.
        if not registry.complete() and ((caller := registry.owners.get(call.root.caller)) is None or caller.declared):
            with call.clocks_stopped():
                await registry.changes.until(registry.complete)
        return bool(registry.hooks or self._required_hooks.missing()) and not call.root.hook_for

    async def before(self, call: RoutedCall, entry: RegistryEntry, arguments: JsonObject) -> JsonObject:
        """The arguments to go on with. A hook that cannot answer blocks the call."""
        if (missing := self._required_hooks.missing()) and missing[1].name != call.root.caller:
            raise _blocked(call, _unanswered(missing[0], missing[1].failure))
        for hook in self._each("before", call):
            try:
                answer = BeforeAnswer.model_validate(await self._ask(hook, call, arguments) or {})
            except ValidationError as error:
                raise _blocked(call, _unanswered(hook.display_name, f"Its answer: {explain(error)}")) from None
            except PieError as error:
                if hook.name not in self._registry.entries:  # The user has removed it meanwhile.
                    continue
                raise _blocked(call, _unanswered(hook.display_name, error.message)) from None
            if answer.block is not None:
                raise _blocked(call, answer.block)
            if answer.arguments is not None:
                try:
                    call.arguments = arguments = entry.checked(answer.arguments)
                except PieError as error:
                    raise PieError(error.code, f"{hook.display_name} rewrote the arguments. {error.message}") from None
        return arguments

    async def after(self, call: RoutedCall, arguments: JsonObject, result: Any) -> Any:
        """The call has landed, so a hook that fails changes nothing."""
        for hook in self._each("after", call):
            answer = await self._tell(hook, call, arguments, result=result)
            result = answer.result if answer.replace else result
        return result

    async def failed(self, call: RoutedCall, arguments: JsonObject, error: PieError) -> None:
        for hook in self._each("error", call):
            await self._tell(hook, call, arguments, error=error.failure())

    def _each(self, kind: Hook, call: RoutedCall) -> Iterator[Capability]:
        """In the order of their names, with any that arrive while the others are being asked."""
        asked: set[str] = set()
        while name := next((name for name in self._registry.hooks.get(kind, ()) if name not in asked), None):
            asked.add(name)
            entry = self._registry.entries[name]
            # A worker that makes calls as it starts would wait for itself.
            if entry.owner.serving or entry.owner.name != call.root.caller:
                yield entry.capability

    async def _tell(self, hook: Capability, call: RoutedCall, arguments: JsonObject, **outcome: Any) -> AfterAnswer:
        try:
            return AfterAnswer.model_validate(await self._ask(hook, call, arguments, **outcome) or {})
        except (PieError, ValidationError) as error:
            log.warning("%s failed for %s. %s", hook.display_name, call.name, error)
            return AfterAnswer()

    async def _ask(self, hook: Capability, call: RoutedCall, arguments: JsonObject, **outcome: Any) -> Any:
        """Not as the call's child: what a hook does is no part of the call, to be undone with it."""
        root, stamp = call.root, call.stamp
        if call.capability and call.capability.takes_world:
            stamp = stamp.model_copy(update={key: arguments[key] for key in ("world", "level") if arguments.get(key)})
        about = HookedCall(call_id=call.id, name=call.name, arguments=arguments, caller=root.caller, **outcome)
        asking = kernel_call(hook.name, about, stamp, root.on_progress)
        asking.hook_for, asking.attended = call, root.attended
        with call.clocks_stopped():
            return await self._run(asking)


def _unanswered(hook: str, cause: str | None) -> str:
    return f"{hook} must check it, and gave no answer. {cause} Fix or remove that hook; `piehost logs` says more."


def _blocked(call: RoutedCall, why: str) -> PieError:
    call.decision = "blocked"
    if call.in_doubt:
        return PieError(ErrorCode.OUTCOME_UNKNOWN, f"{call.name} may have applied, and was not sent again: {why}")
    return PieError(ErrorCode.BLOCKED, f"{call.name} was not run: {why}")
