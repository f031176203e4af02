"""The JavaScript engine that a game is handed: an isolate for each mod, in the game's own process."""

import threading
import time
from collections.abc import Callable
from typing import NoReturn

import trio

from pie_contracts import ErrorCode, JsonObject, PieError
from pie_host_javascript import steps
from pie_host_javascript.isolate import Answer, Isolate
from pie_host_javascript.steps import JavaScript, StepOutput
from pie_scene.game.memory import GameMemory
from pie_scene.game.protocol import Running
from pie_sdk.bus.game_tasks import TaskDriver

MAX_CONTEXTS = 32
_CHECK_SECONDS = 0.02
"""A step is waited for on the spot for this long. After that, the game and its calls go on beside it."""
_STOP_CHECKS = 15
_CLOSE_CPU_SECONDS = 2
_MEASURE = {"step": '{"handler":"measure"}'}
_MEASURE_SECONDS = 10


class Contexts:
    """A game's isolates, and what they share: its memory, and the means to say which of them is at work."""

    def __init__(
        self, driver: TaskDriver, show: Callable[[Running | None], None], give_up: Callable[[PieError], NoReturn]
    ) -> None:
        """`give_up` ends the process, and blames what was last given to `show`."""
        self.driver, self.show, self.give_up = driver, show, give_up
        self.open: set[Context] = set()
        self.closing = 0
        self.slow: dict[Context, Running] = {}
        self.memory = GameMemory()

    def new(self, kind: str, name: str) -> JavaScript:
        if len(self.open) >= MAX_CONTEXTS:
            raise PieError(ErrorCode.TOO_LARGE, f"{MAX_CONTEXTS} scripts are running already. Stop one first.")
        self.open.add(context := Context(self, kind, name))
        return context


class Context(JavaScript):
    """One isolate. What V8 can stop fails only its code, and anything else ends the process."""

    def __init__(self, contexts: Contexts, kind: str, name: str) -> None:
        self.killed = False
        self._contexts = contexts
        self._running = Running(kind, name, "load")
        self._isolate = Isolate()
        self._round = 0
        """Of `GameMemory`, in which it last measured itself."""

    async def exchange(self, command: JsonObject, budget: float, poses: bytes = b"") -> StepOutput:
        if (handler := command.get("handler") or "load") != self._running.handler:
            self._running = self._running._replace(handler=handler)
        running, memory = self._running, self._contexts.memory
        try:
            output = steps.read_output(*await self._run(running, command, budget, poses), budget)
            if self._round != (latest := memory.round()):
                self._round, answer = latest, await self._run(running, _MEASURE, _MEASURE_SECONDS)
                sizes = (each.data for each in steps.read_output(*answer, budget).messages if each.kind == "bytes")
                memory.held[self] = steps.read_sent(int, next(sizes, None))
                if memory.held[self] > steps.MAX_MEMORY_BYTES:
                    raise steps.out_of_memory()
        except PieError as error:
            if error.code == steps.SCRIPT_MEMORY:
                self.close()
            raise
        return output

    def answer_with(self, answer: Callable[[str], str]) -> None:
        self._isolate.answer_with(answer)

    def close(self) -> None:
        if not self.killed:
            self.killed = True
            self._contexts.open.discard(self)
            self._contexts.closing += 1
            self._contexts.driver.nursery.start_soon(self._free, steps.stopped())

    async def _run(self, running: Running, command: JsonObject, budget: float, poses: bytes = b"") -> Answer:
        if self.killed:
            raise steps.stopped()
        contexts, isolate = self._contexts, self._isolate
        contexts.show(running)
        try:
            isolate.start(command, poses)
            if not (answer := isolate.wait(min(_CHECK_SECONDS, budget))):
                contexts.slow[self] = running
                answer = await contexts.driver.outside(self._watch, budget, "interruptAfter" in command)
            return answer
        except BaseException:
            self.close()
            raise
        finally:
            if contexts.slow and not self.killed:
                contexts.slow.pop(self, None)
            contexts.show(next(iter(contexts.slow.values()), None) if contexts.slow else None)

    async def _watch(self, budget: float, interruptible: bool) -> Answer:
        """By CPU time and by a count of checks, so that a busy or stopped machine is not held against the code."""
        began = last = _cpu_seconds() + self._isolate.answering_seconds
        still = overdue = 0
        memory = self._contexts.memory
        limit = memory.unexplained() + steps.MAX_MEMORY_BYTES - memory.held.get(self, 0)
        while not (answer := self._isolate.wait(0)):
            await trio.sleep(_CHECK_SECONDS / 4 if not (still or overdue) and last - began < 0.1 else _CHECK_SECONDS)
            if memory.unexplained() > limit:
                await self._stop(steps.out_of_memory())
            now = _cpu_seconds() + self._isolate.answering_seconds
            still, last = still + 1 if now - last < 1e-4 else 0, now
            if now - began > budget:
                overdue += 1
                self._isolate.interrupt()
            if overdue > _STOP_CHECKS * interruptible:
                await self._stop(steps.timed_out(budget))
            if still * _CHECK_SECONDS > steps.FROZEN_SECONDS:
                await self._stop(steps.frozen())
        return answer

    async def _stop(self, error: PieError) -> NoReturn:
        """The failure is only told once it is known that the game outlives it."""
        self.killed = True
        self._contexts.open.discard(self)
        self._contexts.closing += 1
        with trio.CancelScope(shield=True):
            await self._free(error)
        raise error

    async def _free(self, error: PieError) -> None:
        contexts, began = self._contexts, _cpu_seconds()
        limit = contexts.memory.unexplained() + steps.MAX_MEMORY_BYTES
        (thread := threading.Thread(target=self._isolate.close, daemon=True)).start()
        for _ in range(int(steps.FROZEN_SECONDS / _CHECK_SECONDS)):
            thread.join(0.002)
            if not thread.is_alive():
                contexts.closing -= 1
                contexts.memory.held.pop(self, None)
                contexts.slow.pop(self, None)
                contexts.show(next(iter(contexts.slow.values()), None))
                contexts.driver.tasks.touch()
                return
            if _cpu_seconds() - began > _CLOSE_CPU_SECONDS or contexts.memory.unexplained() > limit:
                break
            await trio.sleep(_CHECK_SECONDS)
        contexts.show(self._running)
        contexts.give_up(error)


def _cpu_seconds() -> float:
    """Of the threads other than the game's, which are V8's."""
    return time.process_time() - time.thread_time()
