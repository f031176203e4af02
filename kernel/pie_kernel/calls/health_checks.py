"""Asking the workers' `check` hooks what is broken."""

from collections import defaultdict
from dataclasses import dataclass, field

import trio
from pydantic import ValidationError

from pie_contracts import PieError, Stamp
from pie_contracts.bus.hooks import CheckAnswer
from pie_contracts.errors import explain
from pie_kernel.calls.call import own_call
from pie_kernel.calls.path import CallPath
from pie_kernel.core.registry import Registry
from pie_kernel.core.status import Findings


@dataclass
class _Hook:
    turn: trio.Lock = field(default_factory=trio.Lock)
    next_answer: trio.Event | None = None
    """Of a call that has not begun, and so will see what its askers saw."""
    problems: list[str] = field(default_factory=list)


class HealthChecks:
    """Runs the `check` hooks, each one call at a time. An asker that stops waiting gets the last answer."""

    def __init__(self, registry: Registry, path: CallPath, nursery: trio.Nursery) -> None:
        self._registry = registry
        self._path = path
        self._nursery = nursery
        self._hooks: defaultdict[str, _Hook] = defaultdict(_Hook)

    async def run(self, seconds: float) -> Findings:
        registry = self._registry
        with trio.move_on_after(seconds) as patience:
            await registry.changes.until(registry.complete)
            owners = {name: registry.entries[name].owner for name in registry.hooks.get("check", ())}
            for answer in [self._ask(name) for name, owner in owners.items() if not owner.failure]:
                await answer.wait()
        findings = Findings(whole=not patience.cancelled_caught)
        for name in registry.hooks.get("check", ()):
            findings.problems.setdefault(registry.entries[name].owner.name, []).extend(self._hooks[name].problems)
        return findings

    def _ask(self, name: str) -> trio.Event:
        hook = self._hooks[name]
        if hook.next_answer is None:
            hook.next_answer = trio.Event()
            self._nursery.start_soon(self._call, name, hook, hook.next_answer)
        return hook.next_answer

    async def _call(self, name: str, hook: _Hook, answered: trio.Event) -> None:
        async with hook.turn:
            hook.next_answer = None
            try:
                answer = await self._path.run(own_call(name, {}, Stamp()))
                hook.problems = CheckAnswer.model_validate(answer or {}).problems
            except PieError as error:
                hook.problems = [f"The check {name} failed. {error.message}"]
            except ValidationError as error:
                hook.problems = [f"The answer of the check {name} is unusable: {explain(error)}"]
        answered.set()
