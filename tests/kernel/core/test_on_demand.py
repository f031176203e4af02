"""Workers that get a process only when they are needed."""

import json
import os
import sys
import time

import pytest
import trio

import module_host
from pie_host_project.on_demand import OnDemand
from pie_host_project.settings import DEFAULT_WORKERS
from pie_sdk.client import peer_of
from rig import next_event, refused, tidy_host

IDLE = {"script", "behavior_tree", "extensions", "tools", "mcp", "voice", "host_chat"}
TOOL = 'from pie_sdk import tool\n\n@tool()\ndef roll() -> int:\n    """Roll."""\n    return 4\n'
UNDOABLE = """
from pie_sdk import Call, tool

@tool()
def roll(call: Call) -> None:
    call.keep_for_undo(1)

@roll.undo
def take_back(kept): ...
"""
DICE = """
from pathlib import Path
from dice_texts import DESCRIPTION
from pie_host_project.on_demand import OnDemand
from pie_sdk import Worker, tool

with Path(__file__).with_name("imports").open("a") as file:
    file.write("x")

def roll() -> int:
    return 4

roll.__doc__ = DESCRIPTION
worker = Worker("dice", [tool()(roll)], on_demand=OnDemand())
"""


async def idle(host):
    return {each["name"] for each in (await host.call("worker_list"))["workers"] if each.get("idle")}


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


@pytest.mark.parametrize(
    ("name", "text", "needed"),
    [
        ("pie/tools/.gitkeep", "", False),
        ("pie/tools/deep/a.py", "", True),
        ("pie/tools", "", True),
        ("pie.toml", 'system_prompt = "Hi"\n[mcp]', False),
        ("pie.toml", '[mcp.servers.a]\ncommand = "a"', True),
        ("pie.toml", "[broken", True),
        ("state/kept.json", "", False),
        ("state/kept.json", "{}", True),
    ],
)
def test_what_makes_a_worker_needed(tmp_path, name, text, needed):
    on_demand = OnDemand(folders=["pie/tools"], tables=["mcp"], state_files=["kept.json"])
    assert not on_demand.is_needed(tmp_path, tmp_path / "state")
    put(tmp_path / name, text)
    assert on_demand.is_needed(tmp_path, tmp_path / "state") == needed


@pytest.fixture(scope="module")
def running():
    with module_host.in_thread(tidy_host(workers=None)) as host:
        yield host


@pytest.fixture
async def host(running):
    async with module_host.connected(running) as host:
        yield host


@pytest.mark.heavy
async def test_the_manifest_is_that_of_a_host_with_every_worker_started(tmp_path):
    seen = []
    for workers in None, None, DEFAULT_WORKERS:
        async with tidy_host(tmp_path / "game", workers=workers, home=tmp_path / "home") as host:
            manifest, health = await host.call("manifest"), await host.call("health", {"checkSeconds": 30})
            seen.append((manifest["capabilities"], health["ready"], health["ok"]))
            assert await idle(host) == (set() if workers else IDLE)
    assert seen[0] == seen[1] == seen[2]


@pytest.mark.heavy
async def test_a_call_starts_its_worker(host):
    assert (await host.call("script_run", {"script": "export function run() { return 7; }"}))["result"] == 7
    assert "script" not in await idle(host)


@pytest.mark.heavy
async def test_the_scenes_actions_start_no_tree_worker_but_are_there_for_its_first_call():
    async with tidy_host(workers=None) as host:
        await trio.sleep(3)  # The scene offers them a moment after it starts.
        assert "behavior_tree" in await idle(host)
        assert "scene.move_to" in json.dumps(await host.call("behavior_tree_actions"))


@pytest.mark.heavy
async def test_a_restart_starts_an_idle_worker(host):
    worker = await host.restart("voice")
    assert (worker["pid"], worker["restarts"], worker.get("idle")) == (await host.pid("voice"), 0, None)


@pytest.mark.heavy
async def test_a_tool_can_be_called_as_soon_as_its_file_is_saved(host):
    put(host.project / "pie/tools/dice.py", TOOL)
    assert await host.call("roll") == 4


@pytest.mark.heavy
async def test_a_new_extension_is_loaded_with_no_call_at_all(host):
    events = await host.client.events()
    source = "export default function (api) { api.beforeToolCall(() => {}); throw new Error('it ran'); }"
    put(host.project / "pie/extensions/loud.js", source)
    await next_event(events, "notice", lambda data: "loud.js" in data["message"])
    assert "extensions" not in await idle(host)


@pytest.mark.heavy
async def test_health_finds_a_fault_in_a_file_that_is_new(host):
    put(host.project / "pie/trees/bad.json", "{")
    assert "bad.json" in json.dumps((await host.call("health", {"checkSeconds": 30}))["problems"])


@pytest.mark.heavy
async def test_an_undo_starts_the_worker_that_made_the_change(tmp_path):
    project, home = tmp_path / "game", tmp_path / "home"
    async with tidy_host(project, workers=None, home=home) as host:
        put(project / "pie/tools/dice.py", UNDOABLE)
        call_id = (await peer_of(host.client).exchange("roll")).call_id
    (project / "pie/tools/dice.py").unlink()
    async with tidy_host(project, workers=None, home=home) as host:
        assert "tools" in await idle(host)
        assert "roll" in await refused(host.call("call_undo", {"callId": call_id}), "NOT_UNDOABLE")
        assert "tools" not in await idle(host)


@pytest.mark.heavy
@pytest.mark.skipif(sys.platform == "win32", reason="It renames a folder that is in use.")
async def test_an_idle_worker_starts_where_the_project_is_now_and_under_a_new_kernel(tmp_path):
    async with tidy_host(tmp_path / "game", workers=None) as host:
        await host.kill("kernel")
        assert await idle(host) == IDLE
        events, moved = await host.client.events(), host.project.rename(tmp_path / "moved")
        await next_event(events, "notice", lambda data: "has moved" in data["message"])
        await host.call("behavior_tree_create", {"treeId": "nap", "root": {"type": "wait", "seconds": 1}})
        assert (moved / "pie/trees/nap.json").exists()


@pytest.fixture
def dice(tmp_path):
    """A host with one worker of the user's, whose description comes from another module."""
    put(tmp_path / "game/pie.toml", 'workers = ["dice"]')
    put(tmp_path / "code/pie_dice.py", DICE)
    put(tmp_path / "code/dice_texts.py", 'DESCRIPTION = "Old."')
    time.sleep(2.1)  # A file as new as the kernel is not vouched for.
    env = {"PYTHONPATH": str(tmp_path / "code"), "PYTHONDONTWRITEBYTECODE": "1"}
    return lambda **options: tidy_host(tmp_path / "game", workers=None, home=tmp_path / "home", env=env, **options)


async def description(host):
    return (await host.call("manifest", {"name": "roll"}))["capabilities"][0]["description"]


@pytest.mark.heavy
async def test_a_later_host_loads_an_idle_worker_only_if_its_code_has_changed(dice, tmp_path):
    texts, seen = tmp_path / "code/dice_texts.py", []
    for edit in False, False, True:
        if edit:
            before = texts.stat()
            texts.write_text('DESCRIPTION = "New."')
            if sys.platform != "win32":  # As an upgrade may leave it: the same size and date.
                os.utime(texts, ns=(before.st_atime_ns, before.st_mtime_ns))
        async with dice() as host:
            seen.append((await description(host), (tmp_path / "code/imports").read_text(), "dice" in await idle(host)))
    assert seen == [("Old.", "x", True), ("Old.", "x", True), ("New.", "xx", True)]


@pytest.mark.heavy
async def test_watch_follows_an_edit_of_an_idle_worker(dice, tmp_path):
    async with dice(watch=True) as host:
        with trio.fail_after(60):
            while await description(host) != "Saved.":  # The watcher may not have begun yet.
                put(tmp_path / "code/pie_dice.py", DICE.replace("= DESCRIPTION", '= "Saved."'))
                await trio.sleep(1)


@pytest.mark.heavy
async def test_a_call_fails_with_the_cause_if_an_idle_worker_no_longer_starts(dice, tmp_path):
    async with dice() as host:
        put(tmp_path / "code/dice_texts.py", "1 / 0")
        assert "ZeroDivisionError" in await refused(host.call("roll"), "WORKER_UNAVAILABLE")
        assert (await host.call("health"))["ready"] is False
