"""Exports, judged by the Khronos validator. Run `npm ci` first."""

import json
import subprocess
from pathlib import Path
from typing import get_args

import pytest
from PIL import Image

from libraries.world.scene_driver import Driver
from pie_contracts.world.components import Primitive
from workers.scene.gltf_fixtures import PUPPET_EDITS, SAMPLES, puppet, write_model

pytestmark = pytest.mark.heavy


def errors_in(*paths):
    run = subprocess.run(["node", Path(__file__).with_name("khronos.cjs"), *paths], capture_output=True, check=False)
    assert run.returncode == 0, f"The validator did not run. Has `npm ci`?\n{run.stderr.decode()}"
    return json.loads(run.stdout)


def test_the_validator_passes_the_fixture_and_fails_a_wrong_one(tmp_path):
    wrong = puppet()
    wrong["accessors"][0]["max"] = [9, 9, 9]
    errors = errors_in(write_model(tmp_path, puppet()), write_model(tmp_path, wrong, "wrong.gltf"))
    assert {Path(error["path"]).name for error in errors} == {"wrong.gltf"}


def test_textured_and_unlit_primitives_export_validly(tmp_path):
    Image.new("RGBA", (8, 8), "#ff000040").save(tmp_path / "clear.gif")
    Image.new("RGB", (64, 64), "red").save(tmp_path / "red.jpg")
    world = Driver(tmp_path)
    for primitive in get_args(Primitive):
        for material in {"texture": "clear.gif", "unlit": True}, {"texture": "red.jpg", "tiling": 3}:
            world.create(primitive, primitive=primitive, scale=[20, 1, 4], components={"material": material})
    assert len(world.exported_json()["images"]) == 2
    assert errors_in(world.export().path) == []


def test_every_kind_of_edit_to_a_rigged_model_exports_validly(tmp_path):
    paths = []
    for case, edits in PUPPET_EDITS.items():
        world = Driver(tmp_path)
        world.import_model(write_model(tmp_path, puppet()))
        world.edit(edits=edits)
        paths += [world.export(f"{case}.glb").path, world.export(f"{case}.gltf").path]
        world.import_model(write_model(tmp_path, puppet(red=9), "Other.gltf"))
        world.import_model("Puppet.gltf")
        paths.append(world.export(f"{case}, with others.glb").path)
    assert errors_in(*paths) == []


@pytest.mark.parametrize("path", SAMPLES)
def test_a_sample_exports_validly_however_it_is_edited(tmp_path, path):
    world = Driver(tmp_path)
    world.import_model(write_model(tmp_path, puppet()))
    root = world.import_model(path).objects[0].id
    world.update(root, position=[1, 2, 3], rotation=[10, 20, 30], color="orange")
    paths = [world.export("edited.glb").path, world.export("edited.gltf").path]
    world.edit(action="duplicate", target=root, color="#00ff0080")
    world.import_model(path)
    last = world.query(limit=500).results[-1].id
    world.update(last, parent="")
    paths.append(world.export("reparented.glb").path)
    world.destroy(last)
    paths.append(world.export("destroyed.glb").path)
    assert errors_in(*paths) == []
