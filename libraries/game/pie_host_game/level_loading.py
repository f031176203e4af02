"""Going from one level to another, in the same world."""

import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, NoReturn

from pie_contracts import ErrorCode, PieError
from pie_host_game.tasks import Task, until
from pie_host_world.scene import Scene

if TYPE_CHECKING:
    from pie_host_game.running import RunningGame

_MAX_IN_A_FRAME = 8


class LevelLoader:
    """Serves `api.loadLevel`. No frame begins between the call and the new level's being ready."""

    def __init__(self, running: "RunningGame") -> None:
        self._running, self._frames = running, running.frames
        self._next: tuple[int, str, Scene] | None = None
        """Of the calls in one frame the last counts, whichever level was read first."""
        self._asked = self._delays = 0
        self._in_this_frame = (0, 0)
        """A frame, and how many levels have been loaded at its end."""
        self._is_leaving = False
        self._task: Task | None = None

    async def request(self, name: str) -> None:
        """Returns once the level has been read. It is loaded when the frame is over."""
        frames = self._frames
        frames.check_running()
        if self._is_leaving:
            return
        if self._in_this_frame == (frames.clock.frame, _MAX_IN_A_FRAME):
            problem = f"{_MAX_IN_A_FRAME} levels were loaded with no frame between them."
            cause = "A mod in pie/mods runs game_init again in each level, so test api.level before api.loadLevel."
            raise PieError(ErrorCode.TOO_LARGE, f"{problem} {cause}")
        number = self._asked = self._asked + 1
        with self.delayed():
            found = await self._running.host.read_level(name)
            if not self._next:
                frames.holds += 1
            if not self._next or self._next[0] < number:
                self._next = number, *found
        self._task = self._task or self._running.tasks.start(self._run())

    @contextlib.contextmanager
    def delayed(self) -> Iterator[None]:
        """Neither a frame nor a load begins during the block."""
        self._delays, self._frames.holds = self._delays + 1, self._frames.holds + 1
        try:
            yield
        finally:
            self._delays, self._frames.holds = self._delays - 1, self._frames.holds - 1

    async def done(self) -> None:
        """Until no load is under way, or can begin."""
        await until(lambda: not self._frames.holds or self._frames.is_over())

    def _may_begin(self) -> bool:
        clock = self._frames.clock
        if not self._next or self._delays or self._frames.is_over():
            return False
        return self._running.mods.is_idle and (clock.settled or not clock.stepped)

    async def _run(self) -> NoReturn:
        running, frames = self._running, self._frames
        while True:
            await until(self._may_begin)
            assert self._next
            (_, name, scene), self._next = self._next, None
            frame, count = self._in_this_frame
            self._in_this_frame = frames.clock.frame, count + 1 if frame == frames.clock.frame else 1
            self._is_leaving = True
            await running.leave_level()
            self._is_leaving = False
            if not frames.is_over():
                await running.enter_level(name, scene)
            frames.holds -= 1
