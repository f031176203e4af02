"""Rays and overlaps that a mod gets in the middle of a hook, and the handles that come with them."""

import json

import pytest

from libraries.game.game_driver import floor, thing
from libraries.game.plain_host import PlainGame
from pie_host_world.scene import Scene


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    """What one hook found, by name. It awaits nothing."""
    scene = Scene()
    crate = thing("Crate", (0, 0.5, -5), collider={}, tags=["loot"], data={"hp": 3})
    objects = [floor(), crate, thing("Wall", (0, 0.5, -9), collider={}), thing("Far", (30, 0.5, 0), collider={})]
    objects += [thing(f"Dot{at}", (100, 5, at / 1000)) for at in range(600)]
    objects += [thing("Ball", (10, 0.6, 0), "sphere", rigidBody={}, data={"kind": "ball"})]
    with scene.transaction():
        scene.put({each.id: each for each in objects})
    game = PlainGame(tmp_path_factory.mktemp("sensing"), scene)
    source = """
    const seen = {};
    let crate;
    async function game_init(api) { crate = await api.find("Crate"); }
    const names = (handles) => handles.map((each) => each.name).sort();
    const refusal = (action) => { try { action(); } catch (error) { return `${error.code}: ${error.message}`; } };
    function game_onCollision(api, { a, b }) {
      const ball = a.name === "Ball" ? a : b;
      ball.data.bounces = 1;
      seen.contact = [Math.round(ball.position.x), ball.data];
      ball.position.x = 12;
    }
    function game_update(api) {
      if (api.frame !== 30) return;
      const [origin, direction] = [[0, 0.5, 0], [0, 0, -1]];
      const hit = api.raycast({ origin, direction });
      seen.hit = [hit.object === crate, hit.point.z, hit.normal, hit.distance];
      seen.miss = api.raycast(origin, direction, 4);
      const wall = api.raycast(origin, { x: 0, y: 0, z: -1 }, { ignore: crate }).object;
      seen.ignoring = [wall.name, wall.position.z];
      seen.sphere = names(api.overlap(crate.position, 1));
      seen.box = names(api.overlap({ position: [0, 1, -7], size: [1, 1, 4] }));
      seen.target = names(api.overlap(crate));
      seen.many = api.overlap([100, 5, 0], 2).length;
      seen.wrong = refusal(() => api.raycast({ origin }));
      seen.forged = refusal(() => __pie.requestAtOnce({ name: "scene_object_edit", arguments: { action: "create" } }));
      crate.destroy();
      seen.destroyed = [api.raycast(origin, direction).object.name, names(api.overlap([0, 0.5, -5], 1))];
      api.log(JSON.stringify(seen));
    }"""
    game.call("mod_load", source=source, name="senses")
    game.call("play_step", frames=30, world="copy-1")
    [mod] = game.call("mod_list").mods
    assert mod.failure is None
    yield json.loads(mod.logs[-1]) | {"ball": round(game.call("scene_object_inspect", target="Ball").position[0])}
    game.close()


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("hit", [True, -4.5, [0, 0, 1], 4.5]),
        ("miss", None),
        ("ignoring", ["Wall", -9]),
        ("sphere", ["Crate", "Floor"]),
        ("box", ["Crate", "Wall"]),
        ("target", ["Floor"]),
        ("many", 600),
        ("destroyed", ["Wall", ["Floor"]]),
    ],
)
def test_a_ray_or_an_overlap_is_answered_at_once(seen, name, expected):
    assert seen[name] == expected


def test_a_wrong_ray_throws_at_its_line(seen):
    assert seen["wrong"].startswith("INVALID_ARGUMENTS") and "`direction`" in seen["wrong"]


def test_nothing_can_be_changed_at_once(seen):
    assert seen["forged"].startswith("UNSUPPORTED")


def test_an_object_in_a_contact_is_a_whole_handle_though_it_was_never_found(seen):
    assert (seen["contact"], seen["ball"]) == ([10, {"kind": "ball", "bounces": 1}], 12)
