"""Placing objects by other objects."""

import itertools
import math

import pytest

from libraries.game.game_driver import floor, thing
from libraries.game.plain_host import PlainGame
from libraries.world.scene_driver import Driver
from pie_contracts import PieError
from pie_contracts.world.scene import FindOverlaps
from pie_host_world.overlap import overlap
from pie_host_world.queries import inspect
from pie_host_world.scene import Scene
from pie_scene.search_notes import placement_notes


class World(Driver):
    def box(self, name):
        return inspect(self.scene, name, self.geometry).bounds

    def touching(self, name):
        return [each.name for each in overlap(self.scene, FindOverlaps(target=name), self.geometry).results]


def near(*values):
    return pytest.approx(values, abs=1e-4)


@pytest.fixture
def world(tmp_path):
    world = World(tmp_path)
    world.create("Floor", primitive="plane", scale=[20, 1, 20], position=[0, -1, 0])
    world.create("Table", primitive="cube", scale=[2, 1, 4], position=[5, 0.5, 1])
    world.create("Skewed", position=[3, 2, 1], rotation=[20, 50, 10], scale=[2, 0.5, 3])
    return world


@pytest.fixture
def statue(world):
    """An imported model whose origin is far from its mesh, a ball 2 m across."""
    maker = Driver(world.project)
    maker.create("Ball", primitive="sphere", position=[7, 3, -2], scale=[2, 2, 2])
    path = world.project / "out.glb"
    maker.export()
    path.write_bytes(path.read_bytes().replace(b'"pieHost"', b'"foreign"'))
    world.import_model(path, "Statue")
    assert world.inspect("Ball").components.mesh.index is not None
    return "Statue"


@pytest.mark.parametrize("parent", [None, "Skewed", "Table"])
@pytest.mark.parametrize("primitive", ["cube", "sphere", "capsule", "quad"])
def test_an_object_stands_in_the_middle_of_another(world, primitive, parent):
    world.create("It", primitive=primitive, parent=parent, rotation=[10, 0, 30], on="Table")
    box = world.box("It")
    assert (box.center[0], box.min[1], box.center[2]) == near(5, 1, 1)


def test_on_keeps_a_given_place_and_drops_straight_onto_a_floor(world):
    assert world.create("Cup", primitive="cube", position=[5.5, 9, 2], on="Table").position == (5.5, 1.5, 2)
    assert world.update("Cup", on="Floor").summary == 'Updated "Cup": position (5.5, -0.5, 2).'


def test_a_ball_rests_on_the_slope_of_a_ramp_and_not_on_its_box(world):
    world.create("Ramp", primitive="cube", scale=[10, 1, 4], rotation=[0, 0, 30])
    ball = world.create(primitive="sphere", position=[-2, 0, 0], on="Ramp")
    assert ball.position == near(-2, 1 / math.cos(math.pi / 6) - 2 * math.tan(math.pi / 6), 0)


def test_a_character_stands_by_its_capsule_and_an_empty_object_by_its_origin(world):
    assert world.create(components={"characterController": {"height": 3}}, on="Table").position == (5, 2.5, 1)
    assert world.create(on="Table").position == (5, 1, 1)


def test_a_group_with_an_empty_middle_is_stood_on_at_its_highest_part(world):
    world.create("Gate")
    for x, height in ((-3, 2), (3, 4)):
        world.create(primitive="cube", parent="Gate", position=[x, 0, 0], scale=[1, height, 1])
    assert world.create(primitive="cube", on="Gate").position == (3, 2.5, 0)


def test_an_imported_model_stands_and_is_stood_on_by_its_triangles(world, statue):
    world.update(statue, size=1, on="Table")
    box = world.box(statue)
    assert (*box.size, box.center[0], box.min[1], box.center[2]) == near(1, 1, 1, 5, 1, 1)
    assert world.create(position=[5.3, 0, 1], on=statue).position[1] == pytest.approx(1.9, abs=0.01)


@pytest.mark.parametrize(
    ("side", "centre"),
    [("left", (3, 0.5, 1)), (None, (7, 0.5, 1)), ("front", (5, 0.5, 4)), ("back", (5, 0.5, -2)), ("above", (5, 2, 1))],
)
def test_beside_leaves_the_gap_on_that_side(world, side, centre):
    world.create("It", primitive="cube", beside="Table", side=side, gap=0.5)
    assert world.box("It").center == centre


def test_a_duplicate_goes_beside_its_original_even_with_the_same_name(world):
    assert world.edit(action="duplicate", target="Table", name="Table", beside="Table").objects[0].position[0] == 7


@pytest.mark.parametrize(("size", "expected"), [(8, (4, 2, 8)), ([0, 3, 0], (6, 3, 12)), ([1, 2, 3], (1, 2, 3))])
def test_size_is_in_the_worlds_metres_along_the_objects_own_axes(world, size, expected):
    world.create("Big", scale=[3, 3, 3], rotation=[0, 90, 0])
    world.update("Table", parent="Big", size=size)
    assert world.box("Table").size[::-1] == near(*expected)


def test_align_moves_several_objects_on_the_named_axes_only(world):
    world.create("A", primitive="sphere", parent="Skewed")
    world.create("B", primitive="cube", position=[0, 7, 0])
    height = world.box("A").center[1]
    assert world.update("A", align={"to": "Table", "x": "min", "z": "max", "others": ["B"]}).updated == 2
    for name, y in (("A", height), ("B", 7)):
        box = world.box(name)
        assert (box.min[0], box.center[1], box.max[2]) == near(4, y, 3)


def scatter(world, **options):
    made = world.edit(action="create", name="Rock", primitive="cube", on="Floor", scatter=options)
    return [world.box(key) for key in made.created_ids]


def test_scattered_copies_are_on_the_surface_and_clear_of_everything(world):
    world.update("Table", scale=[8, 4, 8])
    boxes = scatter(world, count=30, gap=0.5, turn=True)
    assert len(boxes) == 30
    assert {box.min[1] for box in boxes} == {-1}
    assert all(min(box.min[::2]) >= -10.001 and max(box.max[::2]) <= 10.001 for box in boxes)
    for one, other in itertools.combinations([*boxes, world.box("Table")], 2):
        assert max(max(one.min[k] - other.max[k], other.min[k] - one.max[k]) for k in (0, 2)) > 0.499


def test_a_seed_repeats_a_scatter(world):
    places = []
    for seed in (1, 1, 2):
        places.append(scatter(world, count=5, seed=seed))
        world.edit(edits=[{"action": "destroy", "target": name} for name in world.names(name="Rock*")])
    assert places[0] == places[1] != places[2]


def test_a_scatter_fills_rows_if_it_must_and_says_how_many_fit(world):
    with pytest.raises(PieError, match="room for only 16 of the 17"):
        scatter(world, count=17, area=[4, 4])
    assert not world.names(name="Rock*")
    assert len({box.center for box in scatter(world, count=16, area=[4, 4])}) == 16


def test_a_scatter_stays_within_a_round_top_and_copies_whole_groups(world):
    world.create("Island", primitive="cylinder", scale=[10, 1, 10], position=[50, 0, 0])
    world.create("Tree")
    world.create("Trunk", primitive="cylinder", parent="Tree", position=[2, 5, 0])
    world.edit(action="duplicate", target="Tree", parent="Skewed", size=1, scatter={"count": 8, "on": "Island"})
    for name in world.names(path="Skewed/*"):
        assert math.dist(world.box(name).center[::2], (50, 0)) < 4.8
        assert world.touching(name) == ["Island"]


def test_a_scatter_with_no_surface_keeps_its_height(world):
    made = world.edit(action="create", primitive="sphere", position=[30, 4, 0], scatter={"count": 9, "area": [6, 6]})
    assert all(abs(x - 30) <= 2.5 and y == 4 and abs(z) <= 2.5 for x, y, z in (each.position for each in made.objects))


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"on": "Tabel"}, 'Did you mean "Table"'),
        ({"on": "Skewed"}, "has no mesh or collider to stand on"),
        ({"on": "Table", "position": [0, 0, 0]}, "is not over .Table., which is within x 4 to 6 and z -1 to 3"),
        ({"side": "left"}, "go with `beside`"),
        ({"size": 2, "scale": [1, 1, 1]}, "either `size` or `scale`"),
        ({"size": [0, 0, 0]}, "give a length above 0"),
        ({"scatter": {"count": 2}}, "needs a surface"),
        ({"scatter": {"count": 2}, "on": "Floor", "action": "update", "target": "Table"}, "makes new objects"),
        ({"on": "Table", "action": "update", "target": "Table"}, "cannot be placed by itself"),
    ],
)
def test_a_placement_that_cannot_be_done_says_why(world, fields, message):
    before = dict(world.scene.objects)
    with pytest.raises(PieError, match=message):
        world.edit(**{"action": "create", "primitive": "cube"} | fields)
    assert world.scene.objects == before


def test_a_mod_places_by_where_things_are_now(tmp_path):
    crate = thing("Crate", (3, 5, 0), collider={}, rigidBody={})
    source = """
    async function game_update(api) {
      if (api.frame !== 120) return;
      const hat = await api.spawn({ primitive: "cube", size: 0.5, on: await api.find("Crate") });
      await hat.duplicate({ name: "Top", on: hat, size: 1 });
    }"""
    game = PlainGame(tmp_path, Scene([floor(), crate]))
    game.call("mod_load", source=source, name="stack")
    game.call("play_step", frames=130, world="copy-1")
    assert game.call("scene_object_inspect", target="Top").position == pytest.approx((3, 2, 0), abs=0.02)
    game.close()


def test_a_search_for_placement_gives_its_arguments():
    assert "- scatter: For create and duplicate" in placement_notes("scatter trees")[0]
    assert placement_notes("play a sound") == []
