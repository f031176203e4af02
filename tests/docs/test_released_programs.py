"""The programs of release 0.1's docs, word for word, still do what those pages said."""

import json
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
import trio

from pie_sdk.testing import ScriptedModel
from rig import environment, tidy_host

pytestmark = pytest.mark.heavy

PROGRAMS = Path(__file__).with_name("programs-0.1")
COIN_GAME = [
    {"primitive": "plane", "scale": [40, 1, 40], "components": {"collider": {}}},
    {"name": "Player", "primitive": "capsule", "components": {"characterController": {"keys": True}}},
    {"name": "Score", "components": {"text": {"text": "Find the coin"}}},
    {
        "name": "Coin",
        "primitive": "sphere",
        "color": "gold",
        "tags": ["coin"],
        "position": [2.5, 1, -5],
        "components": {"collider": {"trigger": True}},
    },
]


def save(name, folder):
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(PROGRAMS / name, folder)


async def python(*arguments, home, cwd):
    done = await trio.run_process([sys.executable, *arguments], env=environment(home), cwd=cwd, capture_stdout=True)
    return done.stdout.decode()


async def action_names(host, **where):
    return {each["name"] for each in (await host.call("behavior_tree_actions", where))["actions"]}


async def test_the_client_makes_a_cube():
    async with tidy_host(workers=["scene"]) as host:
        assert "Cube" in await python(PROGRAMS / "client.py", home=host.home, cwd=host.project)
        assert (await host.call("scene_query", {"name": "Cube"}))["total"] == 1


async def test_the_workers_own_test_passes(tmp_path):
    save("pie_dice.py", tmp_path)
    save("dice_check.py", tmp_path)
    assert "1 passed" in await python("-m", "pytest", "dice_check.py", home=tmp_path / "home", cwd=tmp_path)


async def test_the_journaled_worker_keeps_its_state_through_a_kill(tmp_path):
    save("pie_score.py", tmp_path)
    async with tidy_host(workers=["score"], env={"PYTHONPATH": str(tmp_path)}) as host:
        await host.call("score_add", {"points": 2})
        await host.kill("score")
        assert await host.call("score_add", {"points": 3}) == {"total": 5}


@pytest.mark.parametrize(("name", "worker"), [("dice.py", "tools"), ("dice.js", "extensions")])
async def test_the_projects_own_tool_rolls_a_die(tmp_path, name, worker):
    save(name, tmp_path / "pie" / worker)
    async with tidy_host(tmp_path, workers=[worker]) as host:
        await host.call("project_trust", {"trusted": True})
        rolled = await host.call("roll_die", {"sides": 2})
        assert (rolled if worker == "tools" else int(rolled["content"][0]["text"])) in (1, 2)


async def test_the_script_builds_its_stairs(tmp_path):
    save("stairs.ts", tmp_path)
    async with tidy_host(tmp_path, workers=["scene", "script", "files"]) as host:
        assert (await host.call("script_run", {"path": "stairs.ts", "args": {"steps": 10}}))["ok"]
        assert (await host.call("scene_query", {"name": "Step *"}))["total"] == 10


async def test_the_playtest_wins_the_mods_game(tmp_path):
    save("coins.js", tmp_path / "pie/mods")
    save("win.js", tmp_path / "pie/playtests")
    async with tidy_host(tmp_path, workers=["scene", "script", "files"]) as host:
        await host.call("scene_object_edit", {"edits": [{"action": "create"} | each for each in COIN_GAME]})
        assert (await host.call("playtest_run", {"path": "pie/playtests/win.js"}))["verdict"] == "passed"


async def test_the_mod_offers_its_actions(tmp_path):
    save("gate.js", tmp_path / "pie/mods")
    async with tidy_host(tmp_path, workers=["scene", "script", "behavior_tree"]) as host:
        await host.call("scene_object_edit", {"action": "create", "name": "Gate"})
        await host.call("play_start", {"paused": True})
        assert await action_names(host, world="play") >= {"gate.is_open", "gate.raise"}


async def test_a_tree_runs_the_python_programs_action():
    async with tidy_host(workers=["behavior_tree"]) as host, trio.open_nursery() as nursery:
        command = [sys.executable, "-u", PROGRAMS / "actions.py"]
        options = {"env": environment(host.home), "cwd": host.project, "stdout": subprocess.PIPE}
        program = await nursery.start(partial(trio.run_process, command, **options))
        with trio.fail_after(60):
            while "shout" not in await action_names(host):  # noqa: ASYNC110
                await trio.sleep(0.05)
            root = {"type": "action", "action": "shout", "args": {"words": "Halt"}, "minIntervalSeconds": 60}
            await host.call("behavior_tree_create", {"treeId": "guard", "start": True, "root": root})
            assert (await program.stdout.receive_some()).startswith(b"guard: Halt")
        nursery.cancel_scope.cancel()


async def test_the_runner_calls_the_games_tool(tmp_path):
    script = [{"tool_calls": [{"name": "open_door", "arguments": {"number": 2}}]}, {"text": "It is open."}]
    with ScriptedModel(script) as model:
        profile = {"preset": "custom", "baseUrl": model.base_url, "models": [{"id": "qwen3"}]}
        (tmp_path / "saves/pie").mkdir(parents=True)
        (tmp_path / "saves/pie/models.json").write_text(json.dumps({"profiles": {"ollama": profile}}))
        printed = await python(PROGRAMS / "runner.py", home=tmp_path / "home", cwd=tmp_path)
    assert printed == "Door 2 opens.\nIt is open."
