"""Taking part in a world's frames. A game's own parts and the callers of the frame protocol do it in the same way."""

from collections.abc import Awaitable, Callable, Sequence
from typing import TYPE_CHECKING, NoReturn, Protocol

from pie_contracts import ErrorCode, PieError
from pie_contracts.bus.wire import AUTHORED
from pie_contracts.errors import Failure
from pie_contracts.world.frames import FRAMES_A_SECOND, WORLD_ENDED, Frame, JoinFrames, NextFrame, WorldInfo
from pie_host_game.clock import FrameClock
from pie_host_game.poses import WatchList
from pie_host_game.tasks import Tasks, until
from pie_host_world.quick_copies import unchecked

if TYPE_CHECKING:  # The scene worker uses this for its level, and loads no physics.
    from pie_host_game.game import Game


class PartClock(Protocol):
    """A world's frames, as mods, trees and scripts use them. The world may be in another process."""

    info: WorldInfo
    """As it was on joining."""

    @property
    def frame(self) -> int:
        """The last that it was given."""

    async def next(self, due: int | None, *, watch: Sequence[str] = (), poses: bytes = b"") -> Frame:
        """Finish this frame, and wait for frame `due`, or for events or `wake`. Raises `WORLD_ENDED`."""

    def wake(self) -> None:
        """Be due in the frame after the world's present one."""

    def latest(self) -> tuple[int, bool]:
        """The world's present frame, and whether it is stepped."""

    def close(self) -> None:
        """Leave."""


class Participant:
    """The `PartClock` of a world in this process."""

    def __init__(self, world: "Frames", order: int, *, events: bool = False) -> None:
        self.info = world.info()
        self.schedule = world.clock.join(order, events=events)
        self.left = False
        self.last: Frame | None = None
        self._world = world
        self._watch = WatchList()
        self.asked = 0
        """It rises with each `next`, and on leaving, which ends the wait of the one before."""

    @property
    def frame(self) -> int:
        return self.schedule.frame

    async def next(
        self, due: int | None, *, watch: Sequence[str] = (), poses: bytes = b"", seen: int | None = None
    ) -> Frame:
        world, schedule, game = self._world, self.schedule, self._world.game
        world.check_running()
        if watch or poses:
            if not game:
                advice = "Change the level with scene_object_edit, or start a copy with play_start"
                raise PieError(ErrorCode.INVALID_ARGUMENTS, f"`watch` and `poses` are for copies only. {advice}.")
            game.pose(self._watch, watch, poses)
        if seen is not None and self.last and seen < self.last.frame:
            return self.last
        asked = self.asked = self.asked + 1
        world.clock.wait(schedule, due)
        try:
            await world.wait_for_turn(self, asked)
            world.check_running()
            if self.left:
                raise PieError(WORLD_ENDED, f'The participant has left "{world.name}".')
            if self.asked != asked:
                raise PieError(ErrorCode.CANCELLED, "A later frame_next has taken this one's place.")
            clock, game = world.clock, world.game  # It may have loaded another level.
            frame = self.last = unchecked(
                Frame,
                {
                    "frame": clock.frame,
                    "stepped": clock.stepped,
                    "events": clock.take(schedule),
                    "poses": game.poses.read(self._watch) if game and self._watch.ids else b"",
                    "edited": game.poses.read_edited(self._watch) if game and self._watch.edited else None,
                },
            )
            return frame
        finally:
            if self.asked == asked:
                world.clock.stop_waiting(schedule)

    def wake(self) -> None:
        self._world.catch_up()
        self._world.clock.wake(self.schedule)

    def latest(self) -> tuple[int, bool]:
        return self._world.clock.frame, self._world.clock.stepped

    def close(self) -> None:
        self.left, self.asked = True, self.asked + 1
        self._world.clock.leave(self.schedule)
        if self._world.game:
            self._world.game.poses.watches.discard(self._watch)


class Frames:
    """A world with frames, which serves the frame protocol."""

    def __init__(
        self, tasks: Tasks, name: str, level_name: Callable[[], str], seed: int | None, game: "Game | None"
    ) -> None:
        self.tasks, self.name, self.game = tasks, name, game
        self.clock = FrameClock(stepped=game is not None)
        self.ended: str | None = None
        """Why."""
        self.failure: Failure | None = None
        """With one, nobody gets another turn, and the world can still be read as it is."""
        self._level_name, self._seed = level_name, seed
        self._by_id: dict[str, Participant] = {}

    def info(self) -> WorldInfo:
        self.catch_up()
        level, frame, stepped = self._level_name(), self.clock.frame, self.clock.stepped
        return WorldInfo(
            world=self.name, level=level, seed=self._seed, frame=frame, time=frame / FRAMES_A_SECOND, stepped=stepped
        )

    async def join(self, request: JoinFrames, on_joined: Callable[[WorldInfo], None]) -> NoReturn:
        if request.participant in self._by_id:
            raise PieError(ErrorCode.NAME_TAKEN, f'"{request.participant}" has already joined "{self.name}".')
        member = self._by_id[request.participant] = Participant(self, request.order, events=request.events)
        try:
            on_joined(member.info)
            await until(lambda: self.ended)
            raise self.gone()
        finally:
            self._by_id.pop(request.participant).close()
            if request.part and self.game:
                self.end(f"its {request.part} stopped, as they do when a worker restarts or dies. Start it again")

    async def next(self, request: NextFrame) -> Frame:
        member = self.member(request.participant)
        return await member.next(request.due, watch=request.watch or (), poses=request.poses, seen=request.seen)

    def member(self, participant: str) -> Participant:
        self.check_running()
        if participant not in self._by_id:
            cause = "It has left, or the world that it joined has ended"
            raise PieError(WORLD_ENDED, f'"{participant}" is not taking part in "{self.name}". {cause}.')
        return self._by_id[participant]

    def end(self, cause: str) -> None:
        """The first cause counts."""
        self.ended = self.ended or cause
        self.tasks.touch()

    def check_running(self) -> None:
        if self.ended:
            raise self.gone()

    def gone(self) -> PieError:
        return world_ended(self.name, self.ended or "")

    def catch_up(self) -> None:
        """Bring the clock up to date, in a world that has no task to drive it."""

    def wait_for_turn(self, member: Participant, asked: int) -> Awaitable[None]:
        is_turn_of, schedule = self.clock.is_turn_of, member.schedule
        return until(lambda: (is_turn_of(schedule) and not self.failure) or self.ended or member.asked != asked)


class LevelFrames(Frames):
    """The level's frames. Nothing happens in them, so they are read off the time, and only a waiter has a deadline."""

    def __init__(self, tasks: Tasks, level_name: Callable[[], str]) -> None:
        super().__init__(tasks, AUTHORED, level_name, seed=None, game=None)
        self._zero = tasks.now()

    def catch_up(self) -> None:
        self.clock.begin(int((self.tasks.now() - self._zero) * FRAMES_A_SECOND + 1e-6))

    async def wait_for_turn(self, member: Participant, asked: int) -> None:
        schedule = member.schedule
        self.catch_up()
        while not (self.clock.is_turn_of(schedule) or member.asked != asked):
            wanted = schedule.wanted
            deadline = self._zero + wanted / FRAMES_A_SECOND
            await until(lambda: schedule.wanted != wanted or member.asked != asked, deadline)  # noqa: B023
            self.catch_up()


def world_ended(name: str, cause: str) -> PieError:
    return PieError(WORLD_ENDED, f'The world "{name}" has ended: {cause}{"" if cause.endswith("?") else "."}')
