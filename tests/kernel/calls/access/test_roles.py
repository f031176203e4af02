"""What a role's token and a role's model can reach, on a host with all the default workers."""

import contextlib
import json
import re
import time
from functools import partial

import pytest
import trio

from module_host import connected, in_thread
from pie_contracts import PieError, Risk, Stamp
from pie_host_process.tasks import background
from pie_host_project.roles.tokens import Bearer, make_token
from pie_host_project.settings import DEFAULT_WORKERS
from pie_kernel.calls.idempotency import REMEMBERED_KEYS
from pie_sdk import Call, Worker, tool
from pie_sdk.bus.delegation import Delegate
from pie_sdk.client import attending, connect_to, peer_of
from pie_sdk.testing import ScriptedModel
from rig import next_event, piehost, refused, tidy_host, token_for, until, web
from web_peer import web_peer

pytestmark = pytest.mark.heavy

ROLES = """
[roles.builder]
turns_per_minute = 1
tools = ["script_run", "mod_load", "world_info", "play_start", "*_create", "unity_*", "tool_search", "ask_*"]
"""
TRIES_THE_SHELL = """api.registerAction({
  name: "try",
  execute: () => api.call("bash", {command: "true"}).catch((error) => api.call("report", {text: error.code}))
})"""


class Game:
    """A game's own tools, served from the test's process."""

    def __init__(self):
        self.gold = []
        self.reports = []

    @tool(for_players=True)
    async def give_gold(self, call: Call):
        """Give the player a coin."""
        self.gold.append(call.stamp.principal)
        return (await call.call("scene_query"))["total"]

    @tool(for_players=True, risk=Risk.HIGH)
    async def burn_village(self):
        return "burned"

    @tool(for_players=True)
    async def crash(self):
        raise OSError(f"No space left in {__file__}")

    @tool(for_players=True)
    async def report(self, text: str):
        self.reports.append(text)


@contextlib.asynccontextmanager
async def host_with_game(project, model):
    project.mkdir()
    (project / "pie.toml").write_text(ROLES)
    (project / "AGENTS.md").write_text("The butler did it.")
    async with tidy_host(project, workers=[*DEFAULT_WORKERS, "voice"], model=model) as host, background() as nursery:
        game, events = Game(), await host.client.events()
        worker = Worker("game", [game.give_gold, game.burn_village, game.crash, game.report])
        nursery.start_soon(lambda: worker.serve(project, home=host.home))
        await next_event(events, "manifest_changed", lambda data: data["owner"] == "game")
        yield host, game


def on_the_bus(host, token):
    address = host.instance.model_copy(update={"token": token})
    return connect_to(lambda: address)


@contextlib.asynccontextmanager
async def over_http(host, token):
    async with web(host) as client:
        client.headers["Authorization"] = f"Bearer {token}"
        yield client


def model_of(host, role, user="ada", session=None):
    return Delegate(peer_of(host.client), Stamp(role=role, user=user, origin="model", session=session))


async def first_event(stream):
    """It leaves the rest unread."""
    text = ""
    with trio.CancelScope() as reading:
        async for piece in stream.aiter_text():
            text += piece
            if "data: " in text and text.endswith("\n\n"):
                reading.cancel()
    return text.partition("data: ")[2].partition("\n")[0]


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with (
        ScriptedModel() as model,
        in_thread(host_with_game(tmp_path_factory.mktemp("roles") / "project", model)) as both,
    ):
        yield *both, model


@pytest.fixture
async def host(running):
    async with connected(running[0]) as host:
        yield host


@pytest.fixture
def game(running):
    return running[1]


@pytest.fixture
def model(running):
    return running[2]


@pytest.fixture
async def token(host):
    return await token_for(host, "ada")


@pytest.fixture
async def names(host):
    names = [each["name"] for each in (await host.call("manifest"))["capabilities"]]
    assert {"bash", "read_file", "web_fetch", "scene_object_edit", "set_config", "audit_read"} <= set(names)
    return names


async def test_the_command_makes_a_token_that_outlasts_the_kernel_with_its_users_session():
    with ScriptedModel([{"text": "Hello."}]) as model:
        async with tidy_host(workers=["llm"], model=model) as host:
            made = await piehost(host.home, "token", "player", "--user", "ada", "--project", host.project)
            async with on_the_bus(host, token := made.stdout.strip()) as ada:
                assert peer_of(ada).welcome.user == "ada"
                await ada.call("chat_send", {"text": "Hi.", "wait": True})
            await host.kill("kernel")
            async with over_http(host, token) as http:
                assert (await http.post("/rpc/timeline_read")).json()["result"]["changes"][0]["snapshot"]["items"]


async def test_a_player_calls_nothing_but_the_rpcs_for_roles(host, token, names):
    allowed = [
        *("chat_abort", "chat_get_state", "chat_send", "confirmation_answer", "confirmation_list", "events_read"),
        *("manifest", "person_attend", "question_answer", "question_list", "session_list", "session_new"),
        *("session_resume", "timeline_read"),
        *("voice_append", "voice_begin", "voice_cancel", "voice_end", "voice_speak_replies", "voice_stop"),
    ]
    async with on_the_bus(host, token) as ada, over_http(host, token) as http:
        welcome = peer_of(ada).welcome
        assert (welcome.role, welcome.user, welcome.project_path, welcome.state_path) == ("player", "ada", "", "")
        for manifest in await ada.call("manifest"), (await http.get("/manifest")).json():
            assert [each["name"] for each in manifest["capabilities"]] == allowed
        for name in [*sorted(set(names) - {*allowed, "tool_call"}), "bas"]:
            told = f'The role "player" may not call {name}. See its `manifest`.'
            assert await refused(ada.call(name), "FORBIDDEN") == told
            assert await refused(ada.call("tool_call", {"tool": name}), "FORBIDDEN") == told
            reply = await http.post(f"/tool/{name}")
            assert (reply.status_code, reply.json()["error"]) == (403, told)
        assert "bash" not in await refused(ada.call("manifest", {"name": "bas"}), "UNKNOWN_CAPABILITY")
        assert "files" not in await refused(ada.call("manifest", {"namespace": "file"}), "NOT_FOUND")
        assert "bash" not in (await http.get("/openapi.json")).text
        for route in "/instances", "/mcp":
            assert (await http.get(route)).status_code == 403
        assert (await http.post("/rpc/manifest", headers={"X-Pie-Token": token})).status_code == 403
    (entry,) = (await host.call("audit_read", {"tool": "bash", "limit": 1}))["entries"]
    assert (entry["role"], entry["user"], entry["decision"]) == ("player", "ada", "forbidden")
    assert token not in (await host.call("audit_export"))["text"]


async def test_a_players_model_has_only_the_games_tools(host, token, names, model, game):
    its_own = ["burn_village", "crash", "give_gold", "list_dir", "read_file", "report"]
    private = ["AGENTS.md", "pie-skill/../AGENTS.md", "../pie.toml", "pie/scenes/main.json", "~/.pie/models.json"]
    reads = [{"name": "read_file", "arguments": {"path": path}} for path in private]
    reads += [
        {"name": name, "arguments": {"path": "AGENTS.md", "root": "project"}} for name in ("read_file", "list_dir")
    ]
    beyond = [*sorted(set(names) - {*its_own, "tool_call"}), "bas"]
    direct = [{"name": name} for name in [*beyond, "give_gold", "crash"]]
    indirect = [{"name": "tool_call", "arguments": {"tool": name}} for name in beyond]
    model.play(
        [{"tool_calls": indirect + direct + reads, "chunk_size": 99}, {"thinking": "A secret.", "text": "Done."}]
    )
    async with on_the_bus(host, token) as ada:
        start = (await ada.call("events_read"))["cursor"]
        turn = await ada.call("chat_send", {"text": "Try everything.", "wait": True})
        assert turn["text"] == "Done."
        seen = [turn, await ada.call("events_read", {"cursor": start})]
        model.play([{"status": 401, "error": f"No key for {model.base_url}"}])
        seen.append(await ada.call("chat_send", {"text": "Again.", "wait": True}))
        assert seen[-1]["errorCode"] == "MODEL_ERROR"
        seen += [await ada.call(name) for name in ("chat_get_state", "session_list", "timeline_read")]
    first, second, _ = model.requests[-3:]
    assert sorted(each["function"]["name"] for each in first["tools"]) == its_own
    results = [message["content"] for message in second["messages"] if message["role"] == "tool"]
    *refusals, gold, crash = results[: -len(reads)]
    for text in results[-len(reads) :]:
        assert re.search('There is no|leads outside|No root "project"', text)
    assert len(refusals) == 2 * len(beyond)
    for name, text in zip(beyond * 2, refusals, strict=True):
        assert text.endswith(f"Not run: {name} is not among the tools that you were given.")
    assert (gold, game.gold) == ("0", ["player:ada"])
    assert "piehost audit" in crash
    assert "No space left" in (await host.call("audit_read", {"tool": "crash", "limit": 1}))["entries"][0]["error"]
    for hidden in host.project.parent.name, "test_roles.py", model.base_url, "butler", "A secret.":
        assert hidden not in json.dumps([seen, second])


async def test_a_connection_cannot_claim_more_than_its_token(host, token):
    async with web_peer(host) as peer:
        for offer in {"capabilities": [{"name": "give_gems"}]}, {"claim": {"title": "x", "provides": [], "epoch": "1"}}:
            await peer.send("hello", {"token": token, "name": "mine", **offer})
            assert (await peer.next())["body"]["code"] == "FORBIDDEN"
        await peer.send("hello", {"token": token, "name": "scene", "facts": {"runtimeActive": True}, "launch": "x"})
        assert (await peer.next())["body"]["role"] == "player"
        for kind, body in [
            ("event", {"type": "question_requested", "audience": "player:bob"}),
            ("facts", {"runtimeActive": True}),
            ("hello", {"token": await token_for(host, "bob")}),
        ]:
            await peer.send(kind, body)
            assert (await peer.next())["body"]["code"] == "FORBIDDEN"
        claims = {"stamp": {}, "origin": "model", "parent": "1", "caller": "agent", "frame": True, "replay": "recall"}
        for field, value in claims.items():
            assert f"`{field}`" in (await peer.call("give_gold", **{field: value}))["body"]["message"]
        assert (await peer.call("manifest"))["kind"] == "result"
        assert not (await host.call("health"))["runtimeActive"]


async def test_ids_and_keys_are_each_users_own(host):
    ids, sessions = set(), set()
    for token in host.instance.token, await token_for(host, "cy"), await token_for(host, "di"):
        async with web_peer(host) as peer, over_http(host, token) as http:
            await peer.send("hello", {"token": token})
            await peer.next()
            await peer.send("call", id="same", target="manifest", body={"name": "manifest"})
            ids.add((await peer.next()).get("callId", "same"))
            for _ in range(2):
                reply = await http.post("/rpc/session_new", headers={"Idempotency-Key": "same"})
                sessions.add(reply.json()["result"]["sessionId"])
    assert len(ids) == len(sessions) == 3


async def test_a_players_keys_do_not_push_out_the_owners(host):
    token = await token_for(host, "flo")
    first = await host.call("session_new", key="the owner's")
    async with on_the_bus(host, token) as player, trio.open_nursery() as nursery:
        for number in range(REMEMBERED_KEYS):
            nursery.start_soon(partial(player.call, "confirmation_list", key=str(number)))
    assert await host.call("session_new", key="the owner's") == first


async def test_confirmations_go_to_their_own_player(host):
    adas_model, outcomes = model_of(host, "player", session="hers"), []

    async def burn():
        outcomes.append(await adas_model.call("burn_village"))

    async with (
        on_the_bus(host, await token_for(host, "ada")) as ada,
        on_the_bus(host, await token_for(host, "bob")) as bob,
        over_http(host, await token_for(host, "ada")) as http,
        attending(bob, None),
        attending(bob, "hers"),
    ):
        for stranger in adas_model, Delegate(peer_of(host.client), Stamp(origin="model")):
            assert "nobody is there" in await refused(stranger.call("burn_village"), "NOT_CONFIRMED")
        start = (await bob.call("events_read"))["cursor"]
        async with http.stream("GET", "/events?attend=true") as stream, trio.open_nursery() as nursery:
            nursery.start_soon(burn)
            asked = await next_event(await ada.events(start), "confirmation_requested")
            yes = {"confirmationId": asked.data["confirmationId"], "allow": True}
            for client, count in (ada, 1), (host, 1), (bob, 0):
                assert len((await client.call("confirmation_list"))["confirmations"]) == count
            await refused(bob.call("confirmation_answer", yes), "NOT_FOUND")
            await refused(ada.call("confirmation_answer", yes | {"always": True}), "FORBIDDEN")
            await ada.call("confirmation_answer", yes)
            assert yes["confirmationId"] in await first_event(stream)
        assert outcomes == ["burned"]
        assert (await bob.call("events_read", {"cursor": start, "sessionId": "hers"}))["events"] == []


async def test_questions_go_to_their_own_player(host):
    answers = []

    async def ask():
        answers.append((await model_of(host, "builder").call("ask_user_multi", {"question": "Tea?"}))["answers"])

    async with (
        on_the_bus(host, await token_for(host, "ada", "builder")) as builder,
        on_the_bus(host, await token_for(host, "ada", "player")) as namesake,
        attending(builder, None),
        trio.open_nursery() as nursery,
    ):
        events = await builder.events()
        nursery.start_soon(ask)
        asked = await next_event(events, "question_requested")
        answer = {"questionId": asked.data["questionId"], "answers": {"q1": "Yes"}}
        assert (await namesake.call("question_list"))["requests"] == []
        await refused(namesake.call("question_answer", answer), "NOT_FOUND")
        await builder.call("question_answer", answer)
    assert answers == [{"q1": "Yes"}]


async def test_a_roles_code_has_only_the_roles_tools(host, game):
    builder = model_of(host, "builder")
    found = await builder.call("tool_search", {"limit": 50})
    assert "script_run" in (shown := [each["name"] for each in found["tools"]]) and "bash" not in shown
    assert "bash is not among" in await refused(builder.call("unity_tool_call", {"tool": "bash"}), "FORBIDDEN")
    assert "scene_query is not among" in await refused(builder.call("unity_scene_query"), "FORBIDDEN")
    tries = '["bash", "scene_query", "manifest", "bas"].map((name) => ctx.call(name, {}).catch((error) => error.code))'
    ran = await builder.call("script_run", {"script": f"export const run = (ctx) => {tries};"})
    assert ran["result"] == ["FORBIDDEN"] * 4
    ran = await builder.call("script_run", {"script": 'export const run = (ctx) => ctx.host("script").list();'})
    assert [each["name"] for each in ran["result"]] == ["mod_load", "script_run"]
    await refused(builder.call("token_create", {"role": "player"}), "FORBIDDEN")
    await builder.call("play_start")
    await builder.call("mod_load", {"source": f"function game_init(api) {{ {TRIES_THE_SHELL} }}"})
    leaves = [{"type": "action", "action": "try"}, {"type": "wait_until_stopped"}]
    tree = {"world": "play", "root": {"type": "sequence", "children": leaves}, "start": True}
    await builder.call("behavior_tree_create", tree)
    assert (await until(lambda: game.reports))[0] == "FORBIDDEN"


async def test_a_cap_says_when_to_come_back(host, model):
    model.play([{"text": "Hello."}])
    async with over_http(host, await token_for(host, "eve", "builder")) as http:
        first, second = [await http.post("/rpc/chat_send", json={"text": "Hi", "wait": True}) for _ in range(2)]
    assert (first.status_code, second.status_code) == (200, 429)
    assert 0 < int(second.headers["Retry-After"]) <= 60


async def test_a_token_for_an_unknown_role_is_refused_with_a_hint(host):
    assert 'Did you mean "player"' in await refused(host.call("token_create", {"role": "players"}), "NOT_FOUND")


@pytest.mark.parametrize("wrong", [{"role": "owner"}, {"user": "a\nb"}, {"expiresInSeconds": 0}])
async def test_a_token_needs_a_role_a_plain_user_and_some_time(host, wrong):
    await refused(host.call("token_create", {"role": "player"} | wrong), "INVALID_ARGUMENTS")


async def test_tokens_with_no_user_get_different_users(host):
    nameless = [await host.call("token_create", {"role": "player"}) for _ in range(2)]
    assert nameless[0]["user"] != nameless[1]["user"]


async def test_a_token_that_has_expired_or_whose_role_is_gone_is_refused(host):
    secret, now = host.instance.token, time.time()
    for bearer, cause in (Bearer(role="gone"), '"gone"'), (Bearer(role="player", expires_at=now - 1), "expired"):
        with pytest.raises(PieError, match=cause):
            async with on_the_bus(host, make_token(secret, bearer)):
                pass
        async with over_http(host, make_token(secret, bearer)) as http:
            assert cause in (await http.post("/rpc/session_list")).json()["error"]


async def test_open_connections_end_when_their_token_expires(host):
    brief = (await host.call("token_create", {"role": "player", "expiresInSeconds": 0.5}))["token"]
    async with web_peer(host) as peer, over_http(host, brief) as http:
        await peer.send("hello", {"token": brief})
        await http.get("/events")  # It ends by itself.
        while (message := await peer.next())["kind"] == "welcome":
            pass
        assert "expired" in message["body"]["message"]
