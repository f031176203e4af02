"""The slash commands, against real workers."""

import contextlib
import json
import re
from pathlib import Path

from loopback_server import LoopbackServer, QuietHandler
from pie_contracts.agent.commands import CommandResult
from pie_sdk.testing import ScriptedModel
from rig import tidy_host


def runner(host):
    async def run(text, *, ok=True):
        result = CommandResult.model_validate(await host.call("command_run", {"text": text}))
        assert result.ok == ok, result.text
        return result

    return run


async def test_the_commands_for_sessions_and_the_project(tmp_path):
    project = tmp_path / "Keep"
    (project / "pie" / "skills" / "masonry").mkdir(parents=True)
    (project / "pie" / "skills" / "masonry" / "SKILL.md").write_text(
        "---\nname: masonry\ndescription: Walls.\n---\nStone."
    )
    (project / "project.godot").touch()
    with ScriptedModel([{"text": "Noted.", "times": -1}]) as model:
        async with tidy_host(project, workers=["llm", "files"], model=model) as host:
            run = runner(host)

            async def say(text):
                assert (await host.call("chat_send", {"text": text, "wait": True}))["outcome"] == "completed"
                return json.dumps(model.requests[-1]["messages"])

            listed = (await host.call("command_list"))["commands"]
            shown = (await run("/help")).text
            assert all(each["description"] and each["usage"] in shown for each in listed)
            assert '"/compact"' in (await run("/compcat", ok=False)).text
            assert "/skills [reload]" in (await run("/skills again", ok=False)).text
            assert "**masonry:** Walls." in (await run("/skills reload")).text

            assert "/init" in (await run("/memory")).text
            assert "Made with Godot" not in await say("first")
            (project / "AGENTS.md").touch()
            await run("/init")
            assert "Made with Godot" in await say("second")
            for mine in "Mine.\n", "Mine again.\n":
                (project / "AGENTS.md").write_text(mine)
                await run("/init", ok=False)
                assert (await run("/memory")).text == mine
                await run("/init replace")
            assert [path.read_text() for path in sorted(project.glob("*.bak"))] == ["Mine.\n", "Mine again.\n"]
            (project / "AGENTS.md").write_text("line\n" * 3000)
            await run("/init replace", ok=False)
            assert (project / "AGENTS.md").read_text() == "line\n" * 3000
            (project / "AGENTS.md").unlink()

            tree = await run("/tree")
            fork = await run(f"/fork {re.search(r'`(.+)` ..you:.. second', tree.text)[1]}")
            assert (fork.draft, fork.session_id != tree.session_id) == ("second", True)
            sent = await say("third")
            assert ('"first"' in sent, '"second"' in sent) == (True, False)
            assert (await run("/new")).session_id not in (tree.session_id, fork.session_id)
            await run(f"/fork {tree.session_id}")
            assert '"second"' in await say("fourth")
            assert tree.session_id in (await run("/resume")).text
            await run("/resume nowhere", ok=False)

            assert "`scripted/alpha` **(in use)**" in (await run("/model")).text
            await run("/model nobody/nothing", ok=False)
            await host.call("model_add", {"preset": "custom", "profile": "b", "baseUrl": model.base_url, "id": "beta"})
            await run("/model b/beta")
            await say("fifth " * 20_000)
            assert model.requests[-1]["model"] == "beta"
            await say("sixth")
            await run("/compact keep the turrets")
            assert "keep the turrets" in json.dumps(model.requests[-1])
            await run("/session-check")

            file = Path((await host.call("session_stats", {"sessionId": tree.session_id}))["sessionFile"])
            await run(f"/resume {tree.session_id}")
            await run("/new")
            *whole, last = file.read_text().splitlines()
            stray = json.loads(last)
            stray["message"] = {"role": "toolResult", "toolCallId": "stray", "toolName": "x", "content": []}
            file.write_text("\n".join([*whole, "{damaged", json.dumps(stray), ""]))
            assert "**Problem:**" in (await run(f"/resume {tree.session_id}")).text
            assert failed(await run("/session-check", ok=False)) == ["File", "Tool calls"]


def failed(result):
    return re.findall(r"\*\*(.+): FAILED", result.text)


class Reader(ScriptedModel):
    """Its reply `CODE` becomes the number in the request, which no script can know beforehand."""

    def _take(self, body, headers):
        serial, reply = super()._take(body, headers)
        code = re.search(r"\d{6}", json.dumps(body["messages"]))
        return serial, type(reply)(text=code[0]) if reply.text == "CODE" and code else reply


@contextlib.contextmanager
def search_server(results):
    class Handler(QuietHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"results": results}).encode())

    with LoopbackServer(Handler) as server:
        yield f"{server.origin}/search"


async def test_each_section_of_self_check_fails_alone_when_its_part_is_broken(tmp_path):
    hello, code = {"text": "Hello."}, {"text": "CODE"}
    call = {"tool_calls": [{"name": "manage_todo_list", "arguments": {"action": "read"}}]}
    refusal = {"status": 400, "error": "refused"}
    results = [{"url": "https://example.com/gltf"}]
    with Reader() as model, search_server(results) as url:
        settings = tmp_path / "pie.toml"
        settings.write_text(f'[web]\nsearch_url = "{url}"\n')
        async with tidy_host(tmp_path, workers=["llm", "files"], model=model) as host:

            async def failures(*script):
                model.play(script)
                result = CommandResult.model_validate(await host.call("command_run", {"text": "/self-check"}))
                assert (result.text.count("\n- ") + 1, result.ok) == (4, not failed(result))
                return failed(result)

            await host.call("set_config", {"apiKey": "from-set-config"})
            assert await failures(hello, call, hello, code) == []
            assert model.headers[0]["authorization"] == "Bearer from-set-config"
            assert await failures(refusal, call, hello, code) == ["Model"]
            assert await failures(hello, hello, code) == ["Tool route"]
            assert await failures(hello, call, refusal, code) == ["Tool route"]
            assert await failures(hello, call, hello, {"text": "000000"}) == ["File understanding"]
            results.clear()
            assert await failures(hello, call, hello, code) == ["Web search"]
            settings.unlink()
            (scratch,) = host.home.rglob("self-check.txt")
            scratch.unlink()
            scratch.mkdir()
            assert await failures(hello, call, hello, code) == ["Web search", "File understanding"]
            assert (await host.call("chat_get_state"))["messageCount"] == 0
