"""The scene's actions in a running game."""

from collections.abc import Callable
from functools import partial

from pie_contracts import ErrorCode, PieError
from pie_contracts.workers.trees import ActionResult
from pie_contracts.world.frames import Order
from pie_host_game.actions.catalog import ACTIONS, ActionArguments, CanSee, Distance, LookAt, MoveTo, arguments_of
from pie_host_game.actions.motions import Motions
from pie_host_game.actions.sensors import sense
from pie_host_game.game_frames import GameFrames
from pie_host_game.pausing import UnpausedClock
from pie_host_game.trees.offers import Batch, StillRunning, defect
from pie_host_trees.engine import ActionOutcome, ActionRequest
from pie_host_trees.spec.invocation import derived

_READERS = {action.name: partial(arguments_of, action.name) for action in ACTIONS}
_DEFECTS = (ErrorCode.AMBIGUOUS, ErrorCode.NOT_RUN)
"""Once the arguments have been read, any other error says that an object is gone, switched off or out of reach."""


def failure_of(error: PieError) -> ActionOutcome:
    return ActionOutcome(False, error=error.message, broken=error.code in _DEFECTS)


class SceneActions:
    """Senses at once, and moves walkers after the trees' turn in each frame."""

    def __init__(self, world: GameFrames, report: Callable[[list[ActionResult]], None]) -> None:
        self._world = world
        self._clock = UnpausedClock(world, Order.TREES + 1)
        self._report = report
        self.enter_level()

    def enter_level(self) -> None:
        self._game, self._motions = self._world.game, Motions(self._world.game)

    async def perform(self, batch: Batch) -> dict[int, ActionOutcome]:
        for run in batch.cancels:
            self._motions.cancel(run)
        return {start.id: self._answer(start) for start in batch.starts}

    async def move(self) -> None:
        while True:
            await self._clock.next(self._clock.frame + 1 if self._motions else None)
            if ended := self._motions.advance():
                self._report(ended)

    def _answer(self, start: ActionRequest) -> ActionOutcome:
        try:
            args = derived(start.arguments, "read", _READERS[start.action])
        except PieError as error:
            return defect(error.message)
        try:
            if type(args) is Distance or type(args) is CanSee:  # `isinstance` is slow to say no of a pydantic model.
                return sense(args, self._game.poses, self._game.is_blocked)
            assert isinstance(args, MoveTo | LookAt)
            self._motions.start(start.id, args)
        except PieError as error:
            if error.code not in _DEFECTS:
                self._note_missing(start, args)
            return failure_of(error)
        self._clock.wake()
        return StillRunning(False)

    def _note_missing(self, start: ActionRequest, args: ActionArguments) -> None:
        if missing := self._game.missing:
            asker = f'The tree "{start.tree_id}" failed in frame {self._world.clock.frame}: {start.action}'
            for target in args.object, args.target:
                if isinstance(target, str):
                    missing.note(target, asker)
