"""Letting workers see, change or block the calls of tools."""

import logging
from collections.abc import Awaitable, Callable
from typing import Any

from pydantic import ValidationError

from pie_contracts import ErrorCode, PieError
from pie_contracts.hooks import AfterAnswer, BeforeAnswer, HookedCall
from pie_contracts.model import JsonObject
from pie_kernel.calls.arguments import checked
from pie_kernel.calls.call import RoutedCall, own_call
from pie_kernel.core.registry import Entry, Registry

log = logging.getLogger(__name__)


class Hooks:
    """They stay in the registry while their worker restarts, so a call waits for them as for any capability."""

    def __init__(self, registry: Registry, run: Callable[[RoutedCall], Awaitable[Any]]) -> None:
        self._registry = registry
        self._run = run

    async def apply_to(self, call: RoutedCall, entry: Entry) -> bool:
        capability, registry = entry.capability, self._registry
        if capability.kind != "tool" or capability.alias or call.frame or call.replay == "recall":
            return False
        # A worker that is still starting may have hooks. Its own calls cannot wait for it.
        if not registry.complete() and ((caller := registry.owners.get(call.root.caller)) is None or caller.declared):
            with call.clocks_stopped():
                await registry.changes.until(registry.complete)
        return bool(registry.hooks) and not any(above.is_hook for above in call.lineage())

    async def before(self, call: RoutedCall, entry: Entry, arguments: JsonObject) -> JsonObject:
        """The arguments to go on with. A hook that cannot answer blocks the call."""
        for name in self._registry.hooks.get("before", ()):
            try:
                answer = BeforeAnswer.model_validate(await self._ask(name, call, arguments) or {})
            except (PieError, ValidationError) as error:
                answer = BeforeAnswer(block=f"a hook that checks calls gave no answer. {error}")
            if answer.block is not None:
                call.decision = "blocked"
                raise PieError(ErrorCode.BLOCKED, f"{call.name} was not run: {answer.block}")
            if answer.arguments is not None:
                try:
                    call.arguments = arguments = checked(entry, answer.arguments)
                except PieError as error:
                    raise PieError(error.code, f"A hook rewrote the arguments. {error.message}") from None
        return arguments

    async def after(self, call: RoutedCall, arguments: JsonObject, result: Any) -> Any:
        """The call has landed, so a hook that fails changes nothing."""
        for name in self._registry.hooks.get("after", ()):
            answer = await self._tell(name, call, arguments, result=result)
            result = answer.result if answer.replace else result
        return result

    async def failed(self, call: RoutedCall, arguments: JsonObject, error: PieError) -> None:
        for name in self._registry.hooks.get("error", ()):
            await self._tell(name, call, arguments, error=error.failure())

    async def _tell(self, name: str, call: RoutedCall, arguments: JsonObject, **outcome: Any) -> AfterAnswer:
        try:
            return AfterAnswer.model_validate(await self._ask(name, call, arguments, **outcome) or {})
        except (PieError, ValidationError) as error:
            log.warning("The hook %s failed for %s. %s", name, call.name, error)
            return AfterAnswer()

    async def _ask(self, name: str, call: RoutedCall, arguments: JsonObject, **outcome: Any) -> Any:
        """Not as the call's child: what a hook does is no part of the call, to be undone or cancelled with it."""
        asking = own_call(name, HookedCall(call_id=call.id, name=call.name, arguments=arguments, **outcome), call.stamp)
        asking.is_hook, asking.attended, asking.on_progress = True, call.root.attended, call.root.on_progress
        with call.clocks_stopped():
            return await self._run(asking)
