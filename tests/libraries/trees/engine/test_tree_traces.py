"""NPBehave's own scenarios."""

import pytest

from libraries.trees.engine.tree_driver import Driver, act, group, over, result_of_stopping, when
from pie_host_trees.engine import ActionOutcome, Blackboard, Tree, TreeEngine
from pie_host_trees.spec import read_spec

A, B, C = act("A"), act("B"), act("C")
GOOD_B = act("B", succeedWhenStopped=True)


def test_a_selector_goes_on_in_the_call_that_ended_a_failure_and_a_sequence_fails():
    run = Driver(group("selector", A, B))
    run.finish("A", False)
    assert run.log() == "+A +B"
    run.finish("B")
    assert run.result is True

    run = Driver(group("sequence", A, B))
    run.finish("A", False)
    assert (run.log(), run.result) == ("+A", False)


@pytest.mark.parametrize("kind", ["selector", "sequence"])
def test_a_stopped_composite_passes_on_its_only_childs_result(kind):
    assert result_of_stopping(group(kind, B)) is False
    assert result_of_stopping(group(kind, GOOD_B)) is True


def test_the_highest_true_condition_takes_over_at_the_next_update():
    branches = [when(key, "immediate_restart", child) for key, child in [("k1", A), ("k2", B), ("k3", C)]]
    run = Driver(group("selector", *branches), {"k3": True})
    run.board.write({"k1": True, "k2": True})
    assert run.log() == "+C"
    run.update()
    assert run.log() == "-C +A"
    run.update(k1=False)
    assert run.log() == "-A +B"
    assert run.started == ["C", "A", "B"]


def abort(kind, rule, second):
    """A has ended and B runs; then A's condition turns true anew."""
    run = Driver(group(kind, when("k", rule, A), second), {"k": True})
    run.finish("A", kind == "sequence")
    run.update(k=False)
    assert run.log() == "+A +B"
    run.update(k=True)
    return run.log(), run.result


def test_an_abort_without_restart_ends_the_selector():
    assert abort("selector", "lower_priority", B) == ("-B", False)


def test_a_selector_goes_back_only_if_the_stopped_sibling_fails():
    assert abort("selector", "lower_priority_immediate_restart", B) == ("-B +A", None)
    assert abort("selector", "lower_priority_immediate_restart", GOOD_B) == ("-B", True)


def test_a_sequence_goes_back_only_if_the_stopped_sibling_succeeds():
    assert abort("sequence", "immediate_restart", B) == ("-B", False)
    assert abort("sequence", "immediate_restart", GOOD_B) == ("-B +A", None)


def test_a_parallel_that_is_decided_ignores_the_results_of_those_it_stops():
    run = Driver(group("parallel", A, GOOD_B, failurePolicy="one", successPolicy="one"))
    run.finish("A", False)
    assert (run.log(), run.result) == ("+A +B -B", False)

    run = Driver(group("parallel", A, B, failurePolicy="one", successPolicy="one"))
    run.finish("A", True)
    assert (run.log(), run.result) == ("+A +B -B", True)


@pytest.mark.parametrize(("policy", "result"), [("one", True), ("all", False)])
def test_a_parallel_that_needs_all_to_fail_goes_on_after_one_failure(policy, result):
    run = Driver(group("parallel", A, B, failurePolicy="all", successPolicy=policy))
    run.finish("A", False)
    assert run.result is None
    run.finish("B")
    assert run.result is result


def test_a_repeat_runs_its_child_again_at_the_next_update():
    run = Driver(over("repeat", A, count=3))
    for _ in range(2):
        run.finish("A")
        assert (run.log(), run.result) == ("+A", None)
        run.update()
    run.finish("A")
    assert (run.log(), run.result) == ("+A", True)


def test_a_cooldown_that_is_entered_too_early_waits_or_fails():
    run = Driver(over("cooldown", A, seconds=1))
    run.finish("A")
    run.update()
    assert (run.log(), [node.type for node in run.tree.active_nodes()]) == ("+A", ["cooldown"])
    run.update(2)
    assert run.log() == "+A"

    run = Driver(over("cooldown", A, seconds=1, failOnCooldown=True))
    run.finish("A")
    run.update()
    assert (run.log(), run.result) == ("+A", False)


def test_a_repeating_timer_fires_once_an_update_and_does_not_catch_up():
    run = Driver(over("service", A, action="S", intervalSeconds=0.9, randomVariation=0), instant={"S": True})
    firings = []
    for seconds in 1, 1, 1, 0.1, 0.1:
        run.update(seconds)
        firings.append(run.started.count("S") - 1)
    assert firings == [1, 2, 3, 3, 3]


def test_a_service_runs_before_its_child_and_each_flip_is_heard_one_update_later():
    def flip(start):
        return ActionOutcome(True, updates={"k": not board.get("k")})

    board, idle = Blackboard(), {"type": "wait_until_stopped"}
    choice = group(
        "selector",
        when("k", "immediate_restart", group("sequence", act("foo"), idle)),
        group("sequence", act("bar"), idle),
    )
    root = over("service", choice, action="flip", intervalSeconds=0.5, randomVariation=0)
    run = Driver(root, board=board, instant={"flip": flip, "foo": True, "bar": True})
    assert run.log() == "flip foo"
    for phrases in "bar", "foo", "bar":
        run.update(0.5)
        assert run.log() == "flip"
        run.update()
        assert run.log() == phrases


@pytest.mark.parametrize("as_parent", [False, True])
def test_a_shared_key_interrupts_a_repeating_branch_in_every_tree_within_one_update(as_parent):
    engine, shared = TreeEngine(lambda: 0.0), Blackboard({"alarm": False})
    spec = read_spec(group("selector", when("alarm", "immediate_restart", A), over("repeat", B)))
    trees = [Tree(engine, name, spec, Blackboard(parent=shared) if as_parent else shared) for name in "xyz"]
    for tree in trees:
        tree.start()
    # x is between two runs of its repeat, and the others are in one.
    engine.finish(engine.take_requests()[0][0].id, ActionOutcome(True))
    trees[1].blackboard.write({"alarm": True})
    engine.update()
    starts, cancels = engine.take_requests()
    assert [start.tree_id + start.action for start in starts] == ["xA", "yA", "zA"]
    assert [start.tree_id + start.action for start in cancels] == ["yB", "zB"]
