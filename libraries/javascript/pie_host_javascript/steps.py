"""Running JavaScript in steps: what goes into a context, and what comes out. It knows no engine, and has no I/O."""

import functools
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

import pydantic_core
from pydantic import Field, TypeAdapter, ValidationError

from pie_contracts import JsonObject, Model, PieError
from pie_contracts.bus.codec import to_json
from pie_contracts.errors import Failure, explain

SCRIPT_ERROR = "SCRIPT_ERROR"
STEP_TIMEOUT = "STEP_TIMEOUT"
SCRIPT_MEMORY = "SCRIPT_MEMORY"
SCRIPT_CRASHED = "SCRIPT_CRASHED"
MAX_MEMORY_BYTES = 640 * 1024 * 1024
FROZEN_SECONDS = 10
"""A context that has work, and uses no CPU for this long, counts as frozen."""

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


@dataclass(slots=True)
class SandboxReply:
    """The host's answer to a `__pie.request`."""

    id: int
    value: Any = None
    error: Failure | None = None


class _Sent(Model):
    messages: list[SandboxMessage] = Field(default_factory=list)
    logs: list[str] = Field(default_factory=list)
    next_timer: float | None = None
    failure: Failure | None = None


@dataclass(slots=True)
class StepOutput:
    """What one step produced. The script may have forged any of it."""

    ms: float
    """The time that the step took in V8, with the way in and out."""
    poses: bytes
    messages: list[SandboxMessage] = field(default_factory=list)
    logs: list[str] = field(default_factory=list)
    next_timer: float | None = None
    """The `now` at which a timer is next due."""


class JavaScript(ABC):
    """A JavaScript context, run in steps that each have a CPU budget. Each engine has a subclass.

    One step at a time. After `SCRIPT_ERROR` it can go on; after another failure or a cancel, only if not `killed`.
    """

    killed: bool

    @abstractmethod
    async def exchange(self, command: JsonObject, budget: float, poses: bytes = b"") -> StepOutput:
        """Give a command to `bridge.js`, as `Isolate.start` does. An output's `failure` is raised."""

    @abstractmethod
    def close(self) -> None:
        """No more of its code runs."""

    def answer_with(self, answer: Callable[[str], str]) -> None:  # noqa: B027
        """Serve `__pie.requestAtOnce`, as JSON in and out. An engine in another process cannot, and ignores this."""

    async def load(self, source: str, name: str, budget: float) -> StepOutput:
        """Evaluate a classic script. Errors name it `name`; our own sources have names that start with `pie:`."""
        return await self.exchange({"source": source, "name": source_name(name)}, budget)

    async def step(
        self,
        budget: float,
        *,
        handler: str | None = None,
        data: object = None,
        news: object = None,
        replies: Sequence[SandboxReply] = (),
        now: float | None = None,
        poses: bytes = b"",
        settle: bool = True,
        interruptible: bool = False,
        plain: bool = False,
    ) -> StepOutput:
        """Deliver replies, run a handler, and with `now` (ms) fire timers, within `budget` seconds of CPU time.

        Any `news` first goes to the handler of that name.
        Without `settle` it is quicker: pending promise jobs are run only if the step made a promise.
        `interruptible` first tries V8's own timeout, after which the sandbox can go on.
        `plain` says that `data` has no models or bytes, and is then quicker to write.
        """
        given: JsonObject = {"handler": handler, "data": data} if handler else {}
        if news:
            given["news"] = news
        if replies:
            given["replies"] = [{"id": each.id, "value": each.value, "error": each.error} for each in replies]
        if now is not None:
            given["now"] = now
        if settle:
            given["settle"] = True
        text = pydantic_core.to_json(given).decode() if plain and not (replies or news) else to_json(given)
        command: JsonObject = {"step": text, "handler": handler}
        if interruptible:
            command["interruptAfter"] = budget
        return await self.exchange(command, budget, poses)


def source_name(name: str) -> str:
    """As V8 will take it for a `sourceURL`."""
    return re.sub(r"[\s'\"]", "_", name)


def read_output(text: bytes, poses: bytes, budget: float) -> StepOutput:
    """Raises its failure, if it has one."""
    nanoseconds, _, text = text.partition(b":")
    if not text:  # As in most frames.
        return StepOutput(int(nanoseconds) / 1e6, poses)
    try:
        sent = _Sent.model_validate_json(text)
    except ValidationError:
        raise PieError(SCRIPT_ERROR, "It sent the host something unreadable, or nested too deeply.") from None
    if failure := sent.failure:
        raise timed_out(budget) if failure.code == STEP_TIMEOUT else PieError.from_failure(failure)
    return StepOutput(int(nanoseconds) / 1e6, poses, sent.messages, sent.logs, sent.next_timer)


def read_sent(shape: type[T], data: object) -> T:
    """Data from a sandbox, which its script may have forged. Raises `SCRIPT_ERROR` if it has another shape."""
    try:
        return cast(T, _adapter_for(shape).validate_python(data))
    except ValidationError as error:
        raise PieError(SCRIPT_ERROR, f"It sent the host something unreadable: {explain(error)}") from None


def timed_out(budget: float) -> PieError:
    message = f"It ran for more than {budget * 1000:g} ms without a pause. Is there an endless loop?"
    return PieError(STEP_TIMEOUT, message)


def out_of_memory() -> PieError:
    return PieError(SCRIPT_MEMORY, f"It used more than {MAX_MEMORY_BYTES >> 20} MiB of memory.")


def frozen() -> PieError:
    return PieError(SCRIPT_CRASHED, f"Its JavaScript engine stood still for {FROZEN_SECONDS} s.")


def crashed() -> PieError:
    return PieError(SCRIPT_CRASHED, "Its JavaScript engine crashed. Did it build a very large string or array?")


def stopped() -> PieError:
    return PieError(SCRIPT_CRASHED, "Its JavaScript engine has been stopped.")
