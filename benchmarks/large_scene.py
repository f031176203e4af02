"""A level of 100,000 objects against one of 10,000: `python benchmarks/large_scene.py`."""

import contextlib
import itertools
import random
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from functools import partial
from pathlib import Path

import psutil
import trio

from measure import Contestant, Row, Work, in_turns, latency_ms, report
from pie_contracts.world.scene import LEVELS_FOLDER
from pie_host_storage.atomic import write_atomically
from pie_host_world.level_format import encode_level
from pie_host_world.scene import SceneObject
from pie_sdk.testing import Host, run_host

SIZES = (100_000, 10_000)
ROUNDS = 7


def host_with(size: int) -> contextlib.AbstractAsyncContextManager[Host]:
    dice = random.Random(0)
    objects = (
        SceneObject.model_validate(
            {
                "id": dice.randbytes(6).hex(),
                "order": number,
                "name": f"Crate {number}",
                "position": [dice.uniform(-500, 500) for _ in range(3)],
                "components": {"mesh": {"primitive": "cube"}, "material": {"color": f"#{number % 50:02x}8040"}},
            }
        )
        for number in range(size)
    )
    return host_with_level(objects)


@contextlib.asynccontextmanager
async def host_with_level(objects: Iterable[SceneObject]) -> AsyncIterator[Host]:
    """The level `large` has these objects, and is not open yet."""
    with tempfile.TemporaryDirectory() as folder:
        write_atomically(Path(folder, LEVELS_FOLDER, "large.json"), encode_level(objects))
        async with run_host(Path(folder), workers=["scene"]) as host:
            yield host


async def find(host: Host, number: int) -> object:
    return await host.call("scene_query", {"name": f"Crate {number}"})


async def edit(host: Host, number: int) -> object:
    move = {"action": "update", "target": f"Crate {number}", "position": [random.random(), 0, 0]}
    return await host.call("scene_object_edit", move)


@contextlib.asynccontextmanager
async def calls(size: int, call: Callable[[Host, int], Awaitable[object]]) -> AsyncIterator[Work]:
    async with host_with(size) as host:
        await host.call("scene_open", {"name": "large"})
        numbers = itertools.cycle(range(size))
        yield lambda: call(host, next(numbers))


async def mean_ms(work: Work) -> float:
    """Over long enough to take in several saves, whose cost a median would hide."""
    start, count = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - start) < 1:
        await work()
        count += 1
    return elapsed / count * 1000


async def load(size: int) -> tuple[float, float]:
    """Microseconds and bytes for each object."""
    async with host_with(size) as host:
        worker = psutil.Process(await host.pid("scene"))
        memory, start = worker.memory_info().rss, time.perf_counter()
        await host.call("scene_open", {"name": "large"})
        return (time.perf_counter() - start) / size * 1e6, (worker.memory_info().rss - memory) / size


def main() -> None:
    peer, rows = "10,000 objects", []
    for work, call, stopwatch in (
        ("Find by name, p50 ms", find, latency_ms),
        ("Edit, p50 ms", edit, latency_ms),
        ("Edit while saving, mean ms", edit, mean_ms),
    ):
        contestants = [Contestant(partial(calls, size, call)) for size in SIZES]
        rows.append(Row(work, peer, in_turns(ROUNDS, stopwatch, *contestants), at_most=2))
    times, memories = zip(*(trio.run(load, size) for size in SIZES), strict=True)
    rows.append(Row("Load, µs an object", peer, times, at_most=1.5))
    rows.append(Row("Memory, bytes an object", peer, memories, at_most=1.5))
    report(rows)


if __name__ == "__main__":
    main()
