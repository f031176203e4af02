"""Timing a fault so that it strikes a write, and finding out where in the write it struck."""

import random
import time
from pathlib import Path

import trio

from faults.history import CampaignHistory, Landing, Request
from faults.host import Host
from faults.plan import PlannedFault
from faults.workload import Workload

_JOURNALED = ("scene_object_edit", "write_file", "edit_file", "behavior_tree_create")
_AIMING_SECONDS = 60
_SPIN_SECONDS = 0.01
_TAIL_BYTES = 256 * 1024


class FaultTiming:
    """Waits for the moment at which a fault is to strike."""

    def __init__(self, host: Host, history: CampaignHistory, workload: Workload) -> None:
        self._journals = host.state / "journals"
        self._history = history
        self._workload = workload

    def writes_through(self, victim: str) -> list[Request]:
        """Those that are sent and unanswered at this moment. An old one may only be waiting for another victim."""
        recent = (request for request, sent in self._history.in_flight.values() if time.monotonic() - sent < 1)
        return [request for request in recent if request.passes_through(victim)]

    async def wait(self, planned: PlannedFault, chance: random.Random) -> None:
        """Until the moment to strike. If the write is answered before that, it waits for another."""
        if planned.aim == "anywhere" or planned.victim == "game":  # No write passes through a game.
            return await trio.sleep(chance.uniform(0, 0.2))
        with trio.move_on_after(_AIMING_SECONDS):
            while True:
                earlier = set(self._history.in_flight)
                await self._history.changes.next()
                if not (fresh := [each for each in self.writes_through(planned.victim) if each.id not in earlier]):
                    continue
                if planned.aim == "append" and (journal := self._journal_of(fresh[0])):
                    await trio.lowlevel.checkpoint()  # The SDK's client sends in its own task's next step.
                    _spin_until_longer(journal)
                else:
                    await trio.sleep(chance.random() * self._workload.usual_seconds(fresh[0]))
                if fresh[0] in self.writes_through(planned.victim):
                    return None

    def _journal_of(self, request: Request) -> Path | None:
        path = self._journals / f"{request.workers[0]}.jsonl" if request.name in _JOURNALED and request.steps else None
        return path if path and path.exists() else None

    def landing(self, victim: str, writes: list[Request]) -> Landing | None:
        """Read from the journal of a worker that has just been stopped. Inside is an intent with no record yet."""
        first = next((each for each in writes if each.workers[:1] == [victim] and not each.answers), None)
        if not (first and (journal := self._journal_of(first))):
            return None
        with journal.open("rb") as file:
            file.seek(max(0, journal.stat().st_size - _TAIL_BYTES))
            lines = [line for line in file if first.steps[0][0].partition(":")[2].encode() in line]
        if any(line.startswith(b'{"number"') and line.endswith(b"\n") for line in lines):
            return "after"
        return "inside" if lines else "before"


def _spin_until_longer(path: Path) -> None:
    """The gap between an append and its answer is far shorter than a sleep."""
    size, deadline = path.stat().st_size, time.monotonic() + _SPIN_SECONDS
    while path.stat().st_size == size and time.monotonic() < deadline:
        pass
