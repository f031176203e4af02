"""The slash commands, against real workers."""

import contextlib
import json
import re
from pathlib import Path
from types import SimpleNamespace

import pytest

from loopback_server import LoopbackServer, QuietHandler
from module_host import connected, in_thread
from pie_contracts.agent.commands import CommandResult
from pie_sdk.testing import ScriptedModel
from rig import calls, tidy_host

WORKERS = ["llm", "files"]
NOTED = [{"text": "Noted.", "times": -1}]
HELLO, CODE, REFUSAL = {"text": "Hello."}, {"text": "CODE"}, {"status": 400, "error": "refused"}
CALL = calls("manage_todo_list", action="read")


class Reader(ScriptedModel):
    """Its reply `CODE` becomes the number in the request, which no script can know beforehand."""

    def _take(self, body, headers):
        serial, reply = super()._take(body, headers)
        code = re.search(r"\d{6}", json.dumps(body["messages"]))
        return serial, type(reply)(text=code[0]) if reply.text == "CODE" and code else reply


class Chat:
    """A user who types at a host."""

    def __init__(self, host, model):
        self.host, self.model = host, model
        self.agents_file = host.project / "AGENTS.md"

    async def run(self, text, *, ok=True):
        result = CommandResult.model_validate(await self.host.call("command_run", {"text": text}))
        assert result.ok == ok, result.text
        return result

    async def say(self, text):
        """The messages that the model is sent."""
        assert (await self.host.call("chat_send", {"text": text, "wait": True}))["outcome"] == "completed"
        return json.dumps(self.model.requests[-1]["messages"])

    async def self_check(self, *script):
        """The sections that fail."""
        self.model.play(script)
        result = CommandResult.model_validate(await self.host.call("command_run", {"text": "/self-check"}))
        assert (result.text.count("\n- ") + 1, result.ok) == (4, not failed(result))
        return failed(result)


def failed(result):
    return re.findall(r"\*\*(.+): FAILED", result.text)


@contextlib.contextmanager
def search_server(results):
    class Handler(QuietHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"results": results}).encode())

    with LoopbackServer(Handler) as server:
        yield f"{server.origin}/search"


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    project, results = tmp_path_factory.mktemp("Keep"), []
    (skill := project / "pie" / "skills" / "masonry").mkdir(parents=True)
    (skill / "SKILL.md").write_text("---\nname: masonry\ndescription: Walls.\n---\nStone.")
    (project / "project.godot").touch()
    with (
        Reader() as model,
        search_server(results) as url,
        in_thread(tidy_host(project, workers=WORKERS, model=model)) as host,
    ):
        yield SimpleNamespace(host=host, model=model, url=url, results=results)


@pytest.fixture
async def chat(shared):
    """A new session, in a project with no AGENTS.md and with a search that finds something."""
    for path in shared.host.project.glob("AGENTS.md*"):
        path.unlink()
    (shared.host.project / "pie.toml").write_text(f'[web]\nsearch_url = "{shared.url}"\n')
    shared.results[:] = [{"url": "https://example.com/gltf"}]
    shared.model.play(NOTED)
    async with connected(shared.host) as host:
        await host.call("session_new")
        yield Chat(host, shared.model)


async def test_help_shows_every_command(chat):
    listed = (await chat.host.call("command_list"))["commands"]
    shown = (await chat.run("/help")).text
    assert all(each["description"] and each["usage"] in shown for each in listed)


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("/compcat", '"/compact"'),
        ("/skills again", "/skills [reload]"),
        ("/resume nowhere", "nowhere"),
        ("/model nobody/nothing", "nobody"),
    ],
)
async def test_a_mistyped_command_fails_and_says_what_was_wrong(chat, typed, advice):
    assert advice in (await chat.run(typed, ok=False)).text


async def test_skills_reload_lists_the_projects_skills(chat):
    assert "**masonry:** Walls." in (await chat.run("/skills reload")).text


async def test_memory_points_to_init_when_there_is_no_agents_file(chat):
    assert "/init" in (await chat.run("/memory")).text


async def test_init_fills_an_empty_agents_file_and_the_next_turn_has_it(chat):
    assert "Made with Godot" not in await chat.say("first")
    chat.agents_file.touch()
    await chat.run("/init")
    assert "Made with Godot" in await chat.say("second")


async def test_init_replaces_an_agents_file_only_when_told_to_and_keeps_each_copy(chat):
    for mine in "Mine.\n", "Mine again.\n":
        chat.agents_file.write_text(mine)
        await chat.run("/init", ok=False)
        assert (await chat.run("/memory")).text == mine
        await chat.run("/init replace")
    assert [path.read_text() for path in sorted(chat.host.project.glob("*.bak"))] == ["Mine.\n", "Mine again.\n"]


async def test_init_leaves_an_agents_file_that_is_too_long_to_copy(chat):
    chat.agents_file.write_text("line\n" * 3000)
    await chat.run("/init replace", ok=False)
    assert chat.agents_file.read_text() == "line\n" * 3000


async def test_a_fork_at_a_message_ends_before_it_and_hands_it_back_as_a_draft(chat):
    await chat.say("first")
    await chat.say("second")
    tree = await chat.run("/tree")
    fork = await chat.run(f"/fork {re.search(r'`(.+)` ..you:.. second', tree.text)[1]}")
    assert (fork.draft, fork.session_id != tree.session_id) == ("second", True)
    sent = await chat.say("third")
    assert ('"first"' in sent, '"second"' in sent) == (True, False)


async def test_a_session_that_new_has_left_is_listed_and_can_be_forked(chat):
    await chat.say("earlier")
    left = (await chat.run("/tree")).session_id
    assert (await chat.run("/new")).session_id != left
    assert left in (await chat.run("/resume")).text
    await chat.run(f"/fork {left}")
    assert '"earlier"' in await chat.say("later")


async def test_model_marks_the_one_in_use_and_changes_to_another():
    with ScriptedModel(NOTED) as model:
        async with tidy_host(workers=["llm"], model=model) as host:
            chat = Chat(host, model)
            assert "`scripted/alpha` **(in use)**" in (await chat.run("/model")).text
            await host.call("model_add", {"preset": "custom", "profile": "b", "baseUrl": model.base_url, "id": "beta"})
            await chat.run("/model b/beta")
            await chat.say("Hello")
            assert model.requests[-1]["model"] == "beta"


async def test_compact_passes_its_instructions_on_and_leaves_a_sound_session(chat):
    for text in "first", "fifth " * 20_000, "sixth":
        await chat.say(text)
    await chat.run("/compact keep the turrets")
    assert "keep the turrets" in json.dumps(chat.model.requests[-1])
    await chat.run("/session-check")


async def test_resume_and_session_check_report_a_damaged_file(chat):
    await chat.say("first")
    stats = await chat.host.call("session_stats")
    await chat.run("/new")
    *whole, last = (file := Path(stats["sessionFile"])).read_text().splitlines()
    stray = json.loads(last)
    stray["message"] = {"role": "toolResult", "toolCallId": "stray", "toolName": "x", "content": []}
    file.write_text("\n".join([*whole, "{damaged", json.dumps(stray), ""]))
    assert "**Problem:**" in (await chat.run(f"/resume {stats['sessionId']}")).text
    assert failed(await chat.run("/session-check", ok=False)) == ["File", "Tool calls"]


async def test_self_check_passes_with_the_key_of_set_config_and_adds_no_message(chat):
    await chat.host.call("set_config", {"apiKey": "from-set-config"})
    assert await chat.self_check(HELLO, CALL, HELLO, CODE) == []
    assert chat.model.headers[-1]["authorization"] == "Bearer from-set-config"
    assert (await chat.host.call("chat_get_state"))["messageCount"] == 0


@pytest.mark.parametrize(
    ("script", "section"),
    [
        ([REFUSAL, CALL, HELLO, CODE], "Model"),
        ([HELLO, HELLO, CODE], "Tool route"),
        ([HELLO, CALL, REFUSAL, CODE], "Tool route"),
        ([HELLO, CALL, HELLO, {"text": "000000"}], "File understanding"),
    ],
)
async def test_a_wrong_reply_fails_only_its_own_section_of_self_check(chat, script, section):
    assert await chat.self_check(*script) == [section]


async def test_a_search_that_finds_nothing_fails_only_its_own_section(chat, shared):
    shared.results.clear()
    assert await chat.self_check(HELLO, CALL, HELLO, CODE) == ["Web search"]


async def test_a_missing_search_and_an_unwritable_file_fail_their_own_sections(chat):
    await chat.self_check(HELLO, CALL, HELLO, CODE)
    (chat.host.project / "pie.toml").unlink()
    (scratch,) = chat.host.home.rglob("self-check.txt")
    scratch.unlink()
    scratch.mkdir()
    try:
        assert await chat.self_check(HELLO, CALL, HELLO, CODE) == ["Web search", "File understanding"]
    finally:
        scratch.rmdir()
