"""A frame of 1,000 falling boxes, beside bare rapier3d; and a frame of 200 walkers, beside a frame's time at 60 Hz."""

import argparse
import random
import statistics
import time

import rapier3d as rapier
import trio

from measure import Row, report
from pie_contracts import JsonObject, Vector3
from pie_contracts.world.frames import FRAMES_A_SECOND
from pie_host_game.actions.catalog import MoveTo
from pie_host_game.actions.motions import Motions
from pie_host_game.game import Game
from pie_host_physics import new_physics_world
from pie_host_world.geometry import Geometry
from pie_host_world.scene import Scene, SceneObject
from pie_sdk.testing import run_host

BOXES = 1000
WALKERS = 200
FRAMES = 30
"""In one turn."""
TURNS = 6
FLOOR: JsonObject = {"name": "Floor", "position": (0, -0.5, 0), "scale": (200, 1, 200)}
SOLID_CUBE: JsonObject = {"mesh": {"primitive": "cube"}, "collider": {}}


def box_positions(height: float) -> list[Vector3]:
    """Ten by ten by ten, and out of line, so that they tumble as they land."""
    jitter = random.Random(1).uniform
    return [
        (n % 10 * 1.8 + jitter(-0.35, 0.35), height + n // 100 * 1.5, n // 10 % 10 * 1.8 + jitter(-0.35, 0.35))
        for n in range(BOXES)
    ]


def bare_world(positions: list[Vector3]) -> rapier.PhysicsWorld:
    """The same bodies, on one thread as ours are. It reports no contact, and nobody reads a pose."""
    world = rapier.PhysicsWorld(gravity=(0, -9.81, 0))
    world.set_num_threads(1)
    world.add_collider(rapier.Collider.cuboid(100, 0.5, 100, translation=FLOOR["position"]))
    for position in positions:
        body = rapier.RigidBody.dynamic(translation=position, angular_damping=0.05, ccd_enabled=True)
        world.add_body(body, [rapier.Collider.cuboid(0.5, 0.5, 0.5)])
    return world


async def falling_boxes(where: str, height: float, rounds: int) -> Row:
    """The first three seconds, after the frame that makes the bodies. The two take turns."""
    positions, ours, bare = box_positions(height), [], []
    box = {"action": "create", "primitive": "cube", "components": {"rigidBody": {}}}
    edits = [box | {"name": f"Box {n}", "position": position} for n, position in enumerate(positions)]
    async with run_host(workers=["scene"]) as host:
        await host.call(
            "scene_object_edit", {"edits": [FLOOR | {"action": "create", "components": SOLID_CUBE}, *edits]}
        )
        for _ in range(rounds):
            await host.call("play_start", {"paused": True})
            await host.call("play_step", {"frames": 1})
            world, seconds = bare_world(positions), [0.0, 0.0]
            world.step()
            for _ in range(TURNS):
                start = time.perf_counter()
                await host.call("play_step", {"frames": FRAMES})
                middle = time.perf_counter()
                for _ in range(FRAMES):
                    world.step()
                seconds = [seconds[0] + middle - start, seconds[1] + time.perf_counter() - middle]
            last = await host.call("scene_object_inspect", {"target": f"Box {BOXES - 1}", "world": "play"})
            assert last["position"][1] < positions[-1][1] - 3
            await host.call("play_stop")
            ours.append(seconds[0] * 1000 / (TURNS * FRAMES))
            bare.append(seconds[1] * 1000 / (TURNS * FRAMES))
    figures = [statistics.median(ours), statistics.median(bare)]
    return Row(f"{BOXES:,} boxes {where}: a frame, ms", "bare rapier3d", figures, at_most=2)


def walkers() -> Row:
    """Characters that each walk 15 m among pillars, in this process. It is timed once all have found their way."""
    things = [FLOOR | {"components": SOLID_CUBE}]
    starts = [(n % 20 * 4.0 - 40, 1.01, n // 20 * 16.0 - 80) for n in range(WALKERS)]
    for n, (x, y, z) in enumerate(starts):
        things.append({"name": f"Walker {n}", "position": (x, y, z), "components": {"characterController": {}}})
        things.append({"name": "Pillar", "position": (x + n % 4 * 0.6, 0.5, z + 5), "components": SOLID_CUBE})
    level = Scene(SceneObject.model_validate(it | {"id": f"o{n}", "order": n}) for n, it in enumerate(things))
    game = Game("play", level, Geometry(lambda _: None), print, new_physics_world)
    motions, samples, arrived = Motions(game), [], 0
    for n, (x, _, z) in enumerate(starts):
        motions.start(n, MoveTo(object=f"Walker {n}", target=(x, 0, z + 15), speed=1.5))
    frame = 0
    while motions:
        frame, start = frame + 1, time.perf_counter()
        game.step(frame)
        ended = motions.advance()
        if not arrived:
            samples.append((time.perf_counter() - start) * 1000)
        arrived += sum(result.status == "success" for result in ended)
    assert arrived == WALKERS
    figures = [statistics.median(samples[-100:]), 1000 / FRAMES_A_SECOND]
    return Row(f"{WALKERS} characters in scene.move_to: a frame, ms", "a frame at 60 Hz", figures, at_most=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    in_air = trio.run(falling_boxes, "in the air", 500, rounds)
    report([in_air, trio.run(falling_boxes, "landing in a pile", 1, rounds), walkers()])


if __name__ == "__main__":
    main()
