"""The host's CPU time and memory for a unit of work, at ten times the usual size and at the usual. Needs Linux."""

import argparse
import contextlib
import re
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path

import psutil
import trio

import scaling_cases as cases
from measure import Row, Work, report

AT_MOST = 1.5
_MIN_BYTES = 2**20
"""A smaller rise is lost in the allocator's own steps, so it counts as this much."""


@dataclass(frozen=True)
class Case:
    name: str
    set_up: Callable[[cases.Bench, int], Awaitable[Work]]
    workers: list[str]
    usual: int
    units: str
    per_unit: bool = True
    """If not, the whole should cost the same at either size."""


CASES = (
    Case("A body over the bus", cases.body_on_the_bus, ["echo"], 500, "KiB"),
    Case("A body over HTTP", cases.body_over_http, ["echo"], 500, "KiB"),
    Case("A body over /ws", cases.body_over_ws, ["echo"], 500, "KiB"),
    Case("A prompt on Pi's stdio", cases.prompt_on_stdio, [], 500, "KiB"),
    Case("Batches of edits", cases.batch_of_edits, ["scene"], 200, "edits"),
    Case("A turn in a long session", cases.turn_in_a_long_session, ["llm"], 1000, "messages"),
    Case("Sessions made, resumed and listed", cases.many_sessions, [], 50, "sessions"),
    Case("Following events", cases.many_followers, [], 20, "clients"),
    Case("The rewind of a turn", cases.rewind_of_a_turn, ["llm", "scene"], 100, "calls"),
    Case("A kernel's start", cases.start_after_use, ["scene"], 500, "earlier calls", per_unit=False),
)


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_bytes: float


def costs() -> dict[int, Cost]:
    """So far, of each process that this one has started."""
    found = {}
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(OSError):
            seconds = time.clock_gettime(~process.pid << 3 | 2)  # As clock_getcpuclockid. psutil has only 10 ms steps.
            if peak := re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text()):
                found[process.pid] = Cost(seconds, 1024 * int(peak[1]))
    return found


async def cost_of(case: Case, bench: cases.Bench, size: int) -> Cost:
    async with bench.stack:
        work = await case.set_up(bench, size)
        before = costs()
        await work()
        pairs = [(now, before.get(pid, Cost(0, 0))) for pid, now in costs().items()]
    return Cost(
        sum(now.seconds - then.seconds for now, then in pairs),
        sum(now.peak_bytes - then.peak_bytes for now, then in pairs),
    )


async def rows_of(case: Case) -> list[Row]:
    """Each size has a host of its own, so that memory which one has freed cannot hide what the other takes."""
    times, memory = [], []
    for size in 10 * case.usual, case.usual:
        async with cases.open_bench(case.workers) as bench:
            if case.per_unit:
                await cost_of(case, bench, 2)
            cost = await cost_of(case, bench, size)
        times.append(cost.seconds * 1e6 / (size if case.per_unit else 1000))
        memory.append(max(cost.peak_bytes, _MIN_BYTES) / 1024 / (size if case.per_unit else 1024))
    work, usual = f"{case.name}, {10 * case.usual:,} {case.units}", f"{case.usual:,}"
    time_unit, memory_unit = ("µs each", "KiB each") if case.per_unit else ("ms", "MiB")
    return [
        Row(f"{work}: CPU, {time_unit}", usual, times, at_most=AT_MOST),
        Row(f"{work}: memory, {memory_unit}", usual, memory, at_most=AT_MOST),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="?", default="", help="Run only the cases whose names have this.")
    words = parser.parse_args().words
    report([row for case in CASES if words in case.name for row in trio.run(rows_of, case)])


if __name__ == "__main__":
    main()
