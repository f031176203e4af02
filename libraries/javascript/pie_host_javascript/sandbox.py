"""Sandboxes, as their worker sees them: one JavaScript context each, and the pool that keeps their processes."""

import contextlib
import functools
import os
import re
from collections.abc import AsyncIterator, Callable, Sequence
from typing import Any, Self, TypeVar, cast

import psutil
import trio
from pydantic import Field, TypeAdapter, ValidationError

from pie_contracts import ErrorCode, JsonObject, Model, PieError
from pie_contracts.bus.codec import to_json
from pie_contracts.errors import Failure, explain
from pie_host_process.child import CHECK_SECONDS, ChildFailedError, ChildProcess
from pie_host_project.secrets.keys import without_keys

SCRIPT_ERROR = "SCRIPT_ERROR"
STEP_TIMEOUT = "STEP_TIMEOUT"
SCRIPT_MEMORY = "SCRIPT_MEMORY"
SCRIPT_CRASHED = "SCRIPT_CRASHED"

MAX_SANDBOXES = 32
MAX_MEMORY_BYTES = 640 * 1024 * 1024
_MEMORY_SECONDS = 0.1
_HOUSEKEEPING_SECONDS = 30
_FROZEN_SECONDS = 10
"""A process that has work, and neither reads it nor uses any CPU for this long, counts as frozen."""
_MAX_IDLE_BYTES = 96 * 1024 * 1024

T = TypeVar("T")
_adapter_for: Callable[[Any], TypeAdapter[Any]] = functools.cache(TypeAdapter)


class SandboxMessage(Model):
    """Sent by `__pie.request`, with an id, or `__pie.notify`. The kind `uncaught` has a `Failure` as data."""

    id: int | None = None
    kind: str
    data: Any = None


class CallRequest(Model):
    """The data of a message by which a mod or an extension calls a tool."""

    name: str
    arguments: JsonObject


class SandboxReply(Model):
    """The host's answer to a `__pie.request`."""

    id: int
    value: Any = None
    error: Failure | None = None


class StepOutput(Model):
    """What one step produced. The script may have forged any of it."""

    messages: list[SandboxMessage] = Field(default_factory=list)
    logs: list[str] = Field(default_factory=list)
    next_timer: float | None = Field(default=None, description="The `now` at which a timer is next due.")
    ms: float = Field(default=0, description="The time that the step took in V8, with the way in and out.")
    poses: bytes = b""
    failure: Failure | None = None


class Sandbox(ChildProcess):
    """A JavaScript context in a process of its own, run in steps that each have a CPU budget.

    One step at a time. After `SCRIPT_ERROR` it can go on; after another failure or a cancel, only if not `killed`.
    """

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
            await sandbox._exchange({}, _HOUSEKEEPING_SECONDS)
            with contextlib.suppress(psutil.Error):  # If it has died, its first step says so.
                sandbox._bytes_at_start = sandbox._usage.memory_info().rss
        except BaseException:
            await sandbox.stop()
            raise
        return sandbox

    async def load(self, source: str, name: str, budget: float) -> StepOutput:
        """Evaluate a classic script. Errors name it `name`; our own sources have names that start with `pie:`."""
        return await self._exchange({"source": source, "name": re.sub(r"[\s'\"]", "_", name)}, budget)

    async def step(
        self,
        budget: float,
        *,
        handler: str | None = None,
        data: object = None,
        replies: Sequence[SandboxReply] = (),
        now: float | None = None,
        poses: bytes = b"",
        settle: bool = True,
        interruptible: bool = False,
    ) -> StepOutput:
        """Deliver replies, run a handler, and with `now` (ms) fire timers, within `budget` seconds of CPU time.

        Without `settle` it is quicker: pending promise jobs are run only if the step made a promise.
        `interruptible` first tries V8's own timeout, after which the sandbox can go on.
        """
        given = {"handler": handler, "data": data, "replies": replies or None, "now": now}
        command = {"step": to_json({key: value for key, value in given.items() if value is not None}), "settle": settle}
        return await self._exchange(command | ({"interruptAfter": budget} if interruptible else {}), budget, poses)

    async def _exchange(self, command: JsonObject, budget: float, poses: bytes = b"") -> StepOutput:
        header = to_json(command).encode()
        limit = 2 * budget if "interruptAfter" in command else budget
        async with self._lock:
            if self.killed:
                raise PieError(SCRIPT_CRASHED, "Its JavaScript engine has been stopped.")
            try:
                output = await self._round_trip(header, poses, limit, budget)
            except BaseException:
                self.kill()
                raise
        if failure := output.failure:
            if failure.code == SCRIPT_MEMORY:
                self.kill()
            raise _timeout(budget) if failure.code == STEP_TIMEOUT else PieError.from_failure(failure)
        return output

    async def _round_trip(self, header: bytes, poses: bytes, limit: float, budget: float) -> StepOutput:
        cpu_times: list[float] = []  # So that a busy machine is not held against the script.

        def check() -> None:
            self._check_memory()
            cpu_times.append(now := sum(self._usage.cpu_times()[:2]))
            # Counted in checks, not seconds, so that a pause of this process is not taken for a freeze.
            if (len(cpu_times) - cpu_times.index(now) - 1) * CHECK_SECONDS > _FROZEN_SECONDS:
                raise trio.TooSlowError
            if now - cpu_times[0] > limit:
                raise _timeout(budget)

        try:
            with trio.fail_after(_FROZEN_SECONDS):
                await self.send(header, poses)
            header, poses = await self.receive(check)
            if trio.current_time() > self._memory_due:
                self._check_memory()
            output = StepOutput.model_validate_json(header)
        except (ChildFailedError, trio.ClosedResourceError, psutil.Error):
            advice = "Did it build a very large string or array?"
            raise PieError(SCRIPT_CRASHED, f"Its JavaScript engine crashed. {advice}") from None
        except trio.TooSlowError:
            raise PieError(SCRIPT_CRASHED, f"Its JavaScript engine stood still for {_FROZEN_SECONDS} s.") from None
        except ValidationError:
            raise PieError(SCRIPT_ERROR, "It sent the host something unreadable, or nested too deeply.") from None
        output.poses = poses
        return output

    def _check_memory(self) -> None:
        """V8's own limit misses long strings and buffers."""
        self._memory_due = trio.current_time() + _MEMORY_SECONDS
        if self._growth() > MAX_MEMORY_BYTES:
            raise PieError(SCRIPT_MEMORY, f"It used more than {MAX_MEMORY_BYTES >> 20} MiB of memory.")

    def _growth(self) -> int:
        """In bytes. What V8 itself takes does not count: under Wine that is 400 MiB or more."""
        return 0 if self._bytes_at_start is None else self._usage.memory_info().rss - self._bytes_at_start


def read_sent(shape: type[T], data: object) -> T:
    """Data from a sandbox, which its script may have forged. Raises `SCRIPT_ERROR` if it has another shape."""
    try:
        return cast(T, _adapter_for(shape).validate_python(data))
    except ValidationError as error:
        raise PieError(SCRIPT_ERROR, f"It sent the host something unreadable: {explain(error)}") from None


def _timeout(budget: float) -> PieError:
    message = f"It ran for more than {budget * 1000:g} ms without a pause. Is there an endless loop?"
    return PieError(STEP_TIMEOUT, message)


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
                await sandbox._exchange({"reset": True}, _HOUSEKEEPING_SECONDS)
                # Memory that the process has kept would count against the next script.
                if len(self._idle) < self._max_idle and sandbox._growth() < _MAX_IDLE_BYTES:
                    self._idle.append(sandbox)
                    return
        await sandbox.stop()

    async def aclose(self) -> None:
        self._max_idle = 0
        while self._idle:
            await self._idle.pop().stop()
