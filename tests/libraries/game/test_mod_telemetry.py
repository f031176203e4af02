from pie_contracts.world.frames import MAX_WATCHED, POSE
from pie_host_game.mods.pose_queue import PoseQueue
from pie_host_game.mods.telemetry import Telemetry


def test_the_first_two_ticks_after_each_load_are_left_out():
    telemetry = Telemetry("m")
    for _ in range(2):
        telemetry.note_load()
        for ms in 500, 500:
            assert telemetry.figures().warming_up
            telemetry.note_frame(ms, ms)
        assert not telemetry.figures().warming_up
        telemetry.note_frame(1, 2)
    figures = telemetry.figures()
    assert (figures.frames, figures.jank_frames, figures.script_ms.max, figures.frame_ms.max) == (2, 0, 1, 2)


def test_percentiles_are_of_the_last_600_frames_and_totals_are_since_the_reset():
    telemetry = Telemetry("m")
    for _ in range(102):
        telemetry.note_frame(1000, 1000)
    for number in range(1, 601):
        telemetry.note_frame(number / 100, 16)
    telemetry.note_abort()
    figures = telemetry.figures()
    assert figures.script_ms.wire() == {"p50": 3, "p95": 5.7, "p99": 5.94, "max": 6}
    assert (figures.samples, figures.frames, figures.jank_frames, figures.budget_aborts) == (600, 700, 100, 1)
    telemetry.reset()
    figures = telemetry.figures()
    assert (figures.samples, figures.frames, figures.jank_frames, figures.budget_aborts) == (0, 0, 0, 0)
    assert figures.script_ms is None


def test_a_pose_queue_gives_its_rows_in_order_and_never_more_than_the_buffer_holds():
    queue, row = PoseQueue(), bytes(POSE.size)
    queue.put(row * (MAX_WATCHED - 1), whole=True)
    queue.put(row, whole=False)
    assert not queue.overflowing
    queue.put(row, whole=True)
    assert queue.overflowing
    assert queue.take()[1] == [((MAX_WATCHED - 1) * POSE.size, True), (POSE.size, False)]
    assert (queue.overflowing, queue.take(), queue.take()) == (False, (row, [(POSE.size, True)]), (b"", []))
