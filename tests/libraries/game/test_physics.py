"""What bodies, colliders and characters do, stepped with no host."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from pytest import approx

from libraries.game.game_driver import Driver, floor, player, thing
from pie_contracts import PieError
from pie_contracts.world.components import Collider, RigidBody
from pie_contracts.world.frames import Posed
from pie_contracts.world.transforms import basis_of, euler_of, quaternion_of
from pie_host_game.physics.vectors import angles_of
from pie_host_world.hashing import state_hash


@pytest.mark.parametrize(
    ("primitive", "scale", "height"),
    [("cube", (1, 2, 1), 1), ("sphere", (2, 2, 2), 1), ("sphere", (3, 1, 3), 0.5), ("cylinder", (2, 1, 2), 0.5)],
)
def test_a_body_falls_as_its_mesh_and_comes_to_rest(primitive, scale, height):
    game = Driver(floor(), thing("Crate", (0, 3, 0), primitive, scale=scale, rigidBody={}))
    assert game.run(10) == []
    assert game["Crate"].components.rigid_body.velocity[1] == approx(-9.81 / 6, abs=0.01)
    assert game.run(200)[0] == ("collision", "Floor", "Crate", True)
    assert game["Crate"].position[1] == approx(height, abs=0.03)
    assert game.level.objects["Crate"].position == (0, 3, 0)


def after_a_second(*arguments, **fields):
    game = Driver(floor(), thing("Body", *arguments, **fields))
    game.run(60)
    return game["Body"]


def test_damping_stops_a_body_that_has_no_gravity():
    body = after_a_second((0, 5, 0), rigidBody={"gravityScale": 0, "velocity": (1, 0, 0), "linearDamping": 5})
    assert body.position == approx((0.2, 5, 0), abs=0.02)


def test_a_body_spins_at_its_angular_velocity():
    body = after_a_second((0, 5, 0), rigidBody={"gravityScale": 0, "angularVelocity": (0, 45, 0), "angularDamping": 0})
    assert body.rotation == approx((0, 45, 0), abs=0.1)


def test_a_body_whose_rotation_is_locked_does_not_topple():
    body = after_a_second((0, 1, 0), rotation=(0, 0, 30), rigidBody={"lockRotation": True})
    assert body.rotation == approx((0, 0, 30), abs=0.01)


def test_restitution_makes_a_ball_bounce():
    assert after_a_second((0, 3, 0), "sphere", rigidBody={}, collider={"restitution": 0.9}).position[1] > 1.5


def test_a_kinematic_body_keeps_its_velocities():
    lift = {"type": "kinematic", "velocity": (0, 2, 0), "angularVelocity": (0, 30, 0)}
    body = after_a_second((20, 3, 0), rigidBody=lift)
    assert body.position + body.rotation == approx((20, 5, 0, 0, 30, 0), abs=0.01)


def test_friction_shortens_a_slide():
    ice, rubber = (
        after_a_second((0, 0.5, 0), rigidBody={"velocity": (0, 0, 3)}, collider={"friction": each}) for each in (0, 1)
    )
    assert ice.position[2] > 2 * rubber.position[2] > 0


def test_a_small_fast_body_does_not_pass_through_the_floor():
    assert after_a_second((0, 5, 0), scale=(0.1, 0.1, 0.1), rigidBody={"velocity": (0, -300, 0)}).position[1] > 0


@pytest.mark.parametrize("scale", [(2, 2, 2), (1, 3, 2), (-2, 1, 1)])
def test_a_body_under_a_turned_and_scaled_parent_falls_straight_down(scale):
    parent = thing("Rig", (3, 9, 1), None, rotation=(20, 70, 10), scale=scale)
    game = Driver(parent, thing("Crate", (1, 0, 2), parent="Rig", rotation=(5, 10, 15), rigidBody={}))
    x, y, z = game.where("Crate")
    game.run(60)
    assert game.where("Crate") == approx((x, y - 4.92, z), abs=0.05)
    assert game["Crate"].rotation == approx((5, 10, 15), abs=0.01)


def test_a_compound_body_rests_on_its_parts_and_loses_one_that_is_reparented():
    game = Driver(
        floor(),
        thing("Table", (0, 4, 0), None, rigidBody={}),
        thing("Top", parent="Table", scale=(2, 0.2, 2), collider={}),
        thing("Leg", (0, -1, 0), parent="Table", collider={}),
        thing("Lamp", (0, 3, 0), parent="Table", rigidBody={"gravityScale": 0}),
        thing("Flag", (5, 0, 0), parent="Table", rigidBody={"type": "kinematic"}),
    )
    assert game.run(120) == [("collision", "Floor", "Table", True)]
    assert [game.where(key)[1] for key in ("Table", "Lamp", "Flag")] == approx([1.5, 7, 1.5], abs=0.02)
    assert game.game.physics.ray((5, 9, 0), (5, 0.1, 0)).distance == approx(7, abs=0.02)
    game.put(Leg=game["Leg"].but(parent=None, position=(9, 0.5, 0)))
    game.run(120)
    assert game.where("Table")[1] == approx(0.1, abs=0.02)
    assert game.game.physics.ray((9, 5, 0), (9, -5, 0)) == ("Leg", 4)
    assert game.game.physics.ray((9, 5, 0), (9, -5, 0), ignore={"Leg"}).id == "Floor"


@pytest.mark.parametrize(
    "change",
    [
        lambda item: None,
        lambda item: item.but(active=False),
        lambda item: item.but(layer=3),
        lambda item: item.but(position=(500, 0, 0)),
        lambda item: item.with_components(collider=None),
        lambda item: item.with_components(collider=Collider(enabled=False)),
    ],
)
def test_a_sleeping_body_falls_and_its_touch_ends_when_the_floor_stops_being_there(change):
    game = Driver(floor(), thing("Crate", (0, 0.5, 0), rigidBody={}, collider={"ignoreLayers": [3]}))
    assert game.run(300) == [("collision", "Floor", "Crate", True)]
    game.put(Floor=change(game["Floor"]))
    assert game.run(60) == [("collision", "Floor", "Crate", False)]
    assert game["Crate"].position[1] < -3


def test_physics_starts_with_the_first_body_and_follows_edits():
    game = Driver(thing("Crate", (0, 5, 0)))
    assert game.game.physics is None
    game.put(Floor=floor(), Crate=game["Crate"].with_components(rigid_body=RigidBody()))
    game.run(120)
    game.put(Floor=game["Floor"].but(scale=(50, 1, 50)))
    assert game.run(5) == []
    game.pose("Crate", Posed.POSITION | Posed.HORIZONTAL_VELOCITY, position=(0, 20, 0), velocity=(6, 99, 0))
    game.run(30)
    assert game["Crate"].position == approx((3, 18.76, 0), abs=0.05)
    game.put(Crate=game["Crate"].with_components(rigid_body=RigidBody(enabled=False)))
    game.run(30)
    assert game["Crate"].position == approx((3, 18.76, 0), abs=0.05)


def test_a_static_collider_that_is_moved_pushes_bodies_and_characters():
    wall = thing("Wall", (-2, 1, 0), scale=(1, 2, 9), collider={})
    game = Driver(floor(), wall, thing("Crate", (0, 0.5, 3), rigidBody={}), player())
    for frame in range(120):
        game.pose("Wall", position=(-2 + frame / 30, 1, 0))
        game.run(1)
    assert game["Crate"].position[0] > 2.8
    assert game["Player"].position[0] > 2.8


def test_a_platform_carries_a_character():
    platform = thing("Platform", (0, -0.5, 0), scale=(3, 1, 3), rigidBody={"type": "kinematic", "velocity": (2, 1, 0)})
    game = Driver(platform, player())
    game.run(180)
    assert game["Player"].position == approx((6, 4, 0), abs=0.2)


@pytest.mark.parametrize("ground", [floor(), thing("Floor", (0, -0.5, 0), scale=(200, 1, 200), collider={})])
@pytest.mark.parametrize("height", [1.5, 1, 0])
def test_a_character_stands_on_the_floor_and_walks_at_its_speed(ground, height):
    game = Driver(ground, player((0, height, 0)))
    assert game.run(30) == [("collision", "Floor", "Player", True)]
    game.game.input.keyboard.press(down=["w"])
    assert game.run(600) == []
    assert game["Player"].position == approx((0, 1.01, -50), abs=0.03)
    game.game.input.keyboard.press(up=["w"])
    game.run(5)
    controller = game["Player"].components.character_controller
    assert (controller.velocity, controller.grounded) == ((0, 0, 0), True)


def test_a_character_slides_along_a_wall_and_through_a_trigger():
    game = Driver(
        floor(),
        thing("Wall", (0, 1, -2), scale=(40, 2, 1), collider={}),
        thing("Coin", (4, 1, -1), "sphere", collider={"trigger": True}),
        player(keys=False, velocity=(3, 0, -3)),
    )
    assert game.run(180) == [
        ("collision", "Floor", "Player", True),
        ("collision", "Wall", "Player", True),
        ("trigger", "Coin", "Player", True),
        ("trigger", "Coin", "Player", False),
    ]
    assert game["Player"].position == approx((9, 1.01, -0.99), abs=0.1)
    assert game["Player"].components.character_controller.velocity == (3, 0, -3)


@pytest.mark.parametrize("speed", [1, 5])
@pytest.mark.parametrize(("height", "climbs"), [(0.1, True), (0.28, True), (0.45, False)])
def test_a_character_steps_up_only_what_is_low(height, climbs, speed):
    step = thing("Step", (12, height / 2, 0), scale=(20, height, 9), collider={})
    game = Driver(floor(), step, player(velocity=(speed, 0, 0)))
    game.run(200)
    assert game["Player"].position[1] == approx(1.01 + height * climbs, abs=0.02)


@pytest.mark.parametrize(("degrees", "climbs"), [(30, True), (60, False)])
def test_a_character_climbs_only_a_gentle_slope_however_it_jumps(degrees, climbs):
    slope = thing("Slope", (2, 0, 0), "plane", rotation=(0, 0, degrees), scale=(80, 1, 9), collider={})
    game = Driver(floor(), slope, player())
    game.game.input.keyboard.press(down=["d", "space"])
    game.run(300)
    assert (game["Player"].position[1] > 4) == climbs


def test_a_character_stands_still_on_a_gentle_slope():
    game = Driver(
        thing("Slope", primitive="plane", rotation=(0, 0, 30), scale=(80, 1, 9), collider={}), player((0, 2, 0))
    )
    game.run(60)
    landed = game["Player"].position
    game.run(300)
    assert game["Player"].position == approx(landed, abs=0.02)


@pytest.mark.parametrize(("ceiling", "top"), [(9, 2.25), (3, 1.49)])
def test_a_tap_of_space_is_one_jump_which_a_ceiling_cuts_short(ceiling, top):
    game = Driver(floor(), thing("Roof", (0, ceiling, 0), collider={}), player())
    game.run(2)
    game.game.input.keyboard.press(tap=["space"])
    heights = [game.run(1) is None or game["Player"].position[1] for _ in range(90)]
    assert (max(heights), heights[-1]) == approx((top, 1.01), abs=0.03)


@pytest.mark.parametrize(("mass", "moves"), [(1, True), (30, True), (1000, False)])
def test_a_character_pushes_only_what_is_light(mass, moves):
    game = Driver(floor(), thing("Crate", (2, 0.5, 0), rigidBody={"mass": mass}), player(velocity=(5, 0, 0)))
    assert ("collision", "Crate", "Player", True) in game.run(90)
    assert (game["Crate"].position[0] > 3) == moves


@pytest.mark.parametrize("shape", ["box", "mesh"])
def test_a_character_keeps_to_the_ground_up_and_down_stairs_and_is_stopped_in_a_corner(shape):
    solid = {"collider": {"shape": shape}}
    stairs = [thing(f"S{n}", (6, n * 0.2 + 0.1, 0), scale=(8 - n, 0.2, 4), **solid) for n in range(6)]
    ends = [thing(f"W{n}", (14, 1, 0), "quad", rotation=(0, n * 60 + 60, 0), scale=(20, 9, 1), **solid) for n in (0, 1)]
    game = Driver(floor(), *stairs, *ends, player(velocity=(4, 0, 0)))
    track = [game.run(1) is None or game["Player"] for _ in range(260)]
    assert max(each.position[1] for each in track) == approx(2.21, abs=0.02)
    assert all(each.components.character_controller.grounded for each in track)
    assert track[-1].position == approx((13.35, 1.01, 0), abs=0.15)


def test_a_fast_character_does_not_pass_through_a_thin_wall():
    game = Driver(floor(), thing("Wall", (9, 1, 0), scale=(0.01, 4, 9), collider={}), player(velocity=(300, 0, 0)))
    game.run(10)
    assert game["Player"].position[0] == approx(8.485, abs=0.02)


def test_characters_do_not_walk_through_each_other():
    other = thing("Other", (4, 1.01, 0), characterController={"velocity": (-5, 0, 0)})
    game = Driver(floor(), other, player(velocity=(5, 0, 0)))
    assert ("collision", "Other", "Player", True) in game.run(40)
    assert game["Other"].position[0] - game["Player"].position[0] > 0.8


@pytest.mark.parametrize(
    ("change", "moved"),
    [
        (lambda game: game.put(Floor=None), lambda x, y: y < 1.01),
        (lambda game: game.pose("Floor", position=(0.2, 0, 0)), lambda x, y: x == approx(0.2, abs=0.01)),
        (lambda game: game.put(Wall=thing("Wall", (-0.8, 1, 0), collider={})), lambda x, y: x > 0.2),
        (lambda game: game.pose("Rock", position=(-0.8, 1, 0)), lambda x, y: x > 0.2),
        (lambda game: game.pose("Player", Posed.VERTICAL_VELOCITY, velocity=(0, 3, 0)), lambda x, y: y > 1.05),
        (lambda game: game.runtime("call", "physics.setGravity", [0, 50, 0]), lambda x, y: y > 1.02),
    ],
    ids=["floor gone", "floor moved", "wall made", "rock put", "velocity", "gravity"],
)
def test_a_character_at_rest_responds_in_the_next_frame(change, moved):
    game = Driver(floor(), thing("Rock", (9, 1, 0), collider={}), player())
    game.run(200)
    change(game)
    game.run(1)
    assert moved(*game["Player"].position[:2])


def test_a_character_at_rest_notices_what_comes_to_it():
    ball = thing("Ball", (0, 0.5, 9), "sphere", rigidBody={"gravityScale": 0, "velocity": (0, 0.1, -2)})
    game = Driver(floor(), ball, player())
    assert ("collision", "Ball", "Player", True) in game.run(260)
    game.put(Zone=thing("Zone", (0, 1, -0.6), collider={"trigger": True}))
    assert ("trigger", "Zone", "Player", True) in game.run(1)


def test_a_trigger_under_a_character_turns_with_it():
    sword = thing("Sword", (0, 0, 2), parent="Player", collider={"trigger": True})
    game = Driver(floor(), thing("Post", (2, 1, 0), collider={}), player())
    game.pose("Player", Posed.ROTATION, rotation=(0, 90, 0))
    game.run(5)
    game.put(Sword=sword)
    assert game.run(5) == [("trigger", "Sword", "Post", True)]
    game.pose("Player", Posed.ROTATION, rotation=(40, 180, 0))
    assert ("trigger", "Sword", "Post", False) in game.run(5)
    assert game["Player"].position == approx((0, 1.01, 0), abs=0.001)


def test_a_ray_sees_what_was_made_or_put_elsewhere_since_the_last_frame():
    game = Driver(floor(), thing("Rock", (9, 1, 0), collider={}))
    game.run(1)
    game.pose("Rock", position=(0, 1, 0))
    assert game.game.physics.ray((0, 9, 0), (0, -1, 0)).id == "Rock"
    game.put(Roof=thing("Roof", (0, 5, 0), collider={}))
    assert game.game.physics.ray((0, 9, 0), (0, -1, 0)).id == "Roof"


def test_a_write_to_a_falling_body_or_its_parent_starts_from_where_it_has_got_to():
    crates = thing("A", (0, 9, 0), rigidBody={}), thing("B", (3, 9, 0), parent="Rig", rigidBody={})
    game = Driver(thing("Rig", primitive=None), *crates)
    game.run(30)
    game.pose("A", Posed.ROTATION, rotation=(0, 45, 0))
    game.pose("Rig", position=(0, 10, 0))
    game.run(30)
    assert [game.where(key)[1] for key in "AB"] == approx([4.07, 14.07], abs=0.05)


def test_reading_bodies_does_not_change_what_they_do():
    def ending(read_every):
        game = Driver(
            floor(),
            player(velocity=(1, 0, 0)),
            thing("Crate", (4.5, 1, 0.3), rigidBody={}),
            thing("Balloon", (0, 3, 0), parent="Crate", rigidBody={"gravityScale": 0}),
            thing("Rocket", (999_900, 9, 0), rigidBody={"velocity": (300, 0, 0)}),
        )
        events = []
        for _ in range(300 // read_every):
            events += game.run(read_every)
            game.game.poses.flush()
        assert game["Crate"].position[0] > 5
        assert ['"Rocket"' in notice for notice in game.notices] == [True]
        return state_hash(game.game.poses.flush()), events

    assert ending(1) == ending(300)


@pytest.mark.parametrize("euler", [(0, 0, 0), (20, -130, 75), (-89.9, 10, 170), (90, 30, 0), (140, 400, -20)])
def test_a_body_s_rotation_is_given_in_the_same_angles_as_any_other(euler):
    turn = quaternion_of(euler)
    assert angles_of(turn) == approx(euler_of(basis_of(turn)), abs=2e-5)


@pytest.mark.heavy
@pytest.mark.parametrize("shape", ["auto", "sphere", "capsule", "mesh"])
def test_degenerate_and_huge_things_do_no_harm(shape):
    scales = [(0, 0, 0), (1, 0, 1), (1e-30, 1, 1), (1e5, 1e-5, 1), (1e15, 1, 1), (-1, -1, -1)]
    solid = {"collider": {"shape": shape}}
    kinds = [solid, solid | {"rigidBody": {"velocity": (1e15, 0, 0), "mass": 1e-30}}, {"characterController": {}}]
    things = [
        thing(f"T{a}_{b}", (b * 3, 2, a * 3), "sphere", scale=scale, **kind)
        for a, scale in enumerate(scales)
        for b, kind in enumerate(kinds)
    ]
    far, flat = thing("Far", (1e15, 0, 0), rigidBody={}), thing("Flat", parent="T0_0", rigidBody={})
    game = Driver(floor(), far, *things, flat, thing("Crate", (0, 1, 50), rigidBody={}))
    game.run(3)
    for item in game.game.poses.flush().objects.values():
        type(item).model_validate(item.wire())
    assert any('"Far"' in notice for notice in game.notices)
    game.pose("Far", position=(2e5, 50, 0))
    game.run(3)
    assert game["Far"].position[1] < 50


def test_a_panic_in_rapier_is_an_ordinary_error(monkeypatch):
    def panic(*_):
        raise type("PanicException", (BaseException,), {})("index out of bounds")

    game = Driver(floor())
    monkeypatch.setattr(game.game.physics.contacts, "update", panic)
    with pytest.raises(PieError, match="physics engine crashed"):
        game.run(1)


def test_where_rapier_cannot_be_installed_only_physics_is_refused(monkeypatch):
    monkeypatch.setitem(sys.modules, "rapier3d", None)
    assert Driver(thing("Ghost")).run(1) == []
    with pytest.raises(PieError, match="Intel"):
        Driver(floor())


def brawl():
    crates = [thing(f"C{n}", (n % 5 * 0.7 + 1, 1 + n // 5 * 1.2, n % 3 * 0.4), rigidBody={}) for n in range(30)]
    game = Driver(floor(), player(velocity=(2, 0, 0)), *crates)
    events = game.run(60)
    game.put(**{f"C{n}": None for n in range(0, 30, 4)})
    events += game.run(120)
    return f"{state_hash(game.game.poses.flush())} {events}"


@pytest.mark.heavy
def test_a_fresh_process_agrees_on_every_event_and_on_the_end():
    command = [sys.executable, "-c", "import libraries.game.test_physics as it; print(it.brawl())"]
    env = os.environ | {"PYTHONHASHSEED": "1"}
    assert subprocess.check_output(command, cwd=Path(__file__).parents[2], env=env, text=True).strip() == brawl()
