"""The mouse, fingers and a gamepad, from a playtest's `ctx` to a mod's `api`."""

import contextlib

import pytest

from libraries.game.game_driver import Driver, floor, player, thing
from libraries.game.plain_host import PlainGame, compiled
from pie_contracts import PieError
from pie_contracts.world.play import PlayInput
from pie_host_game.playtests.pointing import input_to_point_at

LENS = {"fov": 60, "near": 0.1}
FLAT = {"projection": "orthographic", "height": 10, "near": 0.1, "far": 100}
MOD = """
const seen = [];
let log;
async function game_init(api) { log = await api.find("Log"); }
const note = (...values) => { seen.push(values.join(" ")); log.setData({ seen }); };
function game_onClick(api, { object, point }) { note("click", object?.name, object?.position.x, point?.z); }
function game_onButton(api, { button }) { note("button", button.name); }
function game_onKey(api, key) {
  if (key === "l") api.mouse.lock();
  note("key", key, api.mouse.locked, api.mouse.object?.name, api.gamepad.leftStick.y, api.touches.length);
}
function game_update(api) {
  const { dx, dy, wheel, x, wasPressed, isDown } = api.mouse;
  if (wheel || wasPressed("right") || dy === 7) note("mouse", x, dx, wheel, isDown("right"));
}
"""
SCRIPT = """
export async function run(ctx) {
  await ctx.click("Chest");
  await ctx.click([640, 5]);
  await ctx.click("Go");
  await ctx.click(640, 360);
  await ctx.moveMouse(30, 7);
  await ctx.wheel(-2);
  await ctx.mouseDown("right");
  await ctx.waitFrames(2);
  await ctx.hover("Chest");
  await ctx.gamepad({ leftStick: [0, -1] });
  await ctx.touch([640, 360]);
  await ctx.tap("l");
  const clicks = await ctx.events({ type: "click", object: "Chest" });
  return [clicks.length, ...(await ctx.inspect("Log")).components.data.seen];
}
"""


def level(*others, lens=LENS):
    camera = thing("Camera", (0, 0, 10), None, camera=lens)
    return Driver(camera, thing("Chest", (3, 0, 0)), thing("Rock"), *others)


def clicked(game, **target):
    given = input_to_point_at(game.game, target)
    game.game.input.queue(PlayInput(mouse=given.mouse.model_copy(update={"tap": ["left"]})))
    [event] = [each for each in game.game.step(1) if each.type == "click"]
    return event


def test_a_playtests_devices_reach_a_mod_and_repeat(tmp_path):
    (tmp_path / "pie/mods").mkdir(parents=True)
    (tmp_path / "pie/mods/log.js").write_text(MOD)
    button = thing("Start", primitive=None, button={"text": "Go", "anchor": "bottom"})
    scene, code, outcomes = level(thing("Log", primitive=None), button).level, compiled(SCRIPT, "module"), []
    for _ in range(2):
        with contextlib.closing(PlainGame(tmp_path, scene)) as game:
            outcomes.append(game.playtest(code))
    assert (outcomes[0].error, outcomes[0].state_hash) == (None, outcomes[1].state_hash)
    assert outcomes[0].result == [
        1,
        "click Chest 3 0.5",
        "click   ",
        "button Start",
        "click Rock 0 0.5",
        "mouse 670 30 0 false",
        "mouse 670 0 -2 false",
        "mouse 670 0 0 true",
        "key w false Chest -1 0",
        "click Rock 0 0.5",
        "key l true Rock -1 1",
    ]


@pytest.mark.parametrize("lens", [LENS, FLAT])
def test_a_click_finds_the_part_of_an_object_that_shows(lens):
    game = level(
        thing("Post", (3, 0, 0.8), scale=(0.6, 2, 0.2)), thing("Glass", (0, 0, 5), None, collider={}), lens=lens
    )
    assert clicked(game, object="Chest").a.name == "Chest"


def test_a_click_on_a_point_lands_there():
    game = Driver(floor(), player(), thing("Camera", primitive=None, camera=LENS | {"follow": "Player"}))
    assert clicked(game, point=[4, 0, -3]).point == pytest.approx((4, 0, -3), abs=1e-3)


@pytest.mark.parametrize("fields", [{"firstPerson": True}, {"lockPointer": True}])
def test_with_a_locked_pointer_a_click_turns_the_camera_to_its_target(fields):
    camera = thing("Camera", primitive=None, camera=LENS | {"follow": "Player"} | fields)
    game = Driver(floor(), player(), camera, thing("Target", (9, 3, 4)))
    assert clicked(game, object="Target").a.name == "Target"
    assert game["Camera"].rotation[1] == pytest.approx(-114, abs=1)


@pytest.mark.parametrize("walls", [[], [thing("Wall", (-2, 5, 0), scale=(1, 10, 30), collider={})]])
@pytest.mark.parametrize("shoulder", [1, -1.5])
def test_a_click_over_the_shoulder_lands_on_its_point(shoulder, walls):
    camera = thing(
        "Camera", primitive=None, camera=LENS | {"follow": "Player", "lockPointer": True, "shoulder": shoulder}
    )
    game = Driver(floor(), player(), camera, *walls)
    game.run(2)
    assert clicked(game, point=[6, 0, 2]).point == pytest.approx((6, 0, 2), abs=0.01)


def test_a_mods_aim_passes_the_player_and_has_a_point_even_in_the_sky(tmp_path):
    (tmp_path / "pie/mods").mkdir(parents=True)
    (tmp_path / "pie/mods/aim.js").write_text("""async function game_onClick(api) {
      const { origin, direction, object, point } = api.aim;
      const seen = [api.mouse.object?.name, object?.name, ...[origin.z, direction.z, point.z].map(Math.round)];
      (await api.find("Rock")).setData({ seen: seen.join(" ") });
    }""")
    script = """export async function run(ctx) {
      const seen = async (place) => {
        await ctx.click(place);
        await ctx.waitFrames(1);
        return (await ctx.inspect("Rock")).components.data.seen;
      };
      return [await seen([640, 360]), await seen([640, 200])];
    }"""
    scene = level(player((0, 0, 3), gravityScale=0), thing("Shield", (0, 0, 1), parent="Player", tags=["held"])).level
    with contextlib.closing(PlainGame(tmp_path, scene)) as game:
        assert game.playtest(compiled(script, "module")).result == ["Shield Rock 10 -1 1", "  10 -1 -87"]


@pytest.mark.parametrize(
    ("other", "target", "complaint"),
    [
        (thing("Wall", (0, 0, 3), scale=(20, 20, 1)), {"object": "Chest"}, 'it is behind "Wall"'),
        (thing("Wall", (0, 0, 3), scale=(20, 20, 1)), {"point": [3, 0, 0]}, 'it is behind "Wall"'),
        (thing("Menu", primitive=None, image={"color": "#000000"}), {"object": "Chest"}, 'it is behind "Menu"'),
        (thing("Far", (40, 0, 0)), {"object": "Far"}, r"it is off the screen, at \[3134, 360\]"),
        (thing("Back", (0, 0, 20)), {"object": "Back"}, "behind the camera"),
        (thing("Off", (0, 2, 0), active=False), {"object": "Off"}, "it is hidden"),
        (thing("Empty", primitive=None), {"object": "Empty"}, "has a mesh"),
        (thing("Label", primitive=None, text={"text": "Hi"}), {"object": "Label"}, "needs a `button`"),
        (thing("Play", primitive=None, button={}), {"object": "Begin"}, 'The screen shows "Play"'),
        (thing("Any"), {"pixel": [0.5, 0.5]}, r"the centre is \[640, 360\]"),
    ],
)
def test_a_click_that_a_player_could_not_make_says_why(other, target, complaint):
    with pytest.raises(PieError, match=complaint):
        input_to_point_at(level(other).game, target)


def test_clicks_that_wait_together_each_land_where_the_pointer_was():
    game = level().game
    for mouse in {"position": [827, 360], "tap": ["left"]}, {"position": [640, 360], "tap": ["left"]}, {"move": [9, 0]}:
        game.input.queue(PlayInput.model_validate({"mouse": mouse}))
    assert [[event.a.name for event in game.step(frame)] for frame in (1, 2, 3)] == [["Chest"], ["Rock"], []]


def test_a_key_that_two_devices_hold_goes_down_and_up_once():
    game, strokes = level().game, []
    for given in {"down": [" "]}, {"gamepad": {"down": ["a"]}}, {"up": [" "]}, {"gamepad": {"up": ["a"]}}:
        game.input.queue(PlayInput.model_validate(given))
        strokes.append([(event.key, event.started) for event in game.step(1)])
    assert strokes == [[("space", True)], [], [], [("space", False)]]
