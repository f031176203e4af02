"""What the trees of one world share: a clock, a schedule, and the actions that are under way."""

import itertools
from collections.abc import Callable

from pie_host_trees.engine.actions import ActionOutcome, ActionRequest
from pie_host_trees.engine.schedule import Schedule


class TreeEngine:
    """Updates the trees of one world, and collects their requests for actions."""

    def __init__(
        self,
        clock: Callable[[], float],
        seed: int | str = 0,
        answer: Callable[[ActionRequest], ActionOutcome | None] = lambda start: None,
    ) -> None:
        """`clock` gives seconds and never goes back. Each tree draws its randomness from `seed` and its own id.

        `answer` sees every start first. An outcome, or a `PieError`, ends the action there; None makes it a request.
        It may write to blackboards, but must not start, stop or pause a tree.
        """
        self.clock = clock
        self.seed = seed
        self.answer = answer
        self.on_defect: Callable[[str, str, str], None] = lambda _tree_id, _path, _error: None
        """Hears of each failure that is a mistake in a tree or an action, whatever the nodes above make of it."""
        self.schedule = Schedule(clock)
        self.updates = 0
        self.ids = itertools.count(1)
        self._awaited: dict[int, Callable[[ActionOutcome], None]] = {}
        self._starts: dict[int, ActionRequest] = {}
        self._cancels: list[ActionRequest] = []

    @property
    def due(self) -> float | None:
        """When `update` next has work, which may be now or earlier. None is not until something is done to a tree."""
        return self.schedule.due

    @property
    def has_requests(self) -> bool:
        return bool(self._starts or self._cancels)

    def update(self) -> None:
        """Tell conditions of blackboard changes, in write order, then fire the timers that are due, in time order."""
        self.updates += 1
        self.schedule.run()

    def take_requests(self) -> tuple[list[ActionRequest], list[ActionRequest]]:
        """The starts and the cancels since it was last called. A start that was cancelled meanwhile is in neither.

        Each start must be given to `finish` in the end, unless it is cancelled.
        """
        requests = list(self._starts.values()), self._cancels
        self._starts, self._cancels = {}, []
        return requests

    def finish(self, start_id: int, outcome: ActionOutcome) -> bool:
        """End an action, and move its tree on at once. False if it had ended or been cancelled: nothing is done."""
        on_end = self._awaited.pop(start_id, None)
        if on_end:
            on_end(outcome)
        return on_end is not None

    def awaits(self, start_id: int) -> bool:
        return start_id in self._awaited

    def request(self, start: ActionRequest, on_end: Callable[[ActionOutcome], None]) -> None:
        self._awaited[start.id] = on_end
        self._starts[start.id] = start

    def cancel(self, start: ActionRequest) -> None:
        if self._awaited.pop(start.id, None) and not self._starts.pop(start.id, None):
            self._cancels.append(start)
