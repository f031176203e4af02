import json
from functools import reduce

import pytest

from libraries.world.scene_driver import Driver
from pie_contracts import PieError
from pie_contracts.bus.schema import schema_of
from pie_contracts.world.components import SETTABLE
from pie_contracts.world.scene import EditScene
from workers.scene.gltf_fixtures import EVERY_COMPONENT, puppet, write_model


@pytest.fixture
def world(tmp_path):
    world = Driver(tmp_path)
    world.create("Crate", primitive="cube")
    return world


def values(world, target="Crate"):
    return json.loads(json.dumps(world.inspect(target).wire()["components"]))


@pytest.mark.parametrize("name", SETTABLE)
def test_a_component_is_added_switched_off_and_removed(world, name):
    given = EVERY_COMPONENT[name]
    world.update("Crate", components={name: given})
    assert values(world)[name].items() >= (given | {"enabled": True}).items()
    world.update("Crate", components={name: {"enabled": False}})
    assert values(world)[name].items() >= (given | {"enabled": False}).items()
    assert world.names(component=name) == ["Crate"]
    assert world.update("Crate", components=values(world)).updated == 0
    assert world.update("Crate", components={name: None}).summary == f'Updated "Crate": no {name}.'
    assert world.names(component=name) == []


def test_an_edit_reads_back_briefly_and_takes_loose_forms(world):
    body = {"mass": "3", "velocity": {"x": 1, "y": 2, "z": 3}}
    result = world.update("Crate", layer=4, components={"rigidBody": body, "light": {"color": [1, 0, 0]}})
    assert result.wire()["objects"][0]["components"]["rigidBody"] == {"mass": 3, "velocity": (1, 2, 3)}
    assert values(world)["light"]["color"] == "#ff0000"
    world.update("Crate", components={"rigidBody": {"mass": None}})
    assert (values(world)["rigidBody"]["mass"], world.names(layer=4), world.names(layer=0)) == (1, ["Crate"], [])


def test_a_colour_keeps_the_rest_of_the_material_even_through_a_group(world):
    world.create("Stack")
    world.update("Crate", parent="Stack", components={"material": {"metallic": 1, "emissive": "teal"}})
    for target, color in (("Crate", "#ff0000"), ("Stack", "#0000ff")):
        world.update(target, color=color)
        assert values(world)["material"] == {"enabled": True, "metallic": 1, "emissive": "#008080", "color": color}
    assert values(world, "Stack") == {}


def test_data_merges_by_key_and_tells_true_from_one(world):
    world.update("Crate", components={"data": {"hp": 1, "loot": [None, {"gold": 2}], "old": 0}})
    assert world.update("Crate", components={"data": {"old": None}}).updated == 1
    assert world.update("Crate", components={"data": {"hp": True}}).updated == 1
    assert json.dumps(values(world)["data"]) == '{"hp": true, "loot": [null, {"gold": 2}]}'


@pytest.mark.parametrize(
    ("components", "complaint"),
    [
        ({"rigidbody": {}}, 'Did you mean "rigidBody"?'),
        ({"light": {"intensty": 1}}, 'components.light: there is no field "intensty". Did you mean "intensity"?'),
        ({"light": {"color": "gren"}}, 'components.light.color: "gren" is not a colour'),
        ({"light": {"color": 7}}, "not a colour"),
        ({"rigidBody": {"mass": float("inf")}}, "components.rigidBody.mass"),
        ({"text": {"offset": ["nan", 0]}}, "components.text.offset"),
        ({"camera": {"projection": []}}, "components.camera.projection"),
        ({"data": {"deep": [{"x": float("nan")}]}}, "components.data"),
        ({"data": {"big": "x" * 70_000}}, "64 KiB"),
        ({"data": {"huge": 2**70}}, "64 bits"),
        ({"data": {"deep": reduce(lambda inner, _: [inner], range(20), 0)}}, "16 deep"),
        ({"data": {"deep": reduce(lambda inner, _: [inner], range(900), 0)}}, "nested"),
        ({"mesh": {"index": 3}}, "comes from scene_import"),
        ({"source": {"asset": "x.glb", "model": "a"}}, "comes from scene_import"),
    ],
)
def test_a_wrong_component_is_refused_by_name(world, components, complaint):
    with pytest.raises(PieError) as caught:
        world.update("Crate", components=components)
    assert (caught.value.code, complaint in caught.value.message) == ("INVALID_ARGUMENTS", True), caught.value.message


def test_the_edit_schema_names_the_components_once_and_stays_small():
    schema = json.dumps(schema_of(EditScene), separators=(",", ":"))
    assert (schema.count("linearDamping"), len(schema) < 9_500) == (1, True)


def test_instances_of_a_prefab_take_overrides_and_have_their_own_joints(world):
    root = world.import_model(write_model(world.project, puppet())).objects[0].id
    world.update(root, position=[9, 9, 9], parent="Crate", tags=["toy"])
    world.save_prefab(root, "Toy")
    other = Driver(world.project)
    second = {"action": "create", "prefab": "toy", "name": "Red", "color": "red", "position": [1, 0, 0]}
    assert other.edit(edits=[{"action": "create", "prefab": "Toy"}, second]).created == 12
    assert [(each.name, each.world_position) for each in other.query(tag="toy").results] == [
        ("Puppet", (0, 0, 0)),
        ("Red", (1, 0, 0)),
    ]
    body = other.inspect("Red/Body").components
    assert (body.material.color, body.skin.joints[0]) == ("#ff0000", other.inspect("Red/Hip").id)
    with pytest.raises(PieError, match='Did you mean "Toy"'):
        other.create(prefab="Toys")


def test_an_export_is_imported_whole_and_shows_only_what_is_visible(world):
    world.update("Crate", components=EVERY_COMPONENT, tags=["a"], layer=3, rotation=[0, 270, 0])
    off = {name: fields | {"enabled": False} for name, fields in EVERY_COMPONENT.items() if name != "data"}
    world.create("Off", components=off)
    world.import_model(write_model(world.project, puppet()))
    world.update("Puppet", active=False)
    exported = world.exported_json()
    assert [node["name"] for node in exported["nodes"] if node.keys() & {"mesh", "camera", "extensions"}] == ["Crate"]
    [light] = exported["extensions"]["KHR_lights_punctual"]["lights"]
    assert (light["intensity"], light["spot"]["outerConeAngle"]) == pytest.approx((6.2832, 0.5236), abs=1e-4)
    assert exported["materials"][0]["pbrMetallicRoughness"]["metallicFactor"] == 0.25
    other = Driver(world.project)
    other.import_model("out.glb")
    kept = {"active", "layer", "tags", "position", "rotation", "scale", "components"}
    for name in ("Crate", "Off"):
        assert other.inspect(name).model_dump(include=kept) == world.inspect(name).model_dump(include=kept)
    assert values(other, "Lamp")["light"] == values(world, "Lamp")["light"]
    other.update("Puppet", active=True)
    assert other.exported_json()["nodes"][4].keys() >= {"mesh", "skin"}


@pytest.mark.parametrize(
    "extras",
    [7, {"version": "one"}, {"version": 1, "layer": 99}, {"version": 1, "hidden": {"mesh": 50}}],
)
def test_malformed_extras_are_ignored_with_a_warning(world, extras):
    model = puppet()
    model["nodes"][0]["extras"] = {"pieHost": extras}
    warnings = world.import_model(write_model(world.project, model)).warnings
    assert "nodes[0] were ignored" in warnings[-1]
    assert (world.inspect("Body").layer, world.inspect("Lamp").components.light.type) == (0, "point")


@pytest.mark.parametrize(
    ("remove", "left"),
    [
        (["light"], {"data": {"hp": 3, "a.b": 1}}),
        (["light.range", "data.a.b"], {"light": {"type": "spot"}, "data": {"hp": 3}}),
        (["light.range", "light", "data"], {}),
    ],
)
def test_remove_takes_away_components_fields_and_keys(world, remove, left):
    world.create("Lamp", components={"light": {"type": "spot", "range": 4}, "data": {"hp": 3, "a.b": 1}})
    assert world.update("Lamp", remove=remove).wire()["objects"][0]["components"] == left


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        ({"remove": ["light.range"]}, "has no light"),
        ({"remove": ["lihgt"]}, 'Did you mean "light"'),
        ({"remove": ["mesh"], "components": {"mesh": {"primitive": "sphere"}}}, "Give only one"),
        ({"remove": []}, "needs something to change"),
    ],
)
def test_a_removal_that_makes_no_sense_is_refused(world, edit, words):
    with pytest.raises((PieError, ValueError), match=words):
        world.update("Crate", **edit)
