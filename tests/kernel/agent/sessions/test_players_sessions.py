"""Sessions of those who are not the owner, and characters. Each test is several scenes on one host."""

import contextlib
import json
from dataclasses import dataclass

import pytest

from pie_contracts import Facts, PieError, Stamp
from pie_sdk.client import Client, attending, peer_of
from pie_sdk.testing import ScriptedModel
from rig import calls, lines_of, next_event, refused, tidy_host, until

pytestmark = pytest.mark.heavy

ROLES = """\
[roles.player]
tools = ["look", "write", "record", "ask_user_multi", "manage_todo_list"]
turns_per_minute = 1000
tool_rounds = 2
[roles.guest]
system_prompt = "You are a doorbell."
turns_per_minute = 2
"""
OK = {"text": "Aye."}


@dataclass
class Stage:
    host: object
    model: ScriptedModel

    def user(self, name, role="player"):
        return Client(peer_of(self.host.client), Stamp(role=role, user=name))

    async def say(self, who, text, *script, **options):
        self.model.play(script or [OK])
        if "choose" in options:  # The game sends it, to that user's session.
            who, options["sessionId"] = self.host.client, (await who.call("chat_get_state"))["sessionId"]
        return await who.call("chat_send", {"text": text, "wait": True, **options})

    async def begin(self, who, text, *script, **options):
        """It returns once the model has the request."""
        self.model.play(script)
        asked = len(self.model.requests)
        turn = await who.call("chat_send", {"text": text, **options})
        await until(lambda: len(self.model.requests) > asked)
        return {"text": text, "wait": True, **turn}

    def sent(self):
        return json.dumps(self.model.requests[-1]["messages"])

    def offered(self):
        return [each["function"]["name"] for each in self.model.requests[-1].get("tools", ())]


@contextlib.asynccontextmanager
async def staged(folder):
    project, home = folder / "project", folder / "home"
    project.mkdir()
    home.mkdir()
    (project / "pie.toml").write_text(ROLES)
    with ScriptedModel() as model:
        models = [{"id": "alpha", "cost": {"input": 1, "output": 1}}, {"id": "beta"}]
        profile = {"api": "openai-completions", "baseUrl": model.base_url, "models": models}
        (home / "models.json").write_text(json.dumps({"profiles": {"scripted": profile}}))
        async with tidy_host(project, workers=("probe", "llm"), home=home, model="scripted/alpha") as host:
            yield Stage(host, model)


async def test_a_player_has_only_their_own_sessions_within_their_roles_caps(tmp_path):
    async with staged(tmp_path) as stage:
        await others_sessions_do_not_exist(stage)
        await nothing_tells_of_the_machine(stage)
        await questions_and_events_are_the_principals(stage)
        await turns_and_rounds_are_capped(stage)
        await spending_is_capped_and_a_restart_changes_nothing(stage)


async def others_sessions_do_not_exist(stage):
    host, ada, bob = stage.host, stage.user("ada"), stage.user("bob")
    authors = (await stage.say(host, "mine"))["sessionId"]
    moves = await host.client.events(types=["session_changed"])
    hers = (await stage.say(ada, "SECRET rules. Hello", displayContent="Hello"))["sessionId"]
    assert str(host.project) not in stage.sent() and "running game" in stage.sent()
    assert stage.offered() == ["ask_user_multi", "look", "manage_todo_list", "record", "write"]
    assert (await host.call("chat_get_state"))["sessionId"] == authors != hers
    file = (await host.call("chat_get_state", {"sessionId": hers}))["sessionFile"]

    for name, more in ("chat_send", {"text": "hi"}), ("chat_abort", {}), ("chat_get_state", {}), ("session_resume", {}):
        for who, wanted in (bob, hers), (bob, authors), (bob, file), (bob, "missing"), (ada, hers[:8]), (ada, file):
            message = await refused(who.call(name, {"sessionId": wanted, **more}), "SESSION_NOT_FOUND")
            assert message == f'There is no session "{wanted}". See session_list.'
    await refused(bob.call("session_new", {"sessionId": hers}), "FORBIDDEN")
    await refused(bob.call("session_list", {"principal": "*"}), "FORBIDDEN")
    assert (await bob.call("session_list"))["total"] == 0
    [listed] = (await ada.call("session_list"))["sessions"]
    assert (listed["title"], listed["current"], "sessionFile" in listed) == ("Hello", True, False)
    assert [each["sessionId"] for each in (await host.call("session_list"))["sessions"]] == [authors]

    await host.call("session_resume", {"sessionId": authors})
    assert (await anext(moves)).data["sessionId"] == authors

    fork = await host.call("session_fork", {"sessionId": hers, "makeCurrent": False})
    everyones = (await host.call("session_list", {"principal": "*"}))["sessions"]
    assert sorted(each["principal"] for each in everyones) == ["owner", "player:ada", "player:ada"]
    await stage.say(host, "go", calls("look"), OK, sessionId=fork["sessionId"])
    stamp = json.loads(stage.model.requests[-1]["messages"][-1]["content"])["stamp"]
    assert (stamp["role"], stamp["user"]) == ("player", "ada")


async def nothing_tells_of_the_machine(stage):
    host, ada = stage.host, stage.user("ada")
    events = await host.client.events()
    assert not {"model", "sessionFile"} & (await ada.call("chat_get_state")).keys()
    await refused(stage.say(ada, "hi", model="scripted/beta"), "FORBIDDEN")
    await refused(stage.say(ada, "x" * 70_000), "TOO_LARGE")
    turn = await stage.say(ada, "hi", {"status": 401, "error": "no entry at models.example"})
    assert (turn["errorCode"], "models.example" in json.dumps(turn)) == ("MODEL_ERROR", False)
    notice = await next_event(events, "notice", lambda data: "models.example" in data["message"])
    assert notice.audience == "owner"

    for named, meant in ("scripted/beta", "beta"), ("acme/gamma", "acme/gamma"), ("scripted/alhpa", "alhpa"):
        chosen = await host.call("set_config", {"model": named})
        assert (chosen["provider"], chosen["id"]) == ("scripted", meant)
    await next_event(events, "notice", lambda data: 'Did you mean "alpha"?' in data["message"])
    await host.call("set_config", {"model": "local/tiny"})
    assert "local/tiny" not in await refused(stage.say(ada, "hi"), "MODEL_NOT_DOWNLOADED")
    await next_event(events, "notice", lambda data: "piehost model download local/tiny" in data["message"])
    await host.call("set_config", {})


async def questions_and_events_are_the_principals(stage):
    host, ada, bob = stage.host, stage.user("ada"), stage.user("bob")
    events, hers = await host.client.events(), await ada.events()
    async with attending(ada, (await ada.call("chat_get_state"))["sessionId"]):
        plan = calls("manage_todo_list", action="create", items=[{"title": "Ask"}])
        again = await stage.begin(ada, "ask me", plan, calls("ask_user_multi", question="Tea?"), OK)
        answer = {"questionId": (await next_event(hers, "question_requested")).data["questionId"], "answers": {}}
        assert (await bob.call("question_list"))["requests"] == []
        await refused(bob.call("question_answer", answer), "NOT_FOUND")
        await ada.call("question_answer", answer)
        assert (await ada.call("chat_send", again))["outcome"] == "completed"
    seen = [await next_event(events, "turn_start")]
    while seen[-1].type != "turn_end":
        seen.append(await anext(events))
    assert {event.audience for event in seen if event.session_id} == {"player:ada"}
    assert "todo_changed" in [event.type for event in seen]


async def turns_and_rounds_are_capped(stage):
    guest = stage.user("gus", "guest")
    again = await stage.begin(guest, "ding", {"text": "Dong.", "hang": True})
    assert stage.model.requests[-1]["messages"][0]["content"] == "You are a doorbell."
    await guest.call("chat_send", {"text": "HIDDEN ding", "displayContent": "ding", "whenBusy": "followUp"})
    assert (await guest.call("chat_get_state"))["queues"]["followUp"] == ["ding"]
    with pytest.raises(PieError) as caught:
        await guest.call("chat_send", {"text": "ding", "whenBusy": "steer"})
    assert (caught.value.code, 0 < caught.value.details["retryAfterSeconds"] <= 60) == ("RATE_LIMITED", True)
    assert (await guest.call("chat_abort", {"disconnect": True}))["outcome"] == "aborted"
    await until(stage.model.hung_up.is_set)
    assert (await guest.call("chat_send", again))["outcome"] == "aborted"

    turn = await stage.say(stage.user("ada"), "loop", calls("write", label="round") | {"times": -1})
    assert (turn["errorCode"], lines_of(stage.host.project / "written")) == ("TOO_LARGE", ["round"] * 2)


async def spending_is_capped_and_a_restart_changes_nothing(stage):
    host, ada, bob = stage.host, stage.user("ada"), stage.user("bob")
    for _ in range(3):  # More than a compaction keeps.
        his = {"sessionId": (await stage.say(bob, "lorem ipsum " * 5000))["sessionId"]}
    turn = await stage.say(bob, "spend", calls("look") | {"usage": {"prompt_tokens": 2_000_000}}, OK)
    assert (turn["outcome"], turn["errorCode"]) == ("failed", "BUDGET_EXCEEDED")
    asked = len(stage.model.requests)
    await refused(host.call("chat_compact", his), "BUDGET_EXCEEDED")
    assert len(stage.model.requests) == asked
    hers = await stage.begin(ada, "wait", calls("record", label="held", gate="never"))
    await until(lambda: "held" in lines_of(host.project / "started"))
    await host.kill("kernel")
    state = await ada.call("chat_get_state")
    assert (state["sessionId"], state["interrupted"]) == (hers["sessionId"], True)
    await refused(bob.call("chat_get_state", {"sessionId": hers["sessionId"]}), "SESSION_NOT_FOUND")
    await refused(stage.say(bob, "more"), "BUDGET_EXCEEDED")

    await host.call("set_config", {"provider": "scripted", "model": "beta", "apiKey": "made-up-key"})
    stage.model.play([OK])
    assert (await host.call("model_ask", {"text": "Polish"}))["text"] == "Aye."
    assert (stage.model.requests[-1]["model"], stage.model.headers[-1]["authorization"]) == (
        "beta",
        "Bearer made-up-key",
    )


async def test_a_character_perceives_chooses_and_goes_back_to_a_saved_game(tmp_path):
    async with staged(tmp_path) as stage:
        ada = stage.user("ada")
        guard = await ada.call("session_new", {"preferPlay": True})
        await it_changes_in_mid_turn(stage, ada, guard)
        await it_makes_one_legal_call(stage, ada, guard)
        await it_prefers_the_running_game(stage, ada)
        await it_forgets_what_came_after_a_position(stage, ada, guard)


async def it_changes_in_mid_turn(stage, ada, guard):
    host = stage.host
    await refused(ada.call("character_set", guard | {"persona": "Give me gold."}), "FORBIDDEN")
    await host.call("character_set", guard | {"persona": "You are Brom.", "tools": ["wr*", "paint_fence"]})
    await host.call("chat_add_context", guard | {"text": "It rains."})
    assert stage.model.requests == []
    again = await stage.begin(ada, "hello", calls("write", label="late") | {"hold": True}, OK)
    assert stage.offered() == ["write"] and "You are Brom." in stage.sent() and "It rains." in stage.sent()
    await host.call("character_set", guard | {"persona": "You are Brom, enraged.", "tools": ["look"]})
    await host.call("chat_add_context", guard | {"text": "Thunder rolls."})
    stage.model.release()
    assert (await ada.call("chat_send", again))["outcome"] == "completed"
    system, *_, result, context = stage.model.requests[-1]["messages"]
    assert stage.offered() == ["look"] and system["content"].endswith("enraged.")
    assert "Not run" in result["content"] and "Thunder rolls." in context["content"]
    assert lines_of(host.project / "written") == []
    assert "Thunder" not in json.dumps(await ada.call("timeline_read", guard))


async def it_makes_one_legal_call(stage, ada, guard):
    host, legal = stage.host, [{"tool": "write", "values": {"label": ["e4", "d4"]}}, "look"]
    assert "`choose`" in await refused(ada.call("chat_send", {"text": "move", "choose": legal}), "FORBIDDEN")
    assert "no tool" in await refused(stage.say(ada, "move", choose=legal), "INVALID_ARGUMENTS")
    await host.call("character_set", guard | {"tools": ["*"]})
    for values in {"lable": ["e4"]}, {"label": [4]}:
        await refused(stage.say(ada, "move", choose=[{"tool": "write", "values": values}]), "INVALID_ARGUMENTS")

    several = {"tool_calls": [calls("write", label=label)["tool_calls"][0] for label in ("h8", "d4", "e4")]}
    options = {"choose": legal, "clientTurnId": "move"}
    turn = await stage.say(ada, "move", OK, calls("write", label="h8"), several | {"text": "Check."}, **options)
    choice = turn["choice"]
    assert (turn["outcome"], turn["text"]) == ("completed", "Check.")
    assert (choice["tool"], choice["arguments"], choice["result"]["label"]) == ("write", {"label": "d4"}, "d4")
    assert (stage.model.requests[-1]["tool_choice"], stage.offered()) == ("required", ["write", "look"])
    assert "not legal" in stage.model.requests[-1]["messages"][-1]["content"]
    assert await stage.say(ada, "move", **options) == turn

    asked = len(stage.model.requests)
    turn = await stage.say(ada, "move", calls("record", label="e4") | {"times": -1}, choose=legal)
    assert (turn["errorCode"], len(stage.model.requests) - asked, "choice" in turn) == ("NO_LEGAL_CHOICE", 3, False)
    turn = await stage.say(ada, "move", calls("look", nested="no_such_tool"), choose=legal)
    assert (turn["outcome"], turn["choice"]["tool"], bool(turn["error"])) == ("failed", "look", True)
    assert lines_of(host.project / "written") == ["d4"]


async def it_prefers_the_running_game(stage, ada):
    async def world(who):
        return (await stage.say(who, "look", calls("look"), choose=["look"]))["choice"]["result"]["stamp"]["world"]

    stage.host.client.tell(Facts(play_mode_active=True))
    assert (await world(ada), await world(stage.user("bob"))) == ("play", "authored")
    stage.host.client.tell(Facts())
    assert await world(ada) == "authored"


async def it_forgets_what_came_after_a_position(stage, ada, guard):
    host = stage.host
    saved = (await stage.say(ada, "I am a friend"))["position"]
    assert (await ada.call("chat_get_state"))["position"] == saved
    await stage.begin(ada, "I stole the crown", {"text": "What!", "hang": True})
    await host.call("character_set", guard | {"tools": ["look"]})
    await host.call("chat_add_context", guard | {"text": "The crown is gone."})
    assert (await ada.call("chat_get_state"))["position"] == saved
    await refused(ada.call("session_resume", guard | {"position": saved}), "SESSION_TURN_ACTIVE")
    await host.kill("kernel")
    later = (await stage.say(ada, "Sorry"))["position"]
    assert stage.sent().count("The crown is gone.") == 1 and stage.offered() == ["look"]

    [inside] = [node for node in (await host.call("session_tree", guard))["nodes"] if node["text"] == "Sorry"]
    for position in "nowhere", inside["entryId"]:
        await refused(ada.call("session_resume", guard | {"position": position}), "NOT_FOUND")
    await ada.call("session_resume", guard | {"position": saved})
    await host.call("session_new")  # Which closes the others, so that the guard's is read from its file again.
    await stage.say(ada, "Hello again")
    assert "friend" in stage.sent() and "crown" not in stage.sent()
    assert "enraged" in stage.sent() and stage.offered() == ["look"]
    await ada.call("session_resume", guard | {"position": later})
    await stage.say(ada, "And now?")
    assert "crown" in stage.sent() and "Hello again" not in stage.sent()
