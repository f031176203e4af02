"""A recent turn is rewound whole, however large it was and whatever came after it."""

import pytest

from rig import refused
from undo.turns import create, destroy, drags, move, studio, write

pytestmark = pytest.mark.heavy


async def test_a_turn_that_destroyed_100000_objects_and_went_on_is_rewound():
    async with studio("scene") as work:
        await work.call(*create("Root"))
        for batch in range(20):
            names = (f"Tree {batch} {n}" for n in range(5_000))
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
        await work.host.restart("scene")
        rewind = await work.call_id("turn_rewind")
        assert await work.names() == ["Boss", "Crate", "Mine"]

        assert (await work.call(*drags("Mine", 16_500)))["status"] == "completed"  # The kernel's log is trimmed too.
        await work.host.kill("kernel")
        await refused(work.rewind("one"), "NOT_UNDOABLE")
        await work.call("call_undo", {"callId": rewind})
        assert await work.names() == ["Crate", "Mine"]
        assert (await work.call("turn_rewind"))["total"] == 2
        positions = [(await work.call("scene_object_inspect", {"target": n}))["position"] for n in ("Crate", "Mine")]
        assert (await work.names(), positions) == (["Boss", "Crate", "Mine"], [[0, 0, 0], [16_500, 0, 0]])


async def test_a_call_outside_any_turn_is_undone_with_all_of_its_4100_edits():
    async with studio("scene", "script") as work:
        await work.call(*create("Crate"))
        earlier = await work.call_id(*move("Crate", -1))
        script = await work.call_id(*drags("Crate", 4_100), origin="model")
        await work.host.restart("scene")
        await work.call("call_undo", {"callId": script})
        assert (await work.call("scene_object_inspect", {"target": "Crate"}))["position"] == [-1, 0, 0]
        await work.call("call_undo", {"callId": earlier})


async def test_a_turn_that_replaced_over_512_mib_of_files_is_rewound():
    async with studio("files") as work:
        paths = [work.project / f"take{n}.wav" for n in range(11)]
        for n, path in enumerate(paths):
            with path.open("wb") as file:
                file.write(b"\0%d" % n)
                file.truncate(60 << 20)
        await work.turn("one", *(write(path.name, "") for path in paths), write("last.txt", "x"))
        assert {path.stat().st_size for path in paths} == {0}
        await work.rewind("one")
        assert {path.stat().st_size for path in paths} == {60 << 20}
