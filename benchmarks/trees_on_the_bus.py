"""A frame of 1,000 behavior trees whose actions run in another process, against a 60th of a second."""

import argparse
import statistics
import time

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

THINK = {"type": "action", "action": "think"}
PATROL = [{"type": "wait", "seconds": 1, "randomVariation": 1}, {"type": "action", "action": "walk"}]
GUARD = {
    "type": "service",
    "action": "think",
    "intervalSeconds": 1 / 3,
    "child": {"type": "sequence", "children": PATROL},
}
LOADS: dict[str, tuple[JsonObject, float | None]] = {
    "each senses three times a second and walks": (GUARD, 1),
    "each runs an action in every frame": (THINK, None),
}
"""With the target for each."""


@action
def think() -> None:
    pass


@action(long=True)
async def walk() -> None:
    await trio.lowlevel.checkpoint()


async def frame_ms(host: Host, root: JsonObject, rounds: int) -> float:
    """Stepped, so that a frame lasts until all of its actions have been answered."""
    await host.call("play_start", {"paused": True, "seed": 1})
    for tree in range(TREES):
        await host.call("behavior_tree_create", {"world": PLAY, "treeId": str(tree), "root": root, "start": True})
    samples = []
    for _ in range(rounds + 1):
        start = time.perf_counter()
        await host.call("play_step", {"frames": FRAMES})
        samples.append((time.perf_counter() - start) / FRAMES * 1000)
    statuses = (await host.call("behavior_tree_status", {"world": PLAY}))["trees"]
    assert all(status["actionCount"] > rounds and not status["lastError"] for status in statuses)
    return statistics.median(samples[1:])


async def measure(rounds: int) -> list[Row]:
    async with run_host(workers=["scene", "behavior_tree"]) as host, background() as nursery:
        await nursery.start(serve_actions, host.client, [think, walk])
        return [
            Row(
                f"1,000 trees through the bus ({load}), a frame, ms",
                "60 Hz",
                [await frame_ms(host, root, rounds), 1000 / FRAMES_A_SECOND],
                at_most=target,
            )
            for load, (root, target) in LOADS.items()
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7)
    report(trio.run(measure, parser.parse_args().rounds))


if __name__ == "__main__":
    main()
