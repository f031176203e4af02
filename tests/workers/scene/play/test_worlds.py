"""Driving a world's frames, with no socket."""

import contextlib
import math

import trio
from trio.testing import wait_all_tasks_blocked

from libraries.game.game_driver import Driver
from pie_contracts.world.frames import WORLD_ENDED, JoinFrames, NextFrame
from pie_host_process.tasks import background
from pie_scene.play.worlds import AuthoredWorld, CopiedWorld
from rig import refused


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
