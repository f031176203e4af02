"""Play mode and the frame protocol, on a real host."""

import contextlib
import math

import pytest
import trio

from pie_contracts import PieError
from pie_contracts.world.frames import POSE, WORLD_ENDED, Order, Posed
from pie_host_process.tasks import background
from pie_scene.play.copies import MAX_COPIES
from pie_sdk import Call, Worker, tool
from pie_sdk.clock import joined
from rig import next_event, refused, tidy_host


@contextlib.asynccontextmanager
async def copied(host, seed=1, **arguments):
    sender, infos = trio.open_memory_channel(1)

    async def hold():
        await host.call("world_copy", {"seed": seed} | arguments, on_progress=lambda it: sender.send_nowait(it.data))

    async with background() as nursery:
        nursery.start_soon(hold)
        yield (await infos.receive())["world"]


async def hold_a_copy(host, task_status):
    async with copied(host):
        task_status.started()
        await trio.sleep_forever()


def row(place, position):
    return POSE.pack(place, Posed.POSITION, *position, *[0] * 9)


@pytest.fixture
async def cube(scene_host):
    """The id of the one object of a game that is paused at frame 0."""
    [made] = (await scene_host.call("scene_object_edit", {"action": "create", "name": "Cube"}))["objects"]
    await scene_host.call("play_start", {"paused": True})
    return made["id"]


@contextlib.asynccontextmanager
async def stepping(host, frames):
    """Take part in the game while it is stepped."""
    async with joined(host.client, "play", Order.MODS, events=True) as clock, background() as nursery:
        await host.call("play_input", {"tap": ["KeyW"]})
        nursery.start_soon(host.call, "play_step", {"frames": frames})
        yield clock


async def test_stepping_with_no_game_says_how_to_start_one(scene_host):
    assert "play_start" in await refused(scene_host.call("play_step"), WORLD_ENDED)


async def test_a_game_starts_paused_with_its_seed_and_is_announced(scene_host):
    events = await scene_host.client.events()
    started = await scene_host.call("play_start", {"paused": True, "seed": 7})
    assert (started["world"], started["frame"], started["seed"], started["stepped"]) == ("play", 0, 7, True)
    assert (await next_event(events, "world_started")).data["world"] == "play"


async def test_a_tap_reaches_a_participant_over_two_frames(scene_host, cube):
    async with stepping(scene_host, 2) as clock:
        first, second = await clock.next(None), await clock.next(None)
    assert [(event.key, event.started) for event in first.events] == [("w", True)]
    assert (second.frame, second.events[0].started) == (2, False)


async def test_a_participant_poses_the_copy_and_not_the_level(scene_host, cube):
    async with stepping(scene_host, 2) as clock:
        assert POSE.unpack((await clock.next(None, watch=[cube])).poses)[2:5] == (0, 0, 0)
        await refused(clock.next(None, poses=row(0, (math.nan, 0, 0))), "INVALID_ARGUMENTS")
        assert (await clock.next(None, poses=row(0, (1, 2, 3)))).poses == b""
        seen = await scene_host.call("scene_object_inspect", {"target": "Cube", "world": "play"})
    assert (seen["world"], seen["position"]) == ("play", [1, 2, 3])
    await scene_host.call("play_stop")
    assert (await scene_host.call("scene_object_inspect", {"target": "Cube"}))["position"] == [0, 0, 0]
    asked = {"op": "get", "path": "scene.Cube.position.1"}
    assert await scene_host.call("scene_runtime", asked) == {"world": "authored", "value": 0}


async def test_a_participant_is_told_that_a_watched_object_was_destroyed(scene_host, cube):
    async with stepping(scene_host, 3) as clock:
        await clock.next(None, watch=[cube])
        await clock.next(None)
        await scene_host.call("scene_object_edit", {"action": "destroy", "target": "Cube", "world": "play"})
        await clock.wake()
        third = await clock.next(None)
    assert (third.frame, POSE.unpack(third.poses)[1]) == (3, Posed.DESTROYED)


async def test_a_paused_game_resumes_in_real_time(scene_host, cube):
    events = await scene_host.client.events()
    async with joined(scene_host.client, "play", Order.MODS) as clock:
        assert "Resumed" in (await scene_host.call("play_start"))["summary"]
        await next_event(events, "world_resumed")
        live = await clock.next(5)
    assert (live.frame >= 5, live.stepped) == (True, False)


async def test_stopping_a_game_ends_its_participants_frames(scene_host, cube):
    events = await scene_host.client.events()
    async with joined(scene_host.client, "play", Order.MODS) as clock, trio.open_nursery() as nursery:
        nursery.start_soon(scene_host.call, "play_stop")
        await refused(clock.next(None), WORLD_ENDED)
    await next_event(events, "world_ended")


async def test_copies_that_were_treated_alike_have_one_hash(scene_host):
    events, hashes = await scene_host.client.events(), []
    for seed in (1, 2):
        async with copied(scene_host, seed) as world:
            await scene_host.call("scene_object_edit", {"action": "create", "world": world})
            assert (await scene_host.call("play_step", {"frames": 1000, "world": world}))["frame"] == 1000
            hashes.append((await scene_host.call("world_info", {"hash": True, "world": world}))["stateHash"])
        await next_event(events, "world_ended", lambda data, world=world: data["world"] == world)
    assert hashes[0] == hashes[1] != (await scene_host.call("world_info", {"hash": True}))["stateHash"]


@pytest.mark.heavy
async def test_only_so_many_copies_can_run(scene_host):
    events = await scene_host.client.events()
    async with background() as nursery:
        for _ in range(MAX_COPIES):
            await nursery.start(hold_a_copy, scene_host)
        await refused(scene_host.call("play_start"), "TOO_LARGE")
    for _ in range(MAX_COPIES):  # The next test needs their room.
        await next_event(events, "world_ended")


@pytest.mark.heavy
async def test_workers_are_let_into_a_copy_and_their_failure_fails_only_a_playtest():
    entered = []

    @tool(ns="script", primary=False, alias=True)
    async def guest_enter_world(call: Call):
        entered.append(call.stamp.world)
        raise ValueError("no mods today")

    async with tidy_host(workers=["scene"]) as host, background() as nursery:
        nursery.start_soon(lambda: Worker("guest", [guest_enter_world]).serve(host.project, home=host.home))
        while not any(it["name"] == "guest" and it["state"] == "serving" for it in await workers_of(host)):
            await trio.lowlevel.checkpoint()
        [notice] = (await host.call("play_start"))["notices"]
        assert "no mods today" in notice
        with pytest.raises(PieError, match="no mods today"):
            await host.call("world_copy", {"seed": 1})
        assert entered[0] == "play"
        await refused(host.call("world_info", {"world": entered[1]}), WORLD_ENDED)
        await refused(host.call("world_copy", {"seed": 1, "level": "nowhere"}), "NOT_FOUND")


async def workers_of(host):
    return (await host.call("worker_list"))["workers"]


@pytest.mark.heavy
@pytest.mark.parametrize("on_purpose", [False, True])
async def test_when_the_provider_goes_a_copy_ends_and_the_authored_world_keeps_wall_time(on_purpose):
    async with tidy_host(workers=["scene"]) as host:
        await host.call("play_start")
        async with (
            joined(host.client, "play", Order.MODS) as playing,
            joined(host.client, "authored", Order.TREES) as editing,
        ):
            before = await editing.next(editing.frame + 3)
            assert before.frame >= editing.info.frame + 3
            async with trio.open_nursery() as nursery:
                nursery.start_soon(refused, playing.next(None), WORLD_ENDED)
                nursery.start_soon(editing.next, None)
                await (host.call("worker_restart", {"name": "scene"}) if on_purpose else host.kill("scene"))
                await editing.wake()
            woken = editing.frame
            assert before.frame < woken < (await editing.next(woken + 1)).frame


async def test_with_no_provider_the_clock_keeps_wall_time(autojump_clock):
    class NoScene:
        async def call(self, name, *_, **__):
            raise PieError("UNKNOWN_CAPABILITY", f"There is no {name}.")

    async with joined(NoScene(), "authored", Order.TREES) as clock:
        start = trio.current_time()
        assert (await clock.next(120)).frame == 120
        assert trio.current_time() - start == pytest.approx(2)
        await clock.wake()
        assert (await clock.next(None)).frame == 121
    await refused(joined(NoScene(), "play", Order.TREES).__aenter__(), WORLD_ENDED)
