"""The scene worker as a process of a real host."""

import json
import shutil
import subprocess
import sys

import pytest

from pie_contracts import PieError
from pie_sdk.client import peer_of
from pie_sdk.testing import run_host
from rig import refused, web
from workers.scene.gltf_fixtures import puppet, write_model


async def names(host):
    return [found["name"] for found in (await host.call("scene_query"))["results"]]


async def test_edits_outlive_a_kill_land_once_and_reach_a_clone(tmp_path):
    project, create = tmp_path / "game", {"action": "create", "primitive": "cube", "color": "red", "parent": "Hand"}
    write_model(project, puppet())
    async with run_host(project, workers=["scene"]) as host:
        await host.call("scene_import", {"path": "Puppet.gltf"})
        first = await host.call("scene_object_edit", create, key="the cube")
        await host.kill("scene")
        assert await host.call("scene_object_edit", create, key="the cube") == first
        loose = {"action": "update", "target": "cube", "parent": None, "position": "[1, 2, 3]", "active": "true"}
        await host.call("scene_object_edit", loose)
        before = await host.call("scene_object_inspect", {"target": "Cube"})
        assert (before["path"], before["worldPosition"]) == ("Cube", [1, 2, 3])
    shutil.copytree(project / "pie", tmp_path / "clone" / "pie")
    async with run_host(tmp_path / "clone", workers=["scene"]) as host:
        assert await names(host) == ["Puppet", "Body", "Hip", "Hand", "Eye", "Lamp", "Cube"]
        assert await host.call("scene_object_inspect", {"target": "Cube"}) == before
        exported = await host.call("scene_export", {"path": "build/level.glb"})
        assert (exported["counts"]["meshes"], exported["counts"]["skins"]) == (2, 1)
        assert (host.project / "build" / "level.glb").stat().st_size == exported["sizeBytes"]


@pytest.mark.parametrize("path", [".git/level.gltf", "pie/tools/level.gltf"])
async def test_a_model_cannot_export_unasked_to_where_files_are_run(scene_host, path):
    unasked = await peer_of(scene_host.client).exchange("scene_export", {"path": path}, origin="model")
    with pytest.raises(PieError, match="runs or obeys"):
        unasked.unwrap()
    assert not (scene_host.project / path).exists()


async def test_a_worker_that_starts_on_a_broken_level_says_so_and_serves_once_it_is_mended():
    async with run_host(workers=["scene"]) as host:
        await host.call("scene_object_edit", {"action": "create", "name": "Crate"})
        await host.restart("scene")
        level = host.project / "pie" / "scenes" / "main.json"
        good = level.read_text()
        assert json.loads(good)["objects"][0]["name"] == "Crate"
        level.write_text(f"<<<<<<< HEAD\n{good}")
        events = await host.client.events()
        await host.restart("scene")
        async for event in events:
            if event.type == "notice" and "merge conflict" in event.data["message"]:
                break
        with pytest.raises(PieError, match="line 1: there is an unresolved merge conflict"):
            await names(host)
        level.write_text(good.replace("Crate", "Barrel"))
        assert await names(host) == ["Barrel"]


def test_starting_the_worker_loads_no_gltf_code_or_colour_table():
    code = "import sys, pie_scene; print([m for m in sys.modules if 'gltf' in m or m in ('webcolors', 'numpy')])"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.strip() == "[]"


@pytest.mark.heavy
async def test_undo_knows_its_level_and_spares_a_model_that_is_used_elsewhere(tmp_path):
    write_model(tmp_path, puppet())
    async with run_host(tmp_path, workers=["scene"]) as host:

        async def undo(name):
            return await host.call("call_undo", {"callId": ids[name]})

        ids = {}
        for name, arguments in (("scene_import", {"path": "Puppet.gltf"}), ("scene_prefab_save", {"target": "Puppet"})):
            async with web(host) as http:
                ids[name] = (await http.post(f"/tool/{name}", json=arguments)).json()["callId"]
        assert "create" in await refused(host.call("scene_open", {"name": "Cave"}), "NOT_FOUND")
        await host.call("scene_open", {"name": "Cave", "create": True})
        await host.call("scene_object_edit", {"action": "create", "prefab": "Puppet", "components": {"data": {"a": 1}}})
        await host.call("scene_object_edit", {"action": "update", "target": "Lamp", "components": {"light": None}})
        await host.kill("scene")
        listed = await host.call("scene_list")
        assert (listed["level"], listed["levels"], listed["prefabs"]) == ("Cave", ["Cave", "main"], ["Puppet"])
        await undo("scene_prefab_save")
        assert (await undo("scene_import"))["changes"][0]["subject"] == "main: Puppet"
        assert (await host.call("scene_list"))["prefabs"] == []
        assert (await host.call("scene_query", {"component": "light"}))["total"] == 0
        hit = await host.call("scene_raycast", {"origin": [0.2, 0.2, 5], "to": [0.2, 0.2, -5]})
        assert hit["object"]["path"] == "Puppet/Body"
        assert (await host.call("scene_object_inspect", {"target": "Puppet"}))["bounds"]["size"] == [1, 1, 0]
        await host.call("scene_open", {"name": "main"})
        assert await names(host) == []
