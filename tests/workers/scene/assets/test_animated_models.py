"""Clips and the ready-made character, through the scene's tools."""

from pathlib import Path

import pytest
from PIL import Image, ImageChops

from pie_contracts import PieError
from pie_sdk.testing import run_host
from workers.scene.assets.test_khronos_validator import errors_in
from workers.scene.gltf_fixtures import puppet, write_model

pytestmark = pytest.mark.heavy


async def edit(host, target, **fields):
    return await host.call("scene_object_edit", {"action": "update", "target": target} | fields)


async def inspect(host, target, world="authored"):
    return await host.call("scene_object_inspect", {"target": target, "world": world})


async def shoot(host, **options):
    taken = await host.call("scene_screenshot", {"width": 96, "height": 96} | options)
    assert taken["warnings"] == []
    with Image.open(taken["path"]) as picture:
        return picture.convert("RGB")


def differ(first, second):
    return bool(ImageChops.difference(first, second).getbbox())


async def test_a_model_tells_its_clips_refuses_others_and_plays_after_an_export(tmp_path):
    async with run_host(tmp_path, workers=["scene"]) as host:
        imported = await host.call("scene_import", {"path": str(write_model(tmp_path, puppet()))})
        assert imported["clips"] == (await inspect(host, "Puppet"))["clips"] == {"Wave": 1}
        with pytest.raises(PieError, match=r'has no clip "Walk"\. Its clips are "Wave"'):
            await edit(host, "Puppet", components={"animator": {"clip": "Walk"}})
        await edit(host, "Puppet", components={"animator": {"clip": "Wave"}})
        await edit(host, "Body", components={"morph": {"weights": [0.75]}})
        await host.call(
            "scene_object_edit", {"action": "duplicate", "target": "Puppet", "name": "Still", "remove": ["animator"]}
        )
        await host.call("scene_export", {"path": "both.glb"})
        await host.call("scene_open", {"name": "again", "create": True})
        await host.call("scene_import", {"path": "both.glb"})
        await host.call("play_start", {"paused": True})
        await host.call("play_step", {"frames": 15})
        for root, height, weight in ("Puppet", 1.25, 0.25), ("Still", 1, 0.75):
            assert (await inspect(host, f"both/{root}/Hip/Hand", "play"))["position"] == pytest.approx([0, height, 0])
            assert (await inspect(host, f"both/{root}/Body", "play"))["components"]["morph"]["weights"] == [weight]


async def test_a_made_character_is_valid_fits_its_controller_walks_with_no_rules_and_is_undone(tmp_path):
    async with run_host(tmp_path, workers=["scene"]) as host:
        controller = {"characterController": {"keys": True, "height": 1.5}}
        things = [
            {"primitive": "plane", "scale": [50, 1, 50], "components": {"collider": {}}},
            {"name": "Player", "primitive": "capsule", "position": [0, 0.76, 0], "components": controller},
            {"position": [0, 1.2, 2], "components": {"camera": {"fov": 30}}},
        ]
        await host.call("scene_object_edit", {"edits": [{"action": "create"} | each for each in things]})
        with pytest.raises(PieError, match="shirt"):
            await host.call("scene_character_make", {"shirt": "blurple"})
        made = await host.call("scene_character_make", {"name": "Pip", "parent": "Player", "shirt": "lime"})
        assert errors_in(Path(tmp_path, made["asset"])) == []
        assert (await inspect(host, "Eyes"))["bounds"]["min"][2] > 0, "Its front is not +Z."
        bounds = (await inspect(host, "Pip"))["bounds"]
        assert (bounds["min"][1], bounds["max"][1]) == pytest.approx((0.01, 1.51), abs=0.02)

        resting = await shoot(host)
        assert any(green > 2 * max(red, blue) for _, (red, green, blue) in resting.getcolors(96 * 96))
        for change in {"morph": {"weights": [1]}}, {"animator": {"clip": "wave", "time": 0.5}}:
            await edit(host, "Eyes" if "morph" in change else "Pip", components=change)
            assert differ(resting, await shoot(host))
            await host.call("call_undo")

        await host.call("play_start", {"paused": True})
        tip = {"action": "create", "name": "Tip", "parent": "HandR", "position": [0, 1, 0], "world": "play"}
        await host.call("scene_object_edit", tip)
        for clip, time, axis in (
            ("idle", 1, 1),
            ("walk", 0.15, 1),
            ("run", 0.1, 1),
            ("run", 0.4, 1),
            ("attack", 0.24, 2),
        ):
            await edit(host, "Pip", world="play", components={"animator": {"clip": clip, "time": time, "fade": 0}})
            held, hand = [(await inspect(host, name, "play"))["worldPosition"] for name in ("Tip", "HandR")]
            assert held[axis] - hand[axis] > 0.8, clip
        await host.call("play_input", {"down": ["d"]})
        await host.call("play_step", {"frames": 40})
        running = await inspect(host, "Pip", "play")
        assert (running["components"]["animator"]["clip"], running["rotation"]) == ("run", [0, 90, 0])
        await host.call("play_stop")

        await host.call("call_undo")
        player = await inspect(host, "Player")
        assert (player["childCount"], player["components"]["mesh"]["enabled"]) == (0, True)
