import math
from itertools import pairwise

import pytest

from libraries.game.game_driver import Driver, floor, thing
from pie_contracts import PieError
from pie_host_game.actions import motions, move_to
from pie_host_game.actions.catalog import ACTIONS, CanSee, Distance, LookAt, MoveTo
from pie_host_game.actions.motions import Motions
from pie_host_game.actions.sensors import sense
from pie_host_game.navigation.terrain import Terrain


def guard(position=(0, 1.01, 0), name="Guard"):
    return thing(name, position, "capsule", characterController={})


def cart(position=(0, 0.5, 0), **fields):
    return thing("Guard", position, **fields)


def block(name, position, scale, **fields):
    return thing(name, position, scale=scale, collider={}, **fields)


def yard(half=5):
    return thing("Floor", primitive="plane", scale=(2 * half, 1, 2 * half), collider={})


class Walk(Driver):
    def __init__(self, *things):
        super().__init__(*things)
        self.motions, self.trail = Motions(self.game), []

    def go(self, target, run=1, who="Guard", **options):
        self.motions.start(run, MoveTo(object=who, target=target, **options))
        return self

    def until_done(self, frames=900):
        """The first result, or None."""
        for _ in range(frames):
            self.run(1)
            ended = self.motions.advance()
            self.trail.append(self.where("Guard"))
            if ended:
                return ended[0]
        return None

    def arrives(self):
        result = self.until_done()
        assert (result.status, result.error) == ("success", None)
        return self.trail[-1]


@pytest.mark.parametrize("walker", [guard(), cart(), cart((0, 0, 0), primitive=None)])
def test_it_goes_round_a_wall_by_a_short_way_that_cuts_no_corner(walker):
    walk = Walk(floor(), walker, block("Wall", (4, 1, 0), (0.05, 2, 6))).go((8, 0, 0), speed=6)
    assert walk.arrives() == pytest.approx((8, walker.position[1], 0), abs=0.11)
    assert min(math.hypot(x - 4, max(abs(z) - 3, 0)) for x, _, z in walk.trail) > 0.45
    assert 10.5 < sum(math.dist(a, b) for a, b in pairwise(walk.trail)) < 11.5
    assert abs(walk["Guard"].rotation[1] - 90) == pytest.approx(42, abs=10)


def test_it_keeps_its_speed_under_a_turned_parent_with_nothing_physical():
    walk = Walk(thing("Base", rotation=(0, 90, 0), scale=(2, 2, 2)), cart(parent="Base")).go((0, 0, -6), speed=6)
    assert walk.arrives() == pytest.approx((0, 1, -6), abs=0.11)
    assert (walk.frame, walk["Guard"].rotation[1]) == (pytest.approx(60, abs=2), pytest.approx(90))


def test_it_climbs_stairs():
    stairs = [block(f"Stair{n}", (2 + 0.3 * n + 2, 0.1 + 0.2 * n, 0), (4, 0.2, 3)) for n in range(10)]
    assert Walk(floor(), guard(), *stairs).go((6, 2, 0)).arrives()[1] == pytest.approx(3, abs=0.05)


def test_it_climbs_a_ramp():
    ramp = block("Ramp", (4, 1.4, 0), (6, 0.2, 3), rotation=(0, 0, 30))
    assert Walk(floor(), cart(), ramp, block("Deck", (8.5, 2.9, 0), (4, 0.2, 3))).go((9, 3, 0)).arrives()[1] > 3.4


def test_it_takes_a_bridge_and_keeps_off_a_drop():
    banks = [block(f"Bank{x}", (x, -0.5, 0), (4, 1, 12)) for x in (0, 7)]
    walk = Walk(guard(), *banks, block("Bridge", (3.5, -0.5, 4), (3, 1, 2))).go((7, 0, 0))
    walk.arrives()
    assert min(y for _, y, _ in walk.trail) > 0.9


def test_it_finds_a_narrow_door():
    walls = [block("North", (2, 1, -2), (0.2, 2, 7.1)), block("South", (2, 1, 4.95), (0.2, 2, 4))]
    Walk(yard(), guard(), *walls).go((4, 0, 0)).arrives()


def test_it_does_not_slip_between_two_corners():
    corners = [block("A", (-2, 1, 2), (4, 2, 4)), block("B", (2, 1, -2), (4, 2, 4))]
    result = Walk(yard(3), guard((-2, 1.01, -2)), *corners).go((2, 0, 2)).until_done()
    assert result.error.startswith('No way was found for "Guard" to come within 0.1 m of [2, 0, 2]. It is shut off')


def test_it_goes_round_what_appears():
    walk = Walk(floor(), guard(), guard((8, 1.01, 0), "Idler")).go((11, 0, 0), speed=6)
    walk.until_done(10)
    walk.put(Wall=block("Wall", (4, 1, 0), (1, 2, 3)))
    walk.arrives()


def test_it_goes_round_a_character():
    Walk(floor(), guard(), guard((3, 1.01, 0), "Idler")).go((6, 0, 0)).arrives()


def test_it_catches_a_moving_target_and_fails_when_that_is_destroyed():
    thief = thing("Thief", (5, 1.01, 0), "capsule", characterController={"velocity": (0, 0, 2)})
    walk = Walk(floor(), guard(), thief).go("Thief", speed=4)
    assert math.dist(walk.arrives(), walk.where("Thief")) <= 1.1
    walk.run(60)
    walk.go("Thief").put(Thief=None)
    assert walk.until_done().error == '"Thief" was destroyed.'


def test_it_says_when_it_is_stuck():
    sides = [block(f"Side{z:.0f}", (0, 1, z), (10, 2, 4)) for z in (-2.6, 2.6)]
    result = Walk(yard(), guard(), guard((2, 1.01, 0), "Idler"), *sides).go((4, 0, 0)).until_done()
    assert result.error.startswith('"Guard" has been stuck for 2 seconds at [')


def test_a_cancel_stops_it_and_a_later_move_takes_over():
    walk = Walk(floor(), guard()).go((9, 0, 0))
    walk.until_done(10)
    assert walk.go((0, 0, 9), run=2).until_done().error == "A later action has taken over its object."
    walk.until_done(10)
    walk.motions.cancel(2)
    assert (walk.until_done(10), walk.trail[-1]) == (None, walk.trail[-10])


def test_a_hopeless_search_is_bounded_and_holds_up_no_other(monkeypatch):
    monkeypatch.setattr(move_to, "MAX_TRIES", 4000)
    tried, step = [], Terrain.step
    monkeypatch.setattr(Terrain, "step", lambda *given: tried.append(walk.frame) or step(*given))
    walk = Walk(floor(), guard(), guard((0, 1.01, 5), "Other"), block("Rock", (9, 1, 0), (3, 2, 3)))
    walk.go((9, 0, 0)).go((0.3, 0, 5), run=2, who="Other")
    assert walk.until_done().id == 2
    assert "4,000 places were tried" in walk.until_done().error
    assert max(map(tried.count, set(tried))) <= motions.TRIES_A_FRAME + 2


def test_a_model_looks_along_plus_z_and_a_light_along_minus_z():
    walk = Walk(cart(), thing("Lamp", primitive=None, light={"type": "spot"}, rotation=(-30, 0, 0)))
    for run, name in enumerate(("Guard", "Lamp")):
        walk.motions.start(run, LookAt(object=name, target=(5, 0, 0), turn_speed=180))
    assert (walk.until_done().status, walk.frame) == ("success", pytest.approx(30, abs=1))
    walk.until_done(2)
    assert [*walk["Guard"].rotation, *walk["Lamp"].rotation] == pytest.approx([0, 90, 0, -30, -90, 0], abs=0.01)


def test_sight_has_a_range_and_a_field_and_is_blocked_by_what_is_solid():
    game = Driver(floor(), guard(), guard((0, 1.01, 6), "Thief"), block("Hedge", (3, 0.75, 0), (1, 1.5, 2))).game

    def ask(kind, target, **options):
        result = sense(kind(object="Guard", target=target, **options), game.poses, game.is_blocked)
        return result.success, result.result

    found = {"distance": 6, "position": [0, 1.01, 6]}
    assert ask(CanSee, "Thief", field_of_view=10) == ask(Distance, "Thief", within=6) == (True, found)
    assert ask(Distance, "Thief", within=5) == (False, found)
    assert ask(CanSee, "Thief", range=5) == ask(CanSee, (-5, 1, 0), field_of_view=170) == (False, None)
    assert [ask(CanSee, (6, 1, 0), eye_height=height)[0] for height in (0, 2)] == [False, True]


def test_sensing_follows_edits_of_names_parents_and_what_is_active():
    driver = Driver(thing("Gang"), guard(), guard((0, 1.01, 6), "Thief"), block("Shield", (0, 1, 3), (1, 1, 1)))

    def sees():
        game = driver.game
        return sense(CanSee(object="Guard", target="thief"), game.poses, game.is_blocked).success

    assert not sees()
    driver.put(Shield=driver["Shield"].but(parent="Guard", position=(0, 0, 3)))
    assert sees()
    driver.put(Thief=driver["Thief"].but(parent="Gang"))
    assert sees()
    driver.put(Gang=driver["Gang"].but(active=False))
    assert not sees()
    driver.put(Thief=driver["Thief"].but(name="Monk"))
    with pytest.raises(PieError, match='No object named "thief"'):
        sees()


def test_look_at_is_described_as_in_release_0_1():
    descriptions = {action.name: action.description for action in ACTIONS}
    assert descriptions["scene.look_at"] == "Turn about the vertical until it faces the target."
