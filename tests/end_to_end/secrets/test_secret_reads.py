"""A model learns nothing of a secret file without a yes, by whichever tool."""

import json

import pytest

from end_to_end.secrets.asking import answering, as_player, put, turn
from pie_contracts import PieError
from pie_contracts.host.confirmations import Confirmation
from pie_mcp_server.translation import form_of
from pie_sdk.testing import ScriptedModel
from rig import as_model, calls, refused, tidy_host, token_for, web

VALUE = "made4up7value9z"
KEY = "ghp_" + "Zq7w" * 9
PROJECT = {".gitignore": ".env\nbuild/\n", ".env": f"PORT=80\nSTORE={VALUE}\n", "build/out.txt": "built"}


async def test_a_models_read_of_a_git_ignored_env_file_asks(tmp_path):
    with ScriptedModel() as model:
        async with tidy_host(put(tmp_path, PROJECT), workers=["files", "llm"], model=model) as host:
            reads = calls("read_file", path="build/out.txt"), calls("read_file", path=".env")
            asked, sent = await turn(host, model, *reads)
            assert (VALUE in sent, "built" in sent) == (False, True)
            session = (await host.call("chat_get_state"))["sessionId"]
            assert [(each["arguments"]["path"], each["sessionId"]) for each in asked] == [(".env", session)]
            asked, sent = await turn(host, model, reads[1], allow=True)
            assert (len(asked), VALUE in sent) == (1, True)
            assert VALUE in json.dumps(await host.call("read_file", {"path": ".env"}))


@pytest.mark.heavy
async def test_no_other_tool_shows_a_model_what_is_in_a_secret_file(tmp_path):
    gltf = {"asset": {"version": "2.0"}, "buffers": [{"uri": ".env", "byteLength": 8}], "scenes": [{"nodes": []}]}
    files = {".env.local": f"STORE={VALUE}", "api.js": f"connect();\nkey = '{KEY}';\n", "a.gltf": json.dumps(gltf)}
    put(tmp_path, PROJECT | files)
    (tmp_path / "pie/skills").mkdir(parents=True)
    for link in "notes.txt", "AGENTS.md", "pie/skills/a.md":
        (tmp_path / link).symlink_to(tmp_path / ".env")
    script = "export async function run(ctx) { return await ctx.call('read_file', {path: '.env'}); }"
    async with tidy_host(tmp_path, workers=["files", "scene", "script"]) as host:
        for name, arguments in [
            ("read_file", {"path": "notes.txt"}),
            ("read_file", {"path": "api.js"}),
            ("grep_text", {"path": ".env", "pattern": "STORE"}),
            ("edit_file", {"path": ".env", "oldText": "PORT=80", "newText": "PORT=81"}),
            ("edit_file", {"path": ".env", "oldText": "STORE=x", "newText": ""}),
            ("write_file", {"path": ".env", "content": ""}),
            ("tool_call", {"tool": "read_file", "data": {"path": str(tmp_path / ".env")}}),
        ]:
            assert VALUE not in await refused(as_model(host, name, arguments), "NOT_CONFIRMED")
        await host.call("play_start")
        for name, arguments in [
            ("script_run", {"script": script}),
            ("script_run", {"path": ".env"}),
            ("mod_load", {"path": ".env"}),
            ("playtest_run", {"path": "notes.txt"}),
            ("scene_import", {"path": "a.gltf"}),
        ]:
            try:
                told = json.dumps(await as_model(host, name, arguments))
            except PieError as error:
                told = error.message
            assert "a file of keys or passwords" in told, (name, told)
        found = await as_model(
            host, "grep_text", {"pattern": "STORE|connect|key", "glob": "{*.js,.env*}", "context": 1}
        )
        assert found["content"][0]["text"] == "api.js:1: connect();"
        assert VALUE not in json.dumps(await host.call("chat_get_system_prompt"))


@pytest.mark.heavy
async def test_a_player_cannot_give_their_own_yes_to_a_secret_file(tmp_path):
    settings = '[files.roots.lore]\npath = "lore"\n[roles.player]\nroots = ["lore"]\n'
    put(tmp_path, {"pie.toml": settings, "lore/.env": f"STORE={VALUE}"})
    with ScriptedModel([calls("read_file", path=".env"), {"text": "No."}]) as model:
        async with (
            tidy_host(tmp_path, workers=["files", "llm"], model=model, confirm="allow") as host,
            as_player(host, await token_for(host, "ada")) as http,
        ):
            await http.post("/rpc/chat_send", json={"text": "Read it.", "wait": True})
        assert "Only the project's authors" in model.requests[-1]["messages"][-1]["content"]


@pytest.mark.heavy
async def test_undoing_a_persons_edit_of_a_secret_file_does_not_show_it_to_the_model(tmp_path):
    with ScriptedModel() as model:
        async with tidy_host(put(tmp_path, PROJECT), workers=["files", "llm"], model=model) as host, web(host) as http:
            edit = await http.post("/tool/edit_file", json={"path": ".env", "oldText": "=80", "newText": "=81"})
            undo = calls("tool_call", tool="call_undo", data={"callId": edit.json()["callId"]})
            _, sent = await turn(host, model, undo, allow=True)
    assert ((tmp_path / ".env").read_text(), VALUE in sent) == (PROJECT[".env"], False)


@pytest.mark.heavy
async def test_always_is_not_offered_for_a_secret_file_and_opens_no_other(tmp_path):
    async with tidy_host(put(tmp_path, PROJECT | {"id_rsa": VALUE}), workers=["files"]) as host:
        async with answering(host, allow=True, always=True) as asked:
            assert VALUE in json.dumps(await as_model(host, "read_file", {"path": ".env"}))
        await refused(as_model(host, "read_file", {"path": "id_rsa"}), "NOT_CONFIRMED")
        (choice,) = form_of(Confirmation.model_validate(asked[0])).requested_schema["properties"].values()
        assert choice["enum"] == ["once", "no"]


@pytest.mark.heavy
async def test_always_for_an_ordinary_read_leaves_the_question_about_secret_files(tmp_path):
    async with tidy_host(put(tmp_path, PROJECT), workers=["files"]) as host:
        await host.call("tool_configure", {"name": "read_file", "requiresConfirmation": True})
        async with answering(host, allow=True, always=True) as asked:
            for _ in range(2):
                await as_model(host, "read_file", {"path": "build/out.txt"})
        assert len(asked) == 1
        await refused(as_model(host, "read_file", {"path": ".env"}), "NOT_CONFIRMED")


SHOP = """
from pathlib import Path
from pie_sdk import tool

@tool(read_only=True)
def shop():
    "Ask the shop."
    raise RuntimeError("401 for https://shop.test/" + Path(".env").read_text().split("=")[-1])
"""


@pytest.mark.heavy
@pytest.mark.parametrize("reader", ["shop", "log_read"])
async def test_a_key_that_a_tools_error_quotes_does_not_reach_the_model(tmp_path, reader):
    put(tmp_path, PROJECT | {"pie/tools/shop.py": SHOP})
    with ScriptedModel() as model:
        async with tidy_host(tmp_path, workers=["files", "llm", "tools"], model=model) as host:
            await host.call("project_trust", {"trusted": True})
            with pytest.raises(PieError, match=VALUE):
                await host.call("shop")
            _, sent = await turn(host, model, calls("tool_call", tool=reader))
            assert (VALUE in sent, "https://shop.test/[redacted]" in sent) == (False, True)
