import pytest

from libraries.trees.engine.tree_driver import Driver, act, group, over, result_of_stopping, when
from pie_host_trees.engine import ActionOutcome

A, B = act("A"), act("B")
GOOD_A = act("A", succeedWhenStopped=True)
SUCCEED, FAIL = {"type": "succeed"}, {"type": "fail"}


@pytest.mark.parametrize(
    ("rule", "on_false", "on_true"),
    [
        (None, "", ""),
        ("none", "", ""),
        ("self", "-A +B", ""),
        ("lower_priority", "", "-B"),
        ("both", "-A +B", "-B"),
        ("lower_priority_immediate_restart", "", "-B +A"),
        ("immediate_restart", "-A +B", "-B +A"),
    ],
)
def test_each_stop_rule(rule, on_false, on_true):
    for first, expected in (True, on_false), (False, on_true):
        run = Driver(group("selector", when("k", rule, A), B), {"k": first})
        run.log()
        run.update(k=not first)
        assert run.log() == expected


def test_a_change_that_is_reversed_or_leaves_the_answer_the_same_interrupts_nothing():
    run = Driver(group("selector", over("condition", A, key="n", op=">", value=0, stopsOnChange="both"), B), {"n": 1})
    run.finish("A", False)
    run.board.write({"n": 0})
    run.update(n=1)
    run.update(n=2)
    assert run.log() == "+A +B"


def test_a_branch_that_cleared_its_cue_hears_the_next_one_in_the_same_frame():
    run = Driver(group("selector", when("cue", "immediate_restart", A), B), {"cue": True})
    run.finish("A", False, updates={"cue": None})
    run.update(cue=True)
    assert run.log() == "+A +B -B +A"


def test_a_random_selector_ranks_its_branches_as_shuffled():
    firsts = set()
    for seed in range(8):
        run = Driver(group("random_selector", B, when("k", "immediate_restart", A)), seed=seed)
        reached = any(step[1].type == "condition" for step in run.tree.trace)
        run.update(k=True)
        assert run.log() == ("+B -B +A" if reached else "+B")
        firsts.add(reached)
    assert firsts == {True, False}


def test_a_parallel_acts_on_an_early_instant_result():
    run = Driver(group("parallel", FAIL, A))
    assert (run.log(), run.result) == ("", False)


def test_under_a_parallel_a_finished_branch_is_restarted_and_its_result_withdrawn():
    run = Driver(group("parallel", when("k", "immediate_restart", A), B, failurePolicy="all"))
    run.update(k=True)
    run.finish("B")
    assert (run.log(), run.result) == ("+B +A", None)
    run.finish("A")
    assert run.result is True


@pytest.mark.parametrize(
    ("root", "result"),
    [
        (over("inverter", A), True),
        (over("inverter", GOOD_A), False),
        (over("succeeder", A), True),
        (over("failer", GOOD_A), False),
        (group("sequence", GOOD_A, B), False),
        (group("parallel", GOOD_A, GOOD_A), True),
        (over("repeat", SUCCEED), False),
        (over("time_min", SUCCEED, seconds=9), False),
        (over("wait_for_condition", GOOD_A, key="never"), False),
        ({"type": "wait", "seconds": 9}, False),
        ({"type": "wait_until_stopped"}, False),
        ({"type": "wait_until_stopped", "succeedWhenStopped": True}, True),
    ],
)
def test_the_result_of_being_stopped(root, result):
    assert result_of_stopping(root) is result


@pytest.mark.parametrize(
    ("root", "at_once", "after_a_second"),
    [
        (over("repeat", FAIL), False, False),
        (over("repeat", A, count=0), True, True),
        (over("repeat", FAIL, count=2, intervalSeconds=0.9), None, True),
        (over("random", SUCCEED, probability=0), False, False),
        (over("random", SUCCEED, probability=1), True, True),
        (over("time_max", A, seconds=0.9), None, False),
        (over("time_max", GOOD_A, seconds=0.9), None, True),
        (over("time_max", A, seconds=0.9, waitForChild=True), None, None),
        (over("time_min", SUCCEED, seconds=0.9), None, True),
        (over("time_min", FAIL, seconds=0.9), False, False),
        (over("time_min", FAIL, seconds=0.9, waitOnFailure=True), None, False),
        ({"type": "wait", "seconds": -1}, None, True),
        ({"type": "wait", "key": "short"}, None, True),
        ({"type": "wait", "key": "long"}, None, None),
        ({"type": "wait", "key": "missing"}, False, False),
        ({"type": "condition", "key": "short"}, True, True),
    ],
)
def test_results_over_time(root, at_once, after_a_second):
    run = Driver(root, {"short": 0.5, "long": 2})
    assert run.result is at_once
    run.update(1)
    assert run.result is after_a_second


def test_a_child_that_outstays_time_max_fails_it():
    run = Driver(over("time_max", A, seconds=1, waitForChild=True))
    run.update(2)
    run.finish("A")
    assert run.result is False


def test_a_wait_is_spread_by_the_seed():
    ends = [Driver({"type": "wait", "seconds": 10}, seed=seed).engine.due for seed in [*range(30), 0]]
    assert 9.75 <= min(ends) < 9.9 < 10.1 < max(ends) <= 10.25
    assert ends[0] == ends[-1]


@pytest.mark.parametrize(
    ("option", "again"), [({}, "+A"), ({"startAfterChild": True}, ""), ({"resetOnFailure": True, "seconds": 9}, "+A")]
)
def test_when_a_cooldown_is_timed(option, again):
    run = Driver(over("cooldown", A, **{"seconds": 1} | option))
    run.update(2)
    run.finish("A", False)
    run.log()
    run.update()
    assert run.log() == again


@pytest.mark.parametrize("option", [{}, {"startAfterChild": True}, {"resetOnFailure": True}])
def test_a_stop_does_not_clear_a_cooldown(option):
    run = Driver(when("k", "self", over("cooldown", A, seconds=1, **option)), {"k": True})
    run.update(k=False)
    run.update(k=True)
    assert run.log() == "+A -A"
    run.update(2)
    assert run.log() == "+A"


def test_a_throttled_action_is_skipped_and_repeats_its_last_result():
    run = Driver(act("A", minIntervalSeconds=1), instant={"A": True})
    run.update(0.5)
    assert (run.log(), run.result, run.tree.counters.skipped_action_count) == ("A", True, 1)
    run.update(0.5)
    assert run.log() == "A"


def test_a_service_senses_first_and_never_twice_at_once():
    child = over("condition", A, key="range", op="<", value=5)
    run = Driver(over("service", child, action="S", resultKey="all", resultFields={"metres": "range"}))
    run.update(1)
    assert run.log() == "+S"
    run.finish("S", result={"metres": 3})
    assert (run.log(), run.board.own()) == ("+A", {"all": {"metres": 3}, "range": 3})
    run.update(1)
    run.finish("A")
    assert run.log() == "+S -S"


def test_a_polled_condition_interrupts_when_its_answer_changes():
    guard = over("condition", A, action="sees", intervalSeconds=1, stopsOnChange="immediate_restart")
    run = Driver(group("selector", guard, B))
    run.finish("sees", False)
    run.update(1)
    run.finish("sees", True)
    assert run.log() == "+sees +B +sees -B +sees"
    run.finish("sees", True)
    run.update(1)
    run.finish("sees", False)
    assert run.log() == "+A +sees -A +B"


def test_wait_for_condition_on_keys_and_on_an_action():
    run = Driver(over("wait_for_condition", A, all=[{"key": "a"}, {"key": "b"}]))
    run.update(a=1)
    assert (run.log(), run.engine.due) == ("", None)
    run.update(b=1)
    assert run.log() == "+A"

    run = Driver(over("wait_for_condition", A, action="ready"), instant={"ready": False})
    run.update()
    run.instant["ready"] = True
    run.update()
    run.update()
    assert run.log() == "ready ready ready +A"


def test_an_observers_end_hook_is_told_the_result_even_when_the_tree_stops():
    end = {"action": "out", "args": {"won": {"$key": "won"}}}
    run = Driver(over("observer", A, onStart={"action": "in"}, onEnd=end, resultKey="won"))
    assert run.log() == "+in +A"
    run.tree.stop()
    assert (run.log(), run.open["out"].arguments) == ("-A -in +out", {"won": False})


def test_arguments_are_filled_from_the_blackboard_at_each_start():
    root = act("A", argsJson='{"to": [{"$key": "goal"}], "raw": {"$literal": {"$key": "goal"}}, "text": "$goal"}')
    run = Driver(root)
    assert run.result is False
    assert '"goal", which is not set' in run.tree.counters.last_error
    run.update(goal=7)
    run.log()
    assert run.open["A"].arguments == {"to": [7], "raw": {"$key": "goal"}, "text": "$goal"}


@pytest.mark.parametrize("shape", [[{"$key": "v"}], [{"$key": "v"}] * 50])
def test_a_value_that_feeds_on_itself_meets_a_limit(shape):
    echo = {"A": lambda start: ActionOutcome(True, start.arguments)}
    run = Driver(act("A", args={"x": shape}, resultKey="v"), {"v": 1}, instant=echo)
    for _ in range(10):
        run.update()
    assert run.result is False
    assert "refused" in run.tree.counters.last_error
