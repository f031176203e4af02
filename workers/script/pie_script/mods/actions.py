"""The actions that one mod offers to the trees of its world."""

import itertools
from collections.abc import Awaitable, Callable

from pie_contracts import Model
from pie_contracts.workers.trees import ActionBatch, ActionInfo, ActionResult, ActionStart
from pie_sdk.bus.action_lease import ActionLease

_NOT_LONG = "It had not ended when its calls had been answered. To wait for time, register it with `long: true`."


class Run(Model):
    number: int
    """Unique in the mod, which an id is not: each lease counts for itself."""
    start: ActionStart
    scope: str | None
    long: bool


class Orders(Model):
    cancels: list[int]
    runs: list[Run]


class Ended(Model):
    number: int
    result: ActionResult


class Runs:
    """Those that are under way in a mod's sandbox."""

    def __init__(self, act: Callable[[Orders], Awaitable[None]]) -> None:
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
    """For one lease."""

    lease: ActionLease

    def __init__(self, runs: Runs, scope: str | None, actions: list[ActionInfo]) -> None:
        self._runs = runs
        self._scope = scope
        self._long = {action.name for action in actions if action.long}
        self._running: dict[int, int] = {}
        """Numbers by id."""

    async def perform(self, batch: ActionBatch) -> list[ActionResult]:
        runs = [
            Run(number=next(self._runs.numbers), start=start, scope=self._scope, long=start.action in self._long)
            for start in batch.starts
        ]
        cancels = [self._running.pop(key) for key in batch.cancels if key in self._running]
        await self._runs.act(Orders(cancels=cancels, runs=runs))
        for number in cancels:
            self._runs.ended.pop(number, None)
        return [self._answer(run) for run in runs]

    def abandon(self) -> None:
        self._runs.abandoned += self._running.values()
        self._running.clear()

    def take_ended(self) -> list[ActionResult]:
        over = [key for key, number in self._running.items() if number in self._runs.ended]
        return [self._runs.ended.pop(self._running.pop(key)) for key in over]

    def _answer(self, run: Run) -> ActionResult:
        if run.number in self._runs.ended:
            return self._runs.ended.pop(run.number)
        if run.long:
            self._running[run.start.id] = run.number
            return ActionResult(id=run.start.id, status="running")
        self._runs.abandoned.append(run.number)
        return ActionResult.defect(run.start.id, _NOT_LONG)
