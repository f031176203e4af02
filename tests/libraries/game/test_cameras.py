"""Cameras that follow, and characters that walk relative to them."""

import math

import pytest

from libraries.game.game_driver import Driver, floor, player, thing
from pie_contracts.world.frames import Posed
from pie_contracts.world.play import PlayInput
from pie_host_game.cameras.in_level import as_play_begins
from pie_host_game.input.picking import main_lens
from pie_host_game.input.player_input import is_pointer_locked
from pie_host_world.component_edits import edited


def camera(name="Camera", rotation=(0, 0, 0), parent=None, **fields):
    lens = {"fov": 60, "near": 0.1, "follow": "Player"} | fields
    return thing(name, (50, 50, 50), None, rotation=rotation, parent=parent, camera=lens)


def wall(z=3, **fields):
    return thing("Wall", (0, 5, z), scale=(20, 10, 1), **{"collider": {}} | fields)


def give(game, frames=1, **arguments):
    game.game.input.queue(PlayInput.model_validate(arguments))
    game.run(frames)


def offset(game):
    return [a - b for a, b in zip(game.where("Camera"), game.where("Player"), strict=True)]


def edit_camera(game, **fields):
    item = game["Camera"]
    game.put(Camera=item.but(components=edited(item.components, {"camera": fields})))


def test_the_bare_form_looks_at_the_player_from_behind_and_above_and_keeps_up():
    game = Driver(floor(), player(), camera())
    assert offset(game) == pytest.approx([0, 3.6, 7])
    give(game, 60, down=["d"])
    assert -0.6 < offset(game)[0] < -0.3  # It trails.
    give(game, 90, up=["d"])
    assert offset(game) == pytest.approx([0, 3.6, 7], abs=1e-3)
    assert main_lens(game.game).pixel_of(game.where("Player")) == pytest.approx((640, 420), abs=5)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"distance": 10, "height": 4}, [0, 4, 10]),
        ({"distance": 0, "height": 15}, [0, 15, 0]),
        ({"distance": 8, "height": 0.5, "rotation": (0, 90, 0)}, [8, 0.5, 0]),
        ({"firstPerson": True}, [0, 0.8, 0]),
        ({"distance": 4, "height": 2, "shoulder": 1}, [1, 2, 4]),
        ({"distance": 10, "height": 4, "parent": "Player"}, [0, 4, 10]),
    ],
)
def test_the_fields_place_it_and_the_level_shows_what_play_will(fields, expected):
    game = Driver(floor(), player(), camera(smoothing=0, **fields))
    assert as_play_begins(game.level, "Camera", game.game.geometry)["Camera"].position == pytest.approx(
        game.where("Camera"), abs=1e-5
    )
    give(game, 20, down=["a"])
    assert offset(game) == pytest.approx(expected, abs=1e-3)


def test_the_mouse_orbits_it_and_the_player_walks_and_faces_away_from_it():
    game = Driver(floor(), player(), camera())
    give(game, mouse={"move": [450, 0]})
    assert offset(game) == pytest.approx([-7, 3.6, 0], abs=1e-3)
    give(game, 60, down=["w"])
    assert game.where("Player") == pytest.approx((5, 1.01, 0), abs=0.01)
    assert game["Player"].rotation == pytest.approx((0, 90, 0), abs=0.01)


@pytest.mark.parametrize(("own", "heading", "yaw"), [(0, 0, 180), (0, 90, -90), (30, 0, 30)])
def test_a_player_starts_with_its_back_to_the_camera_unless_the_level_turns_it(own, heading, yaw):
    game = Driver(floor(), player().but(rotation=(0, own, 0)), camera(rotation=(0, heading, 0)))
    in_level = game.level.objects | as_play_begins(game.level, "Camera", game.game.geometry)
    assert game["Player"].rotation == in_level["Player"].rotation == (0, yaw, 0)


def test_with_face_aim_a_player_sidesteps_and_turns_with_the_camera():
    game = Driver(floor(), player(faceAim=True), camera())
    give(game, 10, mouse={"move": [450, 0]})
    assert game["Player"].rotation == pytest.approx((0, 90, 0), abs=0.01)
    give(game, 60, down=["d"])
    assert (*game.where("Player"), game["Player"].rotation[1]) == pytest.approx((0, 1.01, 5, 90), abs=0.01)


@pytest.mark.parametrize("lens", [{"follow": None}, {"orbit": False}])
def test_the_mouse_leaves_other_cameras_and_their_players_alone(lens):
    game = Driver(floor(), player(faceMovement=False if "orbit" in lens else None), camera(**lens))
    give(game, 60, down=["w"], mouse={"move": [450, 100]})
    assert game.where("Player") == pytest.approx((0, 1.01, -5), abs=0.01)
    assert (game["Player"].rotation, game["Camera"].rotation[1]) == ((0, 0, 0), 0)


def test_it_comes_in_front_of_a_wall_at_once_and_goes_back_out_gently():
    game = Driver(floor(), player(), camera(), wall())
    assert 2 < offset(game)[2] < 2.4
    in_level = as_play_begins(game.level, "Camera", game.game.geometry)["Camera"]
    assert in_level.position == pytest.approx(game.where("Camera"), abs=1e-3)
    game.put(Wall=None)
    game.run(2)
    assert 2.5 < offset(game)[2] < 4
    game.run(120)
    assert offset(game)[2] == pytest.approx(7, abs=0.01)


@pytest.mark.parametrize("shoulder", [0, 1.5])
def test_no_turn_takes_it_through_a_wall_or_the_floor(shoulder):
    game = Driver(floor(), player(), camera(shoulder=shoulder), wall(z=1.2))
    for step in range(200):
        give(game, mouse={"move": [23, 40 * math.sin(step / 9)]})
        _, y, z = game.where("Camera")
        assert y > 0.12 and z < 0.7 - 0.12


@pytest.mark.parametrize(
    "other",
    [wall(primitive=None), wall(collider={"trigger": True}), wall(rigidBody={}), wall(characterController={})],
    ids=["invisible", "trigger", "loose", "character"],
)
def test_it_does_not_dodge_what_is_no_wall(other):
    game = Driver(floor(), player(), camera(), other)
    assert offset(game)[2] == pytest.approx(7)
    assert as_play_begins(game.level, "Camera", game.game.geometry)["Camera"].position[2] == pytest.approx(7)


def test_it_follows_what_a_mod_moves_within_the_frame_and_jumps_with_a_teleport():
    game = Driver(thing("Player"), camera(distance=5, height=2))
    game.run(1)
    game.pose("Player", position=(100, 0, 0))
    assert game.where("Camera") == pytest.approx((100, 2, 5))


def test_a_mod_can_turn_it_and_zoom_it():
    game = Driver(floor(), player(), camera())
    game.pose("Camera", Posed.ROTATION, rotation=(game["Camera"].rotation[0], 180, 0))
    edit_camera(game, distance=3)
    assert offset(game) == pytest.approx([0, 2, -3], abs=1e-3)


def test_first_person_hides_the_player_locks_the_pointer_and_can_be_left():
    game = Driver(floor(), player(), camera(firstPerson=True), thing("Gun", parent="Camera"))
    give(game, mouse={"move": [-450, -10_000]})
    assert game["Camera"].rotation == pytest.approx((85, 90, 0))
    assert game["Player"].rotation == pytest.approx((0, -90, 0), abs=0.01)
    shown = [game[name].components.mesh.enabled for name in ("Player", "Gun")]
    assert (shown, is_pointer_locked(game.game)) == ([False, True], True)
    edit_camera(game, firstPerson=False)
    assert (game["Player"].components.mesh.enabled, is_pointer_locked(game.game)) == (True, False)


def test_it_stays_when_its_target_is_destroyed_and_says_so_if_it_never_had_one():
    game = Driver(floor(), player(), camera(), camera("Lost", follow="Plyer"))
    before = game.where("Camera")
    game.put(Player=None)
    game.run(2)
    assert game.where("Camera") == before
    assert game.notices == ['The camera "Lost" has nothing to follow. No object named "Plyer". Did you mean "Player"?']


def test_half_a_stick_is_half_speed_and_a_gamepad_holds_keys_and_turns_the_camera():
    game = Driver(floor(), player(), camera())
    give(game, 60, gamepad={"leftStick": [0, -0.5]})
    assert (game.where("Player")[2], game.game.input.held) == (pytest.approx(-2.5, abs=0.01), {"w"})
    give(game, 12, gamepad={"leftStick": [0, 0], "rightStick": [1, 0], "tap": ["a"]})
    assert game.where("Player")[1] > 1.5
    assert (game["Camera"].rotation[1], game.game.input.held) == (pytest.approx(-30), set())


def test_fingers_walk_look_and_jump_at_once():
    game = Driver(floor(), player(), camera())
    game.run(2)

    def fingers(*places):
        return [{"id": key, "position": place} for key, place in enumerate(places)]

    give(game, touches=fingers([200, 500], [700, 200], [1100, 650]))
    give(game, 12, touches=fingers([200, 300], [1150, 200]))
    assert game.where("Player") == pytest.approx((1, 1.85, 0), abs=0.1)
    give(game, touches=[])
    assert game.game.input.held == set()
