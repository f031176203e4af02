"""Carrying out a plan's faults, several at a time, and seeing that the host gets over each."""

import contextlib
import random
from collections import defaultdict, deque
from collections.abc import Callable

import psutil
import trio

from faults.aim import Sights
from faults.disk import SizeLimit, Tmpfs
from faults.doors import BARE_DOORS
from faults.habits import Habits
from faults.history import HUNG, Fault, History, Request
from faults.host import Host, is_gone, until
from faults.plan import Blow
from faults.workload import Workload
from faults.writes import WEIGHTS
from pie_contracts import PieError

_AT_ONCE = 3
_STALL_WRITES = 10
_CRASH_LOOP_SECONDS = 6
_MAX_SHORT_LIVES = 3


class Faults:
    def __init__(
        self, host: Host, history: History, workload: Workload, disk: Tmpfs | SizeLimit, habits: Habits
    ) -> None:
        self._host = host
        self._history = history
        self._workload = workload
        self._disk = disk
        self._habits = habits
        self._sights = Sights(host, history, workload)
        self._busy: set[str] = set()
        self._short_lives: dict[str, int] = defaultdict(int)
        self._serving_since: dict[str, float] = defaultdict(float)

    async def run(self, plan: list[Blow]) -> None:
        """In the plan's order, except that a fault whose victim is not ready lets later ones go first."""
        waiting = deque(plan)

        async def lane() -> None:
            while waiting:
                if not (blow := next((each for each in waiting if self._is_ready(each)), None)):
                    await trio.sleep(0.05)
                    continue
                waiting.remove(blow)
                self._busy |= _holds(blow)
                await self._deal(blow, random.Random(blow.seed))
                self._busy -= _holds(blow)

        async with trio.open_nursery() as nursery:
            for _ in range(_AT_ONCE):
                nursery.start_soon(lane)

    def _is_ready(self, blow: Blow) -> bool:
        """The supervisor backs off from a crash loop, which would only make the campaign wait."""
        looping = self._short_lives[blow.victim] >= _MAX_SHORT_LIVES and self._is_young(blow.victim)
        return not self._busy & _holds(blow) and not (looping and blow.kind != "pause")

    def _is_young(self, victim: str) -> bool:
        return trio.current_time() - self._serving_since[victim] < _CRASH_LOOP_SECONDS

    async def _deal(self, blow: Blow, chance: random.Random) -> None:
        match blow.kind:
            case "kill" | "pause" | "freeze":
                await self._signal(blow, chance)
            case "restart":
                await self._restart(blow, chance)
            case "fill":
                await self._fill(blow, chance)
            case _ if blow.victim == "user":
                await self._sights.wait(blow, chance)
                await self._habits.act(blow.kind, chance)
            case _:
                await self._misbehave(blow, chance)

    def _note(self, blow: Blow, writes: list[Request]) -> None:
        landing = self._sights.landing(blow.victim, writes) if blow.kind != "restart" else None
        self._history.struck(Fault(victim=blow.victim, kind=blow.kind, during=[w.id for w in writes], landing=landing))

    async def _signal(self, blow: Blow, chance: random.Random) -> None:
        """A pause is short. A freeze lasts until the host itself ends the process."""
        struck: list[psutil.Process] = []
        while not struck:  # Another fault may take the victim first.
            processes = await self._host.serving(blow.victim)
            await self._sights.wait(blow, chance)
            struck = _each(processes, psutil.Process.kill if blow.kind == "kill" else psutil.Process.suspend)
        self._note(blow, self._sights.writes_through(blow.victim))
        try:
            if blow.kind == "pause":
                await trio.sleep(chance.uniform(0.02, 0.8))
                return
            await until(lambda: any(map(is_gone, struck)), f"the end of {blow.victim} after a {blow.kind}")
        finally:
            _each(struck, psutil.Process.resume)
        self._short_lives[blow.victim] = self._short_lives[blow.victim] + 1 if self._is_young(blow.victim) else 0
        await self._host.serving(blow.victim)
        self._serving_since[blow.victim] = trio.current_time()

    async def _restart(self, blow: Blow, chance: random.Random) -> None:
        await self._host.serving(blow.victim)
        await self._sights.wait(blow, chance)
        self._note(blow, self._sights.writes_through(blow.victim))
        with contextlib.suppress(PieError):  # The kernel may be killed meanwhile, or the disk be full.
            await self._host.client.call("worker_restart", {"name": blow.victim})
        await self._host.serving(blow.victim)

    async def _fill(self, blow: Blow, chance: random.Random) -> None:
        with self._disk.nearly_full() as fill:
            await self._sights.wait(blow, chance)
            fill()
            self._note(blow, self._sights.writes_through(blow.victim))
            for _ in range(chance.randint(2, 20)):  # The host frees some room as it goes, and may use that for a while.
                await trio.sleep(0.05)
                fill()

    async def _misbehave(self, blow: Blow, chance: random.Random) -> None:
        """A new client sends a write. It then reads nothing until others have been served, or it vanishes."""
        workload, history = self._workload, self._history
        door = BARE_DOORS[blow.victim.removesuffix(" client")](self._host.instance)
        sent = False

        async def stall() -> None:
            nonlocal sent
            sent, goal = True, history.successes + _STALL_WRITES
            self._note(blow, [request])
            await door.clog()
            await history.changes.until(lambda: history.successes >= goal)

        async def vanish_soon() -> None:
            nonlocal sent
            sent, patience.relative_deadline = True, chance.random() * workload.usual_seconds(request)

        while not sent:
            await self._host.serving("kernel" if door.name == "bus" else "gateway")
            request = chance.choice(list(WEIGHTS))(workload.stranger)
            request.key = request.id if chance.random() < 0.5 else None
            with trio.CancelScope() as patience:
                await workload.send(door, request, stall if blow.kind == "stall" else vanish_soon)
            door.close()
            if not sent and request.answers[-1].code == HUNG:
                raise PieError(HUNG, f"A new {blow.victim} was never let in.")
        if blow.kind == "vanish":
            self._note(blow, [request] if patience.cancelled_caught else [])
            if request.key:
                await workload.persist(door, request)
                door.close()


def _holds(blow: Blow) -> set[str]:
    """Git itself would fail on a full disk."""
    return {blow.victim, "disk"} if blow.kind == "checkout" else {blow.victim}


def _each(processes: list[psutil.Process], signal: Callable[[psutil.Process], None]) -> list[psutil.Process]:
    """Those that were alive to get it."""
    reached = []
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            if not is_gone(process):
                signal(process)
                reached.append(process)
    return reached
