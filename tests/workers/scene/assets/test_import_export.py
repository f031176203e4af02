import base64
import json
import math
import random
import shutil
import struct
from copy import deepcopy
from pathlib import Path
from typing import get_args

import pytest

from libraries.world.scene_driver import Driver
from pie_contracts import PieError
from pie_contracts.world.components import Primitive
from pie_contracts.world.transforms import basis_of, cross, decompose, quaternion_of
from pie_host_world.gltf.primitives import primitive_model
from pie_scene.assets.reading import read_model
from workers.scene.gltf_fixtures import PUPPET_EDITS, SAMPLES, png, puppet, write_model


@pytest.fixture
def world(tmp_path):
    (tmp_path / "project").mkdir()
    return Driver(tmp_path / "project")


@pytest.fixture
def staged(world):
    world.import_model(write_model(world.project, puppet()))
    return world


def assert_refused(world, path, cause):
    with pytest.raises(PieError) as caught:
        world.import_model(path)
    assert caught.value.code == "INVALID_FILE"
    assert cause in caught.value.message
    assert not world.scene.objects
    assert not (world.project / "pie").exists()


def test_a_model_becomes_a_root_and_an_object_for_each_node(staged):
    assert staged.names(path="Puppet/*") == ["Body", "Hip", "Eye", "Lamp"]
    eye = staged.inspect("Eye")
    assert (eye.position, eye.rotation, eye.scale) == ((1, 2, 3), (0, 90, 0), (2, 2, 2))
    assert eye.components.camera.fov == pytest.approx(math.degrees(0.7))


def test_the_project_keeps_one_copy_that_needs_no_other_file(world, tmp_path):
    model, folder = puppet(), tmp_path / "downloads"
    folder.mkdir()
    (folder / "the data.bin").write_bytes(base64.b64decode(model["buffers"][0]["uri"].partition(",")[2]))
    (folder / "a b.png").write_bytes(png(1))
    (folder / "100%25.png").write_bytes(png(2))
    model["buffers"][0]["uri"] = "the data.bin"
    model["images"] = [{"uri": "a%20b.png"}, {"uri": "100%25.png"}]
    path = write_model(folder, model)
    first, second = world.import_model(path), world.import_model(path)
    shutil.rmtree(folder)
    assert [asset.relative_to(world.project).as_posix() for asset in world.project.rglob("*.glb")] == [first.asset]
    assert second.objects[0].name == "Puppet 2"
    counts = world.export().counts
    assert (counts.meshes, counts.textures, counts.skins, counts.animations) == (1, 2, 2, 2)


@pytest.mark.parametrize("name", ["out.glb", "out.gltf"])
def test_an_export_can_be_imported_again_with_nothing_lost(staged, name):
    exported = staged.export(name)
    assert exported.warnings == []
    assert exported.counts.wire() == {
        "nodes": 6, "meshes": 1, "materials": 2, "textures": 2, "skins": 1, "animations": 1, "cameras": 1
    }  # fmt: skip
    assert staged.import_model(name).counts == exported.counts


def test_each_merged_model_still_points_at_its_own_parts(staged):
    staged.import_model(write_model(staged.project, puppet(red=100), "Other.gltf"))
    document, _ = read_model(Path(staged.export().path), staged.project)
    images = []
    for body in (node for node in document.items("nodes") if "mesh" in node):
        material = document.item("materials", document.item("meshes", body["mesh"])["primitives"][0]["material"])
        coat = material["extensions"]["KHR_materials_clearcoat"]["clearcoatTexture"]
        image = document.item("images", document.item("textures", coat["index"])["source"])
        images.append(bytes(document.view(image["bufferView"])))
    assert images == [png(127), png(50)]
    lamps = [node for node in document.items("nodes") if node["name"] == "Lamp"]
    assert [lamp["extensions"]["KHR_lights_punctual"]["light"] for lamp in lamps] == [0, 1]
    assert lamps[1]["extras"]["mesh"] == 99
    assert document.json["extensionsRequired"] == ["KHR_texture_transform"]
    assert document.json["asset"]["copyright"] == "Puppet Makers"


def test_a_duplicate_has_its_own_joints_animation_and_colour(staged):
    staged.edit(action="duplicate", target="Puppet", color="blue")
    gltf = staged.exported_json()
    assert [skin["joints"] for skin in gltf["skins"]] == [[2, 3], [8, 11]]
    assert [each["channels"][1]["target"]["node"] for each in gltf["animations"]] == [3, 11]
    worn = [gltf["materials"][mesh["primitives"][0]["material"]]["pbrMetallicRoughness"] for mesh in gltf["meshes"]]
    assert [material.get("baseColorFactor") for material in worn] == [None, [0, 0, 1, 1]]
    assert len(gltf["images"]) == 2


@pytest.mark.parametrize(
    ("case", "kept", "warned"),
    [
        ("joint detached", (1, 1, 1), []),
        ("joints inactive", (1, 1, 1), []),
        ("joint destroyed", (1, 0, 1), ['skin of "Body"', '1 of the 2 channels of the animation "Wave"']),
        ("mesh replaced", (1, 0, 1), ["1 of the 2 channels"]),
        ("all inactive", (1, 1, 1), ["hidden"]),
    ],
)
def test_export_keeps_what_it_can_and_says_what_it_dropped(staged, case, kept, warned):
    staged.edit(edits=PUPPET_EDITS[case])
    result = staged.export()
    assert (result.counts.meshes, result.counts.skins, result.counts.animations) == kept
    assert all(words in warning for words, warning in zip(warned, result.warnings, strict=True))


def test_import_says_what_it_dropped_or_hid(world):
    model = puppet()
    model["materials"][0]["extensions"]["ACME_glow"] = {"texture": 7}
    model["scenes"][0]["nodes"].remove(4)
    dropped, hidden, foreign = world.import_model(write_model(world.project, model)).warnings
    assert "another program's" in foreign
    assert ("ACME_glow" in dropped, "default scene" in hidden) == (True, True)
    assert not world.inspect("Lamp").active
    assert "ACME_glow" not in json.dumps(world.exported_json())


def _sparse(count, places=4, values=0):
    place = {"bufferView": places, "componentType": 5123, "byteOffset": 6 * (places == 1)}
    return {"count": count, "indices": place, "values": {"bufferView": values}}


@pytest.mark.parametrize(
    ("where", "value", "cause"),
    [
        ("asset.version", "1.0", "glTF 1.0"),
        ("extensionsRequired", ["ACME_warp"], "requires the extension ACME_warp"),
        ("nodes.0.mesh", 5, "nodes[0].mesh is 5, which is out of range"),
        ("nodes.0.mesh", -1, "out of range"),
        ("nodes.2.children", [1], "cycle"),
        ("nodes.0.children", [2], "more than one parent"),
        ("nodes.2.translation", [1e300, 0, 0], "nodes[2]: position"),
        ("accessors.0.sparse", _sparse(4), "count of 4, and the accessor has only 3"),
        ("accessors.0.sparse", _sparse(3, values=1), "sparse.values has a count of 3, which needs 36 bytes"),
        ("accessors.0.sparse", _sparse(3, places=1), "sparse changes element 16,256 of 3"),
        ("bufferViews.0.byteStride", 4, "elements of 12 bytes"),
        ("accessors.0.count", 10**8, "count of 100,000,000"),
        ("accessors.0.count", 2, "uses vertex 2"),
        ("bufferViews.0.byteLength", 10**12, "past the end"),
        ("buffers.0.byteLength", 10**12, "buffers[0] is truncated"),
        ("buffers.0.uri", "gone.bin", '"gone.bin" of buffers[0] is missing'),
        ("buffers.0.uri", "../secret.bin", "is outside"),
        ("buffers.0.uri", "%2E%2E/secret.bin", "is outside"),
        ("buffers.0.uri", "https://example.invalid/a.bin", "not a relative path"),
        ("images.0.uri", "Puppet.gltf", "not a PNG"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_broken_model_is_refused_with_its_cause(world, where, value, cause):
    (world.project.parent / "secret.bin").write_bytes(bytes(4096))
    holder = model = puppet()
    *steps, last = (int(step) if step.isdigit() else step for step in where.split("."))
    for step in steps:
        holder = holder[step]
    holder[last] = value
    assert_refused(world, write_model(world.project, model), cause)


def test_whole_numbers_may_be_written_with_a_point(world):
    pointed = json.loads(json.dumps(puppet()), parse_int=float)
    pointed["nodes"][4]["extras"] = puppet()["nodes"][4]["extras"]
    first, second = (world.import_model(write_model(world.project, model)) for model in (puppet(), pointed))
    assert first.asset == second.asset


def test_a_damaged_file_is_refused_with_its_cause(world):
    whole = primitive_model("cube").to_glb()
    damaged = {b"": "empty", whole[:8]: "truncated", whole[:-9]: "truncated", b'{"asset":': "not valid JSON"}
    damaged |= dict.fromkeys([b"# An OBJ\nv 0 0 0\n", b"Kaydara FBX Binary  \0\x1a\0\xe8\x1c"], "converted to .glb")
    for data, cause in (damaged | {b"glTF\1\0\0\0" + whole[8:]: "glTF 1", png(0): "neither"}).items():
        (world.project / "bad.glb").write_bytes(data)
        assert_refused(world, "bad.glb", cause)


def test_no_wrong_value_anywhere_in_a_model_gives_an_unexplained_error(world):
    def places(holder):
        for key in list(holder) if isinstance(holder, dict) else range(len(holder)):
            yield holder, key
            if isinstance(holder[key], dict | list):
                yield from places(holder[key])

    chance, original, outcomes = random.Random(1), puppet(), set()
    for _ in range(300):
        model, attempt = deepcopy(original), Driver(world.project)
        holder, key = chance.choice(list(places(model)))
        holder[key] = chance.choice([None, -1, 0, 1, 0.5, 1e308, 10**400, "x", [], [[]], {}, {"x": 1}, True])
        if chance.random() < 0.2:
            del holder[key]
        try:
            attempt.import_model(write_model(world.project, model))
        except PieError as error:
            outcomes.add(error.code)
        else:
            attempt.create(primitive="quad", parent="Puppet")
            attempt.update("Puppet", color="red")
            outcomes.add(attempt.export().world)
    assert outcomes == {"INVALID_FILE", "authored"}


@pytest.mark.parametrize(
    ("path", "code"),
    [("../out.glb", "OUTSIDE_ROOT"), ("pie.toml", "INVALID_ARGUMENTS"), ("pie/assets/a.glb", "INVALID_ARGUMENTS")],
)
def test_export_writes_only_models_and_only_in_the_project(world, path, code):
    with pytest.raises(PieError) as caught:
        world.export(path)
    assert caught.value.code == code
    assert not (world.project / path).exists()


def test_export_names_an_asset_that_has_gone(staged):
    shutil.rmtree(staged.project / "pie")
    with pytest.raises(PieError, match=r"pie/assets/\w+\.glb: it is missing"):
        staged.export()


@pytest.mark.parametrize("scale", [(1, 2, 3), (1, -2, 3), (0, 2, 3), (0, 0, 3), (0, 0, 0)])
@pytest.mark.parametrize("rotation", [(10, 20, 30), (90, 20, 30), (-90, 170, 0), (120, -100, 200)])
def test_a_decomposed_matrix_composes_to_itself(rotation, scale):
    def matrix(position, rotation, scale):
        axes = zip(basis_of(quaternion_of(rotation)), scale, strict=True)
        return [value * factor for axis, factor in axes for value in (*axis, 0)] + [*position, 1]

    original = matrix((4, 5, 6), rotation, scale)
    assert matrix(*decompose(original)) == pytest.approx(original, abs=1e-5)


@pytest.mark.parametrize(
    ("primitive", "area"),
    list(zip(get_args(Primitive), [6, math.pi, 2 * math.pi, 1.5 * math.pi, 1, 1], strict=True)),
)
def test_a_primitive_has_its_true_surface_facing_out(primitive, area):
    model = primitive_model(primitive)
    [part] = model.item("meshes", 0)["primitives"]

    def read(accessor, layout):
        return list(struct.iter_unpack(layout, model.view(model.item("accessors", accessor)["bufferView"])))

    positions, normals = (read(part["attributes"][name], "<3f") for name in ("POSITION", "NORMAL"))
    total = 0
    for a, b, c in read(part["indices"], "<3H"):
        facing = cross(*([q - p for p, q in zip(positions[a], positions[end], strict=True)] for end in (b, c)))
        assert sum(p * q for p, q in zip(facing, normals[a], strict=True)) > 0
        total += math.hypot(*facing) / 2
    assert total == pytest.approx(area, rel=0.02)


@pytest.mark.parametrize("path", SAMPLES)
def test_a_sample_keeps_its_counts_through_an_edit(world, path):
    imported = world.import_model(path)
    world.update(imported.objects[0].id, position=[1, 2, 3], color="orange")
    exported = world.export()
    kinds = {"meshes", "textures", "skins", "animations", "cameras"}
    assert exported.counts.model_dump(include=kinds) == imported.counts.model_dump(include=kinds)
    assert (exported.counts.nodes, imported.warnings, exported.warnings) == (imported.counts.nodes + 1, [], [])
