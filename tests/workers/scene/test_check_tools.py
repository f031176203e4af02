"""`scene_check` and `scene_path` in a running host."""

import numpy as np
import pytest
from PIL import Image

from pie_contracts import PieError

pytestmark = pytest.mark.heavy

SOLID = {"collider": {}}
LEVEL = [
    {"name": "Floor", "primitive": "cube", "position": [0, -0.5, -4], "scale": [4, 1, 12], "components": SOLID},
    {"name": "Player", "primitive": "capsule", "position": [0, 1, 0], "components": {"characterController": {}}},
    {"name": "Goal", "primitive": "sphere", "position": [0, 1, -9], "components": {"collider": {"trigger": True}}},
    {"name": "Thing", "position": [0, 2, -4], "components": {"collider": {"size": [12, 4, 0.5]}}},
]


@pytest.fixture
async def host(scene_host):
    await scene_host.call("scene_object_edit", {"edits": [{"action": "create", **each} for each in LEVEL]})
    return scene_host


@pytest.mark.parametrize(
    ("query", "tools"),
    [
        ("player stuck", {"scene_check", "scene_path"}),
        ("blocked", {"scene_check", "scene_path"}),
        ("can't reach the goal", {"scene_check", "scene_path"}),
        ("invisible wall", {"scene_check", "scene_path"}),
        ("invisible collider", {"scene_check"}),
        ("find colliders blocking the player", {"scene_check"}),
        ("falls through floor", {"scene_check"}),
        ("pathfinding", {"scene_path"}),
    ],
)
async def test_they_are_found_by_the_words_for_the_trouble(scene_host, query, tools):
    found = await scene_host.call("tool_search", {"query": query})
    assert tools <= {each["name"] for each in found["tools"][:3]}


async def test_each_names_an_invisible_wall_in_one_call(host):
    assert '"Thing" is solid where nothing can be seen' in (await host.call("scene_check"))["summary"]
    assert '"Thing" is in the way, and is invisible' in (await host.call("scene_path", {"to": "Goal"}))["summary"]


async def test_they_see_a_running_game_as_it_stands(host):
    await host.call("play_start", {"paused": True})
    await host.call("scene_object_edit", {"action": "destroy", "target": "Thing", "world": "play"})
    assert (await host.call("scene_check", {"world": "play"}))["findings"] == []
    found = await host.call("scene_path", {"from": "Player", "to": [0, 0, -8], "world": "play"})
    assert (found["world"], found["reachable"]) == ("play", True)


async def test_a_screenshot_shows_the_wall_in_red_and_the_route_up_to_it(host):
    shot = await host.call(
        "scene_screenshot", {"colliders": True, "names": True, "route": {"to": "Goal"}, "width": 480, "height": 270}
    )
    assert 'Red: "Thing"' in shot["content"][0]["text"] and "cannot reach" in shot["content"][0]["text"]
    with Image.open(shot["path"]) as image:
        pixels = np.asarray(image).astype(int)
    for color in (255, 45, 45), (255, 61, 242), (43, 255, 106):
        assert (np.abs(pixels - color).max(axis=2) < 70).sum() > 20, color


async def test_a_prefab_that_has_gone_and_an_animator_with_no_clips_are_found(host):
    saved = await host.call("scene_prefab_save", {"target": "Goal", "name": "Orb"})
    await host.call("scene_object_edit", {"action": "create", "prefab": "Orb", "name": "Copy"})
    await host.call(
        "scene_object_edit", {"action": "update", "target": "Player", "components": {"animator": {"clip": "Run"}}}
    )
    (host.project / saved["path"]).unlink()
    messages = [it["message"] for it in (await host.call("scene_check", {"kinds": ["missing"]}))["findings"]]
    assert len(messages) == 2 and 'The animator of "Player"' in messages[0] and 'the prefab "Orb"' in messages[1]


async def test_a_sound_whose_file_has_gone_is_found(host):
    sound = (await host.call("scene_sound_make", {"preset": "coin"}))["path"]
    await host.call(
        "scene_object_edit", {"action": "update", "target": "Goal", "components": {"audio": {"path": sound}}}
    )
    (host.project / sound).unlink()
    [found] = (await host.call("scene_check", {"kinds": ["missing"]}))["findings"]
    assert found["objects"][0]["name"] == "Goal" and sound in found["message"]


@pytest.mark.parametrize(
    ("query", "tools", "notes"), [("scene_path", ["scene_path"], 0), ("text", [], 1), ("rigidbody", [], 1)]
)
async def test_the_very_name_of_a_tool_or_a_component_finds_only_that(scene_host, query, tools, notes):
    found = await scene_host.call("tool_search", {"query": query})
    assert ([it["name"] for it in found["tools"]], found["others"], len(found.get("notes", []))) == (tools, [], notes)


async def test_a_click_in_play_input_points_to_button(host):
    with pytest.raises(PieError, match="Use `button`"):
        await host.call("play_input", {"click": "Play"})
