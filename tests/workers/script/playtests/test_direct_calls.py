"""A game's calls about its own world stay in its process, with the checks and the rights that they have on the bus."""

import json
import re

import psutil
import pytest

from pie_contracts import PieError

pytestmark = pytest.mark.heavy

EDITING = """function game_update(api) {
  api.spawn({ name: "Made" }).then(() => api.log("made"), (error) => api.log(error.code));
}"""


def last_outcome(game):
    game.call("play_step")
    return game.call("mod_list")["mods"][0]["logs"][-1]


def outcomes_around(game, setting):
    """Of a mod's edit in the frames before, with and after a setting of the user's."""
    game.mod(EDITING)
    game.call("play_start", {"paused": True})
    outcomes = [last_outcome(game)]
    for change in setting, {"reset": True}:
        game.call("tool_configure", {"name": "scene_object_edit"} | change)
        outcomes.append(last_outcome(game))
    game.call("play_stop")
    return outcomes


def test_a_tool_that_is_disabled_is_refused_to_a_running_mod_from_the_next_frame(game):
    assert outcomes_around(game, {"enabled": False}) == ["made", "TOOL_DISABLED", "made"]


def test_a_call_that_needs_a_yes_goes_to_the_kernel_for_it(game):
    outcomes_around(game, {"requiresConfirmation": True})
    entries = game.call("audit_read", {"tool": "scene_object_edit"})["entries"]
    assert [each["caller"] for each in entries if each.get("decision") == "allowed"] == ["game"]


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("scene_object_edit", {"action": "create", "name": "New", "position": {"x": "1", "y": 2, "z": 3}, "tags": "a"}),
        ("scene_object_edit", {"action": "create", "colour": "red"}),
        ("scene_object_edit", {"edits": []}),
        ("scene_object_inspect", {"target": "Bx"}),
        ("scene_query", {"limit": "two"}),
        ("scene_raycast", {"origin": [5, 9, 5], "direction": "[0, -1, 0]"}),
        ("scene_raycast", {"origin": [5, 9, 5]}),
        ("behavior_tree_set_blackboard", {"treeId": "none", "entries": {}}),
    ],
)
def test_a_direct_call_has_the_outcome_that_it_has_over_the_bus(game, name, arguments):
    script = "export const run = (ctx, { name, given }) => ctx.call(name, given).catch((error) => error.message);"
    inside = game.call("playtest_run", {"script": script, "args": {"name": name, "given": arguments}})["result"]
    game.call("play_start", {"paused": True})
    try:
        outside = game.call(name, arguments | {"world": "play"})
    except PieError as error:
        outside = error.message
    game.call("play_stop")
    assert json.loads(re.sub(r"copy-\w+", "play", json.dumps(inside))) == outside


def test_a_frame_makes_no_call_over_the_bus(game):
    game.mod(EDITING)
    game.tree({"type": "action", "action": "scene.distance", "args": {"object": "Hero", "target": "Box"}})
    game.call("play_start", {"paused": True})
    stopped = [psutil.Process(game.portal.call(game.host.pid, name)) for name in ("scene", "script", "behavior_tree")]
    try:
        for process in stopped:
            process.suspend()
        assert game.call("play_step", {"frames": 20})["frame"] == 20
        assert game.call("scene_query", {"name": "Made", "world": "play"})["total"] == 20
        assert game.call("behavior_tree_status", {"treeId": "t", "world": "play"})["actionCount"] >= 20
    finally:
        for process in stopped:
            process.resume()
    game.call("play_stop")


def test_a_ray_at_once_is_refused_when_its_tool_is_disabled(game):
    game.mod("""function game_update(api) {
      try { api.log(api.raycast([0, 900, 0], [0, 1, 0])); } catch (error) { api.log(error.code); }
    }""")
    game.call("play_start", {"paused": True})
    assert last_outcome(game) == "null"
    game.call("tool_configure", {"name": "scene_raycast", "enabled": False})
    refused = last_outcome(game)
    game.call("tool_configure", {"name": "scene_raycast", "reset": True})
    game.call("play_stop")
    assert refused == "UNSUPPORTED"


@pytest.mark.parametrize("pause", ["", "await 0;"])
def test_an_endless_loop_of_rays_fails_only_its_mod(game, pause):
    game.mod(f"async function game_update(api) {{ {pause} for (;;) api.raycast([0, 900, 0], [0, 1, 0]); }}")
    game.call("play_start", {"paused": True})
    assert game.call("play_step", {"frames": 2})["frame"] == 2
    assert game.call("mod_list")["mods"][0]["failure"]["error"]["code"] == "STEP_TIMEOUT"
    game.call("play_stop")
