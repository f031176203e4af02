"""`ctx.walkTo`, in a whole game."""

import pytest

from libraries.game.course_parts import GOAL, LAVA, corridor, doorway, gate, two_platforms
from libraries.game.game_driver import Driver, player, thing
from libraries.game.plain_host import PlainGame, compiled
from libraries.game.random_courses import block, path_in, trigger

pytestmark = pytest.mark.heavy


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


def played(folder, script, things, *walks, mod=None, levels=()):
    walks = [[each] if isinstance(each, str) else list(each) for each in walks]
    things = [things[0].with_components(data={"walks": walks}), *things[1:]]
    game = PlainGame(folder, Driver(*things).level)
    game.running.host.levels |= dict(levels)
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


def test_it_has_arrived_if_the_goal_stops_it_at_the_first_touch(tmp_path, script):
    mod = """function game_onTrigger(api, { other }) {
      other.edit({ components: { characterController: { keys: false, velocity: [0, 0, 0] } } });
    }"""
    outcome = played(tmp_path, script, corridor(speed=1), "Goal", mod=mod)
    assert (outcome.error, outcome.result["touched"]) == (None, ["Goal"])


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


@pytest.mark.parametrize("deed", ['api.loadLevel("next")', "other.position = [0, 1.01, 1]", "api.pause()"])
def test_arriving_may_load_a_level_move_the_player_or_pause(tmp_path, script, deed):
    mod = f"function game_onTrigger(api, {{ other, started }}) {{ if (started) {deed}; }}"
    outcome = played(tmp_path, script, corridor(), "Goal", mod=mod, levels={"next": Driver(*two_platforms(1)).level})
    assert outcome.error is None and outcome.result["touched"] == ["Goal"] and outcome.frames < 110


def test_it_rides_a_lift_and_waits_for_a_door(tmp_path, script):
    mod = """let lift, door;
      async function game_init(api) { lift = await api.find("Lift"); door = await api.find("Door"); }
      function game_update(api) {
        lift.position.y = 2.75 + 3 * Math.cos(api.time);
        if (api.frame === 600) door.destroy();
      }"""
    things = [
        *two_platforms(3, 6),
        block("Lift", (0, 5.75, -3), (2, 0.5, 2)),
        block("Door", (0, 9, -5.8), (16, 8, 0.2)),
    ]
    outcome = played(tmp_path, script, things, "Goal", mod=mod)
    assert outcome.error is None and outcome.frames > 600


def test_it_goes_round_a_patrol_and_catches_a_target_that_moves(tmp_path, script):
    mod = """let guard, goal;
      async function game_init(api) { guard = await api.find("Guard"); goal = await api.find("Goal"); }
      function game_update(api) {
        guard.position.x = 4 - 5 * Math.sin(api.time);
        goal.position.x = 2 * api.time - 3;
      }"""
    things = [player(), block("Floor", (0, -0.5, 0), (40, 1, 40)), GOAL, trigger("Guard", (4, 1, -5), (1, 2, 1))]
    outcome = played(tmp_path, script, things, ("Goal", {"avoid": "Guard"}), mod=mod)
    assert (outcome.error, outcome.result["touched"]) == (None, ["Goal"])


def test_it_jumps_a_sweeping_arm(tmp_path, script):
    turning = {"type": "kinematic", "angularVelocity": (0, 120, 0)}
    arm = trigger("Arm", (0, 0.3, -5), (7, 0.2, 0.2), rigidBody=turning)
    outcome = played(tmp_path, script, corridor(arm), ("Goal", {"avoid": "Arm"}))
    assert (outcome.error, outcome.result["touched"]) == (None, ["Goal"])


def test_it_plays_a_character_that_a_mod_moves_by_the_keys(tmp_path, script):
    mod = """let me;
      async function game_init(api) { me = await api.find("Player"); }
      function game_update(api) {
        const axis = (less, more) => 5 * (api.isDown(more) - api.isDown(less));
        me.velocity = [axis("a", "d"), me.grounded && api.isDown("space") ? 5 : me.velocity.y, axis("w", "s")];
      }"""
    things = [player((1, 1.01, 1), keys=False), *two_platforms(3)[1:]]
    assert played(tmp_path, script, things, "Goal", mod=mod).error is None


def test_it_holds_space_for_a_game_that_cuts_a_jump_short(tmp_path, script):
    mod = """let player;
      async function game_init(api) { player = await api.find("Player"); }
      function game_update(api) { if (player.velocity.y > 1 && !api.isDown("space")) player.velocity.y = 1; }"""
    outcome = played(tmp_path, script, two_platforms(5), "Goal", mod=mod)
    assert (outcome.error, outcome.result["walked"][0]["jumps"]) == (None, 1)


def test_it_pushes_a_light_crate_out_of_its_way(tmp_path, script):
    crate = block("Crate", (0.23, 0.9, -4), (1.2, 1.8, 1.2), rigidBody={"mass": 2})
    things = [*corridor(*doorway(1.5), crate)[:2], trigger("Goal", (-1.5, 1, -9)), *doorway(1.5), crate]
    assert path_in(things, to="Goal").blockers[0].kind == "movable"
    assert played(tmp_path, script, things, "Goal").error is None


def test_it_waits_for_a_locked_door_that_opens_when_it_comes_near(tmp_path, script):
    mod = """let gate; async function game_init(api) { gate = await api.find("Gate"); }
        function game_onTrigger() { Object.assign(gate.components.joint, { limits: [0, 90], motorSpeed: 30 }); }"""
    things = corridor(*doorway(2.2), gate(limits=(0, 0)), trigger("Mat", (0, 1, -3), (4, 1, 1)))
    assert played(tmp_path, script, things, "Goal", mod=mod).result["touched"] == ["Mat", "Goal"]


def test_a_failure_leaves_out_the_keys_that_a_walk_pressed(tmp_path):
    code = 'export async function run(ctx) { await ctx.walkTo("Goal"); await ctx.tap("space"); ctx.assert(false); }'
    outcome = played(tmp_path, compiled(code, "module"), two_platforms(3))
    keys = [line.partition(": ")[2] for line in outcome.last_events if "key" in line]
    assert keys[0] == 'key "space" down' and len(keys) <= 2
