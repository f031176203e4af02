"""How long the command line and a host take to start, and what an idle host holds. Needs Linux."""

import argparse
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from functools import partial
from os import environ
from pathlib import Path

import trio

from measure import Row, report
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=11)
    rounds = parser.parse_args().rounds
    report(trio.run(command_rows, rounds))


if __name__ == "__main__":
    main()
