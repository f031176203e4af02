"""The long actions that are under way in one game. No I/O."""

import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING

from pie_contracts import PieError
from pie_contracts.workers.trees import ActionResult
from pie_host_game.actions.catalog import LookAt, MoveTo
from pie_host_game.actions.look_at import Turn
from pie_host_game.game import Game

if TYPE_CHECKING:
    from pie_host_game.actions.move_to import Journey

TRIES_A_FRAME = 200
"""For all searches together. It counts places and not time, so that a stepped game repeats."""
_TRIES_A_TURN = 50


class Motions:
    def __init__(self, game: Game) -> None:
        self._game = game
        self._journeys: dict[int, Journey] = {}
        """Whoever has waited longest to search comes first."""
        self._turns: dict[int, Turn] = {}
        self._ended: dict[int, ActionResult] = {}

    def __bool__(self) -> bool:
        return bool(self._journeys or self._turns or self._ended)

    def start(self, run: int, args: MoveTo | LookAt) -> None:
        """It takes over from any of its kind that has the same object."""
        if isinstance(args, LookAt):
            turn = Turn(self._game, args)
            rivals = [key for key, other in self._turns.items() if other.puppet.id == turn.puppet.id]
            self._turns[run] = turn
        else:
            self._game.need_physics()
            from pie_host_game.actions.move_to import Journey  # With it comes rapier.

            journey = Journey(self._game, args)
            rivals = [key for key, other in self._journeys.items() if other.puppet.id == journey.puppet.id]
            self._journeys[run] = journey
        for rival in rivals:
            self._end(rival, "A later action has taken over its object.")

    def cancel(self, run: int) -> None:
        self._ended.pop(run, None)
        self._turns.pop(run, None)
        if journey := self._journeys.pop(run, None):
            journey.puppet.halt()

    def cancel_all(self) -> None:
        for run in [*self._journeys, *self._turns, *self._ended]:
            self.cancel(run)

    def advance(self) -> list[ActionResult]:
        """For one frame. Gives the results of those that have ended."""
        if self._journeys:
            self._game.need_physics().catch_up()
            self._think()
        motions: dict[int, Journey | Turn] = {**self._journeys, **self._turns}
        for run, motion in motions.items():
            with self._failing(run):
                if motion.advance():
                    self._end(run, None)
        ended, self._ended = self._ended, {}
        return list(ended.values())

    def _think(self) -> None:
        left = TRIES_A_FRAME
        while left > 0 and (planners := [run for run, each in self._journeys.items() if each.is_planning]):
            for run in planners:
                if left > 0:
                    journey = self._journeys[run] = self._journeys.pop(run)
                    with self._failing(run):
                        left -= journey.think(min(left, _TRIES_A_TURN))

    @contextlib.contextmanager
    def _failing(self, run: int) -> Iterator[None]:
        try:
            yield
        except PieError as error:
            self._end(run, error.message)

    def _end(self, run: int, error: str | None) -> None:
        self.cancel(run)
        self._ended[run] = ActionResult(id=run, status="failure" if error else "success", error=error)
