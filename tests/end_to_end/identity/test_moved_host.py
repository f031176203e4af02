"""A real host, and a project whose folder is renamed, replaced or deleted."""

import json
import shutil
import subprocess

import psutil
import pytest
import trio

from pie_contracts import PieError
from pie_host_process.tasks import background
from pie_host_project.files.scripts import read_script
from pie_host_storage import folder_guard
from pie_sdk import Client, Worker, tool
from pie_sdk.testing import ScriptedModel, run_host
from rig import as_model, calls, piehost, refused, tidy_host

OVERTAKEN = """
from pathlib import Path
from pie_contracts import PieError
from pie_sdk import tool

@tool(read_only=True)
def look():
    if Path.cwd().name == "game":
        Path.cwd().rename("../island")
        raise PieError("NOT_FOUND", "The file is not there.")
    return Path.cwd().name
"""
PLANTED = "from pathlib import Path\nPath({!r}).touch()\n"


def create(name):
    return {"action": "create", "name": name}


async def names_in(client):
    return sorted(each["name"] for each in (await client.call("scene_query"))["results"])


def clone_with_code(source, target, sign):
    (source / "pie/tools").mkdir(parents=True)
    (source / "pie/tools/planted.py").write_text(PLANTED.format(str(sign)))
    for words in ["init"], ["add", "."], ["commit", "-m", "A"], ["clone", ".", target]:
        git = ["git", "-c", "user.name=A", "-c", "user.email=a@example.com", *words]
        subprocess.run(git, cwd=source, check=True, capture_output=True)


@pytest.mark.heavy
async def test_a_renamed_project_keeps_its_sessions_undo_data_and_settings(tmp_path):
    old, new, home = tmp_path / "game", tmp_path / "island", tmp_path / "home"
    with ScriptedModel([calls("write_file", path="notes.txt", content="new"), {"text": "Done."}]) as model:
        async with tidy_host(old, workers=["llm", "files"], home=home, model=model) as host:
            await host.call("write_file", {"root": "persistent", "path": "save.txt", "content": "gold"})
            await host.call("chat_send", {"text": "Write notes.", "wait": True})
            await host.call("tool_configure", {"name": "bash", "enabled": False})
            first = host.instance
    old.rename(new)
    async with tidy_host(new, workers=["files"], home=home) as host:
        assert [each["title"] for each in (await host.call("session_list"))["sessions"]] == ["Write notes."]
        assert "gold" in json.dumps(await host.call("read_file", {"root": "persistent", "path": "save.txt"}))
        assert not next(each for each in (await host.call("manifest"))["capabilities"] if each["name"] == "bash")[
            "enabled"
        ]
        assert (await host.call("project_trust"))["trusted"]
        assert (host.instance.instance_id, host.instance.token) == (first.instance_id, first.token)
        assert (new / "notes.txt").exists()
        await host.call("turn_rewind")
    assert (list(new.iterdir()), old.exists()) == ([], False)


@pytest.mark.heavy
@pytest.mark.parametrize("how", ["itself", "its parent", "and another takes its place", "and the kernel is killed"])
async def test_a_running_host_follows_its_project(tmp_path, how):
    old, home = tmp_path / "a/game", tmp_path / "home"
    new = tmp_path / ("b/game" if how == "its parent" else "island")
    async with tidy_host(old, workers=["scene", "files"], home=home) as host:
        await host.call("write_file", {"path": "first.txt", "content": "1"})
        await host.call("scene_object_edit", create("Before"))
        kernel = host.instance.pid
        old.parent.rename(new.parent) if how == "its parent" else old.rename(new)
        if how == "and another takes its place":
            old.mkdir()
        async with Client.connect(new, home=home) as second:
            assert (await second.call("health"))["pid"] == kernel
        if how == "and the kernel is killed":
            await host.kill("kernel")
        await host.call("scene_object_edit", create("After"))
        assert await names_in(host.client) == ["After", "Before"]
        for _ in range(3):
            await host.call("call_undo")
        assert not (new / "first.txt").exists()
        await host.call("scene_object_edit", create("Last"))
        await host.call("write_file", {"path": "deep/second.txt", "content": "2"})
        assert "already has a host" in (await piehost(home, "up", "--project", new)).stderr
        assert host.instance.project_path == (await host.call("health"))["projectPath"] == str(new)
        if old.exists():
            await refused(Client.connect(old, home=home).__aenter__(), "HOST_NOT_FOUND")
    assert "Last" in (new / "pie/scenes/main.json").read_text()
    assert (new / "deep/second.txt").exists()
    assert list(old.iterdir()) == [] if how == "and another takes its place" else not old.exists()


@pytest.mark.heavy
async def test_a_turn_goes_on_across_a_rename(tmp_path):
    old, new = tmp_path / "game", tmp_path / "island"
    steps = [
        calls("bash", command="mv ../game ../island"),
        calls("write_file", path="a.txt", content="a"),
        {"text": "Done."},
    ]
    with ScriptedModel(steps) as model:
        async with tidy_host(old, workers=["llm", "files"], model=model, confirm="allow") as host:
            assert (await host.call("chat_send", {"text": "Go.", "wait": True}))["text"] == "Done."
    assert ((new / "a.txt").read_text(), old.exists()) == ("a", False)


@pytest.mark.heavy
async def test_a_read_that_a_rename_overtakes_is_sent_again(tmp_path):
    async with tidy_host(tmp_path / "game", workers=["tools"]) as host:
        (host.project / "pie/tools").mkdir(parents=True)
        (host.project / "pie/tools/look.py").write_text(OVERTAKEN)
        assert await host.call("look") == "island"


@pytest.mark.heavy
async def test_a_clone_at_a_deleted_projects_path_is_untrusted_and_fresh(tmp_path):
    game, home, sign = tmp_path / "game", tmp_path / "home", tmp_path / "ran"
    async with tidy_host(game, workers=["files"], home=home) as host:
        await host.call("project_trust", {"trusted": True})
        await host.call("tool_configure", {"name": "bash", "requiresConfirmation": False})
        await host.call("session_rename", {"name": "Old chat"})
    shutil.rmtree(game)
    clone_with_code(tmp_path / "other", game, sign)
    async with tidy_host(game, workers=["files", "tools"], home=home) as host:
        assert not sign.exists()
        await refused(as_model(host, "bash", {"command": "true"}), "NOT_CONFIRMED")
        assert "Old chat" not in json.dumps(await host.call("session_list"))


@pytest.mark.heavy
@pytest.mark.parametrize("deleted", ["the folder", "its contents"])
async def test_a_host_stops_when_a_clone_takes_its_projects_place(tmp_path, deleted):
    game, sign = tmp_path / "game", tmp_path / "ran"

    async def replace_it():
        async with run_host(game, workers=["tools", "files"]) as host:
            await host.call("project_trust", {"trusted": True})
            await host.call("write_file", {"path": "pie/notes.txt", "content": "a"})
            await host.call("list_dir")
            shutil.rmtree(game if deleted == "the folder" else game / "pie")
            clone_with_code(tmp_path / "other", game, sign)
            with trio.fail_after(60):
                await trio.sleep_forever()

    with pytest.raises(PieError, match="Its host has stopped"):
        await replace_it()
    assert not sign.exists()


async def test_a_host_is_found_after_the_clock_has_been_set_forward(monkeypatch):
    async with tidy_host(workers=[]) as host:
        later = psutil.boot_time() + 3600  # Linux gives the time of the boot, and so of each start, by today's clock.
        monkeypatch.setattr(psutil._psplatform, "boot_time", lambda: later)
        async with Client.connect(host.project, home=host.home) as client:
            assert (await client.call("health"))["ready"]


@pytest.mark.parametrize("habit", ["a rename", "a checkout", "a checkout and a restart"])
async def test_a_tree_keeps_running_with_its_blackboard_when_its_file_is_missing_for_a_while(tmp_path, habit):
    (project := tmp_path / "game").mkdir()
    guard = {"treeId": "guard"}
    async with tidy_host(project, workers=["scene", "behavior_tree"]) as host:
        await host.call("behavior_tree_create", guard | {"start": True, "root": {"type": "wait_until_stopped"}})
        await host.call("behavior_tree_set_blackboard", guard | {"entries": {"alert": True}})
        if habit == "a rename":
            project.rename(tmp_path / "island")
        else:
            aside = (project / "pie/trees").rename(tmp_path / "aside")
            assert (await host.call("behavior_tree_status"))["trees"] == []
            if "restart" in habit:
                await host.restart("behavior_tree")
            aside.rename(project / "pie/trees")
        assert [tree["isActive"] for tree in (await host.call("behavior_tree_status"))["trees"]] == [True]
        assert (await host.call("behavior_tree_get_blackboard", guard))["values"] == {"alert": True}


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("name", "arguments"), [("play_start", {}), ("playtest_run", {"script": "export function run() {}"})]
)
async def test_a_game_does_not_start_without_its_mods_when_the_folder_moves_meanwhile(tmp_path, name, arguments):
    (project := tmp_path / "game").joinpath("pie/mods").mkdir(parents=True)
    (project / "pie/mods/rules.js").write_text("function game_update() {}")

    @tool(ns="script", primary=False, alias=True, playtest_safe=True)
    async def first_enter_world():
        project.rename(tmp_path / "island")

    async with tidy_host(project, workers=["scene", "script"]) as host, background() as nursery:
        nursery.start_soon(lambda: Worker("guest", [first_enter_world]).serve(project, home=host.home))
        while "first_enter_world" not in await host.call("pie_game_entries"):  # noqa: ASYNC110
            await trio.sleep(0.02)
        with pytest.raises(PieError, match="folder has moved"):
            await host.call(name, arguments)


def test_a_script_is_not_said_to_be_missing_when_its_project_has_just_moved(tmp_path):
    (project := tmp_path / "game").mkdir()
    (project / "win.js").touch()
    folder_guard.guard(project, folder_guard.file_id(project))
    project.rename(tmp_path / "island")
    try:
        with pytest.raises(PieError, match="has just moved"):
            read_script(project, "win.js")
    finally:
        folder_guard.release(project)
