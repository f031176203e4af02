"""The campaign's checker, on histories that are made up."""

import pytest

from faults.checker import View, check, check_games
from faults.history import Answer, Fault, PlayedGame, Request
from faults.plan import plan

UNKNOWN, FULL = "OUTCOME_UNKNOWN", "STORAGE_FAILED"
STEPS = [["object:a", "object:b"], ["line:c"]]
ALL = "object:a object:b line:c"
TURN = f"message:r reply:r {ALL}"


def request(*codes, name="script_run", id="r", steps=STEPS, takes_back=None, **facts):
    answers = [Answer(code=code, facts=facts) for code in codes]
    return Request(id=id, name=name, arguments={}, steps=steps, takes_back=takes_back, answers=answers)


def undo(code):
    return request(code, name="call_undo", id="u", steps=[], takes_back="r")


def view(marks, **fields):
    return View(name="live", marks={mark: marks.split().count(mark) for mark in marks.split()}, **fields)


def kinds(requests, *views, faults=()):
    return " ".join(sorted({violation.kind for violation in check(requests, list(faults), list(views))}))


@pytest.mark.parametrize(
    ("requests", "marks", "found"),
    [
        ([request(None)], ALL, ""),
        ([request(None)], "line:c", "lost"),
        ([request(None)], f"{ALL} line:c", "doubled"),
        ([request(None)], f"{ALL} line:z", "phantom"),
        ([request(FULL)], "", ""),
        ([request(FULL)], "line:c", "phantom"),
        ([request(UNKNOWN, FULL)], ALL, ""),
        ([request(UNKNOWN, None)], "", "lost"),
        ([request(UNKNOWN)], "", ""),
        ([request(UNKNOWN)], "object:a", "torn"),
        ([request(UNKNOWN)], f"{ALL} {ALL}", "doubled"),
        ([request("HUNG")], "", "hung"),
        ([request("INTERNAL")], "", "error"),
        ([request(None, status="failed", appliedCount=1)], "object:a object:b", ""),
        ([request(None, status="failed", appliedCount=1)], ALL, "phantom"),
        ([request(None, status="failed", appliedCount=1, executionStateUnknown=True)], ALL, ""),
        ([request(None), undo(None)], "", ""),
        ([request(None), undo(None)], ALL, "lost"),
        ([request(None), undo(FULL)], "", "lost"),
        ([request(None), undo(UNKNOWN)], "", ""),
        ([request(None), undo(UNKNOWN)], ALL, ""),
        ([request(None), undo(UNKNOWN)], "line:c", "torn"),
    ],
)
def test_a_write_is_held_against_its_marks(requests, marks, found):
    assert kinds(requests, view(marks)) == found


@pytest.mark.parametrize(
    ("marks", "results", "found"),
    [
        (TURN, [(0, None), (1, None)], ""),
        (f"{TURN} message:r", [(0, None), (1, None)], "doubled"),
        (f"reply:r {ALL}", [(0, None), (1, None)], "lost"),
        (f"message:r {ALL}", [(0, None), (1, None)], "lost"),
        (TURN, [(0, None), (1, "NOT_RUN")], "phantom"),
        (TURN, [(0, None), (1, None), (1, None)], "transcript"),
        (TURN.removesuffix("line:c"), [(0, None)], "lost transcript"),
    ],
)
def test_a_turn_is_held_against_its_session(marks, results, found):
    told = [(f"call_r_{step}_7", code) for step, code in results]
    seen = view(marks, tool_calls=["call_r_0_7", "call_r_1_7"], tool_results=told)
    assert kinds([request(None, name="chat_send", outcome="completed")], seen) == found


def test_the_views_must_agree_on_what_both_can_see():
    assert kinds([request(UNKNOWN)], view("line:c"), view("")) == "unsteady"
    assert kinds([request(UNKNOWN)], view("line:c"), view("", blind_to=["line"])) == ""


def test_half_of_the_faults_must_strike_a_write():
    hit, miss = (Fault(victim="scene", kind="kill", during=during) for during in (["r"], []))
    assert (kinds([], faults=[hit, miss]), kinds([], faults=[hit, miss, miss])) == ("", "aim")


def test_a_seed_gives_one_plan():
    assert plan(100, 1, []) == plan(100, 1, []) != plan(100, 2, [])


@pytest.mark.parametrize(
    ("levels", "named", "found"),
    [
        ("main main", "main", ""),
        ("two two", None, ""),
        ("main two", None, "misplaced"),
        ("two two", "main", "misplaced"),
    ],
)
def test_a_writes_objects_are_all_in_the_level_that_its_result_named(levels, named, found):
    where = dict(zip(STEPS[0], levels.split(), strict=True))
    assert kinds([request(None, level=named)], view(ALL, levels=where)) == found


@pytest.mark.parametrize(
    ("game", "fault", "expected"),
    [
        ({"kind": "play", "started": True, "code": "WORLD_ENDED"}, ("game", "kill"), []),
        ({"kind": "play", "started": True, "code": "WORLD_ENDED"}, ("scene", "pause"), ["disturbed"]),
        ({"kind": "play", "started": True, "code": "WORKER_UNAVAILABLE"}, ("script", "kill"), ["disturbed"]),
        ({"kind": "playtest", "code": UNKNOWN}, ("script", "kill"), []),
        ({"kind": "playtest", "code": "WORLD_ENDED"}, ("behavior_tree", "kill"), ["disturbed"]),
        ({"kind": "playtest", "code": "ASSERTION_FAILED"}, ("game", "kill"), ["error"]),
        ({"kind": "playtest", "code": "HUNG"}, ("kernel", "kill"), ["hung"]),
        ({"kind": "playtest", "started": True, "state_hash": "other"}, ("game", "pause"), ["diverged"]),
    ],
)
def test_a_game_may_only_end_with_what_it_runs_on(game, fault, expected):
    games = [PlayedGame(kind="playtest", started=True, state_hash="first"), PlayedGame(**game, faults={fault})]
    assert [violation.kind for violation in check_games(games)] == expected
