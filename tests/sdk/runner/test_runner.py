import subprocess
import sys
import threading

import pytest

from game_loop import ask_host, finish, game, kill_kernel, play_until, record, shared_host, vowels
from pie_contracts import PieError, Risk
from pie_contracts.agent.characters import LegalAction
from pie_contracts.workers.voice import Pcm
from pie_host_project.discovery import running_hosts
from pie_sdk import GameCall, Runner, tool
from pie_sdk.testing import ScriptedModel
from rig import calls, offered, processes_of
from workers.voice.voice_rig import SpeechServer, use_server

pytestmark = pytest.mark.heavy

SKILL = "---\nname: manners\ndescription: How to greet.\n---\nAlways bow first.\n"


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    with shared_host(tmp_path_factory.mktemp("stage")) as stage:
        yield stage


@pytest.fixture
def model(stage):
    stage[1].requests.clear()
    stage[1].hung_up.clear()
    return stage[1]


@pytest.fixture
def runner(stage, model):
    with Runner(stage[0] / "game", stage[0] / "state") as runner:
        runner.set_config(provider="custom", model="alpha", base_url=model.base_url, api_key="not-a-key")
        yield runner


def test_a_turn_reaches_the_game_on_its_own_thread(runner, model):
    heard, ran = record(runner), []

    @runner.add_tool
    def open_door(number: int, call: GameCall):
        """Open a door."""
        ran.append((number, call.conversation, threading.current_thread()))
        return {"summary": f"Door {number} is open."}

    @runner.add_tool
    def jam():
        """Fail."""
        raise ValueError("stuck")

    runner.on_delta(lambda _: 1 / 0)
    model.play([calls("open_door", number="3"), calls("jam"), {"thinking": "Hidden", "text": "It is open. " * 20}])
    turn = finish(heard, runner.send("Secret rules. Open it", display_content="Open it", client_turn_id="t1"), runner)

    assert (turn.client_turn_id, turn.outcome, runner.busy, runner.title) == ("t1", "completed", False, "Open it")
    assert ran == [(3, runner, threading.current_thread())]
    assert ["".join(heard["delta"])] == heard["message"] == ["It is open. " * 20]
    assert [item.tool_name for item in heard["tool_start"]] == ["open_door", "jam"]
    assert [(item.status, item.summary) for item in heard["tool_end"]] == [
        ("succeeded", "Door 3 is open."),
        ("failed", "jam"),
    ]
    assert offered(model.requests[0]) == {"open_door", "jam", "ask_user_multi", "roll"}
    assert not any(word in repr(heard) for word in ("Hidden", "Secret"))
    assert heard["error"] == []


def test_the_host_knows_that_a_game_is_running(stage, runner):
    runner.new_session()
    play_until(lambda: runner.session_id, runner)
    assert ask_host(stage[0], "health")["runtimeActive"]


def test_a_skill_that_the_game_installs_is_in_the_next_prompt(runner, model):
    runner.install_skill("manners", SKILL)
    model.play([{"text": "Hello."}])
    finish(record(runner), runner.send("Hello"), runner)
    assert "Always bow first." in model.requests[0]["messages"][0]["content"]


def test_a_message_that_the_host_refuses_ends_as_a_failed_turn(runner):
    heard = record(runner)
    refused = finish(heard, runner.send("  "), runner)
    assert (refused.outcome, [error.code for error in heard["error"]]) == ("failed", ["INVALID_ARGUMENTS"])


def test_a_turn_id_that_is_sent_again_starts_no_turn(runner, model):
    model.play([{"text": "Once."}])
    finish(record(runner), runner.send("Go", client_turn_id="t1"), runner)
    runner.send("Again", client_turn_id="t1")
    play_until(lambda: not runner.busy, runner)
    assert len(model.requests) == 1


def test_a_games_reads_begin_together_and_its_actions_keep_their_order(runner, model):
    heard, ran, steps = record(runner), [], []

    @runner.add_tool
    @tool(read_only=True)
    def peer_at(place: str):
        """Look."""
        ran.append("look")
        return place

    @runner.add_tool
    def stroll(place: str, pace: str = "slow"):
        """Walk."""
        ran.append(f"{place} {pace}")

    runner.on_tool_start(lambda _: steps.append("+"))
    runner.on_tool_end(lambda _: steps.append("-"))
    asked = [("peer_at", {"place": "a"}), ("peer_at", {"place": "b"})]
    asked += [("stroll", {"place": "c", "pace": None}), ("stroll", {"place": "d"})]
    model.play([{"tool_calls": [{"name": name, "arguments": each} for name, each in asked]}, {"text": "Done."}])
    finish(heard, runner.send("Go"), runner)
    assert (ran, "".join(steps)) == (["look", "look", "c slow", "d slow"], "++--+-+-")
    assert [item.result_text for item in heard["tool_end"][:2]] == ["a", "b"]


def test_a_saved_position_is_resumed_and_only_the_latest_request_binds(runner, model):
    heard = record(runner)
    model.play([{"text": "One."}, {"text": "Two."}, {"text": "Three."}])
    finish(heard, runner.send("First"), runner)
    saved, items = (runner.session_id, runner.position), runner.items
    finish(heard, runner.send("Second"), runner)

    runner.new_session("dropped")
    runner.resume(*saved, request_id="load")
    play_until(lambda: len(heard["binding"]) == 2, runner)
    dropped, loaded = heard["binding"]
    assert (dropped.request_id, dropped.error.code) == ("dropped", "SUPERSEDED")
    assert (loaded.request_id, loaded.session_id, loaded.error) == ("load", saved[0], None)
    assert runner.items == items == heard["snapshot"][-1].items
    finish(heard, runner.send("Third"), runner)
    assert "First" in str(model.requests[2])
    assert "Second" not in str(model.requests[2])


def test_a_resume_that_fails_leaves_the_conversation_with_no_session(runner):
    heard = record(runner)
    runner.new_session()
    play_until(lambda: heard["binding"], runner)
    runner.resume("no-such-session")
    [failed] = play_until(lambda: heard["binding"][1:], runner)
    assert (failed.error.code, runner.session_id) == ("SESSION_NOT_FOUND", None)


def test_a_session_has_one_conversation_at_a_time(runner, model):
    model.play([{"text": "One."}])
    finish(record(runner), runner.send("First"), runner)
    saved, items = (runner.session_id, runner.position), runner.items
    runner.new_session()
    old, new = runner.character("old"), runner.character("new")
    of_old, of_new = record(old), record(new)
    model.play([{"text": "On and on", "hang": True}])
    old.resume(saved[0])
    old.send("Talk")
    play_until(lambda: of_old["delta"], runner)
    new.resume(*saved)
    assert play_until(lambda: of_new["binding"], runner)[0].error.code == "SESSION_LOCKED"
    old.close()
    new.resume(*saved)
    assert play_until(lambda: of_new["binding"][1:], runner)[0].error is None
    assert new.items == items


class Person:
    def __init__(self, name, walked):
        self.name, self.walked = name, walked

    def walk(self, to: str):
        """Walk somewhere."""
        self.walked.append((self.name, to))


def sleep():
    """Go to bed."""


@pytest.fixture
def walked():
    return []


@pytest.fixture
def guard(runner, walked):
    return runner.character("guard", "You guard the gate.", [Person("guard", walked).walk, sleep])


@pytest.fixture
def cook(runner, walked):
    return runner.character("cook", "You cook.", [Person("cook", walked).walk])


def test_a_character_has_its_own_persona_context_and_tools(runner, model, guard, cook, walked):
    heard = record(cook)
    model.play([calls("walk", to="pantry"), {"text": "There."}])
    cook.add_context("The soup is cold.")
    finish(heard, cook.send("Go"), runner)
    assert all(text in str(model.requests[0]) for text in ("You cook.", "The soup is cold."))
    assert offered(model.requests[0]) == {"walk"}
    assert "soup" not in repr(heard)
    assert walked == [("cook", "pantry")]


def test_a_character_makes_one_of_the_legal_choices(runner, model, guard, cook, walked):
    model.play([calls("walk", to="gate")])
    legal = [LegalAction(tool="walk", values={"to": ["gate", "tower"]}), sleep]
    turn = finish(record(guard), guard.send("Your move", choose=legal), runner)
    assert (turn.outcome, turn.choice.arguments) == ("completed", {"to": "gate"})
    assert walked == [("guard", "gate")]


def test_the_main_conversation_has_none_of_its_characters_tools(runner, model, guard, cook):
    model.play([{"text": "Nothing."}])
    finish(record(runner), runner.send("What have you?"), runner)
    assert offered(model.requests[-1]) == {"ask_user_multi", "roll"}


def test_a_removed_tool_is_no_longer_offered(runner, model, guard, cook):
    heard = record(guard)
    model.play([{"text": "Standing.", "times": 2}])
    finish(heard, guard.send("Well?"), runner)
    guard.remove_tool("walk")
    finish(heard, guard.send("And now?"), runner)
    assert offered(model.requests[-1]) == {"sleep"}


def test_a_closed_character_takes_no_message(guard):
    guard.close()
    with pytest.raises(RuntimeError, match="closed"):
        guard.send("Hello?")


def test_a_tool_may_change_its_own_conversation_and_abort_its_turn(runner, model, cook):
    heard = record(cook)

    @cook.add_tool
    def taste():
        """Taste the soup."""
        cook.add_tool(sleep)
        cook.add_context("It needs salt.")

    cook.add_tool(tool(name="leave", description="Go home.")(lambda: cook.abort()))
    model.play([calls("taste"), calls("leave"), {"text": "Going", "hang": True}])
    assert finish(heard, cook.send("Well?"), runner).outcome == "aborted"
    assert "sleep" in offered(model.requests[-1]) and "It needs salt." in str(model.requests[-1])
    assert heard["tool_end"][-1].status == "succeeded"


def test_a_characters_tools_must_be_a_list(runner):
    with pytest.raises(TypeError, match="is a list"):
        runner.character("clerk", tools="ask_user_multi")


def test_a_tools_name_that_gives_a_character_nothing_is_logged(runner, model, caplog):
    model.play([{"text": "Next."}] * 2)  # The aborted request of an earlier test may yet arrive, and take one.
    clerk = runner.character("clerk", tools=["ask_user_mutli", "read_file"])
    finish(record(clerk), clerk.send("Hello"), runner)
    warnings = 'Did you mean "ask_user_multi"?', '"read_file", and its role does not'
    play_until(lambda: all(warning in caplog.text for warning in warnings))


def test_two_runners_keep_their_own_tools_of_one_name(stage, runner, model):
    rang = []
    with Runner(stage[0] / "game", stage[0] / "state") as other:
        for each in runner, other:
            each.add_tool(tool(name="ring", description="Ring.")(lambda call: rang.append(call.conversation)))
        names = []
        for each in runner, other:
            heard = record(each)
            model.play([{"text": "Ready."}])
            finish(heard, each.send("Ready?"), each)
            (name,) = offered(model.requests[-1]) - {"ask_user_multi", "roll"}
            names.append(name)
            model.play([calls(name), {"text": "Rung."}])
            finish(heard, each.send("Ring"), runner, other)
        assert rang == [runner, other]
        assert len(set(names)) == 2


def test_the_player_answers_questions_and_confirmations(runner, model):
    heard, burnt = record(runner, but=()), []
    runner.add_tool(tool(name="burn", description="Burn it.", risk=Risk.HIGH)(lambda: burnt.append(True)))

    @runner.on_attention
    def answer(attention):
        if attention.question:
            runner.answer(attention.attention_id, {"q1": "Red"})
        elif attention.confirmation:
            runner.confirm(attention.attention_id, True)

    model.play([calls("ask_user_multi", question="Which?", options=["Red", "Blue"]), calls("burn"), {"text": "Ash."}])
    finish(heard, runner.send("Go"), runner)
    assert "Red" in model.requests[1]["messages"][-1]["content"]
    assert burnt == [True]
    assert [each.outcome for each in heard["attention"]] == [None, "answered", None, "answered"]


def test_an_aborted_call_is_never_started_and_a_pause_hangs_up(runner, model):
    heard, fired = record(runner), []
    runner.add_tool(tool(name="fire", description="Fire.")(lambda: fired.append(True)))
    model.play([calls("fire")])
    turn_id = runner.send("Fire")
    play_until(lambda: runner._shared.tools._calls)  # The call has come, and the game has not polled.
    runner.abort()
    assert finish(heard, turn_id, runner).outcome == "aborted"
    assert fired == []

    model.play([{"text": "On and on", "hang": True}, {"text": "Back."}])
    turn_id = runner.send("Talk")
    play_until(lambda: heard["delta"], runner)
    runner.pause()
    held = runner.send("Held")
    runner.pause()
    assert finish(heard, turn_id, runner).outcome == "aborted"
    play_until(model.hung_up.is_set, runner)
    assert len(model.requests) == 2
    runner.unpause()
    assert finish(heard, held, runner).text == "Back."


def test_a_recording_becomes_a_turn_and_its_reply_is_spoken(stage, runner, model):
    heard = record(runner, but=())
    audio = vowels()
    model.play([{"text": "It is open. Come in."}])
    with SpeechServer() as server:
        use_server(stage[0] / "state", server)
        runner.speak_replies()
        runner.begin_recording(Pcm())
        runner.append_audio(bytes(len(audio)))
        runner.end_recording()
        assert [error.code for error in play_until(lambda: heard["error"], runner)] == ["SILENT_AUDIO"]

        runner.begin_recording(Pcm())
        runner.append_audio(audio)
        runner.end_recording(mode="raw", preserve_terms=["Zorblax"])
        play_until(lambda: heard["error"][1:] or heard["turn_finished"], runner)
        play_until(lambda: heard["error"][1:] or any(each.type == "end" for each in heard["speech"]), runner)
        assert [error.message for error in heard["error"][1:]] == []
    assert [each.polished_text for each in heard["transcript"]] == [runner.items[0].text] == [server.words]
    assert " ".join(each.text for each in heard["speech"] if each.audio) == "It is open. Come in."
    assert len(model.requests) == 1
    runner.new_session()
    play_until(lambda: heard["speech"][-1].type == "interrupted", runner)


def test_no_recording_is_left_open_and_each_voice_stops_by_itself(stage, runner):
    heard = record(runner)
    with SpeechServer() as server:
        use_server(stage[0] / "state", server)
        with Runner(stage[0] / "game", stage[0] / "state") as leaving:
            leaving.new_session()
            play_until(lambda: leaving.session_id, leaving)
            leaving.begin_recording(Pcm())
            for _ in range(10):
                leaving.append_audio(bytes(320))
        for wording in {"tone": "furious"}, {}, {}:
            runner.begin_recording(Pcm())
            runner.end_recording(**wording)
        runner.begin_recording(Pcm())
        runner.end_recording()
        runner.cancel_recording()
        runner.begin_recording(Pcm(), max_seconds=1)
        last = {"RECORDING_TIMED_OUT", "RECORDING_ALREADY_ACTIVE"}
        play_until(lambda: last & {error.code for error in heard["error"]}, runner)
        codes = {error.code for error in heard["error"]} - {"RECORDING_TOO_SHORT"}
        assert codes == {"INVALID_ARGUMENTS", "RECORDING_TIMED_OUT"}

        guard, cook = runner.character("guard"), runner.character("cook")
        of_guard, of_cook = record(guard, but=()), record(cook, but=())
        guard.speak("Halt.")
        play_until(lambda: of_guard["speech"], runner)
        server.flowing.clear()
        guard.speak("Who goes there?")
        cook.speak("Soup.")
        play_until(lambda: len(server.spoken) == 3, runner)
        guard.stop_speaking()
        play_until(lambda: of_guard["speech"][1:], runner)
        server.flowing.set()
        assert [each.text for each in play_until(lambda: of_cook["speech"], runner)] == ["Soup."]
        cook.close()
        play_until(lambda: of_cook["speech"][1:], runner)
    assert [each.type for each in of_guard["speech"] + of_cook["speech"]] == ["sentence", "interrupted"] * 2


def test_a_killed_kernel_loses_and_repeats_nothing(tmp_path):
    script = [{"text": "Half of a reply", "chunk_size": 4, "hang": True}, calls("wave"), {"text": "Waved."}]
    with ScriptedModel(script) as model, game(tmp_path, model, workers=["llm", "files"]) as runner:
        heard, waved = record(runner), []
        runner.add_tool(tool(name="wave", description="Wave.")(lambda: waved.append(True)))
        first = runner.send("One")
        play_until(lambda: heard["delta"], runner)
        kill_kernel(tmp_path, runner)
        second = runner.send("Two")
        finish(heard, second, runner)

        turns = [(each.client_turn_id, each.outcome, each.interrupted) for each in heard["turn_finished"]]
        assert turns == [(first, "aborted", True), (second, "completed", None)]
        assert (waved, len(model.requests), heard["error"]) == ([True], 3, [])
        assert model.headers[-1]["authorization"] == "Bearer not-a-key"
        assert offered(model.requests[-1]) == {"wave", "read_file", "list_dir"}  # A player's, with no pie.toml.
        assert [item.text for item in runner.items if item.kind == "user"] == ["One", "Two"]
        assert [item.wire() for item in runner.items] == (
            ask_host(tmp_path, "timeline_read", {"sessionId": runner.session_id})["changes"][0]["snapshot"]["items"]
        )


def test_a_host_ends_with_its_game_and_a_runner_that_had_found_it_starts_its_own(tmp_path):
    program = "import sys; from pie_sdk import Runner; Runner(*sys.argv[1:], workers=['llm']); sys.stdin.read()"
    command = [sys.executable, "-c", program, tmp_path / "game", tmp_path / "state"]
    with ScriptedModel([{"text": "Still here."}]) as model, subprocess.Popen(command, stdin=subprocess.PIPE) as first:
        (found,) = play_until(lambda: running_hosts(tmp_path / "state"))
        theirs = processes_of(tmp_path / "state")
        with game(tmp_path, model) as runner:
            heard = record(runner)
            runner.new_session()
            play_until(lambda: heard["binding"], runner)
            assert running_hosts(tmp_path / "state") == [found]
            first.kill()
            play_until(lambda: not set(theirs) & set(processes_of(tmp_path / "state")), runner)
            assert finish(heard, runner.send("Hello?"), runner).text == "Still here."
            assert (runner.session_id, heard["error"]) == (heard["binding"][0].session_id, [])


def test_a_host_that_cannot_start_says_why_and_a_wrong_tool_is_refused_at_once(tmp_path):
    (tmp_path / "pie.toml").write_text("workers = 3")
    with Runner(tmp_path, tmp_path / "state") as runner:
        heard = record(runner)
        (error,) = play_until(lambda: heard["error"], runner)
        assert isinstance(error, PieError)
        assert "pie.toml" in error.message
        turn_id = runner.send("Anyone?")
        runner.abort()
        assert finish(heard, turn_id, runner).outcome == "aborted"

        async def later(): ...

        with pytest.raises(TypeError, match="plain `def`"):
            runner.add_tool(later)
