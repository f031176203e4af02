"""The C# Runner against a real host. Each test plays a scene of game/Scenes.cs, and judges what the game saw."""

import base64
import contextlib
import dataclasses
import inspect
import json
import select
import socket
import socketserver
import subprocess
import sys
import threading
from collections import defaultdict
from pathlib import Path

import psutil
import pytest
from pydantic.alias_generators import to_camel, to_pascal

from dotnet_rig import program
from game_loop import ask_host, play_until, shared_host, vowels
from pie_contracts.agent import characters, chat, questions, timeline
from pie_contracts.host import confirmations
from pie_contracts.workers import voice
from pie_host_project.discovery import running_hosts
from pie_sdk import Runner
from pie_sdk.runner import Binding
from pie_sdk.testing import ScriptedModel
from rig import calls, is_gone, offered, processes_of
from workers.voice.voice_rig import SpeechServer, use_server

pytestmark = pytest.mark.heavy


@contextlib.contextmanager
def started(scene, folder, model=None, **given):
    given = {
        "workspace": folder / "game",
        "state": folder / "state",
        "command": Path(sys.executable).with_name("piehost"),
        "workers": ["llm"],
        "model": model and model.base_url,
    } | given
    command = [*program(Path(__file__).parent / "game"), scene, json.dumps(given, default=str)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as process:
        try:
            yield process
        finally:
            process.kill()


def play(scene, folder, model=None, cues=None, **given):
    """What the game saw, by key. `cues` are what it may ask the test to do meanwhile."""
    with started(scene, folder, model, **given) as process:
        while "cue" in (said := json.loads(process.stdout.readline())):
            print(json.dumps(cues[said["cue"]](*said["arguments"])), file=process.stdin, flush=True)
        assert process.wait() == 0, said
    return defaultdict(list, said["seen"])


def column(records, *keys):
    return [record[keys[0]] if len(keys) == 1 else tuple(record[key] for key in keys) for record in records]


def the_host(folder):
    (instance,) = running_hosts(folder / "state")
    return instance


def address_of(folder):
    return f"ws://127.0.0.1:{the_host(folder).port}/ws"


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    with shared_host(tmp_path_factory.mktemp("stage")) as stage:
        yield stage


@pytest.fixture
def model(stage):
    stage[1].requests.clear()
    stage[1].hung_up.clear()
    return stage[1]


def test_a_turn_reaches_the_game_on_its_own_thread(stage, model):
    reply = "It is öpen 🚪. " * 20
    model.play([calls("open_door", number="3", at={"X": 1, "Y": 0.5}), calls("jam"), {"thinking": "Hm", "text": reply}])
    seen = play("Turn", *stage)

    assert column(seen["turn"], "Outcome", "Text") == [("Completed", reply), ("Failed", None)]
    assert (seen["turn"][0]["ClientTurnId"], seen["state"]) == ("t1", [[False, True, "Open it"]])
    assert (seen["ran"], seen["onGameThread"]) == ([[3, 1.5, "Quickly", "main"]], [True] * 3)
    assert ["".join(seen["delta"])] == seen["message"] == [reply]
    assert column(seen["toolStart"], "ToolName") == ["open_door", "jam"]
    assert column(seen["toolEnd"], "Status", "IsError") == [("Succeeded", False), ("Failed", True)]
    assert "Door 3 is open." in seen["toolEnd"][0]["ResultText"]
    assert "Secret" not in repr(seen)
    assert column(seen["error"], "Code") == ["INVALID_ARGUMENTS"]
    assert all(word in str(seen["log"]) for word in ("stuck", "careless"))

    request = model.requests[0]
    assert "Always bow first." in request["messages"][0]["content"]
    assert offered(request) == {"open_door", "jam", "ask_user_multi", "roll"}
    (schema,) = (each["function"]["parameters"] for each in request["tools"] if each["function"]["name"] == "open_door")
    assert schema["required"] == ["number", "at"]
    assert schema["properties"]["number"] == {"type": "integer", "description": "From 1."}
    assert schema["properties"]["pace"]["enum"] == ["Slowly", "Quickly"]


def test_a_saved_position_is_resumed_and_only_the_latest_request_binds(stage, model):
    model.play([{"text": "One."}, {"text": "Two."}, {"text": "Three."}])
    seen = play("Bindings", *stage)

    ((saved, afterwards),) = seen["sessions"]
    assert [
        (each["RequestId"], each["SessionId"], each["Error"] and each["Error"]["Code"]) for each in seen["binding"]
    ] == [
        ("dropped", None, "SUPERSEDED"),
        ("load", saved, None),
        ("lost", None, "SESSION_NOT_FOUND"),
    ]
    assert afterwards is None
    assert [each["Error"] and each["Error"]["Code"] for each in seen["new.binding"]] == ["SESSION_LOCKED", None]
    assert seen["items"][0] == seen["items"][1] == seen["snapshot"][-1]["Items"]
    assert column(seen["items"][0], "Kind", "Text") == [("User", "First"), ("Assistant", "One.")]
    assert "First" in str(model.requests[2])
    assert "Second" not in str(model.requests[2])


def test_characters_and_other_runners_have_their_own_personas_tools_and_choices(stage, model):
    done = {"text": "Done."}
    walks = [calls("walk", to="pantry"), done, calls("walk", to="gate"), done, calls("walk_2", to="road"), done]
    model.play([*walks, done, calls("taste"), calls("leave")])
    seen = play("Characters", *stage)

    assert seen["ran"] == ["cook pantry", "guard gate", "stranger road"]
    assert all(text in str(model.requests[0]) for text in ("You cook.", "The soup is cold."))
    assert [offered(model.requests[at]) for at in (0, 2, 3, 4)] == [
        {"walk", "ask_user_multi"},
        {"walk", "sleep"},
        {"sleep"},
        {"walk_2", "ask_user_multi", "roll"},
    ]
    assert offered(model.requests[8]) >= {"sleep"}
    assert all(text in str(model.requests[8]) for text in ("It needs salt.", "You frown."))
    assert column(seen["clerk.turn"], "Outcome") == ["Completed", "Aborted"]
    assert any('Did you mean "ask_user_multi"?' in line for line in seen["log"])
    assert '["gate", "tower"]' in json.dumps(model.requests[2]["tools"])
    assert seen["guard.turn"][0]["Choice"] == {"Tool": "walk", "Arguments": {"to": "gate"}, "Result": None}
    assert [(each["Code"], each["Details"]["character"]) for each in seen["error"]] == [("INVALID_ARGUMENTS", "cook")]
    assert seen["thrown"] == ['The conversation "guard" has been closed. Make a new one.']


def test_the_player_answers_questions_and_confirmations(stage, model):
    question = calls("ask_user_multi", question="Which?", options=["Red", "Blue"])
    model.play([question, calls("burn"), calls("burn"), {"text": "Ash."}])
    seen = play("Attention", *stage)

    assert "Blue" in model.requests[1]["messages"][-1]["content"]
    assert (seen["ran"], column(seen["toolEnd"], "IsError")) == (["burn"], [False, True, False])
    assert column(seen["attention"], "Outcome") == [None, "Answered"] * 3
    assert seen["attention"][0]["Question"]["Questions"][0]["Text"] == "Which?"
    assert column([seen["attention"][2]["Confirmation"]], "Name", "Risk") == [("burn", "High")]


def test_an_aborted_call_is_never_started_and_a_pause_hangs_up_without_a_poll(stage, model):
    def called(session):
        play_until(lambda: "'fire'" in str(ask_host(stage[0], "timeline_read", {"sessionId": session})))

    model.play([calls("fire"), {"text": "On and on", "hang": True}, {"text": "Back."}])
    cues = {"called": called, "hung_up": lambda: play_until(model.hung_up.is_set), "requests": model.requests.__len__}
    seen = play("Pause", *stage, cues)

    assert column(seen["turn"], "Outcome") == ["Aborted", "Aborted", "Completed"]
    assert (seen["ran"], seen["requests"], seen["error"]) == ([], [2], [])


def test_a_streamed_recording_becomes_a_turn_and_its_reply_is_spoken(stage, model, tmp_path):
    (audio := tmp_path / "audio").write_bytes(vowels())
    token = ask_host(stage[0], "token_create", {"role": "player"})["token"]
    model.play([{"text": "It is open. Come in."}])
    with SpeechServer() as server:
        use_server(stage[0] / "state", server)
        cues = {
            "hold": lambda: server.flowing.clear() or server.spoken.clear(),
            "held": lambda: play_until(lambda: len(server.spoken) == 2),
            "flow": server.flowing.set,
        }
        seen = play("Voice", *stage, cues, audio=audio, address=address_of(stage[0]), token=token)

    assert column(seen["error"], "Code") == ["SILENT_AUDIO"]
    assert column(seen["transcript"], "PolishedText", "Seconds") == [(server.words, 1.5)]
    assert b"Zorblax" in server.uploads[0]["prompt"]
    assert (seen["item"][0]["Text"], len(model.requests)) == (server.words, 1)
    sentences = [each for each in seen["speech"] if each["Type"] == "Sentence"]
    assert " ".join(column(sentences, "Text")) == "It is open. Come in. Goodbye."
    assert base64.b64decode(sentences[0]["Audio"]).startswith(b"RIFF")
    assert seen["speech"][-1]["Type"] == "Interrupted"
    assert set(column(seen["guard.error"], "Code")) - {"RECORDING_TOO_SHORT"} == {"INVALID_ARGUMENTS", "SILENT_AUDIO"}
    assert column(seen["player.error"], "Code") == ["RECORDING_TIMED_OUT"]
    assert seen["voices"] == ["guard Halt.", "guard Interrupted", "cook Soup.", "cook Interrupted"]


def test_a_player_with_a_token_chats_and_is_told_by_name_what_needs_the_owner(stage, model):
    token = ask_host(stage[0], "token_create", {"role": "player", "user": "ada"})["token"]
    model.play([{"text": "Hello, Ada."}, calls("ask_user_multi", question="Which?"), {"text": "Red it is."}])
    seen = play("Remote", *stage, address=address_of(stage[0]), token=token)

    assert seen["message"] == ["Hello, Ada.", "Red it is."]
    assert "Red" in model.requests[2]["messages"][-1]["content"]
    assert seen["error"][0]["Code"] in ("UNAUTHORIZED", "HOST_UNAVAILABLE")
    assert [each["Message"].split()[0] for each in seen["error"] if each["Code"] == "FORBIDDEN"] == [
        *("SetConfig", "InstallSkill", "AddTool", "AddContext", "SetPersona", "Speak", "BeginRecording")
    ]


class BadNetwork(socketserver.ThreadingTCPServer):
    """It carries connections to the host. Those that are open can be made to lose its answers, and then be cut."""

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), None)
        self._port, self._open, self._muted = port, [], []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def finish_request(self, near, _address):
        self._open.append(near)
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", self._port)) as far:
            while data := (source := select.select([near, far], [], [])[0][0]).recv(65536):
                if source is near or near not in self._muted:
                    (far if source is near else near).sendall(data)

    def mute(self):
        self._muted = list(self._open)

    def cut(self):
        for near in self._muted:
            with contextlib.suppress(OSError):
                near.shutdown(socket.SHUT_RDWR)

    def server_close(self):
        self.shutdown()
        super().server_close()


def test_a_send_whose_answer_was_lost_is_one_turn(stage, model):
    token = ask_host(stage[0], "token_create", {"role": "player"})["token"]
    model.play([{"text": "Once."}, {"text": "Next."}])
    with BadNetwork(the_host(stage[0]).port) as network:
        cues = {"mute": network.mute, "cut": lambda: play_until(lambda: model.requests) and network.cut()}
        seen = play("LostAnswer", *stage, cues, address=f"ws://127.0.0.1:{network.server_address[1]}/ws", token=token)

    assert column(seen["turn"], "ClientTurnId", "Text") == [("unanswered", "Once."), ("next", "Next.")]
    assert (seen["message"], len(model.requests)) == (["Once.", "Next."], 2)


def test_a_killed_kernel_loses_and_repeats_nothing(tmp_path):
    (tmp_path / "the real game").mkdir()
    (tmp_path / "game").symlink_to("the real game")
    kernel = []

    def freeze():
        kernel.append(psutil.Process(the_host(tmp_path).pid))
        kernel[0].suspend()
        play_until(lambda: kernel[0].status() == psutil.STATUS_STOPPED)

    script = [{"text": "Half of a reply", "chunk_size": 4, "hang": True}, calls("wave"), {"text": "Waved."}]
    with ScriptedModel(script) as model:
        cues = {"freeze_kernel": freeze, "kill_kernel": lambda: kernel[0].kill()}
        seen = play("Restart", tmp_path, model, cues, workers=["llm", "files"])

    turns = column(seen["turn"], "ClientTurnId", "Outcome", "Interrupted")
    assert turns == [("first", "Aborted", True), ("second", "Completed", False)]
    assert (seen["ran"], len(model.requests), seen["error"]) == (["wave"], 3, [])
    assert model.headers[-1]["authorization"] == "Bearer not-a-key"
    assert offered(model.requests[-1]) == {"wave", "read_file", "list_dir"}  # A player's, with no pie.toml.
    assert [item["Text"] for item in seen["items"][0] if item["Kind"] == "User"] == ["One", "Two"]
    assert processes_of(tmp_path / "state") == []


def test_a_host_ends_with_its_killed_game_and_a_runner_that_had_found_it_starts_its_own(tmp_path):
    with ScriptedModel([{"text": "Still here."}]) as model, started("Linger", tmp_path, model) as first:
        assert json.loads(first.stdout.readline())["cue"] == "connected"
        assert ask_host(tmp_path, "health")["runtimeActive"]
        theirs = psutil.Process(first.pid).children(recursive=True)
        assert the_host(tmp_path).pid in [each.pid for each in theirs]

        def kill():
            first.kill()
            play_until(lambda: all(is_gone(each.pid) for each in theirs))

        seen = play("Orphan", tmp_path, model, {"end_host": kill})

    assert column(seen["turn"], "Text", "SessionId") == [("Still here.", seen["binding"][0]["SessionId"])]
    assert (seen["error"], processes_of(tmp_path / "state")) == ([], [])


def test_a_runner_starts_its_next_host_where_its_workspace_has_been_renamed_to(tmp_path):
    (moved := tmp_path / "moved").mkdir()
    (moved / "state").symlink_to(tmp_path / "state")

    def rename_and_stop():
        (gateway,) = (each["pid"] for each in ask_host(tmp_path, "worker_list")["workers"] if each["name"] == "gateway")
        (tmp_path / "game").rename(moved / "game")
        play_until(lambda: is_gone(gateway))
        play_until(lambda: ask_host(moved, "health")["runtimeActive"])
        (keeper := psutil.Process(the_host(tmp_path).keeper_pid)).terminate()
        play_until(lambda: is_gone(keeper.pid))

    with ScriptedModel([{"text": "Still here."}]) as model:
        seen = play("Orphan", tmp_path, model, {"end_host": rename_and_stop})

    assert not (tmp_path / "game").exists()
    assert column(seen["turn"], "Text", "SessionId") == [("Still here.", seen["binding"][0]["SessionId"])]


def test_a_host_that_cannot_start_says_why_and_wrong_arguments_are_refused_at_once(tmp_path):
    (tmp_path / "game").mkdir()
    (tmp_path / "game" / "pie.toml").write_text("workers = 3")
    seen = play("Mistakes", tmp_path)

    assert column(seen["error"], "Code") == ["INVALID_FILE", "HOST_UNAVAILABLE"]
    assert column(seen["turn"], "Outcome") == ["Aborted"]
    causes = ["pie.toml", 'missing" cannot be started', "Open Door", "target as a Thread", "llm --yes", "wss://"]
    for message, cause in zip(column(seen["error"], "Message") + seen["thrown"], causes, strict=True):
        assert cause in message


NAMED_OTHERWISE = {
    "send": "SendChatMessage",
    "resume": "ResumeSession",
    "busy": "IsBusy",
    "connected": "IsConnected",
    "on_delta": "OnAssistantDelta",
    "on_message": "OnAssistantMessage",
    "on_item": "OnTimelineItemChanged",
    "on_snapshot": "OnSessionChanged",
    "on_status": "OnStatusChanged",
    "on_binding": "OnSessionBindingResult",
    "__init__": ".ctor",
    "__exit__": "Dispose",
}
PARAMETERS_OTHERWISE = {("add_tool", "function"): "tool", ("remove_tool", "function"): "id"}
RECORDS = {
    "SessionBinding": [field.name for field in dataclasses.fields(Binding)],
    "SpeechWording": voice.TranscriptOptions.model_fields,
    "Transcript": voice.Transcript.model_fields.keys() - {"session_id", "client_turn_id"},  # A Runner does the sending.
    "Question": questions.Question.model_fields.keys() - {"question"} | {"text"},
    "QuestionRequest": questions.QuestionRequest.model_fields.keys() - {"question_id", "session_id"},
    "Confirmation": confirmations.Confirmation.model_fields.keys() - {"confirmation_id", "preview"}
    | {"summary", "diff"},
} | {
    record.__name__: record.model_fields
    for record in (
        *(timeline.TimelineItem, timeline.TimelineStatus, timeline.TimelineSnapshot, timeline.TimelineAttention),
        *(chat.Turn, characters.LegalAction, characters.ChosenAction, voice.Pcm, voice.Speech),
    )
}


def test_it_has_every_public_member_and_parameter_of_the_python_runner(stage):
    has = play("Members", stage[0])
    with Runner(stage[0] / "game", stage[0] / "state") as runner:
        public = {name: getattr(runner, name) for name in dir(runner) if name[0] != "_" or name in NAMED_OTHERWISE}

    lacking = [
        f"{record}.{name}" for record in RECORDS for name in RECORDS[record] if to_pascal(name) not in has[record]
    ]
    for name, member in public.items():
        parameters = has["Runner"].get(NAMED_OTHERWISE.get(name, to_pascal(name)))
        if parameters is None:
            lacking.append(name)
        elif inspect.ismethod(member):
            wanted = {PARAMETERS_OTHERWISE.get((name, each), each) for each in inspect.signature(member).parameters}
            lacking += [f"{name}({each})" for each in wanted - {"_"} if to_camel(each) not in parameters]
    assert lacking == []
