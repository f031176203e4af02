import pytest

from libraries.trees.engine.tree_driver import Driver, act, group, over, when
from pie_contracts import PieError
from pie_host_trees.engine import ActionOutcome, Blackboard, State, Tree, TreeEngine
from pie_host_trees.engine.tree import MAX_TRACE_LENGTH
from pie_host_trees.spec import read_spec
from pie_host_trees.spec.limits import MAX_DEPTH, MAX_KEYS, MAX_NODES

A, B = act("A"), act("B")


def test_a_tree_that_is_stopped_between_two_runs_starts_again():
    run = Driver(A)
    run.finish("A")
    run.tree.stop()
    assert run.engine.due is None
    run.tree.start()
    run.tree.start()
    assert run.log() == "+A +A"


def test_a_late_result_is_ignored():
    run = Driver(group("selector", when("k", "self", A), B), {"k": True})
    run.update(k=False)
    assert not run.finish("A", updates={"late": 1})
    assert (run.log(), run.result, run.board.get("late")) == ("+A -A +B", None, None)


def test_a_tree_whose_conditions_are_all_false_sleeps_until_one_of_their_keys_changes():
    run = Driver(group("selector", when("a", "none", A), when("b", "none", B)))
    run.board.write({"other": 1})
    assert run.engine.due is None
    run.update(b=True)
    assert run.log() == "+B"


def test_instant_nodes_and_blackboard_feedback_take_one_turn_an_update():
    def flip(start):
        return ActionOutcome(True, updates={"k": not board.get("k")})

    board = Blackboard()
    branch = group("sequence", A, {"type": "wait_until_stopped"})
    run = Driver(group("selector", when("k", "immediate_restart", branch), branch), board=board, instant={"A": flip})
    spinner = Driver(over("repeat", over("repeat", A)), instant={"A": True})
    for _ in range(5):
        run.update()
        spinner.update()
    assert len(run.started) == len(spinner.started) == 6


def test_the_deepest_and_widest_tree_fits_the_stack():
    root = group("sequence", A, *[{"type": "succeed"}] * (MAX_NODES - MAX_DEPTH))
    for _ in range(MAX_DEPTH - 2):
        root = over("succeeder", root)
    run = Driver(root)
    run.finish("A")
    assert run.result is True


def test_a_pause_holds_timers_and_changes_and_restarts_long_actions():
    wait = {"type": "wait", "seconds": 2, "randomVariation": 0}
    run = Driver(group("parallel", A, group("sequence", wait, B), over("wait_for_condition", act("C"), key="k")))
    run.update(1)
    run.tree.pause()
    run.update(100, k=True)
    assert (run.log(), run.engine.due, run.tree.state) == ("+A -A", None, State.PAUSED)
    run.tree.resume()
    run.update(0.9)
    assert run.log() == "+A +C"
    run.update(0.1)
    assert run.log() == "+B"


def test_an_instant_action_on_its_way_at_a_pause_is_not_done_twice():
    run = Driver(group("sequence", A, B))
    run.tree.pause(is_long=lambda start: False)
    run.finish("A", updates={"shots": 1})
    assert (run.log(), run.board.own()) == ("+A", {})
    run.tree.resume()
    assert (run.log(), run.board.own()) == ("+B", {"shots": 1})


def test_status_gives_the_active_path_counters_and_reasons():
    run = Driver(group("selector", when("k", "immediate_restart", A), over("repeat", B), name="guard"))
    run.finish("B", result=5, event_type="step", event={"n": 1})
    run.update(2)
    run.update(2, k=True)
    tree = run.tree
    assert [node.label for node in tree.active_nodes()] == ["guard", "condition k == true", "action A"]
    assert (tree.running_actions(), tree.tick_count, tree.actions_per_second) == (["A"], 2, 0.75)
    counters = tree.counters
    assert (counters.last_action, counters.last_action_result, counters.last_event_type) == ("B", 5, "step")
    assert "4.00 action B stopped: now so: k == true" in map(str, tree.steps())


def test_the_trace_and_the_heap_stay_bounded():
    engine = TreeEngine(lambda: 0.0)
    keeper = Tree(engine, "first", read_spec({"type": "wait", "seconds": 1}), Blackboard())
    keeper.start()
    tree = Tree(engine, "t", read_spec(over("time_max", {"type": "succeed"}, seconds=99)), Blackboard())
    tree.start()
    for _ in range(500):
        engine.update()
    assert len(tree.steps()) == MAX_TRACE_LENGTH
    assert len(engine.schedule._heap) < 100


def test_a_key_is_written_where_it_is_read_from_and_removed_there():
    shared = Blackboard({"both": 1, "theirs": 1})
    own = Blackboard({"both": 1}, parent=shared)
    own.write({"both": 2, "theirs": 2, "new": 2})
    assert (shared.own(), own.own()) == ({"both": 1, "theirs": 2}, {"both": 2, "new": 2})
    own.write({"both": None, "theirs": None})
    assert own.visible() == {"both": 1, "new": 2}


def test_only_a_real_change_is_heard():
    board, heard = Blackboard({"n": 1}), []
    board.on_change = lambda key, value: heard.append(value)
    for value in 1, 1.0, True, True, None, None:
        board.write({"n": value})
    assert heard == [True, None]


@pytest.mark.parametrize("bad", [{"b": float("nan")}, {"b": b"x"}, {"": 1}, {str(n): n for n in range(MAX_KEYS)}])
def test_a_refused_write_changes_nothing(bad):
    board = Blackboard()
    with pytest.raises(PieError):
        board.write({"a": 1} | bad)
    assert board.own() == {}
