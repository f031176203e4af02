"""Moving a world's clock, and serving the calls of those who take part in its frames."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NoReturn, TypeVar

import trio

from pie_contracts import ErrorCode, PieError
from pie_contracts.bus.wire import AUTHORED
from pie_contracts.errors import Failure
from pie_contracts.world.frames import FRAMES_A_SECOND, WORLD_ENDED, Frame, JoinFrames, NextFrame, WorldInfo
from pie_contracts.world.scene import SceneResult
from pie_host_game.clock import FrameClock, TurnSchedule
from pie_host_game.game import Game
from pie_host_game.poses import WatchList
from pie_host_process.tasks import Changes
from pie_host_world.scene import Scene, SceneEdit
from pie_sdk import Call

R = TypeVar("R", bound=SceneResult)

_STEP_SECONDS = 1 / FRAMES_A_SECOND
_MAX_LAG_SECONDS = 0.1
"""A live game that falls further behind slows down, and does not try to catch up."""
_YIELD_SECONDS = 0.002
"""How long frames may hold the event loop, and how long a live game that is behind leaves it to others."""


@dataclass(eq=False)
class _Participant:
    """One that has joined a world's frames."""

    schedule: TurnSchedule
    watch: WatchList = field(default_factory=WatchList)
    last: Frame | None = None
    waiter: NextFrame | None = None
    changes: Changes = field(default_factory=Changes)
    """Its own, so that a turn wakes nobody else."""


class ClockedWorld:
    """A world with frames, which serves the calls of their participants."""

    def __init__(self, name: str, level_name: Callable[[], str], seed: int | None, game: Game | None) -> None:
        self.name, self._level_name, self._seed = name, level_name, seed
        self.on_loss: Callable[[str], None] = lambda _part: None
        """Called when a participant that ran a part of the game has left."""
        self.game = game
        self.clock = FrameClock(stepped=game is not None)
        self._members: dict[str, _Participant] = {}
        self.ended = trio.Event()
        self._cause = ""

    def info(self) -> WorldInfo:
        self._catch_up()
        level, frame, stepped = self._level_name(), self.clock.frame, self.clock.stepped
        return WorldInfo(
            world=self.name, level=level, seed=self._seed, frame=frame, time=frame / FRAMES_A_SECOND, stepped=stepped
        )

    async def join(self, request: JoinFrames, on_joined: Callable[[WorldInfo], None]) -> NoReturn:
        if request.participant in self._members:
            raise PieError(ErrorCode.NAME_TAKEN, f'"{request.participant}" has already joined "{self.name}".')
        info = self.info()
        self._members[request.participant] = _Participant(self.clock.join(request.order, events=request.events))
        try:
            on_joined(info)
            await self.until_ended()
        finally:
            if request.part and not self.ended.is_set():
                self.on_loss(request.part)
            member = self._members.pop(request.participant)
            self.clock.leave(member.schedule)
            if self.game:
                self.game.poses.watches.discard(member.watch)
            member.changes.announce()
            self._pass_turn()

    async def next(self, request: NextFrame) -> Frame:
        member = self._member(request.participant)
        schedule = member.schedule
        if request.watch or request.poses:
            if not self.game:
                advice = "Change the level with scene_object_edit, or start a copy with play_start"
                raise PieError(ErrorCode.INVALID_ARGUMENTS, f"`watch` and `poses` are for copies only. {advice}.")
            self.game.pose(member.watch, request.watch or (), request.poses)
        if member.last and request.seen is not None and request.seen < member.last.frame:
            return member.last
        member.waiter = request
        member.changes.announce()  # An earlier call that still waits must give way.
        self.clock.wait(schedule, request.due)
        self._pass_turn()
        try:
            while not self._has_turn(schedule):
                await self._wait_for_change(member)
                self._member(request.participant)
                if member.waiter is not request:
                    raise PieError(ErrorCode.CANCELLED, "A later frame_next has taken this one's place.")
            member.last = self._take_turn(member)
            return member.last
        finally:
            if member.waiter is request:
                schedule.waiting = False

    def wake(self, participant: str) -> None:
        self._catch_up()
        member = self._member(participant)
        self.clock.wake(member.schedule)
        member.changes.announce()

    def end(self, cause: str) -> None:
        self._cause = cause
        self.ended.set()
        for member in self._members.values():
            member.changes.announce()

    async def until_ended(self) -> NoReturn:
        await self.ended.wait()
        raise self._gone()

    def check_running(self) -> None:
        if self.ended.is_set():
            raise self._gone()

    def _gone(self) -> PieError:
        return PieError(WORLD_ENDED, f'The world "{self.name}" has ended: {self._cause}.')

    def _member(self, participant: str) -> _Participant:
        self.check_running()
        if participant not in self._members:
            cause = "It has left, or the world that it joined has ended"
            raise PieError(WORLD_ENDED, f'"{participant}" is not taking part in "{self.name}". {cause}.')
        return self._members[participant]

    def _has_turn(self, schedule: TurnSchedule) -> bool:
        self._catch_up()
        return self.clock.is_turn_of(schedule)

    def _pass_turn(self) -> None:
        for member in self._members.values():
            if self.clock.is_turn_of(member.schedule):
                member.changes.announce()

    def _take_turn(self, member: _Participant) -> Frame:
        """Its frame, with what has changed in the objects that it watches."""
        frame = Frame(frame=self.clock.frame, stepped=self.clock.stepped, events=self.clock.take(member.schedule))
        if self.game:
            frame.poses = self.game.poses.read(member.watch)
            if member.watch.edited:
                frame.edited = self.game.poses.read_edited(member.watch)
        return frame

    def _catch_up(self) -> None:
        """Bring the clock up to date, in a world that has no task to drive it."""

    async def _wait_for_change(self, member: _Participant) -> None:
        await member.changes.next()


class AuthoredWorld(ClockedWorld):
    """The level's frames. Nothing happens in them, so they are read off the time, and only a waiter keeps a timer."""

    def __init__(self, level_name: Callable[[], str]) -> None:
        super().__init__(AUTHORED, level_name, seed=None, game=None)
        self._zero = trio.current_time()

    def _catch_up(self) -> None:
        self.clock.begin(int((trio.current_time() - self._zero) * FRAMES_A_SECOND + 1e-6))

    async def _wait_for_change(self, member: _Participant) -> None:
        with trio.move_on_at(self._zero + member.schedule.wanted * _STEP_SECONDS):
            await member.changes.next()


class CopiedWorld(ClockedWorld):
    """A running game, with the task that drives its frames. It starts stepped, at frame 0."""

    game: Game

    def __init__(self, game: Game, level: str, seed: int) -> None:
        super().__init__(game.name, lambda: level, seed, game)
        self.changed = Changes()
        """Announced after each edit and each frame."""
        self.failure: Failure | None = None
        self._goal = 0
        self._stepping = trio.Lock()
        self._changes = Changes()
        """For `run` and `step`."""

    async def scene(self) -> Scene:
        return self.game.poses.flush()

    async def change(self, call: Call, edit: SceneEdit[R]) -> R:
        result = self.game.change(edit)
        self.changed.announce()
        return self.with_notices(result)

    def with_notices(self, result: R) -> R:
        result.world = self.name
        return result

    def end(self, cause: str) -> None:
        super().end(cause)
        self._changes.announce()
        self.changed.announce()

    def fail(self, failure: Failure) -> None:
        """Nobody gets another turn, and the world can still be read as it is. The first failure counts."""
        self.failure = self.failure or failure
        self._changes.announce()

    def pause(self) -> None:
        self.clock.stepped = True

    def resume(self) -> None:
        self.clock.resume()
        self._changes.announce()
        self._pass_turn()

    async def step(self, frames: int) -> None:
        """If it is cancelled, the frame that has begun still runs to its end."""
        async with self._stepping:
            self._goal = self.clock.frame + frames
            self._changes.announce()
            try:
                while self.clock.stepped and not (self.ended.is_set() or self.failure or self._is_at_goal()):
                    await self._changes.next()
            finally:
                self._goal = 0
        self.check_running()
        if self.failure:
            raise PieError.from_failure(self.failure)

    async def run(self) -> None:
        """Until the world ends."""
        while not self.ended.is_set():
            if not self.clock.stepped:
                await self._run_live()
            elif self._may_step():
                rest_at = trio.current_time() + _YIELD_SECONDS
                self._advance()
                while self._may_step() and trio.current_time() < rest_at:
                    self._advance()
                if self._may_step():
                    await trio.lowlevel.checkpoint()
            else:
                await self._changes.next()

    async def _run_live(self) -> None:
        due = -math.inf
        while not (self.clock.stepped or self.ended.is_set()):
            due = due if due > trio.current_time() - _MAX_LAG_SECONDS else trio.current_time()
            self._advance()
            due += _STEP_SECONDS
            await trio.sleep_until(max(due, trio.current_time() + _YIELD_SECONDS))

    def _is_at_goal(self) -> bool:
        return self.clock.frame >= self._goal and self.clock.settled

    def _may_step(self) -> bool:
        return self.clock.frame < self._goal and self.clock.settled and not self.failure

    def _has_turn(self, schedule: TurnSchedule) -> bool:
        return self.clock.is_turn_of(schedule) and not self.failure

    def _advance(self) -> None:
        frame = self.clock.frame + 1
        self.clock.begin(frame, self.game.step(frame))
        self.changed.announce()
        self._pass_turn()

    def _pass_turn(self) -> None:
        if self.clock.stepped and self.clock.settled:
            self._changes.announce()
        else:
            super()._pass_turn()
