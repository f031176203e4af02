"""A mod's frame beside a bus call, a script's call beside one over HTTP, and a playtest beside real time."""

import argparse
import shutil
import statistics
import tempfile
import time
from pathlib import Path

import trio

from measure import Row, latency_ms, report
from pie_contracts import JsonObject
from pie_contracts.workers.mods import ModReport
from pie_contracts.workers.playtest import PlaytestResult
from pie_contracts.world.frames import FRAMES_A_SECOND
from pie_sdk.testing import run_host
from width_interfaces import timers

ECHO = Path(__file__).parent / "echo"
EXAMPLE = Path(__file__).parents[1] / "examples" / "game"
PAYLOAD = {"text": "x" * 100, "position": [1.0, 2.0, 3.0]}
OBJECTS = 600
FRAMES = 100
CALLS = 200
MOD = """
let movers;
async function game_init(api) {
  movers = await api.findAll({ tag: "mover" });
}
function game_update(api, dt) {
  movers.forEach(({ position }, index) => position.set(position.x + dt, Math.sin(api.time + index), index));
}
"""


async def mod_frames(rounds: int) -> list[Row]:
    """The two take short turns on one host, so that a busy moment on the machine falls on both alike."""
    async with run_host(workers=["scene", "script", "echo"], env={"PYTHONPATH": str(ECHO)}) as host:
        edit = {"action": "create", "primitive": "cube", "tags": ["mover"]}
        await host.call("scene_object_edit", {"edits": [edit | {"name": f"Cube {n}"} for n in range(OBJECTS)]})
        await host.call("play_start", {"paused": True})
        await host.call("mod_load", {"source": MOD})
        frames, calls = [], []
        for _ in range(rounds + 1):
            frames.append(await latency_ms(lambda: host.call("play_step", {"frames": FRAMES}), count=1) / FRAMES)
            calls.append(await latency_ms(lambda: host.call("echo", PAYLOAD)))
        last = await host.call("scene_object_inspect", {"target": f"Cube {OBJECTS - 1}", "world": "play"})
        assert abs(last["position"][0] - (rounds + 1) * FRAMES / FRAMES_A_SECOND) < 1e-6
        script = ModReport.model_validate(await host.call("mod_perf")).mods[0].script_ms
    assert script
    frame, call = statistics.median(frames[1:]), statistics.median(calls[1:])
    return [
        Row(f"A mod that moves {OBJECTS} objects: the whole frame, ms", "one bus call", [frame, call], at_most=1.2),
        Row("Its script time, with the way into V8 and out, ms", "one bus call", [script.p50, call]),
    ]


async def script_calls(rounds: int) -> list[Row]:
    """The same calls, awaited one at a time by a script and by an HTTP client."""
    works: dict[str, tuple[str, list[JsonObject]]] = {
        "read": ("scene_object_inspect", [{"target": "Cube"}] * CALLS),
        "edit": (
            "scene_object_edit",
            [{"action": "update", "target": "Cube", "position": [n, 0, 0]} for n in range(CALLS)],
        ),
    }
    rows = []
    async with run_host(workers=["scene", "script"]) as host, timers(host) as through:
        await host.call("scene_object_edit", {"action": "create", "name": "Cube", "primitive": "cube"})
        for kind, work in works.items():
            turns = [
                [statistics.mean(await through[way](*work)) * 1000 for way in ("script", "HTTP")] for _ in range(rounds)
            ]
            figures = [statistics.median(each) for each in zip(*turns, strict=True)]
            rows.append(Row(f"A script's awaited {kind} of the built-in level, ms", "over HTTP", figures, at_most=1.5))
    return rows


async def playtest(rounds: int) -> Row:
    """The whole call, with the copying of the level and the loading of its mods. Every run must give one hash."""
    with tempfile.TemporaryDirectory(prefix="pie-") as scratch:
        async with run_host(
            shutil.copytree(EXAMPLE, Path(scratch, "game")), workers=["scene", "script", "behavior_tree"]
        ) as host:
            rates, hashes = [], set()
            for _ in range(rounds + 1):
                start = time.perf_counter()
                result = PlaytestResult.model_validate(
                    await host.call("playtest_run", {"path": "pie/playtests/win.ts"})
                )
                assert result.verdict == "passed", result.summary
                rates.append(result.frames / (time.perf_counter() - start))
                hashes.add(result.state_hash)
    assert len(hashes) == 1, hashes
    figures = [statistics.median(rates[1:]), FRAMES_A_SECOND]
    return Row("The example's playtest, frames a second", "real time", figures, at_least=20)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=10)
    rounds = parser.parse_args().rounds
    report([*trio.run(mod_frames, 2 * rounds), *trio.run(script_calls, rounds), trio.run(playtest, rounds)])


if __name__ == "__main__":
    main()
