"""Driving a world's frames by plain calls, on a clock that the test moves."""

import math

import pytest

from libraries.game.game_driver import Driver
from pie_contracts import PieError
from pie_contracts.world.frames import WORLD_ENDED, JoinFrames, NextFrame
from pie_host_game.frames import LevelFrames
from pie_host_game.game_frames import GameFrames
from pie_host_game.tasks import Tasks


class Table:
    """A world that one participant has joined."""

    def __init__(self, make, tick=0.0):
        self.time, self.tick = 0.0, tick
        self.tasks = Tasks(self.now)
        self.world = make(self.tasks)
        self.joining = self.start(self.world.join(JoinFrames(participant="me", order=1), lambda _: None))

    def now(self):
        self.time += self.tick
        return self.time

    def start(self, work):
        """A list that gets its result, or its error's code."""
        outcome = []

        async def run():
            try:
                outcome.append(await work)
            except PieError as error:
                outcome.append(error.code)

        self.last_task = self.tasks.start(run())
        self.tasks.run()
        return outcome

    def ask(self, due, **more):
        return self.start(self.world.next(NextFrame(participant="me", due=due, **more)))

    def wait(self, seconds):
        end = self.time + seconds
        while (due := self.tasks.due) <= end:
            self.time = max(self.time, due)
            self.tasks.run()
        self.time = end


def game(tasks):
    return GameFrames(tasks, Driver().game, "main", 1)


@pytest.fixture
def table():
    return Table(game)


def test_a_frame_that_went_to_a_cancelled_call_is_given_again(table):
    table.start(table.world.step(10))
    assert [table.ask(due, seen=seen)[0].frame for due, seen in [(4, 0), (5, 0), (5, 4)]] == [4, 4, 5]


def test_a_later_call_replaces_an_earlier(table):
    earlier, later = table.ask(None), table.ask(None)
    assert (earlier, later) == (["CANCELLED"], [])


def test_the_end_of_a_world_fails_all_that_waits_on_it(table):
    stepping = table.start(table.world.step(10))
    table.world.end("the test is over")
    assert table.ask(6) + stepping + table.joining == [WORLD_ENDED] * 3


def test_a_cancelled_step_stops_at_the_edge_of_a_frame(table):
    table.start(table.world.step(100))
    stepping = table.last_task
    table.ask(3)
    stepping.cancel()
    table.ask(4)
    assert (table.world.clock.frame, table.world.clock.settled) == (3, True)


def test_a_participant_gets_no_frame_until_it_is_due(table):
    asked = table.ask(100)
    table.start(table.world.step(99))
    assert asked == []
    table.start(table.world.step(1))
    assert asked[0].frame == 100


def test_a_long_step_lets_other_work_run():
    table = Table(game, tick=1e-4)
    table.ask(None)
    table.start(table.world.step(1_000_000))
    assert 0 < table.world.clock.frame < 100
    assert table.tasks.due == -math.inf


def test_a_live_game_keeps_time_and_does_not_make_up_for_a_stall(table):
    table.world.clock.resume()
    table.tasks.run()
    table.wait(1.005)
    assert table.world.clock.frame == 61
    table.time += 10
    table.wait(0.505)
    assert table.world.clock.frame == 92


def test_the_levels_frames_have_a_deadline_only_while_someone_is_due():
    table = Table(lambda tasks: LevelFrames(tasks, lambda: "main"))
    asked = table.ask(600)
    table.wait(10.001)
    assert asked[0].frame == 600
    table.ask(None)
    assert table.tasks.due == math.inf


def test_the_level_takes_no_poses():
    assert Table(lambda tasks: LevelFrames(tasks, lambda: "main")).ask(None, watch=["Cube"]) == ["INVALID_ARGUMENTS"]
