import math

import pytest

from libraries.game.game_driver import Driver, floor, player, row, thing
from pie_contracts import PieError
from pie_contracts.world.frames import POSE, Posed
from pie_host_game.poses import WatchList


def test_a_participant_is_sent_only_what_others_changed():
    driver, mine, theirs = Driver(floor(), thing("Cube"), player()), WatchList(), WatchList()
    game = driver.game

    def news(watch):
        return {int(each[0]): Posed(int(each[1])) for each in POSE.iter_unpack(game.poses.read(watch))}

    for watch in (mine, theirs):
        game.pose(watch, ["Cube", "Player", "Nobody"], b"")
        assert [Posed.DESTROYED in mask for mask in news(watch).values()] == [False, False, True]
    game.pose(mine, [], row(0, Posed.ROTATION, position=(9, 9, 9), rotation=(0, 90, 0)) + row(2, Posed.POSITION))
    assert (list(news(mine)), list(news(theirs))) == ([], [0, 2])
    assert (driver["Cube"].position, driver["Cube"].rotation) == ((0, 0, 0), (0, 90, 0))
    driver.run(1)
    assert {place: Posed.GROUNDED in mask for place, mask in news(mine).items()} == {1: True}


def test_a_participant_is_sent_a_body_only_while_it_moves():
    driver, watch = Driver(floor(), thing("Crate", (0, 0.5, 5), rigidBody={}), player()), WatchList()
    driver.game.pose(watch, ["Crate", "Player"], b"")

    def after(frames):
        driver.run(frames)
        return {int(each[0]): each[2:5] for each in POSE.iter_unpack(driver.game.poses.read(watch))}

    assert list(after(300)) == [0, 1]
    assert after(10) == {}
    driver.put(Ball=thing("Ball", (-3, 0.5, 5), "sphere", rigidBody={"velocity": (9, 0, 0)}))
    assert after(30)[0][0] > 0.1


def test_rows_that_follow_others_of_the_same_length_go_by_their_own_places_and_masks():
    driver, watch = Driver(thing("A"), thing("B")), WatchList()
    driver.game.pose(watch, ["A", "B"], row(0, Posed.POSITION, position=(1, 0, 0)))
    driver.game.pose(watch, [], row(0, Posed.POSITION, position=(2, 0, 0)))
    driver.game.pose(watch, [], row(1, Posed.POSITION, position=(3, 0, 0)))
    driver.game.pose(watch, [], row(1, Posed.ROTATION, rotation=(4, 0, 0)))
    assert (driver["A"].position[0], driver["B"].position[0], driver["B"].rotation[0]) == (2, 3, 4)


@pytest.mark.parametrize(
    "bad",
    [
        row(0, 1, position=(math.nan, 0, 0)),
        row(0, 1, velocity=(0, -math.inf, 0)),
        row(0, 1, scale=(1.01e15, 1, 1)),
        row(9, 1),
        row(-1, 1),
        row(0.5, 1),
        row(0, 1000),
        b"short",
        b"".join(row(place, Posed.SCALE, scale=(1e15, 1, 1)) for place in range(8)),
    ],
    ids=range(9),
)
def test_a_bad_row_sets_nothing(bad):
    names, watch = [f"N{depth}" for depth in range(9)], WatchList()
    driver = Driver(*(thing(name, parent=parent) for name, parent in zip(names, [None, *names], strict=False)))
    with pytest.raises(PieError) as caught:
        driver.game.pose(watch, names, row(0, Posed.POSITION, position=(1, 1, 1)) + bad)
    assert (caught.value.code, watch.ids) == ("INVALID_ARGUMENTS", {})
    assert driver.game.poses.flush().objects == driver.level.objects
