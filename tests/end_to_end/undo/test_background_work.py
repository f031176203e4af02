"""What a turn or a call set going is taken back with it, and stops."""

import itertools

import pytest
import trio

from end_to_end.undo.turns import create, destroy, drags, move, studio
from pie_host_process.tasks import background
from pie_sdk import ActionRun, action, serve_actions

pytestmark = pytest.mark.heavy


async def eventually(look):
    with trio.fail_after(60):
        while not await look():  # noqa: ASYNC110
            await trio.sleep(0.02)


async def test_a_running_script_is_taken_back_with_its_call_or_its_turn_and_stops():
    async with studio("scene", "script") as work:
        await work.call(*create("Crate"))
        endless = "script_start", drags("Crate", 10**9)[1]

        async def has_moved():
            return await work.x_of("Crate") > 5

        async def all_have_ended():
            return all(task["status"] != "running" for task in (await work.call("script_list"))["tasks"])

        async def take_back(name, arguments):
            await eventually(has_moved)
            assert (await work.call(name, arguments))["notUndoable"] == []
            await eventually(all_have_ended)
            assert await work.x_of("Crate") == 0

        await take_back("call_undo", {"callId": await work.call_id(*endless, origin="model")})
        await work.turn("one", endless)
        await take_back("turn_rewind", {})


async def test_a_running_tree_is_taken_back_with_its_turn_and_goes_on_when_that_is_restored():
    steps = itertools.count(1)

    @action
    async def walk(run: ActionRun):
        await run.call(*move("Crate", next(steps)))

    async with studio("scene", "behavior_tree") as work, background() as nursery:
        nursery.start_soon(serve_actions, work.host.client, [walk])
        for name in ("Boss", "Crate"):
            await work.call(*create(name))
        root = {"type": "action", "action": "walk"}
        await work.turn("one", destroy("Boss"), ("behavior_tree_create", {"treeId": "a", "root": root, "start": True}))

        async def has_moved():
            return await work.x_of("Crate") != start

        start = 0
        await eventually(has_moved)
        rewind = await work.call_id("turn_rewind")
        assert (await work.names(), await work.x_of("Crate")) == (["Boss", "Crate"], start)
        await work.call("call_undo", {"callId": rewind})
        start = await work.x_of("Crate")
        await eventually(has_moved)
