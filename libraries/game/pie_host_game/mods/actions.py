"""The actions that one mod offers to the trees of its world."""

import itertools
from collections.abc import Awaitable, Callable, Sequence

from pie_contracts import JsonObject
from pie_contracts.workers.trees import ActionInfo, ActionResult
from pie_host_game.mods.host import Offering
from pie_host_game.trees.offers import Batch, outcomes_of
from pie_host_trees.engine import ActionOutcome

_NOT_LONG = "It was still running after its calls were answered. If it waits for time, register it with `long: true`."

Start = tuple[int, str, str, JsonObject]
"""As the mod is told of a run: its number, its action, its tree and its arguments."""


class RunningActions:
    """The runs that are under way in a mod. They go by number, since each of its offers may count ids for itself."""

    def __init__(self, act: Callable[[str | None, list[int], list[Start], list[int]], Awaitable[None]]) -> None:
        self.act = act
        """Given the tree that the offer is for, the cancels, the starts, and those of them that must end at once."""
        self.numbers = itertools.count(1)
        self.ended: dict[int, ActionResult | None] = {}
        """None is a success with nothing more to say."""
        self.abandoned: list[int] = []
        """The mod has yet to be told."""

    def take_abandoned(self) -> list[int]:
        abandoned, self.abandoned = self.abandoned, []
        for number in abandoned:
            self.ended.pop(number, None)
        return abandoned


class ModPerformer:
    """Runs the actions of one offer in a mod."""

    offering: Offering

    def __init__(self, runs: RunningActions, scope: str | None, actions: Sequence[ActionInfo]) -> None:
        self._runs = runs
        self._scope = scope
        self._long = {action.name for action in actions if action.long}
        self._running: dict[int, int] = {}
        """Numbers by id."""

    async def perform(self, batch: Batch) -> dict[int, ActionOutcome]:
        return outcomes_of(await self.results_of(batch))

    async def results_of(self, batch: Batch) -> list[ActionResult]:
        """Those that say more than success."""
        runs, ended = self._runs, self._runs.ended
        numbered = list(zip(batch.starts, runs.numbers, strict=False))
        starts = [(number, start.action, start.tree_id, start.arguments) for start, number in numbered]
        cancels = [self._running.pop(key) for key in batch.cancels if key in self._running]
        await runs.act(self._scope, cancels, starts, [each[0] for each in starts if each[1] not in self._long])
        for number in cancels:
            ended.pop(number, None)
        results = []
        for start, number in numbered:
            if number in ended:
                if result := ended.pop(number):
                    result.id = start.id
                    results.append(result)
            elif start.action in self._long:
                self._running[start.id] = number
                results.append(ActionResult(id=start.id, status="running"))
            else:
                runs.abandoned.append(number)
                results.append(ActionResult.defect(start.id, _NOT_LONG))
        return results

    def abandon(self) -> None:
        self._runs.abandoned += self._running.values()
        self._running.clear()

    def take_ended(self) -> list[ActionResult]:
        ended = self._runs.ended
        over = [key for key, number in self._running.items() if number in ended]
        results = {key: ended.pop(self._running.pop(key)) for key in over}
        return [each.model_copy(update={"id": key}) if each else ActionResult(id=key) for key, each in results.items()]
