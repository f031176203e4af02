"""Moving a game's clock: in real time, or a number of frames as fast as it can."""

import math
from collections.abc import Awaitable
from typing import TYPE_CHECKING, NoReturn

from pie_contracts import PieError
from pie_contracts.errors import Failure
from pie_contracts.world.frames import FRAMES_A_SECOND, Order, WorldEvent
from pie_contracts.world.play import WorldState
from pie_host_game.frames import Frames
from pie_host_game.tasks import Condition, Tasks, Work, never, until

if TYPE_CHECKING:  # The scene worker uses this for its level, and loads no physics.
    from pie_host_game.game import Game

_STEP_SECONDS = 1 / FRAMES_A_SECOND
_MAX_LAG_SECONDS = 0.1
"""A live game that falls further behind slows down, and does not try to catch up."""
_STEPPED_SLICE_SECONDS = 0.02
"""How long a stepped game goes on before calls from outside are served."""
_LIVE_SLICE_SECONDS = 0.004
"""How long a live game's own calls go on before its next frame may begin."""
_MAX_GRACE_SECONDS, _GRACE_SHARE = 0.25, 0.05
"""How long live frames may wait for mods that have nearly finished, and how fast that allowance comes back. So a hiccup
of the machine changes nothing in a game, which can then be replayed, while a mod that is always slow is left behind."""
AFTER_THE_GAME = Order.SCRIPTS - 1
"""The first order of those who play a game or watch it, and are no part of it."""
_REST_SECONDS = 0.002
"""How long a live game that is behind leaves to those calls."""


class GameFrames(Frames):
    """A game's frames, with the task that drives them. It starts stepped, at frame 0."""

    game: "Game"

    def __init__(self, tasks: Tasks, game: "Game", level: str, seed: int) -> None:
        super().__init__(tasks, game.name, lambda: self.level, seed, game)
        self.level = level
        self.holds = 0
        """While there is one, no frame begins."""
        self.paused_frames = 0
        """Those in which the game stood still, in all its levels."""
        self._level_began = 0
        self._arrivals: list[WorldEvent] = []
        self.as_if_live: Condition | None = None
        """With it, a stepped game's parts take each frame as they would a live one, until this says they are done."""
        self.is_finishing: Condition = never
        """Whether its mods have a little of the last frame's work left."""
        self._is_feigning = False
        self._goal = 0
        self._stepping = False
        tasks.start(self._run())

    @property
    def played(self) -> int:
        """The frames of this level in which the game was not paused."""
        return self.clock.frame - self.paused_frames - self._level_began

    def change_level(self, level: str, game: "Game") -> None:
        """Between two frames. The next one begins with the event."""
        game.input = self.game.input
        for watch in self.game.poses.watches:
            watch.stale.update(watch.places)
            game.poses.watches.add(watch)
        self.game, self.level, self._level_began = game, level, self.clock.frame - self.paused_frames
        self._arrivals.append(WorldEvent(type="level", frame=self.clock.frame + 1, started=True, level=level))

    def start_part(self, work: Work) -> None:
        """A task that goes on until the world's end is raised in it."""

        async def run() -> None:
            try:
                await work
            except PieError:
                if not self.ended:
                    raise

        self.tasks.start(run())

    def fail(self, failure: Failure) -> None:
        """The first failure counts."""
        self.failure = self.failure or failure

    async def step(self, frames: int) -> None:
        """If it is cancelled, the frame that has begun still runs to its end."""
        clock = self.clock
        await until(lambda: not self._stepping)
        goal = self._goal = clock.frame + frames
        self._stepping = True

        def is_done() -> bool:
            has_arrived = clock.frame >= goal and clock.settled and not self.holds
            return ((has_arrived or not clock.stepped) and not self._is_feigning) or self.is_over()

        try:
            await until(is_done)
        finally:
            self._goal, self._stepping = 0, False
        self.check_running()
        if self.failure:
            raise PieError.from_failure(self.failure)

    def share(self) -> Awaitable[None]:
        """For work that might never wait."""
        if self._is_feigning:  # A break would change the order of its calls by how fast the machine is.
            return self.tasks.share(math.inf)
        return self.tasks.share(_STEPPED_SLICE_SECONDS if self.clock.stepped else _LIVE_SLICE_SECONDS)

    def is_over(self) -> bool:
        return bool(self.ended or self.failure)

    async def _run(self) -> NoReturn:
        clock, tasks, due = self.clock, self.tasks, -math.inf
        grace = _MAX_GRACE_SECONDS

        def may_go_on() -> bool:
            is_due = not clock.stepped or (clock.settled and clock.frame < self._goal)
            return is_due and not (self.holds or self.ended or self.failure)

        while True:
            await until(may_go_on)
            if clock.stepped:
                await self.share()
            if not may_go_on():
                continue
            began, frame = tasks.now(), clock.frame + 1
            self.paused_frames += self.game.paused
            events = self.game.step(frame)
            if self._arrivals:
                events, self._arrivals = self._arrivals + events, []
            if self.as_if_live and clock.stepped:
                await self._feign_live(frame, events, self.as_if_live)
                continue
            clock.begin(frame, events)
            if not clock.stepped:
                due = (due if due > began - _MAX_LAG_SECONDS else began) + _STEP_SECONDS
                await tasks.rest()  # The parts take their turns, however long those are.
                await until(lambda: clock.stepped, max(due, tasks.now() + _REST_SECONDS))
                grace = min(grace + _GRACE_SHARE * _STEP_SECONDS, _MAX_GRACE_SECONDS)
                if grace > _STEP_SECONDS and self.is_finishing():
                    deadline = tasks.now() + grace
                    await until(lambda: not self.is_finishing(), deadline)
                    grace = deadline - tasks.now()

    async def _feign_live(self, frame: int, events: list[WorldEvent], is_at_rest: Condition) -> None:
        """It is as a live frame with all the time that it needs, followed by a stepped turn for the scripts."""
        clock = self.clock
        clock.resume()
        clock.live_below, self._is_feigning = AFTER_THE_GAME, True
        clock.begin(frame, events)
        await self.tasks.rest()
        await until(lambda: is_at_rest() or self.is_over())
        clock.stepped, clock.live_below, self._is_feigning = True, math.inf, False
        clock.begin(frame)


def state_of(world: Frames, summary: str | None = None) -> WorldState:
    info = world.info()
    summary = summary or f'The world "{world.name}" is at frame {info.frame}.'
    held = world.game.input.keyboard.held_after_queue() if world.game else None
    paused = True if world.game and world.game.paused else None
    return WorldState(**info.__dict__, summary=summary, held=held, game_paused=paused)
