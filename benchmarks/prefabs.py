"""Saving a prefab that has 1,000 instances, against editing each of them: `python benchmarks/prefabs.py`."""

from statistics import median
from time import perf_counter

import trio

from large_scene import host_with_level
from measure import Row, report
from pie_contracts import JsonObject
from pie_sdk.testing import Host

INSTANCES, PARTS, ROUNDS = 1_000, 4, 5


async def milliseconds(host: Host, name: str, arguments: JsonObject) -> float:
    await host.call("scene_save")
    start = perf_counter()
    await host.call(name, arguments)
    return (perf_counter() - start) * 1000


async def rows() -> list[Row]:
    async with host_with_level([]) as host:
        parts = [{"name": f"Part {number}", "parent": "Tree", "primitive": "cube"} for number in range(PARTS)]
        await host.call(
            "scene_object_edit", {"edits": [{"action": "create"} | each for each in [{"name": "Tree"}, *parts]]}
        )
        await host.call("scene_prefab_save", {"target": "Tree"})
        made = await host.call("scene_object_edit", {"edits": [{"action": "create", "prefab": "Tree"}] * INSTANCES})
        turns = []
        for turn in range(ROUNDS + 1):
            await host.call("scene_object_edit", {"action": "update", "target": "Tree", "color": f"#ff00{turn:02x}"})
            glow = {"action": "update", "components": {"material": {"emissive": f"#0000{turn:02x}"}}}
            edits = [glow | {"target": key} for key in made["createdIds"]]
            saving = await milliseconds(host, "scene_prefab_save", {"target": "Tree"})
            turns.append([saving, await milliseconds(host, "scene_object_edit", {"edits": edits})])
    work = f"A prefab's {PARTS} parts change in {INSTANCES:,} instances with overrides, ms"
    return [Row(work, "a batch that edits each", [median(each) for each in zip(*turns[1:], strict=True)], at_most=3)]


if __name__ == "__main__":
    report(trio.run(rows))
