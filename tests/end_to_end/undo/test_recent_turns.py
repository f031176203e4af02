"""A recent turn is rewound whole, however large it was and whatever came after it."""

import json
import time

import pytest

from end_to_end.undo.turns import create, destroy, drags, studio
from rig import refused

pytestmark = [pytest.mark.heavy, pytest.mark.timeout(1_200)]


async def test_a_turn_that_destroyed_100000_objects_and_went_on_is_rewound():
    async with studio("scene") as work:
        await work.call(*create("Root"))
        for batch in range(100):
            names = (f"Tree {batch} {n}" for n in range(1_000))
            edits = [{"action": "create", "name": name, "parent": "/Root", "primitive": "cube"} for name in names]
            await work.call("scene_object_edit", {"edits": edits})
        await work.turn("one", destroy("/Root"), create("Sign"))
        await work.host.restart("scene")  # It saves and trims first.
        assert (await work.rewind("one"))["total"] == 100_002
        assert await work.count() == 100_001


async def test_a_turn_of_4100_edits_is_rewound_and_restored_after_floods_and_restarts():
    async with studio("scene", "script") as work:
        for name in ("Boss", "Crate", "Mine"):
            await work.call(*create(name))
        await work.turn("one", destroy("Boss"), drags("Crate", 4_100))
        assert await work.x_of("Crate") == 4_100
        await work.host.restart("scene")
        rewind = await work.call_id("turn_rewind")
        assert await work.names() == ["Boss", "Crate", "Mine"]

        flood = await work.call_id(*drags("Mine", 2_100))
        with (work.state / "changes.jsonl").open("a") as log:  # As many real drags would take a minute.
            for n in range(20_000):
                drag = {"id": str(n), "name": "scene_object_edit", "owner": "scene", "by": "a/person"}
                print(json.dumps(drag | {"time": time.time()}), file=log)
        await work.host.kill("kernel")
        await work.call(*create("Last"))

        await refused(work.rewind("one"), "NOT_UNDOABLE")
        await work.call("call_undo", {"callId": rewind})
        assert await work.names() == ["Crate", "Mine", "Last"]
        assert (await work.call("turn_rewind"))["total"] == 2
        assert [await work.x_of(name) for name in ("Boss", "Crate", "Mine")] == [0, 0, 2_100]
        await work.call("call_undo", {"callId": flood})
        assert await work.x_of("Mine") == 0


async def test_a_turn_that_replaced_over_512_mib_of_files_is_rewound():
    async with studio("scene", "files") as work:
        await work.call(*create("Crate", primitive="cube"))
        paths = [work.project / f"take{n}.glb" for n in range(11)]
        for n, path in enumerate(paths):
            with path.open("wb") as file:
                file.write(b"\0%d" % n)
                file.truncate(64 << 20)
        said = await work.turn(
            "one", *((name, {"path": path.name}) for path in paths for name in ("read_file", "scene_export"))
        )
        assert max(path.stat().st_size for path in paths) < 1 << 20, said
        await work.rewind("one")
        assert {path.stat().st_size for path in paths} == {64 << 20}
