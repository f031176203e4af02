"""Following a world through scene_watch, and moving models' bytes in and out."""

import base64
import json

import pytest
import trio

from pie_contracts.world.watch import PAGE_OBJECTS
from rig import refused, tidy_host, web
from workers.scene.gltf_fixtures import puppet

pytestmark = pytest.mark.heavy


class Viewer:
    def __init__(self, host, world="authored"):
        self.host, self.world, self.cursor = host, world, None

    async def read(self, wait=60):
        update = await self.host.call("scene_watch", {"world": self.world, "cursor": self.cursor, "waitSeconds": wait})
        self.cursor = update["cursor"]
        return update

    async def after(self, name, arguments):
        """The reply to a watch that begins along with this call."""
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self.host.call, name, arguments)
            return await self.read()


async def test_a_viewer_gets_everything_once_and_then_only_what_changes():
    async with tidy_host(workers=["scene", "gateway"]) as host:
        await check_the_level(host)
        await check_a_game(host)
        await check_models(host)


async def check_the_level(host):
    cubes = [{"action": "create", "primitive": "cube", "parent": "Pile"}] * PAGE_OBJECTS
    await host.call("scene_object_edit", {"edits": [{"action": "create", "name": "Pile"}, *cubes]})
    viewer = Viewer(host)
    pages = [await viewer.read(), await viewer.read()]
    assert [(page["reset"], page["more"], len(page["objects"])) for page in pages] == [
        (True, True, PAGE_OBJECTS),
        (False, False, 1),
    ]
    pile, cube = pages[0]["objects"][:2]
    assert pile == {"id": pile["id"], "name": "Pile", "order": 1}
    assert (cube["parent"], cube["components"]) == (pile["id"], {"mesh": {"primitive": "cube"}})
    quiet = await viewer.read(wait=0)
    assert (quiet["reset"], quiet["objects"], quiet["moved"], quiet["removed"]) == (False, [], {}, [])

    moved = await viewer.after("scene_object_edit", {"action": "update", "target": "Pile", "position": [1, 2, 3]})
    assert (moved["objects"], moved["moved"]) == ([], {pile["id"]: [1, 2, 3, 0, 0, 0, 1, 1, 1]})
    gone = await viewer.after("scene_object_edit", {"action": "destroy", "target": "Pile"})
    assert len(gone["removed"]) == PAGE_OBJECTS + 1
    stale = await host.call("scene_watch", {"cursor": moved["cursor"], "waitSeconds": 60})
    assert (stale["reset"], stale["objects"]) == (True, [])

    other = await viewer.after("scene_open", {"name": "cave", "create": True})
    assert (other["reset"], other["level"]) == (True, "cave")
    level = {"format": "pie-scene", "version": 1, "objects": [{"id": "a", "order": 1, "name": "Checked out"}]}
    (host.project / "next.json").write_text(json.dumps(level))
    (host.project / "next.json").replace(host.project / "pie/scenes/cave.json")
    assert [item["name"] for item in (await viewer.read())["objects"]] == ["Checked out"]
    await host.restart("scene")
    assert (await viewer.read())["reset"]


async def check_a_game(host):
    ball = {"action": "create", "primitive": "sphere", "position": [0, 9, 0], "components": {"rigidBody": {}}}
    key = (await host.call("scene_object_edit", ball))["objects"][0]["id"]
    await host.call("play_start", {"paused": True})
    viewer = Viewer(host, "play")
    assert len((await viewer.read())["objects"]) == 2
    await host.call("play_step", {"frames": 30})
    fallen = await viewer.read()
    assert (fallen["objects"], list(fallen["moved"])) == ([], [key])
    assert 7 < fallen["moved"][key][1] < 8
    async with trio.open_nursery() as nursery:
        nursery.start_soon(refused, viewer.read(), "WORLD_ENDED")
        await host.call("play_stop")


async def check_models(host):
    def upload(data):
        return {"name": "Puppet", "data": base64.b64encode(data).decode()}

    async with web(host) as client:
        reply = (await client.post("/rpc/scene_upload", json=upload(json.dumps(puppet()).encode()))).json()
    asset = reply["result"]["asset"]
    stored = (host.project / asset).read_bytes()
    assert await host.call("scene_asset", {"asset": asset, "offset": 4}) == {
        "data": stored[4:],
        "sizeBytes": len(stored),
    }
    await host.call("call_undo", {"callId": reply["callId"]})
    assert (await host.call("scene_query", {"name": "Puppet"}))["total"] == 0
    await refused(host.call("scene_asset", {"asset": asset}), "NOT_FOUND")
    await refused(host.call("scene_asset", {"asset": "pie/scenes/cave.json"}), "INVALID_FILE")
    await refused(host.call("scene_asset", {"asset": "../outside.glb"}), "OUTSIDE_ROOT")

    linked = puppet()
    linked["buffers"][0]["uri"] = "puppet.bin"
    message = await refused(host.call("scene_upload", upload(json.dumps(linked).encode())), "INVALID_FILE")
    assert '"puppet.bin" of buffers[0] did not come with it' in message
    assert "is empty" in await refused(host.call("scene_upload", upload(b"")), "INVALID_FILE")
    assert "data" in await refused(host.call("scene_upload", {"name": "x", "data": "abc"}), "INVALID_ARGUMENTS")
