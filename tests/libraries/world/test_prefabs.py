"""Instances that follow their prefab, and keep what was changed on them."""

from pathlib import PurePath

import pytest

from libraries.world.scene_driver import Driver
from pie_contracts import PieError
from pie_host_world.level_format import encode_level, parse_level
from pie_host_world.transfer import pack_scene, unpack_scene

RED, BLUE, GREEN = "#ff0000", "#0000ff", "#00ff00"


@pytest.fixture
def world(tmp_path):
    world = Driver(tmp_path)
    world.create("Lamp", position=[9, 0, 9])
    world.create("Pole", parent="Lamp", primitive="cylinder", color=RED)
    world.create("Bulb", parent="Lamp/Pole", position=[0, 2, 0], components={"light": {"type": "spot"}})
    world.save_prefab("Lamp", "Lamp")
    world.destroy("Lamp")
    world.create(prefab="Lamp")
    world.create("A", prefab="Lamp", position=[1, 0, 0], rotation=[0, 90, 0])
    world.create("B", prefab="Lamp")
    return world


def colour(world, target):
    return world.inspect(target).components.material.color


def paths(world, root):
    return sorted(each.path.removeprefix(f"{root}/") for each in world.query(path=f"{root}/**").results)


def overrides(world, target):
    return {each.path: each.fields for each in world.inspect(target).prefab.overrides}


def test_an_instance_follows_field_by_field_and_keeps_its_overrides(world):
    world.update("A/Pole", color=GREEN, components={"data": {"mine": True}})
    world.update("Lamp/Pole", color=BLUE, components={"material": {"metallic": 1}, "data": {"hp": 3}}, tags=["metal"])
    world.save_prefab("Lamp", "Lamp")
    pole = world.inspect("A/Pole")
    assert (pole.components.material.metallic, pole.components.data) == (1, {"mine": True, "hp": 3})
    assert (colour(world, "A/Pole"), colour(world, "B/Pole"), pole.tags) == (GREEN, BLUE, ["metal"])
    assert (overrides(world, "A"), overrides(world, "B")) == ({"A/Pole": ["material.color", "data.mine"]}, {})


def test_a_roots_name_place_and_switch_are_its_own_and_its_scale_follows(world):
    world.update("Lamp", name="Other", position=[5, 5, 5], rotation=[9, 9, 9], scale=[2, 2, 2], active=False)
    world.save_prefab("Other", "Lamp")
    a, b = world.inspect("A"), world.inspect("B")
    assert (a.position, a.rotation, a.scale, b.rotation, b.active) == (
        (1, 0, 0),
        (0, 90, 0),
        (2, 2, 2),
        (0, 0, 0),
        True,
    )


def test_parts_come_and_go_and_what_was_added_stays_where_it_is(world):
    world.create("Moth", parent="A/Pole/Bulb", position=[1, 0, 0])
    world.destroy("B/Pole")
    before = world.inspect("Moth").world_position
    world.destroy("Lamp/Pole/Bulb")
    world.create("Foot", parent="Lamp")
    world.create("Sign", parent="Lamp/Pole")
    world.save_prefab("Lamp", "Lamp")
    assert (paths(world, "A"), paths(world, "B")) == (["Foot", "Pole", "Pole/Moth", "Pole/Sign"], ["Foot"])
    assert world.inspect("Moth").world_position == before
    assert (world.inspect("A").prefab.added, world.inspect("B").prefab.removed) == (["A/Pole/Moth"], ["Pole", "Sign"])


def test_a_removed_component_goes_unless_it_was_overridden_and_stays_removed(world):
    world.update("A/Pole/Bulb", components={"light": {"intensity": 5}})
    world.update("B/Pole", remove=["material"])
    world.update("Lamp/Pole/Bulb", remove=["light"])
    world.update("Lamp/Pole", color=BLUE)
    world.save_prefab("Lamp", "Lamp")
    assert world.inspect("A/Pole/Bulb").components.light.intensity == 5
    assert (world.inspect("B/Pole/Bulb").components.light, world.inspect("B/Pole").components.material) == (None, None)


def test_changes_that_contradict_each_other_leave_the_instances_own(world):
    world.create("Foot", parent="Lamp")
    world.save_prefab("Lamp", "Lamp")
    world.update("A/Pole/Bulb", components={"light": {"innerAngle": 40}})
    world.update("A/Foot", parent="A/Pole")
    world.update("Lamp/Pole/Bulb", components={"light": {"outerAngle": 20}})
    world.update("Lamp/Pole", parent="Lamp/Foot")
    world.save_prefab("Lamp", "Lamp")
    assert (paths(world, "A"), paths(world, "B")[-1]) == (["Pole", "Pole/Bulb", "Pole/Foot"], "Foot/Pole/Bulb")
    assert world.inspect("A/Pole/Bulb").components.light.outer_angle == 45


def test_saving_an_instance_gives_its_changes_to_the_others(world):
    world.update("A/Pole", color=GREEN, name="Post")
    world.create("Flag", parent="A")
    world.save_prefab("A", "Lamp")
    for root in ("Lamp", "A", "B"):
        assert (paths(world, root), overrides(world, root)) == (["Flag", "Post", "Post/Bulb"], {})
        assert colour(world, f"{root}/Post") == GREEN
    assert world.create(prefab="Lamp").name == "Lamp 2"


def test_the_original_is_no_instance_and_its_parts_are_known_by_id(tmp_path):
    world = Driver(tmp_path)
    world.create("Cart")
    world.create("Wheel", parent="Cart", primitive="sphere")
    world.save_prefab("Cart", "Cart")
    world.create("Mine", prefab="Cart", color=GREEN)
    world.update("Cart/Wheel", name="Tyre", color=BLUE)
    world.save_prefab("Cart", "Cart")
    assert (colour(world, "Mine/Tyre"), world.inspect("Cart").prefab) == (GREEN, None)


def test_an_unrelated_object_saved_over_a_prefab_is_matched_by_names(world):
    pole = world.update("A/Pole", color=GREEN).objects[0].id
    world.create("New")
    world.create("Pole", parent="New", primitive="cube", color=BLUE)
    world.save_prefab("New", "Lamp")
    assert (paths(world, "A"), colour(world, pole), world.inspect(pole).components.mesh.primitive) == (
        ["Pole"],
        GREEN,
        "cube",
    )


def test_a_duplicate_of_an_instance_is_one_and_a_part_that_is_copied_or_moved_out_is_not(world):
    world.edit(action="duplicate", target="A", name="C")
    world.edit(action="duplicate", target="A/Pole", name="Spare")
    world.update("B/Pole", parent="C", name="Stolen")
    world.update("Lamp/Pole", color=BLUE)
    world.save_prefab("Lamp", "Lamp")
    assert [colour(world, each) for each in ("C/Pole", "Spare", "Stolen")] == [BLUE, RED, RED]
    assert (world.inspect("Spare").prefab, paths(world, "B")) == (None, [])


def test_revert_drops_overrides_and_brings_back_parts(world):
    world.update("A", scale=[3, 3, 3])
    world.update("A/Pole", color=GREEN)
    world.destroy("A/Pole/Bulb")
    world.create("Moth", parent="A")
    world.edit(action="revert", target="A/Pole")
    assert (overrides(world, "A"), paths(world, "A")) == ({"A": ["scale"]}, ["Moth", "Pole", "Pole/Bulb"])
    world.edit(action="revert", target="A")
    assert (overrides(world, "A"), world.inspect("A").position) == ({}, (1, 0, 0))


def test_an_unlinked_instance_follows_no_more(world):
    with pytest.raises(PieError, match='is a part of the instance "A"'):
        world.edit(action="unlink", target="A/Pole")
    world.edit(action="unlink", target="A")
    world.update("Lamp/Pole", color=BLUE)
    world.save_prefab("Lamp", "Lamp")
    assert (colour(world, "A/Pole"), world.inspect("A/Pole").prefab) == (RED, None)
    with pytest.raises(PieError, match="is not linked to a prefab"):
        world.edit(action="revert", target="A")


def test_references_inside_stay_inside_and_those_outside_go_by_name(world):
    world.create("Hero")
    for name, target in (("Tag", "Lamp/Pole"), ("Aim", "Hero")):
        world.create(name, parent="Lamp", components={"text": {"follow": target}})
    world.save_prefab("Lamp", "Lamp")
    assert (world.inspect("A/Tag").components.text.follow, overrides(world, "A")) == ("/A/Pole", {})
    other = Driver(world.project)
    other.create("Hero")
    other.create(prefab="Lamp")
    other.update("Hero", name="Heroine")
    assert other.inspect("Aim").components.text.follow == "Heroine"


@pytest.fixture
def street(world):
    world.create("Street")
    world.update("A", parent="Street", color=GREEN)
    world.update("B", parent="Street")
    world.save_prefab("Street", "Street")
    world.destroy("Street")
    world.create(prefab="Street")
    world.create("Lane", prefab="Street")
    return world


@pytest.mark.parametrize("saved", ["Lamp", "Street/B"])
def test_a_nested_prefab_is_followed_through_the_outer_one(street, saved):
    street.update(f"{saved}/Pole", color=BLUE)
    street.create("Foot", parent=saved)
    street.save_prefab(saved, "Lamp")
    street.create("Late", prefab="Street")
    for root in ("Lane", "Late"):
        assert (colour(street, f"{root}/A/Pole"), colour(street, f"{root}/B/Pole")) == (GREEN, BLUE)
        assert ("A/Foot" in paths(street, root), overrides(street, root)) == (True, {})
    assert paths(street, "Street") == paths(street, "Lane")


def test_nested_links_outlast_saving_and_unlinking_the_outer_instance(street):
    street.save_prefab("Lane", "Street")
    street.edit(action="unlink", target="Lane")
    street.update("Lamp/Pole", color=BLUE)
    street.save_prefab("Lamp", "Lamp")
    assert (colour(street, "Lane/B/Pole"), colour(street, "Street/B/Pole")) == (BLUE, BLUE)
    assert street.inspect("Lane/B").prefab.name == "Lamp"


def test_a_prefab_cannot_be_nested_in_itself(street):
    street.update("Lane", parent="Lamp")
    with pytest.raises(PieError, match='"A" comes from the prefab "Lamp", which cannot be nested in itself'):
        street.save_prefab("Lamp", "Lamp")


def test_files_that_were_both_changed_by_hand_are_merged_alike_on_any_machine(world):
    path = world.prefabs.path("Lamp")
    lines = encode_level(world.scene.objects.values()).decode().splitlines()
    pole = world.inspect("A/Pole").id
    text = "\n".join(line.replace(RED, GREEN, 1) if line.startswith(f'{{"id":"{pole}"') else line for line in lines)
    foot = f'{{"id":"foot","order":9,"name":"Foot","parent":"{world.load_prefab("Lamp")[0].id}"}},null]'
    path.write_text(path.read_text().replace(RED, BLUE).replace("null]", foot))
    results = []
    for _ in range(2):
        world.scene = parse_level(text, PurePath("main.json"))
        world.follow_prefabs()
        results.append(encode_level(world.scene.objects.values()))
    assert (colour(world, pole), colour(world, "B/Pole"), world.names(name="Foot")) == (GREEN, BLUE, ["Foot"] * 3)
    assert results[0] == results[1]


@pytest.mark.parametrize("text", [None, "<<<<<<< HEAD"])
def test_instances_stay_as_they_are_while_their_prefab_is_missing_or_broken(world, text):
    before, path = dict(world.scene.objects), world.prefabs.path("Lamp")
    path.write_text(text) if text else path.unlink()
    world.follow_prefabs()
    assert world.scene.objects == before


def test_links_reach_a_game_and_its_file_whole(street):
    objects = street.scene.objects
    assert unpack_scene(pack_scene(street.scene)).objects == objects
    assert parse_level(encode_level(objects.values()).decode(), PurePath("main.json")).objects == objects
