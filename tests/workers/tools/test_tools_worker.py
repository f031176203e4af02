"""The tools worker in a host."""

import json
import re
import shutil
from pathlib import Path

import pytest
import trio

from pie_host_project.home import log_file, state_folder
from pie_sdk.client import attending
from pie_sdk.testing import ScriptedModel
from rig import calls, next_event, refused, tidy_host, until

REPOSITORY = Path(__file__).parents[3]
GOOD = "@tool\ndef good():\n    return 1"


def save(host, name, text):
    path = host.project / "pie/tools" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"from pie_sdk import tool\n{text}\n")
    return path


async def own_tools(host):
    return {each["name"]: each for each in (await host.call("manifest"))["capabilities"] if each["owner"] == "tools"}


async def problems(host):
    return next(each for each in (await host.call("worker_list"))["workers"] if each["name"] == "tools")["problems"]


async def provided(host, *names):
    events = await host.client.events()
    while set(await own_tools(host)) != set(names):
        await next_event(events, "manifest_changed")


async def reported(host, words):
    events = await host.client.events()
    while not (found := [text for text in await problems(host) if words in text]):
        await next_event(events, "notice")
    return found[0]


SHAPES = """
VECTOR = {"type": "array", "items": {"type": "number"}, "minItems": 3, "maxItems": 3}
def branch(kind, **properties):
    return {"properties": {"kind": {"const": kind}, **properties}, "required": ["kind", *properties]}
EITHER = {
    "properties": {"count": {"type": "integer"}},
    "anyOf": [branch("label", value={"type": "string"}), branch("move", value={"type": "number"}, to=VECTOR)],
}
def echo(args):
    return args
empty = tool(name="empty", schema={})(echo)
bare = tool(name="bare", schema={"properties": {"tags": {"type": "array"}}})(echo)
either = tool(name="either", schema=EITHER)(echo)
"""


async def test_the_model_calls_the_first_example_of_the_docs_and_tools_with_unusual_schemas():
    example = re.search(
        r"as `(.+?)`:\n\n```python\n(.+?)```", (REPOSITORY / "docs/guides/own-tools.md").read_text(), re.S
    )
    script = [
        calls("roll_die", sides=20),
        calls("either", kind="move", value="5", to="[1, 2, 3]", count="2"),
        calls("either", kind="label", value="5"),
        {"text": "Done."},
    ]
    with ScriptedModel(script) as model:
        async with tidy_host(workers=["tools", "llm"], model=model) as host:
            save(host, "shapes.py", SHAPES)
            (host.project / example[1]).write_text(example[2])
            await provided(host, "roll_die", "empty", "bare", "either")
            await host.call("chat_send", {"text": "Roll a d20", "wait": True})
    rolled, moved, labelled = (json.loads(request["messages"][-1]["content"]) for request in model.requests[1:])
    assert 1 <= rolled <= 20
    assert moved == {"kind": "move", "value": 5, "to": [1, 2, 3], "count": 2}
    assert labelled == {"kind": "label", "value": "5"}
    sent = {each["function"]["name"]: each["function"]["parameters"] for each in model.requests[0]["tools"]}
    assert sent["empty"] == {"type": "object", "properties": {}}
    assert sent["bare"]["properties"]["tags"] == {"type": "array", "items": {}}
    assert (set(sent["either"]), sent["either"]["type"]) == ({"type", "properties"}, "object")
    assert set(sent["either"]["properties"]) == {"count", "kind", "value", "to"}


SLOW = """
import os, trio
@tool
async def slow(call):
    call.progress(0)
    while not os.path.exists("go"):
        await trio.sleep(0.01)
    print("said by a tool")
    return "{}"
"""
ODD = """
@tool
def odd(kind: str):
    return {"object": object(), "nan": float("nan"), "huge": 2**70, "keys": {1: {2}}}[kind]
"""


async def test_a_save_takes_effect_while_a_call_runs_on_the_old_code():
    async with tidy_host(workers=["tools"]) as host:
        save(host, "slow.py", SLOW.format("old"))
        await provided(host, "slow")
        begun, results = trio.Event(), []

        async def call_slow():
            results.append(await host.call("slow", on_progress=lambda _: begun.set()))

        async with trio.open_nursery() as nursery:
            nursery.start_soon(call_slow)
            await begun.wait()
            save(host, "slow.py", SLOW.format("new"))
            save(host, "sub/odd.py", ODD)
            await provided(host, "slow", "odd")
            (host.project / "go").touch()
        assert (results, await host.call("slow")) == (["old"], "new")
        assert "said by a tool" in log_file(state_folder(host.project, host.home), "tools").read_text()


async def test_a_result_is_made_json_or_blamed_on_its_tool():
    async with tidy_host(workers=["tools"]) as host:
        save(host, "sub/odd.py", ODD)
        await provided(host, "odd")
        assert await host.call("odd", {"kind": "keys"}) == {"1": [2]}
        for kind in ("object", "nan", "huge"):
            assert "odd ran, but the" in await refused(host.call("odd", {"kind": kind}), "BAD_MESSAGE")


async def test_the_tools_follow_a_rename_a_broken_save_and_the_projects_trust():
    async with tidy_host(workers=["tools"]) as host:
        path = save(host, "slow.py", SLOW.format("old"))
        save(host, "sub/odd.py", ODD)
        await provided(host, "slow", "odd")
        path.rename(path.with_name("renamed.py"))
        save(host, "sub/odd.py", "def (")
        await provided(host, "slow")
        assert "pie/tools/sub/odd.py, line 2" in await refused(host.call("odd"), "UNKNOWN_CAPABILITY")

        save(host, "sub/odd.py", "open('ran', 'w').close()\n@tool\ndef health(): ...")
        assert "Rename one" in await reported(host, "cannot provide health")
        await host.call("project_trust", {"trusted": False})
        await provided(host)
        (host.project / "ran").unlink()
        await host.restart("tools")
        (problem,) = await problems(host)
        assert "piehost trust" in problem
        assert not (host.project / "ran").exists()
        await host.call("project_trust", {"trusted": True})
        await provided(host, "slow")
        assert (host.project / "ran").exists()
        assert not list(host.project.rglob("__pycache__"))


async def test_the_examples_work_and_can_be_undone():
    with ScriptedModel([calls("delete_object", objectName="Goblin"), {"text": "Gone."}]) as model:
        async with tidy_host(workers=["tools", "scene", "llm"], model=model) as host:
            shutil.copytree(REPOSITORY / "examples/tools", host.project / "pie/tools")
            await provided(host, "say_hello", "get_time", "spawn_enemy", "delete_object", "add_credits")
            tools = await own_tools(host)
            assert {name: tools[name]["risk"] for name in tools if not tools[name]["enabled"]} == {
                "spawn_enemy": "medium",
                "delete_object": "high",
            }
            assert "Ada" in await host.call("say_hello", {"playerName": "Ada"})
            assert re.fullmatch(r"\d\d:\d\d", (await host.call("get_time"))["time"])

            for name in ("spawn_enemy", "delete_object"):
                await host.call("tool_configure", {"name": name, "enabled": True})
            for kind in ("dragon", "skeleton", "goblin"):
                made = await host.call("spawn_enemy", {"enemyType": kind, "x": 1, "y": "2", "z": 3})
            goblin = await host.call("scene_object_inspect", {"target": made["id"]})
            assert (goblin["position"], goblin["components"]["mesh"]["primitive"]) == ([1, 2, 3], "capsule")

            events = await host.client.events()
            async with attending(host.client, None):
                await host.call("chat_send", {"text": "Remove the goblin"})
                asked = (await next_event(events, "confirmation_requested")).data
                assert "Goblin and everything under it" in asked["preview"]["summary"]
                await host.call("confirmation_answer", {"confirmationId": asked["confirmationId"], "allow": True})
                await next_event(events, "turn_end")
            await refused(host.call("scene_object_inspect", {"target": "Goblin"}), "NOT_FOUND")
            await host.call("turn_rewind")
            assert (await host.call("scene_query", {"tag": "enemy"}))["total"] == 3

            seen, credits = [], host.project / "CREDITS.txt"
            credits.write_text("Ada\nBo\n")
            await host.call("add_credits", {"names": ["Cy", "Ada"]}, on_progress=seen.append)
            assert (credits.read_text(), seen[-1].fraction) == ("Ada\nBo\nCy\nAda\n", 1)
            await host.kill("tools")
            source = host.project / "pie/tools/add_credits.py"
            whole, events = source.read_bytes(), await host.client.events()
            source.write_text("(")
            await next_event(events, "manifest_changed")
            assert "add_credits.py, line 1" in await refused(host.call("call_undo"), "UNDO_CONFLICT")
            source.write_bytes(whole)
            await next_event(events, "manifest_changed")
            await host.call("call_undo")
            assert credits.read_text() == "Ada\nBo\n"


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("import os; os._exit(0)", "bad.py: it ended the worker's process"),
        ("import ctypes; ctypes.string_at(0)", "bad.py, line 2: it ended the worker's process"),
        ("import threading; threading.Event().wait()", "bad.py, line 2: it did not load within"),
        ("import re; re.match('(a+)+$', 'a' * 99 + 'b')", "bad.py, line 2: it did not load within"),
    ],
)
async def test_a_file_that_kills_or_freezes_the_worker_is_skipped_until_it_is_saved(text, said):
    async with tidy_host(workers=["tools"]) as host:
        save(host, "good.py", GOOD)
        save(host, "bad.py", text)
        assert said in await reported(host, "bad.py")
        assert await host.call("good") == 1
        await host.kill("tools")
        assert said in (await problems(host))[0]
        save(host, "bad.py", "@tool\ndef mended(): ...")
        await provided(host, "good", "mended")
        assert await problems(host) == []


@pytest.mark.heavy
async def test_a_file_is_not_blamed_for_a_kill_from_outside():
    async with tidy_host(workers=["tools"]) as host:
        first_time = "import os, time\nif not os.path.exists('ran'):\n    open('ran', 'w').close()\n    time.sleep(60)"
        save(host, "good.py", f"{first_time}\n{GOOD}")
        await until((host.project / "ran").exists)
        await host.kill("tools")
        assert await host.call("good") == 1


@pytest.mark.heavy
@pytest.mark.parametrize("kind", ["def", "async def"])
@pytest.mark.parametrize("body", ["while True: pass", "time.sleep(999)"])
async def test_a_tool_that_never_returns_ends_at_its_timeout(kind, body):
    async with tidy_host(workers=["tools"]) as host:
        save(host, "a.py", f"import time\n{GOOD}\n@tool(timeout=0.2)\n{kind} stuck():\n    {body}")
        await provided(host, "good", "stuck")
        assert "ran out of time" in await refused(host.call("stuck"), "OUTCOME_UNKNOWN")
        assert await host.call("good") == 1
