"""The actions that one mod offers to the trees of its world."""

import itertools
from collections.abc import Awaitable, Callable

from pie_contracts import Model
from pie_contracts.workers.trees import ActionBatch, ActionInfo, ActionResult, ActionStart
from pie_sdk.bus.action_lease import ActionLease

_NOT_LONG = "It was still running after its calls were answered. If it waits for time, register it with `long: true`."


class ModAction(Model):
    """One run of an action, as the sandbox is told of it."""

    number: int
    """Unique in the mod, which an id is not: each lease counts for itself."""
    start: ActionStart
    scope: str | None
    long: bool


class ActionCommands(Model):
    """The actions that a step is to cancel and start."""

    cancels: list[int]
    runs: list[ModAction]


class ActionEnd(Model):
    """The message that ends a run."""

    number: int
    result: ActionResult


class RunningActions:
    """The runs that are under way in a mod's sandbox, for all of its leases."""

    def __init__(self, act: Callable[[ActionCommands], Awaitable[None]]) -> None:
        self.act = act
        self.numbers = itertools.count(1)
        self.ended: dict[int, ActionResult] = {}
        self.abandoned: list[int] = []
        """The sandbox has yet to be told."""

    def take_abandoned(self) -> list[int]:
        abandoned, self.abandoned = self.abandoned, []
        for number in abandoned:
            self.ended.pop(number, None)
        return abandoned


class ModPerformer:
    """Runs the actions of one lease in a mod."""

    lease: ActionLease

    def __init__(self, runs: RunningActions, scope: str | None, actions: list[ActionInfo]) -> None:
        self._runs = runs
        self._scope = scope
        self._long = {action.name for action in actions if action.long}
        self._running: dict[int, int] = {}
        """Numbers by id."""

    async def perform(self, batch: ActionBatch) -> list[ActionResult]:
        runs = [
            ModAction(number=next(self._runs.numbers), start=start, scope=self._scope, long=start.action in self._long)
            for start in batch.starts
        ]
        cancels = [self._running.pop(key) for key in batch.cancels if key in self._running]
        await self._runs.act(ActionCommands(cancels=cancels, runs=runs))
        for number in cancels:
            self._runs.ended.pop(number, None)
        return [self._answer(run) for run in runs]

    def abandon(self) -> None:
        self._runs.abandoned += self._running.values()
        self._running.clear()

    def take_ended(self) -> list[ActionResult]:
        over = [key for key, number in self._running.items() if number in self._runs.ended]
        return [self._runs.ended.pop(self._running.pop(key)) for key in over]

    def _answer(self, run: ModAction) -> ActionResult:
        if run.number in self._runs.ended:
            return self._runs.ended.pop(run.number)
        if run.long:
            self._running[run.start.id] = run.number
            return ActionResult(id=run.start.id, status="running")
        self._runs.abandoned.append(run.number)
        return ActionResult.defect(run.start.id, _NOT_LONG)
