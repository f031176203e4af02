"""What a programmer from another engine would write in a mod either works, or fails with the right way named."""

import pytest

pytestmark = pytest.mark.heavy

FOUND = """let box, hero, lamp, score;
async function game_init(api) {
  [box, hero, lamp, score] = await Promise.all(["Box", "Hero", "Lamp", "Score"].map(api.find));
}
"""


def once(statement):
    return f"{FOUND}function game_update(api, dt) {{ if (api.frame === 2) {{ {statement} }} }}"


def read(name, path):
    found = f'const found = await ctx.inspect("{name}"); ctx.assert(found);'
    return f'await ctx.press("w"); await ctx.waitFrames(4); {found} return found.{path} ?? null;'


@pytest.mark.parametrize(
    ("statement", "name", "path", "value"),
    [
        ('box.color = "red"', "Box", "components.material?.color", "#ff0000"),
        ('score.color = "red"', "Score", "components.text.color", "#ff0000"),
        ("box.visible = false", "Box", "components.mesh.enabled", False),
        ("score.text = 7", "Score", "components.text.text", "7"),
        ('box.name = "Crate"', "Crate", "name", "Crate"),
        ('box.tags.push("hit")', "Box", "tags", ["hit"]),
        ("box.data.hp -= 1", "Box", "components.data.hp", 2),
        ("lamp.components.light.intensity *= 3", "Lamp", "components.light.intensity", 3),
        (
            "box.edit({ position: [5, 5, 5], components: { rigidBody: { gravityScale: 0 } } }); box.velocity.x = 2",
            "Box",
            "components.rigidBody.velocity[0]",
            2,
        ),
        ("box.position = { ...box.position, y: 2 }", "Box", "position", [5, 2, 5]),
        (
            "box.data.home = box.position; box.position.x = 9; box.data.hp = box.data.home.x",
            "Box",
            "components.data.hp",
            5,
        ),
        (
            "const d = box.data; box.setData({ a: [1], b: [2] }); box.setData({ a: d.b, b: d.a }); d.hp = d.b[0]",
            "Box",
            "components.data.hp",
            1,
        ),
        ("const { items } = box.data; box.setData({ items }); items.push(1)", "Box", "components.data.items", [1]),
        ('const before = box.tags; box.tags = ["hit"]; box.data.hp = before.length', "Box", "components.data.hp", 0),
        ("box.pace = 2; box.position.x += box.pace", "Box", "position[0]", 7),
        (
            'box.setData({ w: [api.keys.w, api.keys.has("a"), api.keys.includes("KeyW")] })',
            "Box",
            "components.data.w",
            [True, False, True],
        ),
    ],
)
def test_a_natural_statement_works(game, statement, name, path, value):
    game.mod(once(statement))
    assert game.passes(read(name, path))["result"] == value


@pytest.mark.parametrize(
    ("statement", "advice"),
    [
        ("box.velocity.x = 1", "rigidBody"),
        ("box.velocity = [0, 1, 0]", "rigidBody"),
        ("if (box.grounded) api.log(1)", "characterController"),
        ("hero.grounded = true", "can only be read"),
        ("hero.visible = false", "`active`"),
        ("box.x += 1", "position.x"),
        ("box.positon = [0, 0, 0]", "Did you mean `position`?"),
        ("box.glow = true", "`data`"),
        ("hero.speed = 9", "components.characterController.speed"),
        ("if (box.hp < 1) box.destroy()", "data.hp"),
        ('if (box.tag === "coin") api.log(1)', "tags.includes"),
        ("box.rotation.w = 1", "It has x, y, z"),
        ("box.destroy(2)", "api.wait"),
        ("box.destroy(); box.active = false", "has been destroyed"),
        ("score.setText(box.data.coins)", "cannot be undefined"),
        ("api.score = 1", "variables"),
        ("if (api.deltaTime) api.log(1)", "game_update(api, dt)"),
        ('api.keys.includes("spcae")', "There are a to z"),
        ("api.wait().then(api.log)", "seconds"),
        ("api.wait(1)", "Put `await` before"),
        ('if (api.find("Box")) api.log(1)', "Put `await` before"),
        ('api.isDown("w", "up")', "one key"),
        ("if (hero.components.rigidbody) api.log(1)", "Did you mean `rigidBody`?"),
        ("if (hero.components.characterController.isGrounded) api.log(1)", "Did you mean `grounded`?"),
        ("box.data.seen = new Set()", "variable"),
        ("box.data.items.push({ use() {} })", "variable"),
    ],
)
def test_a_mistaken_statement_fails_at_its_line_with_the_right_way(game, statement, advice):
    game.mod(once(statement))
    failure = game.failure()
    assert (failure["code"], failure["frame"], failure["line"]) == ("MOD_FAILED", 2, 5)
    assert advice in failure["message"]


@pytest.mark.parametrize(
    ("code", "advice"),
    [
        ("function game_onUpdate() {}", "game_update(api, dt)"),
        ("export const update = () => {};", "game_update(api, dt)"),
        ("function OnTriggerEnter() {}", "game_onTrigger("),
        ("function game_onKeyUp() {}", "api.isDown"),
        ("function game_onColision() {}", "game_onCollision("),
        ("const rules = { game_update() {} };", "top of the file"),
        ("function* game_update() {}", "generator"),
        ("function game_onKey(key) {}", "game_onKey(api, key)"),
        ("function game_onKey(api, event) { api.log(event.key); }", "is text"),
        ('function game_onKey(api, key) { if (key === "ArrowUp") api.log(1); }', 'arrives as "up"'),
        ("function game_onTrigger(api, other) { api.log(other.name); }", "{ trigger, other, started }"),
        ("function game_update() {} function game_update() {}", "declared twice"),
        ("function OnCollisionEnter2D() {}", "game_onCollision("),
        ("async function game_onTrigger(api, trigger, other) {}", "{ trigger, other, started }"),
        ('function game_onKey(api, key) { if (["ArrowUp", "w"].includes(key)) api.log(1); }', 'arrives as "up"'),
        ('function game_onKey(api, key) { if (key.toLowerCase() === "arrowup") api.log(1); }', 'arrives as "up"'),
        ('function game_onKey(api, key) { if (" " === key) api.log(1); }', 'arrives as "space"'),
        ("function game_dispose() { null.x; }", "dispose phase"),
    ],
)
def test_a_mistaken_hook_fails_with_the_right_way(game, code, advice):
    game.mod(FOUND + code)
    assert advice in game.failure()["message"]


def test_a_mods_own_functions_may_be_named_like_hooks(game):
    game.mod("""function update() {} function game_over() {} // Not game_onUpdate(api).
        function game_update(api) { update(); game_over(); api.log("game_dispose()"); }
        function game_onKey(api, key) { if (key === "up" || key === "ArrowUp") api.log(key); }""")
    game.passes()


@pytest.mark.parametrize(
    "code",
    [
        "function start() {} function hit() {}",
        "function game_update(api) { api.log(`There is no game_dispose() here.`); }",
        'function game_onKey(api, key) { for (const key of ["gold"]) if (key === "gold") api.log(key); }',
        'function game_onKey(api, key) { if (key !== "" && ["w", "W"].includes(key)) api.log(key); }',
        "async function game_onTrigger(api, { trigger, other, started }) {}",
        "function game_update(api) { api.log(box.components.rigidBody?.mass, box.components.source, box.data.mana); }",
    ],
)
def test_correct_code_that_resembles_a_mistake_runs(game, code):
    game.mod(FOUND + code)
    game.passes()


def test_an_object_that_was_never_found_has_its_tags_in_a_contact_and_can_be_destroyed(game):
    game.mod('function game_onTrigger(api, { trigger }) { if (trigger.tags?.includes("coin")) trigger.destroy(); }')
    assert game.passes('await ctx.waitFrames(4); return (await ctx.query({ tag: "coin" })).total;')["result"] == 0


def test_a_handle_shows_what_another_mod_has_changed(game):
    game.mod(once('box.setData({ hp: 9 }); box.edit({ tags: ["won"] })'), "a")
    game.mod(f"{FOUND}function game_update(api) {{ if (api.frame === 3) api.log(box.data.hp, box.tags); }}", "b")
    assert game.passes()["logs"] == ['b: 9 ["won"]']


def test_a_part_of_data_that_a_mod_keeps_stays_tied_to_the_object(game):
    game.mod(f"{FOUND}let items; function game_update(api) {{ (items ??= box.data.items).push(api.frame); }}")
    assert game.passes(read("Box", "components.data.items"))["result"] == [1, 2, 3, 4]


def test_a_colour_reads_back_as_it_was_spelled(game):
    game.mod(f'{FOUND}function game_update() {{ box.color = box.color === "red" ? "blue" : "red"; }}')
    assert game.passes(read("Box", "components.material?.color"))["result"] == "#0000ff"


def test_an_object_that_someone_else_destroyed_keeps_its_last_position(game):
    game.mod(f"{FOUND}function game_update(api) {{ if (api.frame === 3) api.log(box.destroyed, box.position); }}")
    body = 'await ctx.nextFrame(); await ctx.edit({ action: "destroy", target: "Box" }); await ctx.waitFrames(2);'
    assert game.passes(body)["logs"] == ["m: true [5,0.5,5]"]


def test_a_mods_failure_names_the_level(game):
    game.mod("function game_update() { null.x; }")
    assert 'in the level "main"' in game.failure()["message"]
