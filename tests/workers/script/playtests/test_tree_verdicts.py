"""A defect in a tree fails a playtest. A failure that is part of the game does not."""

import pytest

pytestmark = pytest.mark.heavy

REST = {"type": "wait_until_stopped"}
ACTIONS = """function game_init(api) {
  api.registerAction({ name: "m.throw", execute() { throw new Error("No sword."); } });
  api.registerAction({ name: "m.no", execute: () => false });
  api.registerAction({ name: "m.number", execute: () => 7 });
  api.registerAction({ name: "m.say", execute: ({ what }) => what });
  api.registerAction({ name: "m.nan", execute: (_, { set }) => set("hp", NaN) });
  api.registerAction({ name: "m.lift", parameters: { type: "object", properties: { to: {} } }, execute() {} });
}"""


def act(action, **args):
    return {"type": "action", "action": action, "args": args}


def chase(target, **args):
    return act("scene.move_to", object="Hero", target=target, **args)


def hidden(leaf):
    return {"type": "selector", "children": [{"type": "succeeder", "child": leaf}, REST]}


@pytest.mark.parametrize(
    ("root", "text"),
    [
        (chase("Enmy"), 'Did you mean "Enemy"?'),
        (hidden(act("scene.can_see", object="Hreo", target="Enemy")), 'Did you mean "Hero"?'),
        (hidden(act("scene.moveto")), 'Did you mean "scene.move_to"?'),
        (hidden(chase("Enemy", sped=2)), "sped"),
        (hidden(chase({"$key": "gaol"})), 'Did you mean "goal"?'),
        (hidden({"type": "wait", "key": "pause"}), '"pause"'),
        (hidden(act("m.throw")), "No sword."),
        (hidden(act("m.nan")), '"hp" has NaN'),
        (hidden(act("m.say", what="FAILURE")), "return false"),
        (hidden(act("m.say", what={"status": "failure"})), "return false"),
        (hidden(act("m.say", what={"success": False, "reason": "No key."})), "return false"),
        (hidden(act("m.say", what="running")), "`long`"),
        (hidden(act("m.lift", too=2)), "too"),
        (hidden(act("m.number") | {"resultFields": {"a": "b"}}), "resultKey"),
    ],
)
def test_a_defect_in_a_tree_fails_the_playtest(game, root, text):
    game.mod(ACTIONS)
    game.tree(root, blackboard={"goal": [1, 0, 1]})
    failure = game.failure()
    assert failure["code"] == "TREE_FAILED"
    assert text in failure["message"]


@pytest.mark.parametrize(
    ("root", "script"),
    [
        (act("scene.can_see", object="Hero", target="Enemy", range=1), ""),
        (act("m.no"), ""),
        (act("m.say", what="success"), ""),
        (act("m.say", what="running") | {"resultKey": "gait"}, ""),
        (act("m.say", what={"ok": False}) | {"resultFields": {"ok": "isWell"}}, ""),
        (act("pie.debug.record_action", status="failure"), ""),
        (chase("Enemy"), 'await ctx.edit({ action: "destroy", target: "Enemy" });'),
        (chase("Enemy"), 'await ctx.edit({ action: "update", target: "Enemy", active: false });'),
        (chase("Boss"), 'await ctx.edit({ action: "create", name: "Boss" });'),
        (
            chase({"$key": "goal"}),
            'await ctx.call("behavior_tree_set_blackboard", { treeId: "t", entries: { goal: "Box" } });',
        ),
        ({"type": "sequence", "children": [chase({"$key": "seen"}), act("m.no") | {"resultKey": "seen"}]}, ""),
    ],
)
def test_a_failure_that_is_part_of_the_game_does_not(game, root, script):
    game.mod(ACTIONS)
    game.tree(root)
    game.passes(f"await ctx.waitFrames(3); {script} await ctx.waitFrames(5);")


def test_a_tree_stops_the_playtest_in_the_frame_of_its_defect(game):
    game.tree({"type": "sequence", "children": [{"type": "wait", "seconds": 0.5}, act("nothing")]})
    assert game.failure("await ctx.waitFrames(100);")["frame"] == 30


def test_the_trees_defect_is_told_before_the_assertion_that_it_broke(game):
    game.tree(chase("Enmy"))
    result = game.playtest('await ctx.waitFrames(3); ctx.assert(false, "Nobody came.");')
    assert "Enmy" in result["failure"]["message"]
    assert any("Nobody came." in warning for warning in result["warnings"])


def test_an_unknown_action_that_was_never_reached_is_a_warning(game):
    game.tree({"type": "sequence", "children": [REST, act("m.attack")]})
    assert 'No action "m.attack"' in game.passes()["warnings"][0]


@pytest.mark.parametrize(
    ("root", "fields", "text"),
    [
        (REST, {"playOnly": False}, "never ran"),
        ({"type": "condition", "key": "alret"}, {"blackboard": {"alert": True}}, 'Did you mean "alert"?'),
        (
            act("scene.distance", object="Hero", target="Box") | {"resultFields": {"distnce": "far"}},
            {},
            'Did you mean "distance"?',
        ),
    ],
)
def test_a_part_of_a_tree_that_may_have_done_nothing_by_mistake_is_a_warning(game, root, fields, text):
    game.tree(root, **fields)
    assert text in game.passes()["warnings"][0]


def test_an_action_that_is_a_generator_is_refused(game):
    game.mod('function game_init(api) { api.registerAction({ name: "m.walk", *execute() {} }); }')
    assert "Make it async" in game.failure()["message"]


def test_a_tree_that_outlives_its_mods_action_once_the_script_has_ended_fails_nothing(game):
    """The clock may run a frame between the unloading of the mods and the end of the copy."""
    game.mod(ACTIONS)
    game.tree(act("m.no"))
    for _ in range(25):
        game.passes("await ctx.waitFrames(2);")
