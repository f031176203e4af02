"""Work that waits, without an event loop.

A mod may call a tool that is served elsewhere, and a stepped frame must then stand still until the answer is there. So
the parts of a game are coroutines, which wait only in `until`. `Tasks.run` is a plain call that takes each as far as it
can go. Whoever holds the game calls it again when something has come from outside, or at `Tasks.due`.
"""

import contextlib
import math
import types
from collections.abc import Callable, Coroutine, Generator, Iterator
from typing import Any

Condition = Callable[[], object]
Work = Coroutine[Any, Any, object]


@types.coroutine
def until(condition: Condition, deadline: float = math.inf) -> Generator[tuple[Condition, float], None, None]:
    """The condition is tested whenever any task has run, so it must be cheap. The deadline is by `Tasks.now`."""
    if not condition():
        yield condition, deadline


def never() -> bool:
    return False


def _always() -> bool:
    return True


class Task:
    """One coroutine, and what it waits for."""

    __slots__ = ("_tasks", "_work", "condition", "deadline", "done")

    def __init__(self, tasks: "Tasks", work: Work) -> None:
        self.condition: Condition = _always
        self.deadline = math.inf
        self.done = False
        self._tasks = tasks
        self._work = work

    def resume(self) -> None:
        try:
            self.condition, self.deadline = self._work.send(None)
        except StopIteration:
            self.cancel()
        except BaseException:
            self.cancel()
            raise

    def cancel(self) -> None:
        """From another task. Its `finally` blocks run at once, and may not wait."""
        if not self.done:
            self.done, self.condition, self.deadline = True, never, math.inf
            del self._tasks._waiting[self]
            self._work.close()


class Tasks:
    """The tasks of one game. They run in the order in which they were started, so a game repeats."""

    def __init__(self, now: Callable[[], float], touch: Callable[[], None] = lambda: None) -> None:
        self.now = now
        self.touch = touch
        """Asks for a `run`. Call it after changing, from outside any task, what one may be waiting for."""
        self._waiting: dict[Task, None] = {}
        self._began = 0.0
        self._resting: list[bool] = []

    def start(self, work: Work) -> Task:
        """What it raises comes out of `run`."""
        self._waiting[task := Task(self, work)] = None
        self.touch()
        return task

    @contextlib.contextmanager
    def beside(self, *work: Work) -> Iterator[None]:
        """Tasks that end with the block."""
        started = [*map(self.start, work)]
        try:
            yield
        finally:
            for task in started:
                task.cancel()

    def run(self) -> None:
        """Until every task waits."""
        self._began, moved = self.now(), True
        self._resting.clear()
        while moved:
            now, moved = self.now(), False
            for task in [*self._waiting]:
                if task.condition() or task.deadline <= now:
                    task.resume()
                    moved = True

    @property
    def due(self) -> float:
        """When `run` has work again, unless something comes from outside."""
        return -math.inf if self._resting else min((task.deadline for task in self._waiting), default=math.inf)

    async def sleep(self, seconds: float) -> None:
        await until(never, self.now() + seconds)

    async def rest(self) -> None:
        """Go on in the next `run`."""
        self._resting.append(True)
        await until(lambda: not self._resting)

    async def share(self, seconds: float) -> None:
        """Go on in a `run` that has not yet lasted that long. For work that might never wait."""
        while self.now() - self._began > seconds:
            await self.rest()

    def close(self) -> None:
        for task in [*self._waiting]:
            task.cancel()
