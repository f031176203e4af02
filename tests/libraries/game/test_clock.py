import pytest

from pie_contracts.world.frames import MAX_UNREAD_EVENTS, WorldEvent
from pie_host_game.clock import FrameClock


def waiting(clock, order, due):
    schedule = clock.join(order, events=True)
    clock.wait(schedule, due)
    return schedule


def test_a_stepped_clock_gives_turns_in_order_and_waits_for_each():
    clock = FrameClock(stepped=True)
    late, first, second, asleep = (
        waiting(clock, 30, 1),
        waiting(clock, 10, 1),
        waiting(clock, 10, 1),
        waiting(clock, 5, 2),
    )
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
    schedule = waiting(clock, 10, None)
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
