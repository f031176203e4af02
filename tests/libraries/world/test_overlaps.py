import math
import random

import numpy as np
import pytest
from pydantic import ValidationError

from libraries.world.scene_driver import Driver
from pie_contracts import PieError
from pie_contracts.world.scene import FindOverlaps
from pie_contracts.world.transforms import basis_of, quaternion_of
from pie_host_world.convex import convex_of, meet
from pie_host_world.geometry import Shape
from pie_host_world.overlap import overlap
from pie_host_world.shapes import PlacedShape
from pie_scene.assets.geometry import ProjectGeometry
from proxy_engine import proxy_engine
from rig import refused, tidy_host
from workers.scene.gltf_fixtures import puppet, write_model


def found(world, **arguments):
    page = overlap(world.scene, FindOverlaps.model_validate(arguments), ProjectGeometry(world.project))
    return [match.name for match in page.results]


def any_basis(dice):
    return basis_of(quaternion_of([dice.choice([0, 90, dice.uniform(-180, 180)]) for _ in "xyz"]))


def distance_to(kind, size, point):
    x, y, z = map(abs, point)
    if kind == "box":
        return math.hypot(*(max(0, part - whole / 2) for part, whole in zip((x, y, z), size, strict=True)))
    if kind == "cylinder":
        return math.hypot(max(0, math.hypot(x, z) - size[0] / 2), max(0, y - size[1] / 2))
    return math.hypot(x, max(0, y - (size[1] - size[0]) / 2), z) - size[0] / 2


@pytest.mark.parametrize(
    ("kind", "size"),
    [
        ("box", (1, 2, 3)),
        ("box", (5000, 0, 5000)),
        ("cylinder", (2, 3, 2)),
        ("capsule", (1, 4, 1)),
        ("sphere", (2, 2, 2)),
    ],
)
def test_a_sphere_meets_a_shape_once_its_radius_is_their_distance(kind, size):
    dice = random.Random(0)
    for _ in range(60):
        basis, local = any_basis(dice), [dice.choice([0, dice.uniform(-5, 5)]) for _ in "xyz"]
        shape, gap = convex_of(PlacedShape(Shape(kind, size), basis, (0, 0, 0))), distance_to(kind, size, local)
        for radius in {max(0, gap + step) for step in (-1e-4, 0, 1)}:
            ball = PlacedShape(Shape("sphere", (2 * radius,) * 3), any_basis(dice), (np.array(local) @ basis).tolist())
            assert meet(convex_of(ball), shape) == (radius >= gap), (local, radius)


def test_two_boxes_meet_unless_an_axis_parts_them():
    dice, verdicts = random.Random(0), set()
    for _ in range(150):
        boxes = [
            PlacedShape(Shape("box", [dice.uniform(0.1, 3) for _ in "xyz"]), any_basis(dice), (at, at / 2, -at))
            for at in (0, dice.uniform(0.5, 2))
        ]
        one, other = (np.array(box.basis) * np.array(box.shape.size)[:, None] / 2 for box in boxes)
        axes = np.array([*one, *other, *np.cross(one[:, None], other).reshape(9, 3)])
        reach = np.abs(axes @ one.T).sum(axis=1) + np.abs(axes @ other.T).sum(axis=1)
        verdicts.add(touch := bool((np.abs(axes @ boxes[1].origin) <= reach + 1e-12).all()))
        assert meet(*map(convex_of, boxes)) == touch
    assert verdicts == {True, False}


@pytest.fixture
def room(tmp_path):
    world = Driver(tmp_path)
    world.create("Floor", primitive="plane", scale=[20, 1, 20], layer=1)
    world.create("Table", position=[0, 0.5, 0])
    world.create("Top", parent="Table", primitive="cube")
    world.create("Ball", primitive="sphere", position=[0, 1.5, 0])
    world.create("Zone", position=[3, 1.1, 0], components={"collider": {"trigger": True, "size": [2, 2, 2]}})
    world.create("Player", position=[4.4, 1.2, 0], components={"characterController": {}})
    world.create("Ghost", primitive="cube", position=[3, 1, 0], active=False)
    return world


@pytest.mark.parametrize(
    ("arguments", "names"),
    [
        ({"position": [0, 0.5, 0], "radius": 0}, ["Top"]),
        ({"position": [0, 0.5, 0], "radius": 0.5}, ["Floor", "Top", "Ball"]),
        ({"position": [0.45, 1.95, 0.45], "radius": 0.1}, []),
        ({"position": [0, 0, 0], "radius": 9, "layers": [1]}, ["Floor"]),
        ({"position": [0, 0, 0], "radius": 9, "ignore": ["Table", "Floor"]}, ["Ball", "Player"]),
        ({"position": [3, 1, 0], "radius": 0.2}, []),
        ({"position": [3, 1, 0], "radius": 0.2, "triggers": True}, ["Zone"]),
        ({"position": [2, 0.6, 0], "size": [4, 0.1, 0.1]}, ["Top", "Player"]),
        ({"position": [2, 0.6, 0], "size": [4, 0.1, 0.1], "rotation": [0, 0, 90]}, ["Floor"]),
        ({"target": "Table"}, ["Floor", "Ball"]),
        ({"target": "Zone"}, ["Player"]),
        ({"target": "Ghost", "triggers": True}, ["Zone"]),
    ],
)
def test_an_overlap_finds_what_touches_the_shape(room, arguments, names):
    assert found(room, **arguments) == names


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({}, "`position` and `radius`"),
        ({"radius": 1}, "`position` and `radius`"),
        ({"position": [0, 0, 0], "radius": 1, "size": [1, 1, 1]}, "`position` and `radius`"),
        ({"position": [0, 0, 0], "size": [1, -1, 1]}, "negative"),
        ({"target": "Top", "rotation": [0, 9, 0]}, "is for a box"),
        ({"target": "Tabel"}, 'Did you mean "Table"'),
        ({"target": "Nothing"}, "no mesh or collider"),
    ],
)
def test_an_overlap_with_no_one_shape_is_refused(room, arguments, words):
    room.create("Nothing")
    with pytest.raises((ValidationError, PieError), match=words):
        found(room, **arguments)


def test_an_imported_mesh_is_touched_only_at_its_triangles(tmp_path):
    world = Driver(tmp_path)
    path = write_model(tmp_path, puppet())
    world.import_model(path, "One")
    assert [found(world, position=[at, at, 0.05], radius=0.1) for at in (0.2, 0.8)] == [["Body"], []]
    world.import_model(path, "Other")
    for gap, names in ((0.1, []), (-0.1, ["Body"])):
        world.update("Other", position=[1 + gap, 1, 0], rotation=[0, 0, 180])
        assert found(world, target="Other") == names


def test_a_model_that_was_missing_is_found_once_it_is_back(tmp_path):
    world, geometry = Driver(tmp_path), ProjectGeometry(tmp_path)
    asset = tmp_path / world.import_model(write_model(tmp_path, puppet())).asset
    here, away = FindOverlaps(position=(0, 0, 0), radius=1), asset.rename(tmp_path / "away")
    assert overlap(world.scene, here, geometry).total == 0
    away.rename(asset)
    assert overlap(world.scene, here, geometry).total == 1


@pytest.mark.heavy
async def test_the_tool_follows_an_undo_and_a_change_to_the_file():
    async def total_at(x):
        return (await host.call("scene_overlap", {"position": [x, 0, 0], "radius": 0}))["total"]

    async with tidy_host(workers=["scene"]) as host:
        await host.call("scene_object_edit", {"action": "create", "primitive": "cube", "position": [11, 0, 0]})
        assert await total_at(11) == 1
        await host.call("scene_object_edit", {"action": "update", "target": "Cube", "position": [22, 0, 0]})
        assert (await total_at(11), await total_at(22)) == (0, 1)
        await host.call("call_undo")
        assert (await total_at(11), await total_at(22)) == (1, 0)
        await host.call("scene_save")
        level = host.project / "pie/scenes/main.json"
        level.write_text(level.read_text().replace("[11.0,", "[333.0,"))
        assert (await total_at(11), await total_at(333)) == (0, 1)


async def test_the_tool_pages_through_a_level_and_an_engine_without_it_says_so():
    crates = [{"action": "create", "primitive": "cube", "position": [2 * at, 0, 0]} for at in range(1500)]
    around = {"position": [4, 0, 0], "radius": 2, "limit": 2}
    async with tidy_host(workers=["scene"]) as host:
        await host.call("scene_object_edit", {"edits": crates})
        first = await host.call("scene_overlap", around)
        assert (first["total"], [each["distance"] for each in first["results"]]) == (3, [2, 0])
        rest = await host.call("scene_overlap", around | {"cursor": first["cursor"]})
        assert [each["name"] for each in rest["results"]] == ["Cube 4"]
        async with proxy_engine(host):
            assert "does not provide scene_overlap" in await refused(host.call("scene_overlap", around), "UNSUPPORTED")
