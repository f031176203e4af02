"""How long the command line and a host take to start, and what an idle host holds. Needs Linux."""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from functools import partial
from os import environ
from pathlib import Path

import psutil
import trio

from measure import Row, report
from pie_host_project.settings import DEFAULT_WORKERS
from pie_host_project.template import init_project
from pie_sdk.testing import run_host

PIEHOST = str(Path(sys.executable).with_name("piehost"))
COMMANDS = {
    "--help": 10,
    "tool scene_query": 10,
    'tool scene_object_edit --data {"action":"create"}': 10,
    "health": None,
    "workers": None,
    "manifest": None,
    "tools": None,
}
REST_SECONDS = 2


def run_ms(command: Sequence[str], project: Path, home: Path) -> float:
    start = time.perf_counter()
    subprocess.run(command, cwd=project, env=environ | {"PIE_HOME": str(home)}, stdout=subprocess.DEVNULL, check=True)
    return (time.perf_counter() - start) * 1000


async def command_rows(rounds: int) -> list[Row]:
    commands = [[sys.executable, "-c", "pass"], *([PIEHOST, *typed.split()] for typed in COMMANDS)]
    async with run_host() as host:
        timed = partial(run_ms, project=host.project, home=host.home)
        turns = [[await trio.to_thread.run_sync(timed, command) for command in commands] for _ in range(rounds + 1)]
    python, *ours = map(statistics.median, zip(*turns[1:], strict=True))
    return [
        Row(f"`piehost {typed.partition(' --data')[0]}`, ms", "`python -c pass`", [figure, python], at_most=target)
        for (typed, target), figure in zip(COMMANDS.items(), ours, strict=True)
    ]


async def start_and_rest(project: Path, home: Path, workers: Sequence[str] | None) -> tuple[float, float, int]:
    """The ms until it is ready, and then its MiB and its processes. This process is its keeper, and does not count."""
    start = time.perf_counter()
    async with run_host(project, home=home, workers=workers, spare=True) as host:
        ready_ms = (time.perf_counter() - start) * 1000
        await trio.sleep(REST_SECONDS)
        kernel = psutil.Process(await host.pid("kernel"))
        processes = [kernel, *kernel.children(recursive=True)]
        return ready_ms, sum(each.memory_full_info().pss for each in processes) / 2**20, len(processes)


async def host_rows(rounds: int) -> list[Row]:
    """The peer is the same host with its workers named, which starts them all."""
    turns = []
    for _ in range(rounds):
        with tempfile.TemporaryDirectory() as folder:
            project, home = Path(folder, "project"), Path(folder, "home")
            init_project(project, example=False)
            turns.append([await start_and_rest(project, home, names) for names in (None, None, DEFAULT_WORKERS)])
    first, later, peer = ([*map(statistics.median, zip(*runs, strict=True))] for runs in zip(*turns, strict=True))
    every = "every worker started"
    return [
        Row("A new project's host: start, ms", every, [later[0], peer[0]], at_most=0.85),
        Row("The same, the first time after an upgrade, ms", every, [first[0], peer[0]]),
        Row("Its idle memory, MiB PSS", every, [later[1], peer[1]], at_most=0.7),
        Row("Its processes", every, [later[2], peer[2]]),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=11)
    rounds = parser.parse_args().rounds
    report(trio.run(command_rows, rounds) + trio.run(host_rows, max(1, rounds // 3)))


if __name__ == "__main__":
    main()
