"""`scene_path`: what it says of levels whose answer is known."""

import pytest

from libraries.game.course_parts import GOAL, LAVA, STAIRS, corridor, doorway, gate, two_platforms
from libraries.game.game_driver import Driver, player
from libraries.game.random_courses import block, course, path_in, stubborn_player_wins, trigger, walker_wins
from pie_contracts import PieError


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
        (corridor(*doorway(0.8)), "wall", "Wall1", "is 0.80 m wide, and the character needs 1.02 m"),
        (corridor(block("Rock", (0, 2, -9), (4, 4, 2))), "wall", "Rock", '"Goal" is inside "Rock"'),
        (
            corridor(block("Bank", (0, 1, -4), (16, 0.2, 6), rotation=(60, 0, 0))),
            "wall",
            "Bank",
            "slopes at 60 degrees",
        ),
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


@pytest.mark.parametrize(("position", "size"), [((-1, 2, -4), (3, 4, 0.5)), ((0, 0.5, -4), (9, 1, 0.5))])
def test_it_names_an_invisible_wall_that_it_can_get_round_or_over(position, size):
    found = path_in(corridor(block("Glass", position, size, None)), to="Goal")
    assert found.reachable and f'get past "Glass" at {list(position)}, which is invisible' in found.summary


def test_it_keeps_off_what_it_is_to_avoid():
    assert path_in(corridor(LAVA), to="Goal").touches == ["Pool"]
    over = path_in(corridor(LAVA), to="Goal", avoid=["lava"])
    assert over.reachable and not over.touches and "jump" in {it.by for it in over.waypoints}
    assert path_in(corridor(LAVA), to="Goal", avoid=["Po*"], jumpSpeed=0).blockers[0].kind == "avoided"
    with pytest.raises(PieError, match=r'avoid: No object named "fire".* The tags are "lava"'):
        path_in(corridor(LAVA), to="Goal", avoid=["fire"])


def test_a_characters_gravity_scale_lowers_its_jump_in_the_plan_and_in_physics():
    def ledge(rise):
        return [player(jumpSpeed=10, gravityScale=2.5), *two_platforms(1, rise)[1:]]

    assert walker_wins(ledge(1.9))
    assert "it can get up 2.11 m" in path_in(ledge(3), to="Goal").summary
    driver = Driver(*ledge(3))
    driver.game.set_velocity(driver["Player"], (0, 10, 0))
    driver.run(24)
    assert driver["Player"].position[1] == pytest.approx(2.96, abs=0.05)


def test_arguments_override_the_character_and_the_level():
    assert path_in(two_platforms(7), to="Far", jumpSpeed=7).reachable
    assert not path_in(corridor(*doorway(1.1)), to="Goal", radius=0.6).reachable
    assert path_in(corridor(block("Door", (0, 2, -4), (16, 4, 1))), to="Goal", ignore=["Door"]).reachable
    between_points = path_in(corridor()[1:], **{"from": [1, 0, 0], "to": [1, 0, -6]})
    assert between_points.reachable and between_points.length == pytest.approx(6, abs=0.3)


@pytest.mark.heavy
@pytest.mark.parametrize("seed", [3, 4, 5, 10, 13])
def test_real_physics_bears_it_out_on_random_levels(seed):
    things = course(seed)
    assert walker_wins(things) if path_in(things, to="Goal").reachable else not stubborn_player_wins(things, 60)


@pytest.mark.parametrize(
    ("joint", "reachable", "words"),
    [
        ({"limits": (-95, 95)}, True, 'It pushes "Gate" open.'),
        ({"limits": (-95, 0)}, False, '"Gate" is in the way, and did not open when it was walked into.'),
        ({"limits": (-95, 95), "motorSpeed": 0}, False, '"Gate" is in the way, and its joint holds it'),
        ({"limits": (0, 0)}, False, '"Gate" is in the way, and its joint holds it'),
    ],
)
def test_a_door_is_a_way_only_if_it_gives(joint, reachable, words):
    found = path_in(corridor(*doorway(2.2), gate(**joint)), to="Goal")
    assert found.reachable is reachable and words in found.summary


@pytest.mark.parametrize(("joint", "jumps"), [({}, False), ({"motorSpeed": 0}, True)])
def test_it_goes_over_a_wall_only_if_the_door_holds(joint, jumps):
    wall = block("Wall", (-1.5, 0.5, -4), (1.2, 1, 0.3))
    found = path_in(corridor(wall, doorway(2.2)[1], gate(**joint)), to="Goal")
    assert (found.reachable, any(each.by == "jump" for each in found.waypoints)) == (True, jumps)
