"""One call on its way through the kernel."""

import contextlib
import math
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

import trio

from pie_contracts import Capability, ErrorCode, JsonObject, Model, PieError, Progress, Risk, Stamp
from pie_contracts.bus.codec import pack
from pie_contracts.bus.wire import Step
from pie_contracts.host.audit import Decision
from pie_kernel.calls.level_binding import LevelBinding
from pie_kernel.core.bus import PendingCall
from pie_sdk import Call
from pie_sdk.bus.peer import OnProgress, new_call_id

Run = Callable[["RoutedCall"], Awaitable[Any]]


def _ignore(_progress: Progress) -> None:
    pass


@dataclass(slots=True, eq=False)
class RoutedCall:
    """A call with its stamp, its parent and children, and its deadline. The path sets the fields from `hook_for` on."""

    id: str
    name: str
    arguments: object
    stamp: Stamp
    on_progress: OnProgress = _ignore
    parent: "RoutedCall | None" = None
    timeout: float | None = None
    """The caller's own limit. It can only shorten the capability's."""
    replay: Literal["again", "recall"] | None = None
    caller: str = "kernel"
    from_peer: bool = False
    received: tuple[object, bytes] | None = None
    """Until it is dispatched: its arguments as they first were, and the body that they were read from."""
    attended: bool = False
    passive: bool = False
    """Its caller can put a confirmation to a person."""
    written_by_model: bool = False
    """A model wrote its arguments. The calls of a model's script have a model's stamp, and code's arguments."""
    asking: trio.Lock | None = None
    """Shared by calls that run together, and held by the one that is asking the person."""
    frame: bool = False
    background: bool = False
    """A worker made it for a script or a tree that has outlasted the call which began it."""
    step: Step | None = None
    binding: LevelBinding | None = None
    """The level that it works in: its turn's, or else its parent's, or else its stamp's."""

    hook_for: "RoutedCall | None" = None
    capability: Capability | None = None
    in_level: bool = False
    """It is a claimable call about the authored world."""
    hooked: JsonObject | None = None
    """Its arguments, once they are valid, if hooks apply to it."""
    note: str | None = None
    """For the model, of the placeholders that were taken out of its arguments."""
    decision: Decision | None = None
    approved: str | None = None
    """The fingerprint of the preview that was agreed to."""
    risk: Risk = Risk.LOW
    """Its tool's, or its preview's if that is higher."""
    began: float = field(default_factory=time.time)
    began_monotonic: float = field(default_factory=time.monotonic)
    before_unrepeatable: Callable[[], None] | None = None
    """Called just before it is started, if starting it twice would be unsafe."""
    children: set["RoutedCall"] = field(default_factory=set)
    scope: trio.CancelScope = field(default_factory=trio.CancelScope)
    cancelled: bool = False
    started: bool = False
    awaited: str | None = None
    """The worker or engine that it is waiting for, in words."""
    sendings: list[PendingCall] = field(default_factory=list)
    in_doubt: bool = False
    """It is a write, and a process that had it in hand gave no answer."""
    wrote_nested: bool = False
    _pauses: int = 0
    _time_left: float = math.inf

    def lineage(self) -> Iterator["RoutedCall"]:
        call: RoutedCall | None = self
        while call:
            yield call
            call = call.parent

    @property
    def root(self) -> "RoutedCall":
        return self.parent.root if self.parent else self

    def packed(self, value: object) -> bytes:
        """The body for its arguments or its result. If the path kept the value that came, those bytes pass through.

        So a step that changes either must make a new value, and leave the old one as it is.
        """
        if self.received and value is self.received[0]:
            return self.received[1]
        if self.sendings and value is self.sendings[-1].result:
            return self.sendings[-1].body
        return pack(value)

    def cancel(self) -> None:
        self.cancelled = True
        self.scope.cancel()

    def forbid(self, message: str) -> PieError:
        self.decision = "forbidden"
        return PieError(ErrorCode.FORBIDDEN, message)

    def unknown_outcome(self, cause: str) -> PieError:
        message = f"{self.name} may or may not have applied: {cause}. Check before you repeat it."
        return PieError(ErrorCode.OUTCOME_UNKNOWN, message)

    def limit(self, seconds: float) -> None:
        self.scope.deadline = min(self.scope.deadline, trio.current_time() + max(0, seconds))

    def time_left(self) -> float | None:
        deadline = min(call.scope.deadline for call in self.lineage()) if self.parent else self.scope.deadline
        return None if deadline == math.inf else deadline - trio.current_time()

    @contextlib.contextmanager
    def clocks_stopped(self) -> Iterator[None]:
        """While a person thinks, no time passes for this call or for those that wait on it."""
        for call in self.lineage():
            if not call._pauses:
                call._time_left, call.scope.deadline = call.scope.deadline - trio.current_time(), math.inf
            call._pauses += 1
        try:
            yield
        finally:
            for call in self.lineage():
                call._pauses -= 1
                if not call._pauses:
                    call.scope.deadline = trio.current_time() + call._time_left

    @contextlib.asynccontextmanager
    async def turn_to_ask(self) -> AsyncIterator[None]:
        """A person gets one confirmation or question at a time from calls that run together."""
        if not (lock := (self.root.hook_for or self).root.asking):
            yield
            return
        with self.clocks_stopped():
            await lock.acquire()
        try:
            yield
        finally:
            lock.release()


def kernel_call(
    name: str,
    arguments: object,
    stamp: Stamp,
    on_progress: OnProgress | None = None,
    *,
    parent: RoutedCall | None = None,
) -> RoutedCall:
    """A call that the kernel itself makes."""
    plain = arguments.wire() if isinstance(arguments, Model) else arguments
    frame = bool(parent and parent.frame)
    return RoutedCall(new_call_id(), name, plain, stamp, on_progress or _ignore, parent, frame=frame)


class LocalChannel:
    """How a capability that runs inside the kernel reports progress and makes nested calls."""

    def __init__(self, routed: RoutedCall, run: Run) -> None:
        self.routed = routed
        self._run = run

    def report(self, progress: Progress) -> None:
        self.routed.on_progress(progress)

    async def nest(self, name: str, arguments: object, on_progress: OnProgress | None) -> Any:
        result = await self._run(kernel_call(name, arguments, self.routed.stamp, on_progress, parent=self.routed))
        return result.wire() if isinstance(result, Model) else result  # As it would have come over the bus.

    def keep(self, call: Call, subject: str, value: object) -> None:
        raise TypeError("the kernel's own capabilities have no undo functions")


def routed_call(call: Call) -> RoutedCall:
    """The kernel's side of a call that one of its own capabilities is serving."""
    assert isinstance(call._channel, LocalChannel)
    return call._channel.routed
