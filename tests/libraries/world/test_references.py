"""Fields that refer to another object."""

import pytest

from libraries.world.scene_driver import Driver
from pie_contracts import ErrorCode, PieError
from pie_host_world.references import dangling_references, referent


def following(target):
    return {"text": {"text": "Hi", "follow": target}}


def label(name, target, **fields):
    return {"action": "create", "name": name, "components": following(target), **fields}


def followed(world, name):
    """The path of the object that this one follows."""
    stored = world.scene.objects[world.inspect(name).id].components.text.follow
    assert stored in world.scene.objects
    return world.inspect(stored).path


@pytest.fixture
def world(tmp_path):
    world = Driver(tmp_path)
    world.create("Guard")
    world.create("Head", parent="Guard", primitive="sphere")
    return world


@pytest.mark.parametrize("given", ["Head", "head", "Guard/Head", None])
def test_a_reference_takes_a_name_a_path_or_an_id_and_outlasts_a_rename(world, given):
    world.edit(**label("Tag", given or world.inspect("Head").id))
    world.update("Head", name="Skull")
    assert followed(world, "Tag") == "Guard/Skull"


def test_a_wrong_reference_suggests_a_name_and_fails_its_batch(world):
    with pytest.raises(PieError, match=r'edits\[0\]: components.text.follow: No object named "Heed". Did you mean "H'):
        world.edit(edits=[label("Tag", "Heed"), {"action": "create", "name": "Other"}])
    assert world.names() == ["Guard", "Head"]


def test_a_name_that_two_objects_have_is_refused(world):
    world.edit(action="duplicate", target="Guard")
    with pytest.raises(PieError, match=r"components\.text\.follow: 2 objects match") as raised:
        world.edit(**label("Tag", "Head"))
    assert raised.value.code == ErrorCode.AMBIGUOUS


def test_a_reference_may_name_what_its_batch_makes_later(world):
    world.edit(
        edits=[
            label("Tag", "Boss"),
            {"action": "duplicate", "target": "Tag"},
            {"action": "create", "name": "Boss"},
            {"action": "update", "target": "Boss", "name": "King"},
        ]
    )
    assert followed(world, "Tag") == followed(world, "Tag 2") == "King"


def test_a_duplicate_refers_to_its_own_parts_and_to_the_same_outsiders(world):
    world.create("Flag")
    world.edit(edits=[label("Tag", "Head", parent="Guard"), label("Aim", "Flag", parent="Guard")])
    world.edit(action="duplicate", target="Guard")
    assert [followed(world, f"Guard 2/{name}") for name in ("Tag", "Aim")] == ["Guard 2/Head", "Flag"]


def test_a_result_shows_the_shortest_form_that_can_be_given_back(world):
    assert world.edit(**label("Tag", "Guard/Head")).objects[0].components.text.follow == "Head"
    world.edit(action="duplicate", target="Guard")
    assert world.query(name="Tag", include=["components"]).results[0].components["text"]["follow"] == "/Guard/Head"
    world.update("Guard 2", name="Guard")
    shown = world.inspect("Tag").components.text.follow
    assert shown in world.scene.objects
    assert world.update("Tag", components=following(shown)).updated == 0


def test_a_reference_to_a_destroyed_object_dangles_and_stops_no_other_edit(world):
    head = world.inspect("Head").id
    world.edit(**label("Tag", "Head"))
    assert (referent(world.scene, head).name, dangling_references(world.scene)) == ("Head", [])
    world.destroy("Head")
    world.update("Tag", components={"text": {"text": "Bye"}})
    assert referent(world.scene, head) is None
    assert [(item.name, *rest) for item, *rest in dangling_references(world.scene)] == [("Tag", "text.follow", head)]


def test_an_export_that_is_imported_refers_to_its_own_objects(world):
    world.edit(**label("Tag", "Head"))
    world.import_model(world.export().path, "Again")
    assert followed(world, "Again/Tag") == "Again/Guard/Head"
