"""What `scene_check` finds, and what it leaves alone."""

from pathlib import Path

import pytest

from libraries.game.game_driver import Driver, floor, player, thing
from libraries.game.random_courses import block, trigger
from pie_contracts.world.checks import CheckScene
from pie_host_game.checks.scene_check import check_scene
from pie_scene.levels.level_file import decode_level

EXAMPLE = Path(__file__).parents[3] / "examples/game/pie/scenes/main.json"


def checked(*things, **arguments):
    driver = Driver(*things)
    return check_scene(driver.level, CheckScene(**arguments), driver.game.geometry, lambda scene, items: [])


def faults(*things):
    """All but the notes."""
    return [(it.kind, it.objects[0].name) for it in checked(*things).findings if it.severity != "note"]


def platformer():
    yield from (floor(), player(), trigger("Goal", (0, 1, -30)))
    for number in range(30):
        x = 4 * number - 60
        yield block(f"Platform{number}", (x, 1 + number % 4, -8), (3, 0.4, 3))
        yield trigger(f"Coin{number}", (x, 2.2 + number % 4, -8), primitive="sphere")
        yield thing(f"Tree{number}", (x, 0, 8), None)
        yield block(f"Trunk{number}", (0, 0.9, 0), (0.4, 2, 0.4), "cylinder", parent=f"Tree{number}")
        yield thing(f"Crown{number}", (0, 2.2, 0), "sphere", scale=(2, 2, 2), parent=f"Tree{number}")
        yield thing(f"Cloud{number}", (x, 20, 0), "sphere", scale=(3, 1, 2))
        yield thing(f"Rock{number}", (x, 0, 14), "sphere")
    yield block("Ramp", (10, 0.5, 3), (2, 0.2, 6), rotation=(20, 0, 0))
    yield thing("Road", (0, 0.01, -15), scale=(2, 0.02, 8))
    yield block("NorthWall", (0, 1.5, 30), (20, 3, 0.5))
    yield block("EastWall", (10, 1.5, 40), (0.5, 3, 20))
    yield block("Edge", (100, 5, 0), (1, 10, 200), None)


def test_an_ordinary_platformer_has_only_a_few_notes():
    found = checked(*platformer())
    assert [it.severity for it in found.findings] == ["note"] * found.total
    assert found.total <= 5 and found.summary.startswith("Nothing looks wrong")


def test_the_example_has_no_fault():
    assert not faults(*decode_level(EXAMPLE.read_bytes(), EXAMPLE).objects.values())


def grouped(one, other):
    parts = block(one, (0, 0.5, 0), (1, 1, 1), parent="All"), block(other, (0.5, 1, 0), (1, 2, 1), parent="All")
    return [thing("All", (5, 0, 0), None), *parts]


WALL = {"name": "It", "position": (0, 1.5, -20), "scale": (8, 3, 0.5), "collider": {}}
POST = {"name": "It", "position": (0, 0.5, -20)}


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        (WALL | {"primitive": None}, "it has no mesh"),
        (WALL | {"mesh": {"primitive": "cube", "enabled": False}}, "its mesh is disabled"),
        (WALL | {"material": {"color": "#ff000000"}}, "transparent"),
        (POST | {"collider": {"size": (12, 3, 1)}}, "its collider is [12, 3, 1] m, and its mesh only [1, 1, 1]"),
        (POST | {"collider": {"center": (3, 0, 0)}}, "3 m away from its mesh"),
    ],
)
def test_an_invisible_wall_comes_first(fields, cause):
    found = checked(*platformer(), thing(**fields))
    first = found.findings[0]
    assert (first.kind, first.severity, first.objects[0].name) == ("invisible", "error", "It")
    assert cause in first.message and first.message in found.summary


@pytest.mark.parametrize(
    ("things", "expected"),
    [
        ([block("Crate", (5, 2, 0), (1, 1, 1))], [("floats", "Crate")]),
        ([block("Crate", (5, 0.7, 0), (1, 1, 1)), block("Jar", (5, 1.3, 0), (0.2, 0.2, 0.2))], [("floats", "Crate")]),
        ([block("Crate", (5, 0, 0), (1, 1, 1))], [("intersects", "Crate")]),
        ([block("A", (5, 0.5, 0), (1, 1, 1)), block("B", (5.5, 1, 0), (1, 2, 1))], [("intersects", "A")]),
        ([block("A", (5, 0.5, 0), (1, 1, 1)), block("B", (5, 0.5, 0), (1, 1, 1))], [("intersects", "B")]),
        ([block("A", (5, 0.5, 0), (1, 1, 1)), block("B", (6, 0.5, 0), (1, 1, 1))], []),
        ([block("Pillar", (5, 3, 0), (1, 6, 1)), block("Plinth", (5, 0.3, 0), (1.5, 0.6, 1.5))], []),
        ([block("Pillar", (5, 3, 0), (1, 6, 1)), block("Crate", (5.5, 0.5, 0), (1, 1, 1))], [("intersects", "Crate")]),
        ([block("Tomb", (5, 1, 0), (3, 2, 3)), thing("Gable", (5, 2.2, 0), scale=(2, 1, 2))], []),
        ([block("Tomb", (5, 1, 0), (3, 2, 3)), thing("Niche", (6.5, 1, 0), scale=(0.1, 1.5, 0.6))], []),
        (grouped("Seat", "Back"), []),
        (grouped("Crate1", "Crate2"), [("intersects", "Crate1")]),
        ([block("Hut", (5, 1, 0), (2, 2, 2)), trigger("Coin", (5, 1, 0))], [("intersects", "Coin")]),
        ([block("Pillar", (0.3, 2, 0), (1, 4, 1))], [("intersects", "Player")]),
        ([thing("Platform", (5, 2, 0), scale=(3, 0.3, 3))], [("notSolid", "Platform")]),
        ([block("Pad", (5, 0.5, 0), (4, 1, 4), collider={"size": (0.2, 1, 0.2)})], [("notSolid", "Pad")]),
        ([block("Proxy", (5, 1, 0), (2, 2, 2), None), thing("Hut", (5, 1, 0), scale=(2, 2, 2))], []),
        ([block("Off", (0, 1, -3), (4, 2, 1), None, active=False)], []),
        ([thing("Eye", primitive=None, camera={"near": 1, "fov": 60, "follow": "Gone"})], [("missing", "Eye")]),
    ],
)
def test_a_fault_is_found_and_nothing_else_is(things, expected):
    assert faults(floor(), player(), *things) == expected


def test_a_floor_with_no_collider_is_an_error():
    [found] = checked(thing("Lawn", primitive="plane", scale=(20, 1, 20)), player()).findings
    assert (found.kind, found.severity) == ("notSolid", "error")
    assert '"Lawn" looks solid, but "Player" will fall through it: it has no collider' in found.message


def test_findings_are_grouped_and_bounded_and_a_crowd_hides_no_other_kind():
    crates = [block(f"Crate{number}", (3 * number, 2, 5), (1, 1, 1)) for number in range(15)]
    sunk = [block(name, (3 * number, 0, -5), (1, 1, 1)) for number, name in enumerate("ABCDEFG")]
    found = checked(floor(), *crates, *sunk, limit=3)
    assert [it.kind for it in found.findings] == ["intersects", "intersects", "floats"]
    assert found.total == 8 and "5 more" in found.truncated
    assert "floats 1.50 m above" in found.findings[2].message and "11 more" in found.findings[2].message
    assert [it.objects[0].name for it in checked(floor(), *crates, *sunk, target="C").findings] == ["C"]
