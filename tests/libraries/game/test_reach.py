"""An edit brings only the objects that it reaches up to date, and ends as if all had been."""

import pytest

from libraries.game.game_driver import Driver, floor, thing
from pie_contracts.world.scene import EditScene
from pie_host_game.reach import reach_of_edits
from pie_host_world.edits import apply_edits
from pie_host_world.hashing import state_hash


def falling():
    driver = Driver(
        floor(),
        thing("Crate", (0, 9, 0), rigidBody={"angularVelocity": (0, 90, 0)}),
        thing("Lid", (0, 1, 0), parent="Crate"),
        thing("Ball", (5, 9, 0), "sphere", rigidBody={}),
        thing("Other", (-5, 9, 0), rigidBody={}),
    )
    driver.run(20)
    return driver


def update(target, **fields):
    return {"action": "update", "target": target, **fields}


@pytest.mark.parametrize(
    ("edits", "reach"),
    [
        ([update("Lid", color="red")], {"Lid", "Crate"}),
        ([update("crate", scale=(2, 2, 2))], {"Lid", "Crate"}),
        ([{"action": "duplicate", "target": "Ball"}], {"Ball"}),
        ([{"action": "create", "parent": "Lid"}], {"Lid", "Crate"}),
        ([update("Lid", parent="Ball"), {"action": "destroy", "target": "Crate"}], {"Lid", "Crate", "Ball"}),
        ([update("Ball", name="Orb"), update("Orb", tags=["lit"])], None),
    ],
)
def test_an_edit_gives_the_same_answer_and_the_same_game(edits, reach):
    args, ends = EditScene(edits=edits), []
    assert reach_of_edits(falling().game.poses.scene, args) == reach
    for only in reach, None:
        driver = falling()
        answer = driver.game.change(lambda scene, changes: apply_edits(scene, args, changes, list, bool), only)
        assert ("Other" in driver.game.poses.unread) == (only is not None)
        driver.run(90)
        ends.append((answer, state_hash(driver.game.poses.flush())))
    assert ends[0] == ends[1]
