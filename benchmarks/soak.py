"""A host with every default worker under a steady, mixed load: does anything grow? Needs Linux."""

import argparse
import contextlib
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import httpx
import psutil
import trio

from measure import Row, report
from pie_contracts.host.status import Health
from pie_host_project.home import state_folder
from pie_host_project.settings import DEFAULT_WORKERS
from pie_sdk.testing import Host, ScriptedModel, run_host
from soak_load import CYCLE, Load

ROUND_SECONDS = 1.0
ROUNDS_TO_FILL = 520
"""By then the host's bounded windows are full: events, changes, journals, keys, open sessions, the audit log."""
_MAX_WARM_UP = 0.6
_OTHERS = "V8, renderer and spare"
_LOAD = "the load itself"
"""Its work is the same in every round, so its CPU time shows how the machine's speed has changed."""


@dataclass(frozen=True)
class Gauge:
    """What is measured, and by how much it may grow: the share or the amount, whichever is more."""

    name: str
    share: float
    amount: float
    cumulative: bool = False
    """It is a running total, so what counts is its rise in a round. Of the others, the peak counts."""


MEMORY = Gauge("memory, MiB USS", 0.05, 2)
DESCRIPTORS = Gauge("descriptors", 0, 4)
THREADS = Gauge("threads", 0, 3)
CPU = Gauge("CPU, ms a round", 0.25, 1, cumulative=True)
PROCESSES = Gauge("processes", 0, 1)
STORED = Gauge("state without sessions, MiB", 0.1, 0)
SESSIONS = Gauge("sessions, KiB a round", 0.1, 0, cumulative=True)

Sample = dict[tuple[str, Gauge], float]


async def pids_of(host: Host) -> dict[str, int | None]:
    health = Health.model_validate(await host.call("health"))
    return {"kernel": health.pid} | {worker.name: worker.pid for worker in health.workers}


def bytes_in(folder: Path) -> int:
    total = 0
    for path in folder.rglob("*"):
        with contextlib.suppress(FileNotFoundError):
            total += path.stat().st_size if path.is_file() else 0
    return total


def take_sample(pids: dict[str, int | None], state: Path, loads_ms: float) -> Sample:
    names, kernel = {pid: name for name, pid in pids.items()}, psutil.Process(pids["kernel"])
    figures: Sample = {}
    for process in kernel, *kernel.children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess, psutil.AccessDenied), process.oneshot():
            name, times = names.get(process.pid, _OTHERS), process.cpu_times()
            for key, value in (
                ((name, MEMORY), process.memory_full_info().uss / 2**20),
                ((name, DESCRIPTORS), process.num_fds()),
                ((name, THREADS), process.num_threads()),
                ((name, CPU), (times.user + times.system) * 1000),
                ((_OTHERS, CPU), (times.children_user + times.children_system) * 1000),
                (("host", PROCESSES), 1),
            ):
                figures[key] = figures.get(key, 0) + value
    sessions = bytes_in(state / "sessions")
    figures[_LOAD, CPU] = loads_ms
    return figures | {("host", STORED): (bytes_in(state) - sessions) / 2**20, ("host", SESSIONS): sessions / 2**10}


def compare(samples: Sequence[Sample]) -> list[Row]:
    """The second half against the first. Its CPU times are scaled to the machine's speed in the first."""
    middle, rows = len(samples) // 2, []
    first, between, last = (samples[at][_LOAD, CPU] for at in (0, middle, -1))
    slowdown = (last - between) / (len(samples) - 1 - middle) / ((between - first) / middle)
    for key in sorted(samples[0].keys() - {(_LOAD, CPU)}, key=lambda key: (key[1].name, key[0])):
        name, gauge = key
        halves = [[sample.get(key, 0) for sample in half] for half in (samples[middle:], samples[: middle + 1])]
        late, early = (
            (half[-1] - half[0]) / (len(half) - 1) / CYCLE if gauge.cumulative else max(half) for half in halves
        )
        late, early = late / slowdown if gauge is CPU else late, max(early, 0.01)
        most = round(1 + max(gauge.share, gauge.amount / early), 2)
        rows.append(Row(f"{name}: {gauge.name}", "early", [late, early], at_most=most))
    return rows


async def soak(minutes: float) -> bool:
    with ScriptedModel() as model:
        async with (
            run_host(workers=DEFAULT_WORKERS, model=model, spare=True) as host,
            httpx.AsyncClient(base_url=f"http://127.0.0.1:{host.instance.port}", timeout=60, trust_env=False) as http,
        ):
            load, pids, state = Load(host, model, http), await pids_of(host), state_folder(host.project, host.home)
            await load.set_up()
            samples: list[Sample] = []
            end = trio.current_time() + 60 * minutes
            while trio.current_time() < end or len(samples) < 6:
                for number in range(CYCLE):
                    due = trio.current_time() + ROUND_SECONDS
                    await load.round(number)
                    await trio.sleep_until(due)
                if (now := await pids_of(host)) != pids:
                    print("MISSED: replaced during the soak:", *(name for name in pids if now[name] != pids[name]))
                    return False
                samples.append(await trio.to_thread.run_sync(take_sample, pids, state, time.thread_time() * 1000))
                memory = (f"{name} {value:.1f}" for (name, gauge), value in samples[-1].items() if gauge is MEMORY)
                print(f"Round {len(samples) * CYCLE}, MiB: {', '.join(memory)}", file=sys.stderr)
    warm_up = min(ROUNDS_TO_FILL // CYCLE, int(len(samples) * _MAX_WARM_UP))
    report(rows := compare(samples[warm_up:]))
    print(f"\n{len(samples) * CYCLE:,} rounds, of which {warm_up * CYCLE:,} to warm up. No process was replaced.")
    if warm_up * CYCLE < ROUNDS_TO_FILL:
        print(f"The host's bounded windows take {ROUNDS_TO_FILL} rounds to fill, so some growth may be theirs.")
    return not any(row.at_most and row.figures[0] / row.figures[1] > row.at_most for row in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    sys.exit(0 if trio.run(soak, parser.parse_args().minutes) else 1)


if __name__ == "__main__":
    main()
