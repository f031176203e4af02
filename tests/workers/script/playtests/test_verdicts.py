"""What a verdict says, and the scripts that would pass without having checked anything."""

import pytest

pytestmark = pytest.mark.heavy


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
        ('return (await ctx.query({ tag: "gem" })).total === 3;', "ctx.assert"),
    ],
)
def test_a_check_that_is_written_wrongly_does_not_pass(game, body, text):
    assert text in game.failure(body)["message"]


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
