"""A frame of walking characters that are animated, beside the same ones that are not; and with a viewer of them all."""

import argparse
import math
import statistics
import time

from measure import Row, report
from pie_contracts.world.characters import MakeCharacter
from pie_contracts.world.frames import FRAMES_A_SECOND
from pie_host_game.game import Game
from pie_host_physics import new_physics_world
from pie_host_world.geometry import Geometry
from pie_host_world.scene import Scene, SceneObject
from pie_scene.assets.character.placing import place_character
from pie_scene.assets.import_export import load_character
from pie_scene.assets.reading import read_upload

FRAMES = 60
"""In one turn."""
FLOOR = {"name": "Floor", "position": (0, -0.5, 0), "scale": (400, 1, 400)}


class Crowd:
    """Characters that each walk round a circle, and so always turn."""

    def __init__(self, count: int, *, animated: bool, watched: bool = False) -> None:
        things = [FLOOR | {"components": {"mesh": {"primitive": "cube"}, "collider": {}}}]
        for n in range(count):
            place = (n % 10 * 10.0, 1.01, n // 10 * 10.0)
            things.append({"name": f"Walker {n}", "position": place, "components": {"characterController": {}}})
        level = Scene(SceneObject.model_validate(it | {"id": f"o{n}", "order": n}) for n, it in enumerate(things))
        self._walkers = [level.objects[f"o{n + 1}"] for n in range(count)]
        model = load_character(MakeCharacter(), height=2)
        with level.transaction() as changes:
            for walker in self._walkers if animated else ():
                place_character(MakeCharacter(parent=walker.id), model, level, changes)
        document = read_upload(model.data)[0]
        self._game = Game("play", level, Geometry(lambda _asset: document), print, new_physics_world)
        self._frame, self._watched = 0, watched

    def frame_ms(self) -> float:
        game, samples = self._game, []
        for _ in range(FRAMES):
            self._frame += 1
            for n, walker in enumerate(self._walkers):
                angle = n + self._frame / FRAMES_A_SECOND
                game.poses.set_velocity(walker.id, (2 * math.sin(angle), 0.0, 2 * math.cos(angle)))
            start = time.perf_counter()
            game.step(self._frame)
            if self._watched:
                game.poses.flush()
            samples.append(time.perf_counter() - start)
        assert not game.notices
        return statistics.median(samples) * 1000


def rows(count: int, rounds: int) -> list[Row]:
    crowds = [Crowd(count, animated=True), Crowd(count, animated=False), Crowd(count, animated=True, watched=True)]
    turns = [[crowd.frame_ms() for crowd in crowds] for _ in range(rounds + 1)]
    animated, plain, watched = map(statistics.median, zip(*turns[1:], strict=True))
    work = f"Animated characters that walk and turn, {count}"
    return [
        Row(f"{work}: a frame, ms", "with no model", [animated, plain], at_most=2),
        Row(f"{work}, with every joint read: a frame, ms", "a frame at 60 Hz", [watched, 1000 / FRAMES_A_SECOND], 1),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    rounds = parser.parse_args().rounds
    report([*rows(1, rounds), *rows(50, rounds)])


if __name__ == "__main__":
    main()
