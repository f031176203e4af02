"""What the benchmarks share: timing a call, taking turns with a peer, and the table of ratios."""

import os
import platform
import statistics
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

import anyio

Figures = dict[str, float]


async def time_calls(call: Callable[[], Awaitable[None]], count: int, in_flight: int = 0) -> Figures:
    """The median of calls made one at a time, after a warm-up; then the rate with several in flight."""
    samples = []
    for _ in range(count):
        start = time.perf_counter()
        await call()
        samples.append(time.perf_counter() - start)
    figures = {"ms": statistics.median(samples[count // 10 :]) * 1000}
    if in_flight:
        each = 3 * count // in_flight

        async def lane() -> None:
            for _ in range(each):
                await call()

        start = time.perf_counter()
        async with anyio.create_task_group() as group:
            for _ in range(in_flight):
                group.start_soon(lane)
        figures["per second"] = each * in_flight / (time.perf_counter() - start)
    return figures


def in_turns(rounds: int, *contestants: Callable[[], Figures]) -> list[Figures]:
    """Each one's medians over the rounds. They take turns, so a busy moment on the machine falls on all alike."""
    results = zip(*([contestant() for contestant in contestants] for _ in range(rounds)), strict=True)
    return [{key: statistics.median(run[key] for run in runs) for key in runs[0]} for runs in results]


@dataclass(frozen=True)
class Row:
    work: str
    peer_name: str
    ours: float
    peer: float
    at_most: float | None = None
    at_least: float | None = None

    def __str__(self) -> str:
        ratio, target = self.ours / self.peer, "none"
        if self.at_most:
            target = f"<= {self.at_most:g}: {'met' if ratio <= self.at_most else 'MISSED'}"
        elif self.at_least:
            target = f">= {self.at_least:g}: {'met' if ratio >= self.at_least else 'MISSED'}"
        ours, peer = (f"{value:,.{2 if value < 20 else 0}f}" for value in (self.ours, self.peer))
        return f"| {self.work} | {ours} | {peer} ({self.peer_name}) | {ratio:.2f} | {target} |"


def report(rows: Sequence[Row]) -> None:
    print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    print("| Work | Pie Host | Peer | Ratio | Target |\n|---|---|---|---|---|", *rows, sep="\n")
