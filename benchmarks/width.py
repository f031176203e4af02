"""Every family of capabilities, through every interface, on a small and a large project. It takes about five minutes.

A cell is the call's time over that of an empty call through the same interface, on the small and then the large
project, and the second time over the first.
"""

import argparse
import re
import statistics
import sys
import tempfile
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

import trio

from pie_host_project.settings import DEFAULT_WORKERS
from pie_sdk.testing import ScriptedModel, run_host
from width_cases import CASES, EMPTY, Case
from width_interfaces import NAMES, Timer, timers
from width_projects import ECHO, LARGE, SMALL, Project, Size

CELL_SECONDS = 0.2
FEWEST_CALLS, MOST_CALLS = 2, 15
WORTH_LISTING = 2


@dataclass(frozen=True)
class Cell:
    small: float
    large: float
    """In ms."""


Cells = dict[str, Cell]
"""By interface. One that cannot make the call is left out."""
Stage = tuple[Project, dict[str, Timer]]


@asynccontextmanager
async def staged(size: Size, seed: int) -> AsyncIterator[Stage]:
    with tempfile.TemporaryDirectory() as folder, ScriptedModel([{"text": "Done.", "times": -1}]) as model:
        project, workers = Project(Path(folder, "game"), size, seed), [*DEFAULT_WORKERS, "echo"]
        async with run_host(
            project.folder, workers=workers, model=model, confirm="allow", env={"PYTHONPATH": str(ECHO)}
        ) as project.host:
            await project.fill()
            async with timers(project.host) as by_name:
                yield project, by_name


async def time_ms(case: Case, project: Project, timer: Timer) -> float:
    """The median, after one call to warm up and to tell how many there is time for."""
    [first] = await timer(case.capability, [await case.prepare(project)])
    count = max(FEWEST_CALLS, min(MOST_CALLS, int(CELL_SECONDS / first)))
    return 1000 * statistics.median(await timer(case.capability, [await case.prepare(project) for _ in range(count)]))


async def measure(case: Case, stages: Sequence[Stage], interfaces: Sequence[str]) -> Cells:
    hosts = [project.host for project, _ in stages]
    [capability] = (await hosts[0].call("manifest", {"name": case.capability}))["capabilities"]
    cannot = {"MCP": capability["kind"] != "tool" or case.capability == "tool_search", "script": not case.nests}
    for host in hosts if case.in_play else ():
        await host.call("play_start", {"paused": True})
    cells = {
        name: Cell(*[await time_ms(case, project, by_name[name]) for project, by_name in stages])
        for name in interfaces
        if not cannot.get(name)
    }
    for host in hosts if case.in_play else ():
        await host.call("play_stop")
    return cells


def gaps(results: dict[Case, Cells], empty: Cells) -> Iterator[tuple[float, str]]:
    """Each is how many times longer a call takes than it might."""
    for case, cells in results.items():
        first, cell = next(iter(cells.items()))
        if not case.grows:
            yield (
                cell.large / cell.small,
                f"{case.name} grows: {cell.small:.1f} to {cell.large:.1f} ms",
            )
        for name, other in cells.items():
            expected = cell.large + max(0, empty[name].large - empty[first].large)
            yield other.large / expected, f"{case.name} takes {other.large:.1f} ms through {name}, not {expected:.1f}"


def show(results: dict[Case, Cells], empty: Cells) -> None:
    def ratios(cell: Cell, name: str) -> str:
        small, large = cell.small / empty[name].small, cell.large / empty[name].large
        return f"{small:.1f}, {large:.1f} ({cell.large / cell.small:.1f})"

    def worst(case: Case) -> float:
        return max(cell.large / empty[name].large for name, cell in results[case].items())

    print("The worst gaps:\n")
    for times, text in sorted(gaps(results, empty), reverse=True):
        if times >= WORTH_LISTING:
            print(f"- {times:.1f} times: {text}")
    print(f"\n| Call: small, large (large to small) | {' | '.join(empty)} |\n|{'---|' * (len(empty) + 1)}")
    print(f"| An empty call, ms | {' | '.join(f'{cell.small:.2f}, {cell.large:.2f}' for cell in empty.values())} |")
    for case in sorted(results, key=worst, reverse=True):
        row = (ratios(results[case][name], name) if name in results[case] else "" for name in empty)
        print(f"| {case.name}{' (has to grow)' if case.grows else ''} | {' | '.join(row)} |")


async def run(cases: Sequence[Case], interfaces: Sequence[str], seed: int) -> None:
    async with AsyncExitStack() as stack:
        stages = [await stack.enter_async_context(staged(size, seed)) for size in (SMALL, LARGE)]
        await measure(EMPTY, stages, interfaces)  # The first calls of each interface load its code.
        empty, results = await measure(EMPTY, stages, interfaces), {}
        for case in cases:
            if cells := await measure(case, stages, interfaces):
                results[case] = cells
                times = (f"{name} {cell.small:.1f}, {cell.large:.1f}" for name, cell in cells.items())
                print(f"{case.name}, ms: {'; '.join(times)}", file=sys.stderr)
    show(results, empty)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a regular expression for the calls' names")
    parser.add_argument("--through", nargs="+", choices=NAMES, default=NAMES)
    parser.add_argument("--seed", type=int, default=1, help="check a fix with another")
    options = parser.parse_args()
    trio.run(run, [case for case in CASES if re.search(options.only, case.name)], options.through, options.seed)


if __name__ == "__main__":
    main()
