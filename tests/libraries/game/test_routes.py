"""`scene_path`, and walking its route in a playtest."""

import pytest

from libraries.game.game_driver import Driver, player, thing
from libraries.game.plain_host import PlainGame, compiled
from libraries.game.random_courses import block, course, path_in, stubborn_player_wins, trigger, walker_wins
from pie_contracts import PieError

GOAL = trigger("Goal", (0, 1, -9))


def corridor(*things, **settings):
    return [player(**settings), block("Floor", (0, -0.5, -4), (4, 1, 12)), GOAL, *things]


def two_platforms(gap, rise=0):
    far = block("Far", (0, rise - 0.5, -3 - gap), (3, 1, 3))
    return [player(), block("Near", (0, -0.5, 0), (3, 1, 3)), far, trigger("Goal", (0, rise + 1, -3.8 - gap))]


def doorway(width):
    return [block(f"Wall{side}", (0.23 + side * (4 + width / 2), 2, -4), (8, 4, 0.5)) for side in (-1, 1)]


STAIRS = [block(f"Stair{at}", (0, 0.125 * at, -2 - 0.4 * at), (4, 0.25 * at, 0.4)) for at in range(1, 9)]
LAVA = trigger("Pool", (0, 0, -4), (4, 0.4, 2), tags=["lava"])


@pytest.mark.parametrize(
    ("things", "moves"),
    [
        (corridor(), set()),
        (corridor(*doorway(1.1)), set()),
        (corridor(*STAIRS, jumpSpeed=0), {"drop"}),
        (corridor(block("Fence", (0, 0.5, -4), (9, 1, 0.1))), {"jump"}),
        (two_platforms(5.5), {"jump"}),
        (two_platforms(1, 1.3), {"jump"}),
        (two_platforms(7, -3), {"jump"}),
        ([*two_platforms(9), block("Beam", (0.2, -0.1, -6), (0.2, 0.2, 9))], set()),
        ([*corridor()[:2], trigger("Goal", (0, 3.2, -5))], {"jump"}),
    ],
)
def test_where_it_says_yes_the_controller_gets_there(things, moves):
    found = path_in(things, to="Goal")
    assert found.reachable, found.summary
    assert moves <= {it.by for it in found.waypoints} <= {"start", "walk", *moves, *(["drop"] if moves else [])}
    assert walker_wins(things)


@pytest.mark.parametrize(
    ("things", "kind", "name", "words"),
    [
        (corridor(block("Glass", (0, 2, -4), (16, 4, 0.5), None)), "invisible", "Glass", "it has no mesh"),
        ([*two_platforms(3), block("Air", (0, 2, -3), (16, 9, 0.2), None)], "invisible", "Air", "is invisible"),
        (corridor(*doorway(1.5), block("Door", (0.23, 2, -4), (1.5, 4, 0.3))), "wall", "Door", "4.00 m above"),
        (corridor(block("Roof", (0, 3.5, -4), (16, 4, 1))), "wall", "Roof", "1.50 m above"),
        (two_platforms(6.5), "gap", "Far", 'gap from "Near" to "Far" is 6.5'),
        (two_platforms(0, 1.6), "ledge", "Far", "going up 1.60 m, and it can get up 1.38 m"),
        ([*corridor()[:2], trigger("Goal", (0, 5, -5))], "ledge", "Goal", "too high"),
        ([player(), GOAL], "noFloor", None, "needs a collider"),
    ],
)
def test_where_it_says_no_it_names_the_cause(things, kind, name, words):
    found = path_in(things, to="Goal")
    first = found.blockers[0]
    assert (found.reachable, first.kind, first.object and first.object.name) == (False, kind, name), found.summary
    assert words in found.summary


def test_it_blames_the_gap_in_a_chain_and_not_the_height_of_its_end():
    steps = [block(f"Step{at}", (x, at + 0.8, -3), (2, 0.4, 2)) for at, x in enumerate([3, 6, 15, 18])]
    found = path_in([player(), block("Ground", (0, -0.5, 0), (500, 1, 500)), *steps], to="Step3")
    assert [it.object.name for it in found.blockers] == ["Step2"] and found.waypoints[-1].on in ("Step1", "Ground")


def test_it_keeps_off_what_it_is_to_avoid():
    assert path_in(corridor(LAVA), to="Goal").touches == ["Pool"]
    over = path_in(corridor(LAVA), to="Goal", avoid=["lava"])
    assert over.reachable and not over.touches and "jump" in {it.by for it in over.waypoints}
    assert path_in(corridor(LAVA), to="Goal", avoid=["Po*"], jumpSpeed=0).blockers[0].kind == "avoided"
    with pytest.raises(PieError, match=r'avoid: No object named "fire".* The tags are "lava"'):
        path_in(corridor(LAVA), to="Goal", avoid=["fire"])


def test_arguments_override_the_character_and_the_level():
    assert path_in(two_platforms(7), to="Far", jumpSpeed=7).reachable
    assert not path_in(corridor(*doorway(1.1)), to="Goal", radius=0.6).reachable
    assert path_in(corridor(block("Door", (0, 2, -4), (16, 4, 1))), to="Goal", ignore=["Door"]).reachable
    between_points = path_in(corridor()[1:], **{"from": [1, 0, 0], "to": [1, 0, -6]})
    assert between_points.reachable and between_points.length == pytest.approx(6, abs=0.3)


@pytest.mark.heavy
@pytest.mark.parametrize("seed", [3, 4, 5, 6, 10, 11, 12, 13, 15])
def test_real_physics_bears_it_out_on_random_levels(seed):
    things = course(seed)
    assert walker_wins(things) if path_in(things, to="Goal").reachable else not stubborn_player_wins(things, 60)


@pytest.fixture(scope="module")
def script():
    return compiled(
        """export async function run(ctx) {
          const player = await ctx.inspect("Player"), walked = [];
          for (const [to, options] of player.components.data.walks) walked.push(await ctx.walkTo(to, options ?? {}));
          const events = await ctx.events({ type: "trigger" });
          return { walked, touched: events.filter((it) => it.started).map((it) => it.a.name) };
        }""",
        "module",
    )


def played(folder, script, things, *walks, mod=None):
    walks = [[each] if isinstance(each, str) else list(each) for each in walks]
    things = [things[0].with_components(data={"walks": walks}), *things[1:]]
    game = PlainGame(folder, Driver(*things).level)
    if mod:
        game.call("mod_load", source=mod)
    outcome = game.playtest(script)
    game.close()
    return outcome


def test_a_walk_is_relative_to_a_following_camera_and_repeats(tmp_path, script):
    camera = thing("Eye", (6, 4, 3), None, rotation=(-20, 65, 0), camera={"near": 1, "fov": 60, "follow": "Player"})
    first, second = (played(tmp_path, script, [*two_platforms(5, 0.3), camera], "Goal") for _ in range(2))
    assert (first.error, first.result["touched"], first.result["walked"][0]["jumps"]) == (None, ["Goal"], 1)
    assert first.state_hash == second.state_hash


def test_a_pickup_may_be_destroyed_on_touch_or_on_the_way_to_another(tmp_path, script):
    mod = "function game_onTrigger(api, { trigger, started }) { if (started) trigger.destroy(); }"
    outcome = played(tmp_path, script, corridor(trigger("Coin", (0, 1, -4))), "Goal", "Coin", mod=mod)
    assert (outcome.error, outcome.result["touched"]) == (None, ["Coin", "Goal"])


def test_a_blocked_walk_fails_with_the_cause_and_the_scripts_line(tmp_path, script):
    error = played(tmp_path, script, corridor(block("Glass", (0, 2, -4), (16, 4, 0.5), None)), "Goal").error
    assert error.code == "NO_WAY" and '"Glass" is in the way, and is invisible' in error.message
    assert "line 3" in error.message


RESPAWN = """async function game_onTrigger(api, { trigger, other, started }) {
  if (started && trigger.name === "Pool") other.position = [0, 1.01, 1.5];
}"""


def test_a_hazard_that_sends_it_back_is_named_and_can_be_avoided(tmp_path, script):
    error = played(tmp_path, script, corridor(LAVA), "Goal", mod=RESPAWN).error
    assert 'It last touched "Pool"' in error.message and "avoid" in error.message
    assert played(tmp_path, script, corridor(LAVA), ("Goal", {"avoid": "lava"}), mod=RESPAWN).result["touched"] == [
        "Goal"
    ]


def test_it_waits_for_a_moving_platform_and_rides_it(tmp_path, script):
    mod = """let ferry;
      async function game_init(api) { ferry = await api.find("Ferry"); }
      function game_update(api) { ferry.position.z = -11.5 - 6 * Math.cos(api.time * 0.9); }"""
    outcome = played(
        tmp_path, script, [*two_platforms(20), block("Ferry", (0, -0.25, -17.5), (2, 0.5, 2))], "Goal", mod=mod
    )
    assert outcome.error is None and outcome.result["touched"] == ["Goal"]


def test_it_pushes_a_light_crate_out_of_its_way(tmp_path, script):
    crate = block("Crate", (0.23, 0.9, -4), (1.2, 1.8, 1.2), rigidBody={"mass": 2})
    things = [*corridor(*doorway(1.5), crate)[:2], trigger("Goal", (-1.5, 1, -9)), *doorway(1.5), crate]
    assert path_in(things, to="Goal").blockers[0].kind == "movable"
    assert played(tmp_path, script, things, "Goal").error is None
