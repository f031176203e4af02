"""The clock, the keyboard, poses and the runtime tree, with no socket."""

import contextlib
import math

import pytest
import trio
from trio.testing import wait_all_tasks_blocked

from libraries.game.game_driver import Driver, floor, player, row, thing
from pie_contracts import PieError
from pie_contracts.world.frames import MAX_UNREAD_EVENTS, POSE, WORLD_ENDED, JoinFrames, NextFrame, Posed, WorldEvent
from pie_contracts.world.keys import key_named
from pie_host_game.clock import FrameClock
from pie_host_game.keyboard import Keyboard
from pie_host_game.poses import WatchList
from pie_host_process.tasks import background
from pie_scene.play.worlds import AuthoredWorld, CopiedWorld
from rig import refused


def seated(clock, order, due):
    schedule = clock.join(order, events=True)
    clock.wait(schedule, due)
    return schedule


def test_a_stepped_clock_gives_turns_in_order_and_waits_for_each():
    clock = FrameClock(stepped=True)
    late, first, second, asleep = seated(clock, 30, 1), seated(clock, 10, 1), seated(clock, 10, 1), seated(clock, 5, 2)
    clock.begin(1)
    for schedule in (first, second, late):
        assert [each for each in (late, first, second, asleep) if clock.is_turn_of(each)] == [schedule]
        clock.take(schedule)
        assert not (clock.settled or clock.is_turn_of(late))
        clock.wait(schedule, None)
    assert clock.settled
    newcomer = clock.join(1, events=False)
    assert not clock.settled
    clock.leave(newcomer)
    assert clock.settled


@pytest.mark.parametrize("moment", ["before", "during", "after"])
def test_a_wake_gives_the_next_frame_whenever_it_comes(moment):
    clock = FrameClock(stepped=True)
    schedule = seated(clock, 10, None)
    clock.wake(schedule)
    clock.begin(1)
    steps = [lambda: clock.take(schedule), lambda: clock.wait(schedule, None)]
    steps.insert(["before", "during", "after"].index(moment), lambda: clock.wake(schedule))
    for step in steps:
        step()
    assert schedule.wanted == 2


def test_live_a_slow_participant_skips_frames_and_keeps_the_latest_events():
    clock = FrameClock(stepped=False)
    schedule = clock.join(10, events=True)
    for frame in range(1, 4):
        clock.begin(frame, [WorldEvent(type="key", frame=frame, started=True)] * (MAX_UNREAD_EVENTS // 2))
    clock.wait(schedule, None)
    assert clock.is_turn_of(schedule)
    assert ({event.frame for event in clock.take(schedule)}, schedule.frame) == ({2, 3}, 3)


@contextlib.asynccontextmanager
async def taking_part(world):
    async with background() as nursery:
        if isinstance(world, CopiedWorld):
            nursery.start_soon(world.run)
        nursery.start_soon(refused, world.join(JoinFrames(participant="me", order=1), lambda _: None), WORLD_ENDED)
        await wait_all_tasks_blocked()
        yield nursery


def copy():
    return CopiedWorld(Driver().game, "main", 1)


def ask(world, due, seen=None):
    return world.next(NextFrame(participant="me", due=due, seen=seen))


async def test_a_frame_that_went_to_a_cancelled_call_is_given_again_and_a_later_call_replaces_an_earlier():
    async with taking_part(world := copy()) as nursery:
        nursery.start_soon(refused, ask(world, None), "CANCELLED")
        await wait_all_tasks_blocked()
        nursery.start_soon(refused, world.step(10), WORLD_ENDED)
        assert (await ask(world, 4, seen=0)).frame == 4
        assert (await ask(world, 5, seen=0)).frame == 4
        assert (await ask(world, 5, seen=4)).frame == 5
        world.end("the test is over")
        await refused(ask(world, 6), WORLD_ENDED)
        await wait_all_tasks_blocked()


async def test_a_cancelled_step_stops_at_the_edge_of_a_frame():
    async with taking_part(world := copy()) as nursery:
        async with background() as stepping:
            stepping.start_soon(world.step, 100)
            await ask(world, 3)
        nursery.start_soon(ask, world, 4)
        await wait_all_tasks_blocked()
        assert (world.clock.frame, world.clock.settled) == (3, True)


async def test_frames_do_not_wake_a_participant_that_is_not_due():
    woken = []

    class Counter(trio.abc.Instrument):
        def before_task_step(self, task):
            woken.append(task.name)

    async with taking_part(world := copy()) as nursery:
        nursery.start_soon(ask, world, 100, name="sleeper")
        await wait_all_tasks_blocked()
        trio.lowlevel.add_instrument(Counter())
        await world.step(99)
        assert "sleeper" not in woken
        nursery.start_soon(world.step, 1)
        await wait_all_tasks_blocked()
        assert woken.count("sleeper") == 1


async def test_a_long_step_lets_other_work_run():
    async with background() as nursery:
        nursery.start_soon((world := copy()).run)
        nursery.start_soon(world.step, 1_000_000)
        while not world.clock.frame:
            await trio.lowlevel.checkpoint()
        assert world.clock.frame < 500_000


async def test_a_live_game_keeps_time_and_does_not_make_up_for_a_stall(autojump_clock):
    async with taking_part(world := copy()):
        world.resume()
        await trio.sleep(1.005)
        assert world.clock.frame == 61
        autojump_clock.jump(10)
        await trio.sleep(0.505)
        assert world.clock.frame == 92


async def test_the_authored_world_keeps_no_timer_unless_someone_is_due(autojump_clock):
    async with taking_part(world := AuthoredWorld(lambda: "main")) as nursery:
        assert (await ask(world, 600)).frame == 600
        await refused(world.next(NextFrame(participant="me", watch=["Cube"])), "INVALID_ARGUMENTS")
        nursery.start_soon(ask, world, None)
        await wait_all_tasks_blocked()
        assert trio.lowlevel.current_statistics().seconds_to_next_deadline == math.inf


def test_keys_have_one_name_and_each_tap_lasts_a_frame():
    assert [key_named(name) for name in ("KeyW", "W", "ArrowUp", " ", "Digit1")] == ["w", "w", "up", "space", "1"]
    keyboard = Keyboard()
    with pytest.raises(PieError, match='Did you mean "space"'):
        keyboard.press(down=["a", "spcae"])
    keyboard.press(down=["d", "d"], tap=["w"])
    keyboard.press(tap=["w"])
    assert keyboard.held_after_queue() == ["d"]
    assert [keyboard.advance() for _ in range(4)] == [
        [("d", True), ("w", True)],
        [("w", False), ("w", True)],
        [("w", False)],
        [],
    ]


def test_a_participant_is_sent_only_what_others_changed():
    driver, mine, theirs = Driver(floor(), thing("Cube"), player()), WatchList(), WatchList()
    game = driver.game

    def news(watch):
        return {int(each[0]): Posed(int(each[1])) for each in POSE.iter_unpack(game.poses.read(watch))}

    for watch in (mine, theirs):
        game.pose(watch, ["Cube", "Player", "Nobody"], b"")
        assert [Posed.DESTROYED in mask for mask in news(watch).values()] == [False, False, True]
    game.pose(mine, [], row(0, Posed.ROTATION, position=(9, 9, 9), rotation=(0, 90, 0)) + row(2, Posed.POSITION))
    assert (list(news(mine)), list(news(theirs))) == ([], [0, 2])
    assert (driver["Cube"].position, driver["Cube"].rotation) == ((0, 0, 0), (0, 90, 0))
    driver.run(1)
    assert {place: Posed.GROUNDED in mask for place, mask in news(mine).items()} == {1: True}


@pytest.mark.parametrize(
    "bad",
    [
        row(0, 1, position=(math.nan, 0, 0)),
        row(0, 1, velocity=(0, -math.inf, 0)),
        row(0, 1, scale=(1.01e15, 1, 1)),
        row(9, 1),
        row(-1, 1),
        row(0.5, 1),
        row(0, 1000),
        b"short",
        b"".join(row(place, Posed.SCALE, scale=(1e15, 1, 1)) for place in range(8)),
    ],
    ids=range(9),
)
def test_a_bad_row_sets_nothing(bad):
    names, watch = [f"N{depth}" for depth in range(9)], WatchList()
    driver = Driver(*(thing(name, parent=parent) for name, parent in zip(names, [None, *names], strict=False)))
    with pytest.raises(PieError) as caught:
        driver.game.pose(watch, names, row(0, Posed.POSITION, position=(1, 1, 1)) + bad)
    assert (caught.value.code, watch.ids) == ("INVALID_ARGUMENTS", {})
    assert driver.game.poses.flush().objects == driver.level.objects


def test_the_runtime_tree_reads_values_and_calls_only_its_methods():
    crate = thing("Crate", (0, 0.5, 0), rigidBody={"mass": 2}).but(name="Crate.001")
    driver = Driver(floor(), crate)
    driver.run(2)
    assert driver.runtime("members", "") == ["time", "scene", "input", "physics"]
    assert driver.runtime("get", "scene") == ["Floor", "Crate.001"]
    assert driver.runtime("get", "scene.Crate.001.components.rigidBody.mass") == 2
    assert driver.runtime("get", "physics.touching.0.b.name") == "Crate.001"
    assert driver.runtime("call", "physics.ray", [0, 5, 0], [0, -5, 0], "Crate.001")["name"] == "Floor"
    assert driver.runtime("call", "input.isDown", "KeyW") is False
    assert not driver.runtime("has", "physics.setGravity.function")
    driver.runtime("call", "physics.setGravity", [0, 0, 0])
    driver.runtime("call", "physics.applyImpulse", "Crate.001", [0, 6, 0])
    driver.run(60)
    assert driver["Crate"].position[1] == pytest.approx(3.5, abs=0.05)
    for code, *request in [
        ("RUNTIME_PATH_NOT_FOUND", "get", "time.__class__"),
        ("RUNTIME_MEMBER_NOT_CALLABLE", "call", "time.frame"),
        ("RUNTIME_CALL_FAILED", "call", "physics.setGravity", [0, "nan", 0]),
        ("RUNTIME_CALL_FAILED", "call", "physics.setGravity"),
        ("RUNTIME_CALL_FAILED", "call", "physics.applyImpulse", "Floor", [0, 1, 0]),
    ]:
        with pytest.raises(PieError) as caught:
            driver.runtime(*request)
        assert caught.value.code == code
