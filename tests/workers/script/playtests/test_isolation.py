"""Whatever a game's code does, it ends at most that copy, is named, and leaves the level and the host as they were."""

import psutil
import pytest

from pie_contracts import PieError
from rig import next_event

pytestmark = pytest.mark.heavy

NATIVE_HANG = "Array.prototype.indexOf.call({ length: 2 ** 53 - 1 }, 1);"
ABORT = '"x".repeat(2 ** 28).split("");'
STEADY = "function game_update(api) { api.log(api.frame); }"


@pytest.fixture(autouse=True)
def unharmed(game):
    def state():
        workers = {each["name"]: each["restarts"] for each in game.call("worker_list")["workers"]}
        return workers, game.call("world_info", {"hash": True})["stateHash"]

    game.call("mod_perf", {"updateMs": 300})
    before = state()
    yield
    assert state() == before


def play(game):
    """Its process."""
    game.call("play_start", {"paused": True})
    [pid] = [each["pid"] for each in game.call("worker_list")["games"] if each["world"] == "play"]
    return psutil.Process(pid)


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ("for (;;);", "STEP_TIMEOUT"),
        ("await 0; for (;;);", "STEP_TIMEOUT"),
        ("for (;;) await 0;", "STEP_TIMEOUT"),
        ('/(a+)+$/.test("a".repeat(60) + "b");', "STEP_TIMEOUT"),
        ("await 0; for (;;) kept.push(new Array(1e6).fill(1.5));", "SCRIPT_MEMORY"),
        ("for (;;) kept.push(new Uint8Array(1e7).fill(1));", "SCRIPT_MEMORY"),
        ("kept.push(new Uint8Array(2e7).fill(1));", "SCRIPT_MEMORY"),
    ],
)
def test_a_loop_or_a_leak_fails_only_its_mod(game, body, code):
    game.call("mod_perf", {"updateMs": 300 if code == "STEP_TIMEOUT" else 60_000})
    game.mod(f"const kept = []; async function game_update() {{ {body} }}", "bad")
    game.mod(STEADY, "steady")
    play(game)
    game.call("play_step", {"frames": 60})
    bad, steady = game.call("mod_list")["mods"]
    game.call("play_stop")
    assert (bad["state"], bad["failure"]["error"]["code"]) == ("failed", code)
    assert (steady["state"], steady["logs"][-1]) == ("running", "60")


CHURN = "let kept; function game_update() { kept = new Float32Array(2e6).fill(1); }"
HOLD = "const kept = []; function game_update() { if (kept.length < 20) kept.push(new Uint8Array(2e7).fill(1)); }"
LEAK = "const kept = []; function game_update() { kept.push(new Uint8Array(2e6).fill(1)); }"


@pytest.mark.parametrize(("other", "state"), [(CHURN, "running"), (HOLD, "running"), (LEAK, "failed")])
def test_a_mod_answers_only_for_the_memory_that_it_keeps(game, other, state):
    game.call("mod_perf", {"updateMs": 60_000})
    for name, source in {"a": CHURN, "b": other, "c": CHURN}.items():
        game.mod(source, name)
    play(game)
    game.call("play_step", {"frames": 360})
    states = [each["state"] for each in game.call("mod_list")["mods"]]
    game.call("play_stop")
    assert states == ["running", state, "running"]


@pytest.mark.parametrize("body", [NATIVE_HANG, ABORT])
def test_a_mod_that_takes_its_process_down_ends_play_and_is_named(game, body):
    game.call("mod_perf", {"updateMs": 300 if body == NATIVE_HANG else 60_000})
    game.mod(f"function game_update(api) {{ if (api.frame === 5) {{ {body} }} }}", "bad")
    game.mod(STEADY, "steady")
    events, process = game.portal.call(game.host.client.events), play(game)
    with pytest.raises(PieError, match='the mod "bad"') as raised:
        game.call("play_step", {"frames": 10})
    assert raised.value.code == "WORLD_ENDED"
    failure = game.portal.call(next_event, events, "mod_failed").data
    assert (failure["name"], failure["phase"], failure["frame"]) == ("bad", "update", 5)
    with pytest.raises(PieError, match='the mod "bad"'):
        game.call("mod_list")
    process.wait(30)
    assert play(game).is_running()
    game.call("play_stop")


def test_a_mod_that_takes_its_process_down_fails_a_playtest(game):
    game.mod(f"function game_update(api) {{ if (api.frame === 2) {NATIVE_HANG} }}", "bad")
    failure = game.failure()
    assert (failure["code"], failure["frame"]) == ("MOD_FAILED", 2)
    assert '"bad"' in failure["message"]


def test_a_playtest_that_takes_its_process_down_fails_and_play_goes_on(game):
    game.mod(STEADY)
    play(game)
    assert game.failure(ABORT)["code"] in ("SCRIPT_CRASHED", "STEP_TIMEOUT")
    assert game.call("play_step")["frame"] == 1
    game.call("play_stop")


def test_a_game_answers_and_stops_while_a_mod_spins(game):
    game.call("mod_perf", {"updateMs": 4000})
    game.mod("function game_update(api) { for (;;); }")
    game.call("play_start")
    assert game.call("mod_list")["mods"][0]["state"] == "running"
    assert game.call("scene_query", {"name": "Box", "world": "play"})["total"] == 1
    game.call("play_stop")


def test_a_game_whose_process_is_killed_ends_with_a_notice(game):
    events = game.portal.call(game.host.client.events)
    play(game).kill()
    game.portal.call(next_event, events, "notice", lambda data: '"play" has ended' in data["message"])
    with pytest.raises(PieError, match="has ended: its process"):
        game.call("play_step")


def test_a_game_whose_process_stands_still_is_ended(game):
    play(game).suspend()
    with pytest.raises(PieError, match="stood still"):
        game.call("play_step")


def test_a_mod_is_not_blamed_for_a_process_that_is_killed_from_outside(game):
    game.call("mod_perf", {"updateMs": 60_000})
    game.mod("function game_update() { for (;;); }")
    process, events = play(game), game.portal.call(game.host.client.events)
    game.call("play_start")
    while not game.call("world_info", {"world": "play"})["frame"]:
        pass
    process.kill()
    notice = game.portal.call(next_event, events, "notice", lambda data: '"play" has ended' in data["message"])
    assert 'while the mod "m" was running' in notice.data["message"]


def test_a_process_is_used_again_and_keeps_nothing_of_its_last_game(game):
    game.mod("function game_init(api) { api.log(globalThis.left ?? 'nothing'); globalThis.left = 'something'; }")
    pids = [play(game).pid for _ in range(6)]
    assert len(set(pids)) < 6
    assert game.call("mod_list")["mods"][0]["logs"] == ["nothing"]
    game.call("play_stop")
