"""Carrying out a plan's faults, several at a time, and seeing that the host gets over each."""

import contextlib
import random
from collections import defaultdict, deque
from collections.abc import Callable

import psutil
import trio

from faults.aim import FaultTiming
from faults.disk import SizeLimit, Tmpfs
from faults.history import HUNG, CampaignHistory, Fault, Request
from faults.host import Host, is_gone, until
from faults.interfaces import BARE_INTERFACES
from faults.plan import PlannedFault
from faults.user_actions import UserActions
from faults.workload import Workload
from faults.writes import WEIGHTS
from pie_contracts import PieError

_AT_ONCE = 3
_STALL_WRITES = 10
_CRASH_LOOP_SECONDS = 6
_MAX_SHORT_LIVES = 3


class Faults:
    """Carries out planned faults."""

    def __init__(
        self,
        host: Host,
        history: CampaignHistory,
        workload: Workload,
        disk: Tmpfs | SizeLimit,
        user_actions: UserActions,
    ) -> None:
        self._host = host
        self._history = history
        self._workload = workload
        self._disk = disk
        self._user_actions = user_actions
        self._timing = FaultTiming(host, history, workload)
        self._busy: set[str] = set()
        self._short_lives: dict[str, int] = defaultdict(int)
        self._serving_since: dict[str, float] = defaultdict(float)

    async def run(self, plan: list[PlannedFault]) -> None:
        """In the plan's order, except that a fault whose victim is not ready lets later ones go first."""
        waiting = deque(plan)

        async def lane() -> None:
            while waiting:
                if not (planned := next((each for each in waiting if self._is_ready(each)), None)):
                    await trio.sleep(0.05)
                    continue
                waiting.remove(planned)
                self._busy |= _holds(planned)
                with self._history.at_work((planned.victim, planned.kind)):
                    await self._deal(planned, random.Random(planned.seed))
                self._busy -= _holds(planned)

        async with trio.open_nursery() as nursery:
            for _ in range(_AT_ONCE):
                nursery.start_soon(lane)

    def _is_ready(self, planned: PlannedFault) -> bool:
        """The supervisor backs off from a crash loop, which would only make the campaign wait."""
        looping = self._short_lives[planned.victim] >= _MAX_SHORT_LIVES and self._is_young(planned.victim)
        return not self._busy & _holds(planned) and not (looping and planned.kind != "pause")

    def _is_young(self, victim: str) -> bool:
        return trio.current_time() - self._serving_since[victim] < _CRASH_LOOP_SECONDS

    async def _deal(self, planned: PlannedFault, chance: random.Random) -> None:
        match planned.kind:
            case "kill" | "pause" | "freeze":
                await self._signal(planned, chance)
            case "restart":
                await self._restart(planned, chance)
            case "fill":
                await self._fill(planned, chance)
            case _ if planned.victim == "user":
                await self._timing.wait(planned, chance)
                await self._user_actions.act(planned.kind, chance)
            case _:
                await self._misbehave(planned, chance)

    def _note(self, planned: PlannedFault, writes: list[Request]) -> None:
        landing = self._timing.landing(planned.victim, writes) if planned.kind != "restart" else None
        self._history.struck(
            Fault(victim=planned.victim, kind=planned.kind, during=[w.id for w in writes], landing=landing)
        )

    async def _signal(self, planned: PlannedFault, chance: random.Random) -> None:
        """A pause is short. A freeze lasts until the host itself ends the process."""
        struck: list[psutil.Process] = []
        while not struck:  # Another fault may take the victim first.
            processes = await self._host.serving(planned.victim)
            await self._timing.wait(planned, chance)
            struck = _each(processes, psutil.Process.kill if planned.kind == "kill" else psutil.Process.suspend)
        self._note(planned, self._timing.writes_through(planned.victim))
        try:
            if planned.kind == "pause":
                await trio.sleep(chance.uniform(0.02, 0.8))
                return
            await until(lambda: any(map(is_gone, struck)), f"the end of {planned.victim} after a {planned.kind}")
        finally:
            _each(struck, psutil.Process.resume)
        self._short_lives[planned.victim] = (
            self._short_lives[planned.victim] + 1 if self._is_young(planned.victim) else 0
        )
        await self._host.serving(planned.victim)
        self._serving_since[planned.victim] = trio.current_time()

    async def _restart(self, planned: PlannedFault, chance: random.Random) -> None:
        await self._host.serving(planned.victim)
        await self._timing.wait(planned, chance)
        self._note(planned, self._timing.writes_through(planned.victim))
        with contextlib.suppress(PieError):  # The kernel may be killed meanwhile, or the disk be full.
            await self._host.client.call("worker_restart", {"name": planned.victim})
        await self._host.serving(planned.victim)

    async def _fill(self, planned: PlannedFault, chance: random.Random) -> None:
        with self._disk.nearly_full() as fill:
            await self._timing.wait(planned, chance)
            fill()
            self._note(planned, self._timing.writes_through(planned.victim))
            for _ in range(chance.randint(2, 20)):  # The host frees some room as it goes, and may use that for a while.
                await trio.sleep(0.05)
                fill()

    async def _misbehave(self, planned: PlannedFault, chance: random.Random) -> None:
        """A new client sends a write. It then reads nothing until others have been served, or it vanishes."""
        workload, history = self._workload, self._history
        interface = BARE_INTERFACES[planned.victim.removesuffix(" client")](self._host.instance)
        sent = False

        async def stall() -> None:
            nonlocal sent
            sent, goal = True, history.successes + _STALL_WRITES
            self._note(planned, [request])
            await interface.clog()
            await history.changes.until(lambda: history.successes >= goal)

        async def vanish_soon() -> None:
            nonlocal sent
            sent, patience.relative_deadline = True, chance.random() * workload.usual_seconds(request)

        while not sent:
            await self._host.serving("kernel" if interface.name == "bus" else "gateway")
            request = chance.choice(list(WEIGHTS))(workload.stranger)
            request.key = request.id if chance.random() < 0.5 else None
            with trio.CancelScope() as patience:
                await workload.send(interface, request, stall if planned.kind == "stall" else vanish_soon)
            interface.close()
            if not sent and request.answers[-1].code == HUNG:
                raise PieError(HUNG, f"A new {planned.victim} was never let in.")
        if planned.kind == "vanish":
            self._note(planned, [request] if patience.cancelled_caught else [])
            if request.key:
                await workload.persist(interface, request)
                interface.close()


def _holds(planned: PlannedFault) -> set[str]:
    """Git itself would fail on a full disk."""
    return {planned.victim, "disk"} if planned.kind == "checkout" else {planned.victim}


def _each(processes: list[psutil.Process], signal: Callable[[psutil.Process], None]) -> list[psutil.Process]:
    """Those that were alive to get it."""
    reached = []
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            if not is_gone(process):
                signal(process)
                reached.append(process)
    return reached
