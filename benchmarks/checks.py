"""`scene_check` as a level grows, and `scene_path` against walking the way: `python benchmarks/checks.py`."""

import math
import random
from collections.abc import Callable
from statistics import median
from time import process_time

from measure import Row, report
from pie_contracts import JsonObject, Vector3
from pie_contracts.world.checks import CheckScene, FindPath
from pie_host_game.checks.scene_check import check_scene
from pie_host_game.navigation.path_query import find_path_in
from pie_host_physics import new_physics_world
from pie_host_world.geometry import Geometry
from pie_host_world.scene import Scene, SceneObject

GEOMETRY = Geometry(lambda _asset: None)
SOLID: JsonObject = {"mesh": {"primitive": "cube"}, "collider": {}}
METRES_APART, SPEED = 6, 5


def level(crates: int, *, walled: bool = False) -> Scene:
    """Crates on a square of ground, with a player at one side and a goal at the other."""
    dice, half = random.Random(0), METRES_APART * math.sqrt(crates) / 2
    things: list[tuple[str, Vector3, Vector3, JsonObject]] = [
        ("Ground", (0, -0.5, 0), (2 * half + 8, 1, 2 * half + 8), SOLID),
        ("Player", (-half - 2, 1, 0), (1, 1, 1), {"characterController": {"speed": SPEED}}),
        ("Goal", (half + 2, 1, 0), (1, 1, 1), {"collider": {"trigger": True}}),
    ]
    if walled:
        things.append(("Wall", (0, 3, 0), (1, 6, 4 * half), {"collider": {}}))
    for number in range(crates):
        things.append((f"Crate{number}", (dice.uniform(-half, half), 0.5, dice.uniform(-half, half)), (1, 1, 1), SOLID))
    return Scene(
        SceneObject.model_validate(
            {"id": name, "order": order, "name": name, "position": position, "scale": scale, "components": components}
        )
        for order, (name, position, scale, components) in enumerate(things)
    )


def milliseconds(work: Callable[[Scene], object], scene: Scene) -> float:
    times = []
    for _ in range(3):
        copy, began = scene.copy(), process_time()
        work(copy)
        times.append(1000 * (process_time() - began))
    return median(times)


def check(scene: Scene) -> object:
    return check_scene(scene, CheckScene(), GEOMETRY, lambda _scene, _items: [])


def find(scene: Scene) -> float:
    return find_path_in(scene, FindPath(to="Goal"), GEOMETRY, new_physics_world).found.length


def main() -> None:
    checks = [milliseconds(check, level(size)) for size in (10_000, 1_000)]
    rows = [Row("scene_check of 10,000 objects, ms", "1,000 objects", checks, at_most=15)]
    walk = 1000 * find(level(60)) / SPEED
    for work, walled in ("a way", False), ("an invisible wall", True):
        figures = milliseconds(find, level(60, walled=walled)), walk
        rows.append(Row(f"scene_path finds {work} among 60 crates, ms", "walking it", figures, at_most=0.1))
    report(rows)


if __name__ == "__main__":
    main()
