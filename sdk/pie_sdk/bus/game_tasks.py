"""Between trio and the game library, whose tasks have no event loop and no bus."""

import contextlib
import math
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, NoReturn, TypeVar, TypeVarTuple

import trio

from pie_contracts import Stamp
from pie_contracts.world.frames import Frame, WorldInfo
from pie_host_game.tasks import Tasks, until
from pie_host_process.tasks import Changes, background
from pie_sdk.bus.delegation import Delegate
from pie_sdk.clock import Clock

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")


class _Outcome(Generic[T]):
    __slots__ = ("done", "error", "value")

    value: T

    def __init__(self) -> None:
        self.done = False
        self.error: Exception | None = None

    async def take(self, work: Awaitable[T]) -> None:
        try:
            self.value = await work
        except Exception as error:
            self.error = error
        self.done = True

    def unwrap(self) -> T:
        if self.error:
            raise self.error
        return self.value


class TaskDriver:
    """Runs a game library's `tasks` whenever they can go on. Get one from `driving`."""

    def __init__(self, nursery: trio.Nursery) -> None:
        self._touched = Changes()
        self.tasks = Tasks(trio.current_time, self._touched.announce)
        self.after_run: Callable[[], None] = lambda: None
        self.nursery = nursery

    async def inside(self, work: Coroutine[Any, Any, T]) -> T:
        """For trio: wait for work of the library's. It begins at once, and is cancelled with the caller."""
        outcome, ended = _Outcome[T](), trio.Event()

        async def run() -> None:
            await outcome.take(work)
            ended.set()

        (task := self.tasks.start(run())).resume()
        try:
            if not task.done:
                await ended.wait()
        finally:
            task.cancel()
            self.tasks.touch()
        return outcome.unwrap()

    async def outside(self, function: Callable[[*Arguments], Awaitable[T]], *arguments: *Arguments) -> T:
        """For the library: wait for work of trio's, which is cancelled with the caller."""
        outcome, scope = _Outcome[T](), trio.CancelScope()

        async def run() -> None:
            with scope:
                await outcome.take(function(*arguments))
            self.tasks.touch()

        self.nursery.start_soon(run)
        try:
            await until(lambda: outcome.done)
        finally:
            scope.cancel()
        return outcome.unwrap()

    async def hold(self, manager: AbstractAsyncContextManager[T]) -> tuple[T, Callable[[], None]]:
        """For the library: enter a block of trio's. Gives its value, and the function that leaves it."""
        scope, entered = trio.CancelScope(), _Outcome[T]()

        async def run() -> None:
            with scope:
                async with contextlib.AsyncExitStack() as stack:
                    await entered.take(stack.enter_async_context(manager))
                    self.tasks.touch()
                    await trio.sleep_forever()

        self.nursery.start_soon(run)
        try:
            await until(lambda: entered.done)
            return entered.unwrap(), scope.cancel
        except BaseException:
            scope.cancel()
            raise

    async def _drive(self) -> NoReturn:
        tasks = self.tasks
        while True:
            tasks.run()
            self.after_run()
            if (due := tasks.due) == -math.inf:
                await trio.lowlevel.checkpoint()
            else:
                with trio.move_on_at(due):
                    await self._touched.next()


@contextlib.asynccontextmanager
async def driving() -> AsyncIterator[TaskDriver]:
    """What a task raises ends the block."""
    async with background() as nursery:
        driver = TaskDriver(nursery)
        nursery.start_soon(driver._drive)
        with contextlib.closing(driver.tasks):
            yield driver


@dataclass
class RemoteCaller:
    """A `Caller` whose calls go over the bus."""

    _driver: TaskDriver
    _delegate: Delegate

    @property
    def stamp(self) -> Stamp:
        return self._delegate.stamp

    async def call(self, name: str, arguments: object = None, *, frame: bool = False) -> Any:
        return await self._driver.outside(partial(self._delegate.call, name, arguments, frame=frame))


class RemoteClock:
    """A `PartClock` by the frame protocol."""

    def __init__(self, driver: TaskDriver, clock: Clock, leave: Callable[[], None] = lambda: None) -> None:
        self.info = clock.info
        self.close = leave
        self._driver, self._clock = driver, clock
        self._latest = clock.info.frame, clock.info.stepped
        self._waking = 0
        self._woken = Changes()

    @property
    def frame(self) -> int:
        return self._clock.frame

    async def next(self, due: int | None, *, watch: Sequence[str] = (), poses: bytes = b"") -> Frame:
        frame = await self._driver.outside(partial(self._clock.next, due, watch=watch, poses=poses))
        self._latest = frame.frame, frame.stepped
        return frame

    def wake(self) -> None:
        self._waking += 1
        self._driver.nursery.start_soon(self._wake)

    def latest(self) -> tuple[int, bool]:
        """As of the last `next` or `refresh`."""
        return self._latest

    async def refresh(self) -> None:
        """For trio."""
        asked = {"world": self.info.world}
        info = WorldInfo.model_validate(await self._clock._client.call("world_info", asked, frame=True))
        self._latest = info.frame, info.stepped

    async def woken(self) -> None:
        """For trio: wait until the world has had every `wake`."""
        await self._woken.until(lambda: not self._waking)

    async def _wake(self) -> None:
        await self._clock.wake()
        self._waking -= 1
        self._woken.announce()
