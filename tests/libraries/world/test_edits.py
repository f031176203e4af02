import pytest
from pydantic import ValidationError

from libraries.world.scene_driver import Driver
from pie_contracts import PieError
from pie_contracts.bus.schema import schema_of
from pie_contracts.world.colors import to_hex
from pie_contracts.world.scene import EditScene
from pie_host_world.colors import to_linear


@pytest.fixture
def world():
    world = Driver()
    world.create("House", position=[10, 0, 0])
    world.create("Door", primitive="cube", parent="House", position=[0, 0, 1])
    return world


def test_create_reads_back_and_says_what_it_made():
    result = Driver().edit(action="create", primitive="cube", color="red", position=[0, 1, 0])
    assert result.summary == 'Created cube "Cube" at (0, 1, 0), colour #ff0000.'
    assert result.world == "authored"
    assert result.wire()["objects"][0]["components"] == {
        "mesh": {"primitive": "cube"},
        "material": {"color": "#ff0000"},
    }


def test_a_name_in_use_makes_a_second_object_and_leaves_the_first(world):
    first = world.inspect("House")
    assert world.create("House").id != first.id
    assert world.inspect(first.id).position == (10, 0, 0)


def test_unnamed_objects_get_free_names():
    world = Driver()
    names = [world.create(primitive="cube").name for _ in range(20)]
    assert names == ["Cube", *(f"Cube {number}" for number in range(2, 21))]
    assert world.edit(action="duplicate", target="Cube 3").objects[0].name == "Cube 21"


def test_a_free_name_has_the_lowest_free_number():
    world = Driver()
    for name in ("Cube", "cube 2", "Cube 4", "Cube 5"):
        world.create(name)
    assert [world.create(primitive="cube").name for _ in range(2)] == ["Cube 3", "Cube 6"]


@pytest.mark.parametrize("rounds", [1, 20])
def test_the_numbers_of_destroyed_and_renamed_objects_are_used_again(rounds):
    world = Driver()
    world.edit(edits=[{"action": "create", "primitive": "cube"}] * 6)
    for _ in range(rounds):
        world.destroy("Cube 3")
        world.create("Cube 3")
    world.destroy("Cube 4")
    world.update("Cube 2", name="Crate")
    assert [world.create(primitive="cube").name for _ in range(3)] == ["Cube 2", "Cube 4", "Cube 7"]


def test_a_batch_that_fails_uses_up_no_numbers():
    world, cube = Driver(), {"action": "create", "primitive": "cube"}
    world.edit(**cube)
    with pytest.raises(PieError, match=r"edits\[2\]"):
        world.edit(edits=[cube, cube, {"action": "destroy", "target": "Nothing"}])
    assert world.create(primitive="cube").name == "Cube 2"


def test_an_update_changes_only_what_it_is_given(world):
    result = world.update("Door", scale=[2, 2, 2], components={"material": {"color": [0, 0, 1]}})
    assert result.summary == 'Updated "Door": scale (2, 2, 2), colour #0000ff.'
    assert (result.objects[0].position, result.objects[0].path) == ((0, 0, 1), "House/Door")


@pytest.mark.parametrize("nobody", [None, ""])
def test_detaching_keeps_the_local_transform(world, nobody):
    [door] = world.update("Door", parent=nobody).objects
    assert (door.path, door.world_position) == ("Door", (0, 0, 1))


def test_the_schema_lets_a_null_parent_through():
    fields = schema_of(EditScene)["properties"]
    assert fields["parent"]["type"] == fields["edits"]["items"]["properties"]["parent"]["type"] == ["string", "null"]


def test_world_position_follows_scale_then_z_then_x_then_y(world):
    world.update("House", rotation=[90, 90, 90], scale=[2, 3, 4])
    world.update("Door", position=[1, 1, 1])
    assert world.inspect("Door").world_position == (12, -4, 3)


def test_duplicate_copies_the_subtree_even_into_itself(world):
    world.edit(action="duplicate", target="House", parent="Door")
    assert [found.path for found in world.query().results][2:] == ["House/Door/House 2", "House/Door/House 2/Door"]


def test_destroy_takes_the_subtree(world):
    assert world.destroy("House").summary == 'Destroyed "House" and 1 object under it.'
    assert world.query().total == 0


def test_a_colour_on_a_group_lands_on_its_meshes(world):
    assert world.update("House", color="teal").summary == 'Updated "House": colour #008080 on 1 mesh under it.'
    assert world.inspect("Door").components.material.color == "#008080"


def test_a_camera_edit_keeps_its_other_values(world):
    world.create(components={"camera": {"fov": 40}})
    camera = world.update("Camera", components={"camera": {"far": 50}}).objects[0].components.camera
    assert (camera.fov, camera.far) == (40, 50)


@pytest.mark.parametrize(
    ("edit", "complaint"),
    [
        ({}, "Give an `action`"),
        ({"action": "create", "target": "Door"}, "create takes no `target`"),
        ({"action": "create", "color": "red"}, "no mesh to colour"),
        ({"action": "update", "name": "Gate"}, "as `target`"),
        ({"action": "update", "target": "Door", "components": {}}, "needs something to change"),
        ({"action": "destroy", "target": "Door", "active": False}, "Leave out `active`"),
        ({"action": "destroy", "target": "Door", "active": False, "layer": 1}, "Leave out `active` and `layer`"),
        ({"action": "update", "target": "House", "parent": "Door"}, "its own ancestor"),
        ({"action": "update", "target": "House", "parent": "House"}, "its own ancestor"),
        ({"action": "update", "target": "Dor", "name": "Gate"}, 'No object named "Dor". Did you mean "Door"?'),
        ({"action": "update", "target": "Hut/Door", "name": "Gate"}, 'Did you mean "House/Door"?'),
        ({"action": "update", "target": "Door", "name": "Gate", "color": "gren"}, 'Did you mean "green"?'),
        ({"action": "update", "target": "Door", "color": [255, 0, 0]}, "from 0 to 1"),
        ({"action": "create", "components": {"camera": {"near": 5, "far": 1}}}, "`far` must be more"),
        ({"action": "create", "primitive": "cube", "components": {"mesh": {"primitive": "quad"}}}, "only one"),
        ({"name": "Gate", "edits": [{"action": "create"}]}, "either `edits` or a single edit"),
    ],
)
def test_a_senseless_edit_says_why_and_changes_nothing(world, edit, complaint):
    before = dict(world.scene.objects)
    with pytest.raises(PieError) as caught:
        world.edit(**edit)
    assert complaint in caught.value.message
    assert world.scene.objects == before


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"position": [float("nan"), 0, 0]}, "position"),
        ({"scale": [1e308, 1, 1]}, "scale"),
        ({"name": "a/b"}, "name"),
        ({"layer": 32}, "layer"),
    ],
)
def test_a_value_that_cannot_be_held_is_refused_by_name(fields, named):
    with pytest.raises(ValidationError, match=named):
        EditScene(action="create", **fields)


def test_scales_cannot_multiply_up_to_infinity():
    world, huge = Driver(), [1e15] * 3
    world.create("0")
    for level in range(1, 7):
        world.create(str(level), parent=str(level - 1), scale=huge)
    world.create("Giant", scale=huge)
    for attempt in ({"scale": huge}, {"parent": "Giant"}):
        with pytest.raises(PieError, match="counting its ancestors"):
            world.update("0", **attempt)
    with pytest.raises(PieError, match="counting its ancestors"):
        world.create(parent="6", scale=huge)


def test_namesakes_are_never_guessed_between(world):
    inner, outer = world.inspect("Door"), world.create("Door")
    with pytest.raises(PieError) as caught:
        world.destroy("Door")
    assert caught.value.code == "AMBIGUOUS"
    assert [candidate["id"] for candidate in caught.value.details["candidates"]] == [inner.id, outer.id]
    assert (world.inspect("house/door").id, world.inspect("/Door").id) == (inner.id, outer.id)


def test_a_path_that_lacks_its_top_is_answered_with_the_namesake_that_it_means(world):
    world.create("Town")
    world.create("Shed", parent="Town")
    world.create("Door", parent="Shed")
    with pytest.raises(PieError, match='Did you mean "Town/Shed/Door"'):
        world.inspect("Shed/Door")


def test_case_matters_only_when_it_tells_objects_apart(world):
    assert world.inspect("DOOR").name == "Door"
    world.create("door")
    assert world.inspect("door").path == "door"


def test_a_batch_can_name_what_it_made_and_fails_as_a_whole(world):
    edits = [
        {"action": "create", "name": "Shed"},
        {"action": "update", "target": "Door", "parent": "Shed"},
        {"action": "destroy", "target": "House"},
    ]
    before = dict(world.scene.objects)
    with pytest.raises(PieError, match=r"edits\[3\]: No object named"):
        world.edit(edits=[*edits, {"action": "destroy", "target": "House"}])
    assert world.scene.objects == before
    assert world.inspect("House/Door").name == "Door"
    assert world.edit(edits=edits).summary == (
        "Applied 3 edits: 1 object created, 1 object updated and 1 object destroyed."
    )


def test_a_batch_cannot_double_the_scene_without_end(world, monkeypatch):
    monkeypatch.setattr("pie_host_world.edits.MAX_NEW_OBJECTS", 100)
    with pytest.raises(PieError) as caught:
        world.edit(edits=[{"action": "duplicate", "target": "House", "parent": "House"}] * 40)
    assert (caught.value.code, world.query().total) == ("TOO_LARGE", 2)


def test_a_very_deep_hierarchy_works_and_gives_bounded_results(tmp_path):
    world, depth = Driver(tmp_path), 3_000
    world.create("0")
    chain = [{"action": "create", "name": f"{n + 1}", "parent": f"{n}", "position": [1, 0, 0]} for n in range(depth)]
    result = world.edit(edits=chain)
    assert (len(result.objects), result.created) == (100, depth)
    assert "first 100 of 3,000" in result.truncated
    deepest = world.inspect(str(depth))
    assert deepest.world_position == (depth, 0, 0)
    assert len(deepest.path) < 2_000
    world.edit(action="duplicate", target="0")
    assert world.export().counts.nodes == 2 * (depth + 1)
    assert world.destroy("0").destroyed == depth + 1


def test_filters_combine(world):
    world.create("Door [old]", tags=["wood"], position=[10, 0, 1.5])
    assert world.names(name="door") == world.names(component="mesh") == world.names(path="House/*") == ["Door"]
    assert world.names(name="door*") == world.names(near={"position": [10, 0, 1], "radius": 0.5})
    assert world.names(name="door*", tag="wood") == world.names(name="Door [old]") == ["Door [old]"]
    assert world.names(name="House", path="House/Door") == []


def test_a_cursor_survives_edits_between_pages():
    world = Driver()
    world.edit(edits=[{"action": "create", "name": str(number)} for number in range(600)])
    assert len(world.query(limit=10_000).results) == 500
    first = world.query(limit=300)
    assert (first.total, first.cursor in first.truncated) == (600, True)
    world.destroy("0")
    world.destroy("299")
    world.create("600")
    rest = world.query(cursor=first.cursor, limit=500)
    assert [found.name for found in rest.results] == [str(number) for number in range(300, 601)]
    assert rest.cursor is None
    with pytest.raises(PieError, match="not a cursor"):
        world.query(cursor="page two")


@pytest.mark.parametrize(
    "color", ["#F00", "#ff0000", "#ff0000ff", " Red", [1, 0, 0], [1, 0, 0, 1], "[1, 0, 0]", {"r": 1, "g": 0, "b": 0}]
)
def test_every_spelling_of_red_is_stored_alike(color):
    assert to_hex(color) == "#ff0000"


def test_colour_is_exported_linear_and_alpha_is_not():
    assert to_linear(to_hex("#80808080")) == pytest.approx([0.21586] * 3 + [0.50196], abs=1e-5)
