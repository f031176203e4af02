"""Saving and deleting a prefab, and changing its file, with instances in several levels of a real host."""

import json

import pytest

from pie_contracts import PieError
from pie_sdk.testing import run_host
from rig import web

DELETE = "scene_prefab_delete"


@pytest.mark.heavy
async def test_instances_in_every_level_follow_a_save_its_undo_a_change_by_hand_and_a_deletion(tmp_path):
    async with run_host(tmp_path, workers=["scene"]) as host:

        async def edit(action, **fields):
            return await host.call("scene_object_edit", {"action": action, **fields})

        async def colours():
            pages = [await host.call("scene_query", {"level": each, "include": ["components"]}) for each in levels]
            return [found["components"]["material"]["color"] for page in pages for found in page["results"]]

        levels, prefab = ("main", "Cave"), tmp_path / "pie/prefabs/Coin.json"
        await edit("create", name="Coin", primitive="sphere", color="#ff0000")
        await host.call("scene_prefab_save", {"target": "Coin"})
        await edit("destroy", target="Coin")
        await edit("create", prefab="Coin")
        await host.call("scene_open", {"name": "Cave", "create": True})
        await edit("create", prefab="Coin")
        await edit("create", prefab="Coin", color="#00ff00")
        await host.call("scene_open", {"name": "main"})
        await edit("update", target="Coin", name="Coin7", color="#0000ff")
        await host.call("scene_save")
        await host.kill("scene")  # So that the other level is not loaded.
        async with web(host) as http:
            saved = (await http.post("/tool/scene_prefab_save", json={"target": "Coin7"})).json()
        assert saved["result"]["summary"].endswith('"Coin", with 1 object. Updated 2 instances in "Cave".')
        await host.kill("scene")
        await host.call("scene_save")
        lines = json.loads((tmp_path / "pie/scenes/Cave.json").read_text())["objects"][:-1]
        assert sorted(each["components"]["material"]["color"] for each in lines) == ["#0000ff", "#00ff00"]

        undone = await host.call("call_undo", {"callId": saved["callId"]})
        assert {change["subject"] for change in undone["changes"]} >= {"pie/prefabs/Coin.json", "Cave: Coin"}
        assert await colours() == ["#0000ff", "#ff0000", "#00ff00"]

        prefab.write_text(prefab.read_text().replace("#ff0000", "#123456"))
        found = await host.call("scene_object_inspect", {"target": "Coin 2", "level": "Cave"})
        assert found["notices"] == ['2 instances in "Cave" followed a change to pie/prefabs/Coin.json.']
        assert [each["fields"] for each in found["prefab"]["overrides"]] == [["material.color"]]
        await host.kill("scene")
        assert await colours() == ["#0000ff", "#123456", "#00ff00"]

        (cave := tmp_path / "pie/scenes/Cave.json").write_text("<<<<<<< HEAD\n" + (good := cave.read_text()))
        assert '"Cave" will follow once' in (await host.call("scene_prefab_save", {"target": "Coin7"}))["summary"]
        cave.write_text(good)
        assert await colours() == ["#0000ff", "#0000ff", "#00ff00"]

        assert (await host.call("tool_search", {"query": "delete prefab file"}))["tools"][0]["name"] == DELETE
        await edit("create", name="Chest")
        await edit("create", prefab="Coin", parent="Chest")
        await host.call("scene_prefab_save", {"target": "Chest"})
        await edit("destroy", target="Chest")
        with pytest.raises(PieError, match='"Coin" is nested in "Chest"'):
            await host.call(DELETE, {"name": "Coin"})
        await host.call(DELETE, {"name": "Chest"})
        with pytest.raises(PieError, match='no prefab "Chest"'):
            await host.call(DELETE, {"name": "Chest"})
        async with web(host) as http:
            deleted = (await http.post(f"/tool/{DELETE}", json={"name": "coin"})).json()
        await host.kill("scene")
        in_cave = {"target": "Coin 2", "level": "Cave"}
        assert (deleted["result"]["unlinkedInstances"], prefab.exists()) == (3, False)
        assert "prefab" not in await host.call("scene_object_inspect", in_cave)
        assert await colours() == ["#0000ff", "#0000ff", "#00ff00"]
        await host.call("call_undo", {"callId": deleted["callId"]})
        assert prefab.exists() and (await host.call("scene_object_inspect", in_cave))["prefab"]["name"] == "Coin"
