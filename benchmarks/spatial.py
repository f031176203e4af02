"""Rays, overlaps and lookups at 100,000 objects against 1,000: `python benchmarks/spatial.py [WORDS]`.

A level grows outwards and keeps its density, so each query has as much near it at either size.
"""

import contextlib
import math
import random
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from statistics import median
from time import perf_counter

import trio

from large_scene import host_with_level
from measure import Row, report
from pie_contracts import JsonObject, PieError
from pie_host_world.scene import SceneObject
from pie_sdk.testing import Host

SIZES = (100_000, 1_000)
ROUNDS, CALLS = 5, 20
METRES_APART = 6
CHAIN = 50


@dataclass
class Field:
    """Crates on a square of ground."""

    size: int
    middle: float = 0.0
    is_mixed: bool = False
    """Each has a size from 1 cm to 100 m, and the larger are the rarer. They stand on a ground."""
    is_nested: bool = False
    """They are in chains, each the child of the last, and all under one root."""
    dice: random.Random = field(default_factory=lambda: random.Random(0))

    @property
    def width(self) -> float:
        return METRES_APART * math.sqrt(self.size)

    def spot(self, height: float = 0) -> list[float]:
        x, z = (self.middle + self.dice.uniform(-0.5, 0.5) * self.width for _ in "xz")
        return [x, height, z]

    def objects(self) -> Iterator[SceneObject]:
        ground = {"mesh": {"primitive": "plane"}} if self.is_mixed else {}
        scale = (self.width, 1, self.width) if ground else (1, 1, 1)
        yield SceneObject.model_validate(
            {"id": "root", "order": 0, "name": "Root", "components": ground, "scale": scale}
        )
        for number in range(self.size):
            fields: JsonObject = {"position": self.spot(self.dice.uniform(0, 20))}
            if self.is_nested and number % CHAIN:
                step = [
                    self.dice.uniform(-METRES_APART, METRES_APART),
                    0,
                    self.dice.uniform(-METRES_APART, METRES_APART),
                ]
                fields = {"parent": f"c{number - 1}", "position": step}
            elif self.is_nested:
                fields["parent"] = "root"
            if self.is_mixed:
                fields["scale"] = [min(100, self.dice.choice([0.01, 0.1, 1]) * self.dice.paretovariate(2))] * 3
            name, tags = f"Crate {number}" if number % 2 else "Crate", ["loot"] * (number % 10 == 0)
            looks = {"rotation": [0, self.dice.uniform(0, 360), 0], "components": {"mesh": {"primitive": "cube"}}}
            yield SceneObject.model_validate(
                {"id": f"c{number}", "order": number + 1, "name": name, "tags": tags} | looks | fields
            )

    def ray(self) -> tuple[str, JsonObject]:
        slant = [self.dice.uniform(-1, 1), -1, self.dice.uniform(-1, 1)]
        return "scene_raycast", {"origin": self.spot(30), "direction": slant}

    def long_miss(self) -> tuple[str, JsonObject]:
        """Level, and from end to end among the crates, none of which is on its layer."""
        (_, y, z), x = self.spot(self.dice.uniform(0, 20)), self.middle - self.width
        return "scene_raycast", {"origin": [x, y, z], "direction": [1, 0, self.dice.uniform(-0.1, 0.1)], "layers": [1]}

    def overlap(self) -> tuple[str, JsonObject]:
        return "scene_overlap", {"position": self.spot(10), "radius": 8}

    def near(self) -> tuple[str, JsonObject]:
        return "scene_query", {"near": {"position": self.spot(10), "radius": 8}}

    def tagged(self) -> tuple[str, JsonObject]:
        return "scene_query", {"tag": "loot"}

    def missing(self) -> tuple[str, JsonObject]:
        return "scene_object_inspect", {"target": "Guard"}

    def ambiguous(self) -> tuple[str, JsonObject]:
        return "scene_object_inspect", {"target": "Crate"}

    def edits(self) -> list[JsonObject]:
        """In a hierarchy they move the root and one of a chain. Otherwise they move, make and destroy a crate."""
        target, nudge = f"c{self.dice.randrange(self.size)}", [self.dice.uniform(-3, 3), 0, self.dice.uniform(-3, 3)]
        if self.is_nested:
            turn = [0, self.dice.uniform(-2, 2), 0]
            return [
                {"action": "update", "target": "root", "position": nudge, "rotation": turn},
                {"action": "update", "target": target, "rotation": turn},
            ]
        return [
            {"action": "update", "target": target, "position": self.spot(10)},
            {"action": "destroy", "target": "Shot"},
            {"action": "create", "name": "Shot", "primitive": "sphere", "position": self.spot(10)},
        ]


Query = Callable[[Field], tuple[str, JsonObject]]
SPATIAL: dict[str, Query] = {
    "A ray": Field.ray,
    "A long ray that misses": Field.long_miss,
    "An overlap": Field.overlap,
    "`near`": Field.near,
}
LOOKUPS: dict[str, Query] = {"A tag": Field.tagged, "A missing name": Field.missing, "A shared name": Field.ambiguous}
LEVELS: dict[str, tuple[Callable[[int], Field], dict[str, Query]]] = {
    "crates": (Field, SPATIAL | LOOKUPS),
    "all sizes, 10¹² m out": (partial(Field, is_mixed=True, middle=1e12), SPATIAL),
    f"chains of {CHAIN} whose root moves": (partial(Field, is_nested=True), SPATIAL),
}


async def turn_ms(host: Host, level: Field, query: Query) -> float:
    """The median of some queries, each after edits that are not timed."""
    samples = []
    for _ in range(CALLS):
        await host.call("scene_object_edit", {"edits": level.edits()})
        name, arguments = query(level)
        start = perf_counter()
        try:
            await host.call(name, arguments)
        except PieError:
            if query not in (Field.missing, Field.ambiguous):
                raise
        samples.append(perf_counter() - start)
    return median(samples) * 1000


async def rows_for(title: str) -> list[Row]:
    make, queries = LEVELS[title]
    rows, sides = [], []
    async with contextlib.AsyncExitStack() as stack:
        for level in map(make, SIZES):
            host = await stack.enter_async_context(host_with_level(level.objects()))
            await host.call("scene_open", {"name": "large"})
            await host.call("scene_object_edit", {"action": "create", "name": "Shot"})
            sides.append((host, level))
        for work, query in queries.items():
            turns = [[await turn_ms(*side, query) for side in sides] for _ in range(ROUNDS + 1)]
            figures = [median(each) for each in zip(*turns[1:], strict=True)]
            rows.append(Row(f"{work}, after edits, among {title}, p50 ms", "1,000 objects", figures, at_most=2))
    return rows


def main() -> None:
    report([row for title in LEVELS if " ".join(sys.argv[1:]) in title for row in trio.run(rows_for, title)])


if __name__ == "__main__":
    main()
