"""What the benchmarks share: timing a call, taking turns with a peer, and the table of ratios."""

import os
import platform
import statistics
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager, ExitStack
from dataclasses import dataclass

import anyio
from anyio.from_thread import start_blocking_portal

Work = Callable[[], Awaitable[object]]
Stopwatch = Callable[[Work], Awaitable[float]]


@dataclass(frozen=True)
class Contestant:
    """`stage` sets up all that the work needs, and yields the work."""

    stage: Callable[[], AbstractAsyncContextManager[Work]]
    backend: str = "trio"


async def latency_ms(work: Work, count: int = 100) -> float:
    """The median of calls made one at a time."""
    samples = []
    for _ in range(count):
        start = time.perf_counter()
        await work()
        samples.append(time.perf_counter() - start)
    return statistics.median(samples) * 1000


async def per_second(work: Work, in_flight: int = 64, each: int = 10) -> float:
    async def lane() -> None:
        for _ in range(each):
            await work()

    start = time.perf_counter()
    async with anyio.create_task_group() as group:
        for _ in range(in_flight):
            group.start_soon(lane)
    return each * in_flight / (time.perf_counter() - start)


def in_turns(rounds: int, stopwatch: Stopwatch, *contestants: Contestant) -> list[float]:
    """Each one's median over the rounds, after one to warm up.

    All are set up first and then take short turns, so that a busy moment on the machine falls on all alike.
    """
    with ExitStack() as stack:
        ready = []
        for contestant in contestants:
            portal = stack.enter_context(start_blocking_portal(contestant.backend))
            ready.append((portal, stack.enter_context(portal.wrap_async_context_manager(contestant.stage()))))
        results = [[portal.call(stopwatch, work) for portal, work in ready] for _ in range(rounds + 1)]
    return [statistics.median(figures) for figures in zip(*results[1:], strict=True)]


@dataclass(frozen=True)
class Row:
    work: str
    peer_name: str
    figures: Sequence[float]
    """Ours, then the peer's."""
    at_most: float | None = None
    at_least: float | None = None

    def __str__(self) -> str:
        ratio, target = self.figures[0] / self.figures[1], "none"
        if self.at_most:
            target = f"<= {self.at_most:g}: {'met' if ratio <= self.at_most else 'MISSED'}"
        elif self.at_least:
            target = f">= {self.at_least:g}: {'met' if ratio >= self.at_least else 'MISSED'}"
        ours, peer = (f"{value:,.{2 if value < 20 else 0}f}" for value in self.figures)
        return f"| {self.work} | {ours} | {peer} ({self.peer_name}) | {ratio:.2f} | {target} |"


def report(rows: Sequence[Row]) -> None:
    print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    print("| Work | Pie Host | Peer | Ratio | Target |\n|---|---|---|---|---|", *rows, sep="\n")
