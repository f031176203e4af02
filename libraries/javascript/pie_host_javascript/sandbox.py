"""Sandboxes, as their worker sees them: one JavaScript context each, and the pool that keeps their processes."""

import contextlib
import os
from collections.abc import AsyncIterator
from typing import Self

import psutil
import trio

from pie_contracts import ErrorCode, JsonObject, PieError
from pie_contracts.bus.codec import to_json
from pie_host_javascript import steps
from pie_host_javascript.steps import JavaScript, StepOutput
from pie_host_process.child import CHECK_SECONDS, ChildFailedError, ChildProcess
from pie_host_process.pipe_messages import Frame
from pie_host_project.secrets.keys import without_keys

MAX_SANDBOXES = 32
_MEMORY_SECONDS = 0.1
_HOUSEKEEPING_SECONDS = 30
_MAX_IDLE_BYTES = 96 * 1024 * 1024


class Sandbox(ChildProcess, JavaScript):
    """A JavaScript context in a process of its own."""

    def __init__(self, process: trio.Process) -> None:
        super().__init__(process)
        self._usage = psutil.Process(process.pid)
        self._memory_due = 0.0
        self._bytes_at_start: int | None = None
        self._lock = trio.StrictFIFOLock()

    @classmethod
    async def launch(cls) -> Self:
        sandbox = await cls.start("-m", "pie_host_javascript.v8_process", str(os.getpid()), env=without_keys())
        try:
            await sandbox.exchange({}, _HOUSEKEEPING_SECONDS)
            with contextlib.suppress(psutil.Error):  # If it has died, its first step says so.
                sandbox._bytes_at_start = sandbox._usage.memory_info().rss
        except BaseException:
            await sandbox.stop()
            raise
        return sandbox

    async def exchange(self, command: JsonObject, budget: float, poses: bytes = b"") -> StepOutput:
        header = to_json(command).encode()
        limit = 2 * budget if "interruptAfter" in command else budget
        async with self._lock:
            if self.killed:
                raise steps.stopped()
            try:
                answer = await self._round_trip(header, poses, limit, budget)
            except BaseException:
                self.kill()
                raise
        try:
            return steps.read_output(*answer, budget)
        except PieError as error:
            if error.code == steps.SCRIPT_MEMORY:
                self.kill()
            raise

    def close(self) -> None:
        self.kill()

    async def _round_trip(self, header: bytes, poses: bytes, limit: float, budget: float) -> Frame:
        cpu_times: list[float] = []  # So that a busy machine is not held against the script.

        def check() -> None:
            self._check_memory()
            cpu_times.append(now := sum(self._usage.cpu_times()[:2]))
            # Counted in checks, not seconds, so that a pause of this process is not taken for a freeze.
            if (len(cpu_times) - cpu_times.index(now) - 1) * CHECK_SECONDS > steps.FROZEN_SECONDS:
                raise trio.TooSlowError
            if now - cpu_times[0] > limit:
                raise steps.timed_out(budget)

        try:
            with trio.fail_after(steps.FROZEN_SECONDS):
                await self.send(header, poses)
            answer = await self.receive(check)
            if trio.current_time() > self._memory_due:
                self._check_memory()
        except (ChildFailedError, trio.ClosedResourceError, psutil.Error):
            raise steps.crashed() from None
        except trio.TooSlowError:
            raise steps.frozen() from None
        return answer

    def _check_memory(self) -> None:
        """V8's own limit misses long strings and buffers."""
        self._memory_due = trio.current_time() + _MEMORY_SECONDS
        if self._growth() > steps.MAX_MEMORY_BYTES:
            raise steps.out_of_memory()

    def _growth(self) -> int:
        """In bytes. What V8 itself takes does not count: under Wine that is 400 MiB or more."""
        return 0 if self._bytes_at_start is None else self._usage.memory_info().rss - self._bytes_at_start


class SandboxPool:
    """Opens sandboxes. Processes are started when first needed, and up to `max_idle` are kept for reuse."""

    def __init__(self, max_idle: int = 2) -> None:
        self._idle: list[Sandbox] = []
        self._max_idle = max_idle
        self._open = 0

    @contextlib.asynccontextmanager
    async def open(self) -> AsyncIterator[Sandbox]:
        """A fresh context, for the block. Close the pool with `aclose`."""
        sandbox = await self.acquire()
        try:
            yield sandbox
        finally:
            await self.release(sandbox)

    async def acquire(self) -> Sandbox:
        if self._open >= MAX_SANDBOXES:
            raise PieError(ErrorCode.TOO_LARGE, f"{MAX_SANDBOXES} scripts are running already. Stop one first.")
        self._open += 1
        try:
            while self._idle:
                if (sandbox := self._idle.pop()).alive:
                    return sandbox
                await sandbox.stop()
            return await Sandbox.launch()
        except BaseException:
            self._open -= 1
            raise

    async def release(self, sandbox: Sandbox) -> None:
        self._open -= 1
        if not sandbox.killed and len(self._idle) < self._max_idle:
            with trio.move_on_after(0.5, shield=True), contextlib.suppress(PieError, psutil.Error):
                await sandbox.exchange({"reset": True}, _HOUSEKEEPING_SECONDS)
                # Memory that the process has kept would count against the next script.
                if len(self._idle) < self._max_idle and sandbox._growth() < _MAX_IDLE_BYTES:
                    self._idle.append(sandbox)
                    return
        await sandbox.stop()

    async def aclose(self) -> None:
        self._max_idle = 0
        while self._idle:
            await self._idle.pop().stop()
