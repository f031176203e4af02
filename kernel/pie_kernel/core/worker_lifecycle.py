"""The life cycle of one supervised worker: started, replaced when it dies, and handed over on request."""

import logging
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from typing import NoReturn

import trio

from pie_contracts import ErrorCode, Event, PieError
from pie_contracts.bus.codec import pack
from pie_contracts.bus.limits import CANCEL_GRACE_SECONDS
from pie_contracts.bus.wire import Bye, Header
from pie_contracts.host.status import WorkerInfo, WorkerState
from pie_host_project.on_demand import OnDemand
from pie_kernel.core import declarations
from pie_kernel.core.bus import Connection
from pie_kernel.core.children import WorkerProcess, WorkerProcesses
from pie_kernel.core.declarations import Declaration
from pie_kernel.core.events import EventLog
from pie_kernel.core.registry import Provider, Registry

log = logging.getLogger(__name__)

START_SECONDS = 60
HANDOVER_SECONDS = 10
_FIRST_HOLD_SECONDS, _MAX_HOLD_SECONDS = 0.25, 2
"""How long new calls are held back, in the hope that those in hand end."""
_SHORT_LIFE_SECONDS = 5
_CRASH_LOOP = 3


def backoff(failures: int) -> float:
    """How long to wait after this many failed starts in a row. After the first two there is no wait."""
    return 0 if failures < _CRASH_LOOP else min(30.0, 0.25 * 2.0 ** min(failures - _CRASH_LOOP, 10))


@dataclass
class _Request:
    now: bool
    done: bool = False
    error: PieError | None = None


class SupervisedWorker:
    """Keeps one process serving under a worker's name."""

    def __init__(
        self,
        name: str,
        registry: Registry,
        events: EventLog,
        children: WorkerProcesses,
        welcome: Callable[[Connection], None],
        is_needed: Callable[[OnDemand], bool] | None,
    ) -> None:
        """With `is_needed`, it may be left idle."""
        self.owner = registry.owners[name] = Provider(name, supervised=True)
        self.child: WorkerProcess | None = None
        self.finishing: list[WorkerProcess] = []
        """Processes that have been replaced, and still have work in hand."""
        self.last_error: str | None = None
        self.failed_restart: str | None = None
        """Why the process that serves runs older code than was asked for."""
        self._registry = registry
        self._is_needed = is_needed
        self._changes = registry.changes
        self._events = events
        self._children = children
        self._welcome = welcome
        self._requests: list[_Request] = []
        self._waits_for: dict[str, str] = {}
        """While a restart waits: the name of each call or other work that it waits for, by id."""
        self._starts = 0
        self._failed_starts = 0
        self._short_lives = 0
        self._serving_since = 0.0

    @property
    def state(self) -> WorkerState:
        """An idle worker counts as serving, also while it is being started, since it takes calls."""
        if self.owner.is_needed or (self.owner.serving and not self.owner.draining):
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
            idle=True if self.owner.is_needed and not child else None,
            restarts=max(0, self._starts - 1),
            memory_bytes=child.memory() if child else None,
            last_error=self.last_error,
            problems=self.owner.problems,
            restart_waits_for=sorted(set(self._waits_for.values())) or None,
        )

    async def restart(
        self, *, now: bool = False, nested_in: Collection[str] = (), on_wait: Callable[[list[str]], None] | None = None
    ) -> None:
        """Returns when the new process serves. Once asked for, it goes on even if the asker is cancelled.

        If it waits for one of the calls that the asker is `nested_in`, it returns at that point instead.
        """
        self._requests.append(request := _Request(now))
        self._changes.announce()
        told: dict[str, str] = {}
        while not request.done and (now or self._waits_for.keys().isdisjoint(nested_in)):
            if on_wait and self._waits_for and self._waits_for != told:
                on_wait(sorted(set((told := self._waits_for).values())))
            await self._changes.next()
        if request.error:
            raise request.error

    async def run(self, known: Declaration | None) -> NoReturn:
        """`known` is its declaration, if an earlier host left one that still holds."""
        declare = bool(self._is_needed) and not known
        if known:
            self._become_idle(known)
        while True:
            if self.owner.is_needed:
                await self._changes.until(lambda: self.owner.woken or self._requests)
            requests = list(self._requests)
            error = await self._replace(declare=declare)
            declare = False
            del self._requests[: len(requests)]
            for request in requests:
                request.error, request.done = error, True
            self._changes.announce()
            if self.child:
                await self._changes.until(lambda: self._requests or not self.owner.serving)
                if not self.owner.serving:
                    await self._note_exit(self.child)
            if not self.child:
                with trio.move_on_after(backoff(self._failed_starts + self._short_lives)):
                    await self._changes.until(lambda: self._requests)

    def _become_idle(self, declaration: Declaration) -> bool:
        """Unless it is needed."""
        if not self._is_needed or self._requests or self._is_needed(declaration.on_demand):
            return False
        try:
            self._registry.declare(self.owner, declaration.capabilities, guest=declaration.guest)
        except PieError:  # A name is taken. Its process is refused for the same, and that is reported.
            return False
        self.owner.is_needed = partial(self._is_needed, declaration.on_demand)
        return True

    async def _replace(self, *, declare: bool) -> PieError | None:
        """The new process loads its code before the old one is touched. With `declare`, it may go no further."""
        name = self.owner.name
        try:
            successor = await self._children.launch(name, declare=declare)
            await self._wait_for_start(successor, lambda: successor.connection)
            assert successor.connection
            declaration = declarations.read(name) if declare else None
            if declaration and declaration.launch == successor.launch and self._become_idle(declaration):
                successor.kill("was not needed")  # It has not been welcomed, so it has opened nothing.
                await self._changes.until(lambda: successor.ended)
                return None
            if self.child:
                await self._retire(successor)
                self.last_error = None  # Replaced on purpose, so its troubles were the old code's.
            self.child = successor
            self._welcome(successor.connection)
            await self._wait_for_start(successor, lambda: self.owner.serving)
        except (PieError, OSError) as error:
            self.owner.is_needed = None
            if self.owner.serving:
                self.failed_restart = f"The new {name} worker {error}\nThe old one keeps serving."
                self._report(self.failed_restart)
            else:
                self.child = None
                self._failed_starts += 1
                self._report(
                    f"The {name} worker could not start. It {error}", give_up=self._failed_starts >= _CRASH_LOOP
                )
            return PieError(ErrorCode.RESTART_FAILED, self.last_error or "")
        self._starts += 1
        self._failed_starts, self._serving_since = 0, trio.current_time()
        self.owner.failure = self.owner.is_needed = self.failed_restart = None
        log.info("The %s worker is serving as process %d.", name, successor.pid)
        self._announce()
        return None

    async def _wait_for_start(self, child: WorkerProcess, condition: Callable[[], object]) -> None:
        with trio.move_on_after(START_SECONDS):
            await self._changes.until(lambda: condition() or child.ended)
        if child.ended or not condition():
            child.kill(f"did not start within {START_SECONDS} s")
            await self._changes.until(lambda: child.ended)
            raise PieError(ErrorCode.RESTART_FAILED, child.describe_exit())

    async def _note_exit(self, child: WorkerProcess) -> None:
        await child.wait_for_exit()
        await self._changes.until(lambda: child.ended)
        self.child = None
        brief = trio.current_time() - self._serving_since < _SHORT_LIFE_SECONDS
        self._short_lives = self._short_lives + 1 if brief else 0
        self._report(f"The {self.owner.name} worker {child.describe_exit()}")

    async def stop(self) -> None:
        children = list(self.finishing)
        for child in children:
            assert child.connection
            child.connection.send(Header(kind="bye"))
        if (present := self.child) and (connection := self.owner.connection):
            await self._take_back(present, connection, gently=False)
            children.append(present)
        for child in children:
            await child.wait_for_exit()

    @property
    def _immediate(self) -> bool:
        return any(request.now for request in self._requests)

    async def _retire(self, successor: WorkerProcess) -> None:
        """Let the present process finish what needs its state, and wait until it has let go of that state."""
        child, connection = self.child, self.owner.connection
        if not (child and connection):
            return
        try:
            await self._wait_for_idle(connection, successor)
            await self._take_back(child, connection, gently=not self._immediate)
        finally:
            self.owner.draining, self._waits_for, connection.on_answer = False, {}, None
        self.finishing.append(child)
        self._children.reap(child, then=lambda: self.finishing.remove(child))

    async def _wait_for_idle(self, connection: Connection, successor: WorkerProcess) -> None:
        """The present process serves on meanwhile. New calls are held back only for moments, to find it idle."""
        connection.on_answer, hold = self._changes.announce, _FIRST_HOLD_SECONDS

        def may_go_on(awaited: Collection[str] | None = None) -> bool:
            work = _stateful_work(connection).keys()
            return self._immediate or successor.ended or not (work if awaited is None else work & awaited)

        while True:
            self.owner.draining = True
            with trio.move_on_after(0 if connection.hello.working else hold):
                await self._changes.until(may_go_on)
            if successor.ended:
                raise PieError(ErrorCode.RESTART_FAILED, successor.describe_exit())
            if may_go_on():
                return
            self.owner.draining, self._waits_for = False, _stateful_work(connection)
            log.info("The restart of %s waits for %s.", self.owner.name, ", ".join(self._waits_for.values()))
            self._announce()
            await self._changes.until(lambda: may_go_on(self._waits_for))
            hold = min(2 * hold, _MAX_HOLD_SECONDS)

    async def _take_back(self, child: WorkerProcess, connection: Connection, *, gently: bool) -> None:
        """`gently` leaves it its stateless calls. Every other call is taken back."""
        self.owner.draining = True
        taken = {
            call_id: pending
            for call_id, pending in connection.pending.items()
            if not (gently and pending.capability.stateless) or pending.capability.standing
        }
        for call_id in taken:
            connection.withdraw(call_id)
        with trio.move_on_after(CANCEL_GRACE_SECONDS) as grace:
            for pending in taken.values():
                await pending.ended.wait()
        connection.send(Header(kind="bye"), pack(Bye(replaced=gently)))
        with trio.move_on_after(0 if grace.cancelled_caught else HANDOVER_SECONDS):
            await self._changes.until(lambda: child.ended or not connection.hello.serving)
        if connection.hello.serving:
            child.kill("did not hand over")
            await self._changes.until(lambda: child.ended)
        connection.replaced = True
        self.child = self.owner.connection = None

    def _report(self, problem: str, *, give_up: bool = False) -> None:
        log.warning("%s", problem)
        self.last_error = problem
        if give_up:
            self.owner.failure = problem
        self._announce()

    def _announce(self) -> None:
        self._events.publish(Event(type="worker_changed", data=self.info().wire()))
        self._changes.announce()


def _stateful_work(connection: Connection) -> dict[str, str]:
    """The names of what must end before another process may take its place, by id."""
    calls = {call_id: pending.capability for call_id, pending in connection.pending.items()}
    work = {call_id: each.name for call_id, each in calls.items() if not (each.stateless or each.standing)}
    return work if connection.lost else work | {name: name for name in connection.hello.working or ()}
