"""What a verdict says, and the scripts that would pass without having checked anything."""

import base64
import json
import struct

import pytest

pytestmark = pytest.mark.heavy

CORNERS = base64.b64encode(struct.pack("<9f", 0, 0, 0, 1, 0, 0, 0, 1, 0)).decode()
TRIANGLE = {
    "asset": {"version": "2.0"},
    "buffers": [{"byteLength": 36, "uri": f"data:application/octet-stream;base64,{CORNERS}"}],
    "bufferViews": [{"buffer": 0, "byteLength": 36}],
    "accessors": [
        {"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3", "min": [0, 0, 0], "max": [1, 1, 0]}
    ],
    "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
    "nodes": [{"mesh": 0}],
    "scenes": [{"nodes": [0]}],
}


@pytest.mark.parametrize(
    ("body", "text"),
    [
        ('ctx.assert(await ctx.events({ type: "key" }), "No key.");', "No key."),
        ('ctx.assert(await ctx.query({ tag: "gem" }), "No gem.");', "No gem."),
        ('await ctx.waitUntil(() => ctx.events({ type: "key" }), undefined, { frames: 2 });', "Gave up"),
        ("ctx.assert(1, 2);", "a === b"),
        ('ctx.assert("It is won.", false);', "ctx.assert(condition, message)"),
        ("await ctx.waitUntil(() => true, Boolean, { timeout: 5 });", "{ frames, every, message }"),
        ('console.assert(false, "Lost.");', "Lost."),
        ("return { passed: false };", "ctx.assert"),
        ("return { ok: false };", "ctx.assert"),
        ('return { status: "failed" };', "ctx.assert"),
        ('return "FAIL";', "ctx.assert"),
        ("ctx.assert(1 > 2, { hp: 1 });", '{"hp":1}'),
        ('ctx.assert(!((await ctx.inspect("Box")).position.x > 1), "Too far.");', "Too far."),
        ('ctx.assert(!(await ctx.query({ tag: "coin" })).length);', "`results`"),
        ('ctx.assert(["Box"].every(async () => false));', "`for` loop"),
        ('const isGone = async () => false; ctx.assert(["Box"].every(isGone));', "`for` loop"),
        ('async function isWon() { return false; } if (!isWon()) throw "Lost.";', "Put `await` before"),
        ('ctx.waitFrames(5).then(() => ctx.assert(false, "Late."));', "Late."),
        ('return (await ctx.query({ tag: "gem" })).total === 3;', "ctx.assert"),
    ],
)
def test_a_check_that_is_written_wrongly_does_not_pass(game, body, text):
    assert text in game.failure(body)["message"]


@pytest.mark.parametrize(
    "body",
    [
        "ctx.assert(2 > 1, 2); console.assert(true, { hp: 1 });",
        "const queue = [ctx.nextFrame()]; await queue[0]; queue.shift();",
    ],
)
def test_a_correct_script_that_resembles_a_mistake_passes(game, body):
    game.passes(body)


@pytest.mark.parametrize("path", ["pie/mods/enemies/bat.js", "pie/mods/bat.mts", "pie/trees/enemies/bat.json"])
def test_a_file_that_nothing_ran_is_a_warning(game, path):
    game.write(path, "")
    assert f"Nothing ran {path}." in game.passes()["warnings"][0]


def test_a_model_whose_file_has_gone_fails_the_playtest_and_health_names_it(game):
    game.write("statue.gltf", json.dumps(TRIANGLE))
    asset = game.project / game.call("scene_import", {"path": "statue.gltf", "name": "Statue"})["asset"]
    try:
        game.passes()
        asset.unlink()
        assert f"{asset.name}, which is missing" in game.failure()["message"]
        assert f"{asset.name}, which is missing" in str(game.call("health")["problems"])
    finally:
        game.call("scene_object_edit", {"action": "destroy", "target": "Statue"})


@pytest.mark.parametrize(("body", "said"), [("", True), ("ctx.assert(true);", False)])
def test_a_pass_says_if_nothing_was_asserted(game, body, said):
    assert ("asserted nothing" in game.passes(body)["summary"]) == said


def test_a_verdict_has_the_level_and_a_revision_that_follows_the_game(game):
    def present():
        return game.call("scene_game_revision")["revision"]

    def move(x):
        game.call("scene_object_edit", {"action": "update", "target": "Lamp", "position": [x, 0, 0]})

    result = game.passes()
    assert (result["level"], result["revision"]) == ("main", present())
    move(1)
    moved = present()
    move(0)
    assert moved != result["revision"] == present()
    game.mod("function game_init() {}")
    with_mod = present()
    game.tree({"type": "succeed"})
    assert len({result["revision"], with_mod, present()}) == 3
