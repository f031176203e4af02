"""The life cycle of one supervised worker: started, replaced when it dies, and handed over on request."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NoReturn

import trio

from pie_contracts import ErrorCode, Event, PieError
from pie_contracts.host import WorkerInfo, WorkerState
from pie_contracts.limits import CANCEL_GRACE_SECONDS
from pie_contracts.wire import Header
from pie_kernel.core.bus import Connection
from pie_kernel.core.children import Child, Children
from pie_kernel.core.events import EventLog
from pie_kernel.core.registry import Owner, Registry

log = logging.getLogger(__name__)

START_SECONDS = 60
DRAIN_SECONDS = 5
HANDOVER_SECONDS = 10
_SHORT_LIFE_SECONDS = 5
_CRASH_LOOP = 3


def backoff(setbacks: int) -> float:
    """How long to wait after this many starts in a row came to nothing. The first two are forgiven."""
    return 0 if setbacks < _CRASH_LOOP else min(30.0, 0.25 * 2.0 ** min(setbacks - _CRASH_LOOP, 10))


@dataclass
class _Request:
    done: trio.Event = field(default_factory=trio.Event)
    error: PieError | None = None


class Supervised:
    def __init__(
        self, name: str, registry: Registry, events: EventLog, children: Children, welcome: Callable[[Connection], None]
    ) -> None:
        self.owner = registry.owners[name] = Owner(name, supervised=True)
        self.child: Child | None = None
        self.last_error: str | None = None
        self._registry = registry
        self._changes = registry.changes
        self._events = events
        self._children = children
        self._welcome = welcome
        self._requests: list[_Request] = []
        self._starts = 0
        self._failed_starts = 0
        self._short_lives = 0
        self._serving_since = 0.0

    @property
    def state(self) -> WorkerState:
        if self.owner.serving and not self.owner.draining:
            return "serving"
        if self.owner.failure:
            return "failed"
        return "restarting" if self._starts else "starting"

    def info(self) -> WorkerInfo:
        child = self.child if self.child and not self.child.ended else None
        return WorkerInfo(
            name=self.owner.name,
            pid=child.pid if child else None,
            state=self.state,
            supervised=True,
            restarts=max(0, self._starts - 1),
            memory_bytes=child.memory() if child else None,
            last_error=self.last_error,
            problems=self.owner.problems,
        )

    async def restart(self) -> None:
        """Returns when the new process serves. Once asked for, it goes on even if the asker is cancelled."""
        request = _Request()
        self._requests.append(request)
        self._changes.announce()
        await request.done.wait()
        if request.error:
            raise request.error

    async def run(self) -> NoReturn:
        while True:
            requests, self._requests = self._requests, []
            error = await self._replace()
            for request in requests:
                request.error = error
                request.done.set()
            if self.child:
                await self._changes.until(lambda: self._requests or not self.owner.serving)
                if not self.owner.serving:
                    await self._bury(self.child)
            if not self.child:
                with trio.move_on_after(backoff(self._failed_starts + self._short_lives)):
                    await self._changes.until(lambda: self._requests)

    async def _replace(self) -> PieError | None:
        """The new process loads its code before the old one is touched."""
        name = self.owner.name
        try:
            successor = await self._children.launch(name)
            await self._expect(successor, lambda: successor.connection)
            assert successor.connection
            if self.child:  # Replaced on purpose, so its troubles were the old code's.
                self.last_error = None
            await self._retire()
            self.child = successor
            self._welcome(successor.connection)
            await self._expect(successor, lambda: self.owner.serving)
        except (PieError, OSError) as error:
            if self.owner.serving:
                self._report(f"The new {name} worker {error}\nThe old one keeps serving.")
            else:
                self.child = None
                self._failed_starts += 1
                self._report(
                    f"The {name} worker could not start. It {error}", hopeless=self._failed_starts >= _CRASH_LOOP
                )
            return PieError(ErrorCode.RESTART_FAILED, self.last_error or "")
        self._starts += 1
        self._failed_starts, self._serving_since = 0, trio.current_time()
        self.owner.failure = None
        log.info("The %s worker is serving as process %d.", name, successor.pid)
        self._announce()
        return None

    async def _expect(self, child: Child, condition: Callable[[], object]) -> None:
        with trio.move_on_after(START_SECONDS):
            await self._changes.until(lambda: condition() or child.ended)
        if child.ended or not condition():
            child.kill(f"did not start within {START_SECONDS} s")
            await self._changes.until(lambda: child.ended)
            raise PieError(ErrorCode.RESTART_FAILED, child.obituary())

    async def _bury(self, child: Child) -> None:
        await child.wait_for_exit()
        await self._changes.until(lambda: child.ended)
        self.child = None
        brief = trio.current_time() - self._serving_since < _SHORT_LIFE_SECONDS
        self._short_lives = self._short_lives + 1 if brief else 0
        self._report(f"The {self.owner.name} worker {child.obituary()}")

    async def stop(self) -> None:
        child = self.child
        await self._retire(drain_seconds=0)
        if child and not self.child:
            await child.wait_for_exit()

    async def _retire(self, drain_seconds: float = DRAIN_SECONDS) -> None:
        """Let the present process finish its calls, cancel the rest, and wait until it has let go of its state."""
        child, connection = self.child, self.owner.connection
        if not (child and connection):
            return
        self.owner.draining = True
        try:
            await _until_idle(connection, drain_seconds)
            for call_id in list(connection.in_hand):
                connection.withdraw(call_id)
            await _until_idle(connection, CANCEL_GRACE_SECONDS)
            connection.send(Header(kind="bye"))
            with trio.move_on_after(0 if connection.in_hand else HANDOVER_SECONDS):
                await self._changes.until(lambda: child.ended or not connection.hello.serving)
            if connection.hello.serving:
                child.kill("did not hand over")
                await self._changes.until(lambda: child.ended)
        finally:
            self.owner.draining = False
        self.child = self.owner.connection = None
        self._children.see_out(child)

    def _report(self, problem: str, *, hopeless: bool = False) -> None:
        log.warning("%s", problem)
        self.last_error = problem
        if hopeless:
            self.owner.failure = problem
        self._announce()

    def _announce(self) -> None:
        self._events.publish(Event(type="worker_changed", data=self.info().wire()))
        self._changes.announce()


async def _until_idle(connection: Connection, seconds: float) -> None:
    with trio.move_on_after(seconds):
        while awaited := [each for each in connection.in_hand.values() if each.withdrawn or not each.standing]:
            await awaited[0].ended.wait()
