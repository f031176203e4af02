"""A frame of 1,000 behavior trees in a running game, by who runs their actions, against a 60th of a second."""

import argparse
import statistics
import time
from collections.abc import Callable

import trio

from measure import Row, report
from pie_contracts import JsonObject
from pie_contracts.bus.wire import PLAY
from pie_contracts.world.frames import FRAMES_A_SECOND
from pie_host_process.tasks import background
from pie_sdk import action, serve_actions
from pie_sdk.testing import Host, run_host

TREES = 1000
FRAMES = 60
MOD = 'let turns = 0; function game_init(api) { api.registerAction({ name: "count", execute() { turns++; } }); }'

Root = Callable[[int], JsonObject]
"""Gives the spec of the tree with this number."""


def leaf(name: str, **arguments: object) -> JsonObject:
    return {"type": "action", "action": name, "args": arguments}


PATROL = {"type": "sequence", "children": [{"type": "wait", "seconds": 1, "randomVariation": 1}, leaf("walk")]}
GUARD = {"type": "service", "action": "think", "intervalSeconds": 1 / 3, "child": PATROL}
LOADS: dict[str, Root] = {
    "each runs a mod's action in every frame": lambda _: leaf("count"),
    "each runs scene.distance in every frame": lambda n: leaf("scene.distance", object=f"Cube {n}", target="Cube 0"),
    "each runs another program's action in every frame": lambda _: leaf("think"),
    "each has that program sense three times a second, and walk": lambda _: GUARD,
}


@action
def think() -> None:
    pass


@action(long=True)
async def walk() -> None:
    await trio.lowlevel.checkpoint()


async def frame_ms(host: Host, root: Root, trees: int, rounds: int, *, fails: bool = False) -> float:
    """Stepped, so that a frame lasts until all of its actions have been answered."""
    await host.call("play_start", {"paused": True, "seed": 1})
    await host.call("mod_load", {"source": MOD})
    for tree in range(trees):
        await host.call("behavior_tree_create", {"world": PLAY, "treeId": str(tree), "root": root(tree), "start": True})
    samples = []
    for _ in range(rounds + 1):
        start = time.perf_counter()
        await host.call("play_step", {"frames": FRAMES})
        samples.append((time.perf_counter() - start) / FRAMES * 1000)
    statuses = (await host.call("behavior_tree_status", {"world": PLAY}))["trees"]
    assert all(status["actionCount"] > rounds and bool(status["lastError"]) == fails for status in statuses)
    return statistics.median(samples[1:])


async def add_cubes(host: Host, numbers: range) -> None:
    for first in numbers[::1000]:
        cubes = [{"action": "create", "primitive": "cube", "name": f"Cube {n}"} for n in range(first, first + 1000)]
        await host.call("scene_object_edit", {"edits": cubes})


async def measure(rounds: int) -> list[Row]:
    async with run_host(workers=["scene", "script", "behavior_tree"]) as host, background() as nursery:
        await nursery.start(serve_actions, host.client, [think, walk])
        await add_cubes(host, range(TREES))
        rows = []
        for load, root in LOADS.items():
            figures = [await frame_ms(host, root, TREES, rounds), 1000 / FRAMES_A_SECOND]
            rows.append(Row(f"1,000 trees in a game ({load}), a frame, ms", "60 Hz", figures, at_most=1))
        await add_cubes(host, range(TREES, 10_000))
        looks = [leaf("scene.distance", object="Cube 0", target=target) for target in ("Cueb 1", "Cube 1")]
        missing = await frame_ms(host, lambda _: looks[0], 1, rounds, fails=True)
        found = await frame_ms(host, lambda _: looks[1], 1, rounds)
        work = "A tree that cannot find its object among 10,000, a frame, ms"
        return [*rows, Row(work, "one that finds it", [missing, found], at_most=2)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7)
    report(trio.run(measure, parser.parse_args().rounds))


if __name__ == "__main__":
    main()
