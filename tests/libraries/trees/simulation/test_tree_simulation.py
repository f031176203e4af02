import json
import re
from pathlib import Path

import pytest

from libraries.trees.engine.tree_driver import act, group, over
from pie_contracts import PieError
from pie_contracts.workers.tree_simulation import SimulateTree
from pie_host_trees.simulation import run, trace_summary

A = act("A")


def simulate(root, **arguments):
    return run.Simulation(SimulateTree.model_validate({"root": root, **arguments})).run()


def test_the_manuals_example_gives_the_manuals_trace():
    manual = (Path(__file__).parents[4] / "docs/reference/tree-specs.md").read_text()
    root, arguments = map(json.loads, re.findall(r"```json\n(.*?)```", manual, re.DOTALL))
    result = simulate(root, **arguments)
    assert result.trace == re.search(r"```text\n(.*?)```", manual, re.DOTALL)[1].splitlines()
    assert [branch.wire() for branch in result.never_reached] == [
        {"path": "root.children[0].child", "label": "action flee"}
    ]
    assert (result.blackboard, result.active) == ({"hp": 100, "seen": False}, ["selector", "repeat", "action patrol"])


def test_scripted_runs_come_in_turn_and_the_last_repeats():
    runs = [{"success": False, "error": "jammed"}, {"seconds": 1, "result": 7, "blackboardUpdates": {"done": True}}]
    result = simulate(act("A", resultKey="n"), seconds=2.5, actions={"A": runs})
    assert "A error (jammed); A failed" in result.trace[0]
    assert (result.action_starts, result.blackboard, result.notes) == ({"A": 4}, {"done": True, "n": 7}, [])


def test_frames_that_say_the_same_are_one_line_and_unscripted_actions_are_named():
    result = simulate(A, seconds=1)
    assert result.trace[1:] == ["0.02 to 1.00, 60 times: A started; A succeeded"]
    assert result.notes == ["With no script, these succeeded at once: A."]


def test_the_seed_decides_what_is_random():
    root = group("random_selector", A, act("B"), act("C"))
    first, again, other = (simulate(root, seconds=0.5, seed=seed).trace for seed in (1, 1, 2))
    assert first == again != other


def test_waiting_is_free_and_work_and_trace_are_bounded(monkeypatch):
    monkeypatch.setattr(run, "MAX_STEPS", 10_000)
    assert simulate(over("repeat", A, intervalSeconds=60), seconds=3600).action_starts == {"A": 61}
    result = simulate(group("random_sequence", A, act("B"), act("C")), seconds=3600)
    assert result.seconds < 60
    assert sum(map(len, result.trace)) < trace_summary.MAX_CHARACTERS * 1.2
    assert "ended early" in result.notes[0]
    assert "trace was cut" in result.notes[1]


def test_a_script_for_an_action_that_the_tree_lacks_is_refused():
    with pytest.raises(PieError, match='Did you mean "patrol"'):
        simulate(act("patrol"), actions={"patroll": {}})
