"""Running the actions that last for many frames."""

from pie_contracts import PieError
from pie_contracts.workers.trees import ActionResult
from pie_host_game.actions.actor import Actor
from pie_host_game.actions.catalog import LookAt, MoveTo
from pie_host_game.actions.move_to import MoveMotion
from pie_host_game.actions.targets import position_of, target_of
from pie_host_game.game import Game

TRIES_A_FRAME = 200
"""For all searches together. It counts places and not time, so that a stepped game repeats."""
_TRIES_A_SLICE = 50


class TurnMotion:
    """One run of scene.look_at."""

    def __init__(self, game: Game, args: LookAt) -> None:
        self.actor = Actor(game, args.object)
        self._target = target_of(game.poses, args.target)
        self._speed = args.turn_speed

    def advance(self) -> bool:
        """For one frame. True when it is done."""
        self.actor.check_active()
        return self.actor.turn_to(position_of(self._target), self._speed)


class Motions:
    """The moves and turns that are under way in one game, by the ids of their runs."""

    def __init__(self, game: Game) -> None:
        self._game = game
        self._moves: dict[int, MoveMotion] = {}
        """Whoever has waited longest to search comes first."""
        self._turns: dict[int, TurnMotion] = {}
        self._ended: dict[int, ActionResult] = {}

    def __bool__(self) -> bool:
        return bool(self._moves or self._turns or self._ended)

    def start(self, run: int, args: MoveTo | LookAt) -> None:
        """It takes over from any of its kind that has the same object."""
        if isinstance(args, LookAt):
            turn = TurnMotion(self._game, args)
            rivals = [key for key, other in self._turns.items() if other.actor.id == turn.actor.id]
            self._turns[run] = turn
        else:
            self._game.need_physics()
            move = MoveMotion(self._game, args)
            rivals = [key for key, other in self._moves.items() if other.actor.id == move.actor.id]
            self._moves[run] = move
        for rival in rivals:
            self._end(rival, "A later action has taken over its object.")

    def cancel(self, run: int) -> None:
        self._ended.pop(run, None)
        self._turns.pop(run, None)
        if move := self._moves.pop(run, None):
            move.actor.halt()

    def cancel_all(self) -> None:
        for run in [*self._moves, *self._turns, *self._ended]:
            self.cancel(run)

    def advance(self) -> list[ActionResult]:
        """For one frame. Gives the results of those that have ended."""
        if self._moves:
            self._game.need_physics().catch_up()
            self._search()
        motions: dict[int, MoveMotion | TurnMotion] = {**self._moves, **self._turns}
        for run, motion in motions.items():
            try:
                if motion.advance():
                    self._end(run, None)
            except PieError as error:
                self._end(run, error.message)
        ended, self._ended = self._ended, {}
        return list(ended.values())

    def _search(self) -> None:
        left = TRIES_A_FRAME
        while left > 0 and (planners := [run for run, each in self._moves.items() if each.is_planning]):
            for run in planners:
                if left > 0:
                    move = self._moves[run] = self._moves.pop(run)
                    try:
                        left -= move.search(min(left, _TRIES_A_SLICE))
                    except PieError as error:
                        self._end(run, error.message)

    def _end(self, run: int, error: str | None) -> None:
        self.cancel(run)
        self._ended[run] = ActionResult(id=run, status="failure" if error else "success", error=error)
