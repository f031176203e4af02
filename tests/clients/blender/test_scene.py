"""Blender as the scene's provider."""

import base64
import io
import json
import shutil
import subprocess
from pathlib import Path

import pytest
from PIL import Image

from pie_sdk.testing import check_scene
from rig import calls

pytestmark = pytest.mark.heavy

BUILT_IN = {"world": "built_in"}
EXAMPLE = Path(__file__).parents[3] / "examples/game/pie/scenes/main.json"
CUBE = {"action": "create", "primitive": "cube"}


def close(numbers):
    return pytest.approx(numbers, abs=2e-4)


def clear_level(studio):
    tops = [
        each for each in studio.call("scene_query", BUILT_IN | {"limit": 500})["results"] if "/" not in each["path"]
    ]
    studio.call(
        "scene_object_edit", BUILT_IN | {"edits": [{"action": "destroy", "target": each["id"]} for each in tops]}
    )


def test_blender_passes_the_suite_in_the_artists_file_and_leaves_it_as_it_was(studio):
    blender = studio.blender
    tool = Path(blender("import bl_pkg; bl_pkg.__file__")).with_name("cli") / "blender_ext.py"
    subprocess.run([blender.python, tool, "validate", studio.archive], check=True)
    blender("bpy.ops.wm.read_homefile(); bpy.context.collection.hide_render = True")
    settings = """
scene = bpy.context.scene
[len(bpy.data.scenes), len(bpy.data.worlds), scene.camera.name, scene.view_settings.view_transform,
 scene.cycles.samples, scene.render.engine, scene.render.resolution_x, scene.render.filepath, scene.objects.keys()]"""
    before = blender(settings)
    report = studio.run(check_scene, studio.host.client)
    assert report.ok, report
    assert {each.status for each in report.findings} == {"passed"}
    assert blender(settings) == before
    blender("bpy.ops.wm.save_as_mainfile(filepath='checked.blend'); bpy.ops.wm.revert_mainfile()")
    kept = blender("[getattr(bpy.data, kind).keys() for kind in ('meshes', 'lights', 'cameras')]")
    assert kept == [["Cube"], ["Light"], ["Camera"]]


def test_one_conversation_gives_the_same_world_in_blender_and_in_the_built_in_scene(studio):
    def made(name, parent, position, rotation, scale, **more):
        pose = {"position": position, "rotation": rotation, "scale": scale}
        return calls("scene_object_edit", action="create", name=name, parent=parent, **pose, **more)

    def converse():
        studio.model.play(
            [
                made("Base", "", [3, 1, -2], [20, 75, -35], [2, 0.5, 3], primitive="cube"),
                made("Eye", "Base", [-1, 4, 2], [-50, 10, 110], [1.5, 2, 0.25], components={"camera": {}}),
                made("Lamp", "Eye", [1, 2, 3], [10, 20, 30], [1, -2, 1], components={"light": {"type": "spot"}}),
                made("Tip", "Lamp", [0.5, -1, 2], [0, 45, 0], [1, 2, 3]),
                calls("scene_object_edit", action="duplicate", target="Tip", name="Twin", parent="Base"),
                calls("scene_object_edit", action="update", target="Tip", primitive="cube", rotation=[80, 0, 5]),
                calls("scene_object_edit", action="update", target="Eye", remove=["camera"]),
                {"text": "Built."},
            ]
        )
        assert studio.call("chat_send", {"text": "Build it.", "wait": True})["text"] == "Built."
        # With the origin, the tips of its three axes are the whole of an object's world transform.
        probes = [(name, axis) for name in ("Base", "Eye", "Lamp", "Tip", "Twin") for axis in range(4)]
        edits = [
            {"action": "create", "parent": name, "position": [axis == n for n in range(3)]} for name, axis in probes
        ]
        edits = [edit | {"position": list(map(int, edit["position"]))} for edit in edits]
        found = studio.call("scene_object_edit", {"edits": edits})["objects"]
        return {probe: each["worldPosition"] for probe, each in zip(probes, found, strict=True)}

    studio.blender("bpy.context.scene.unit_settings.scale_length = 0.5")
    in_blender = converse()
    matrices = studio.blender("{each.name: each.matrix_world for each in bpy.context.scene.objects}")
    studio.blender("bpy.ops.pie.detach()")
    while studio.call("engine_list")["engines"]:
        pass
    built_in = converse()
    clear_level(studio)
    for (name, axis), (x, y, z) in built_in.items():
        assert in_blender[name, axis] == close([x, y, z])
        tips = [(1, 0, 0), (0, 1, 0), (0, 0, 1)] if name == "Lamp" else [(1, 0, 0), (0, 0, 1), (0, -1, 0)]
        tip = [2 * part for part in [*tips, (0, 0, 0)][axis]]
        placed = [(sum(a * b for a, b in zip(row, tip, strict=False)) + row[3]) / 2 for row in matrices[name][:3]]
        assert placed == close([x, -z, y])


def test_the_artists_own_objects_keep_their_ids_settings_and_materials(studio):
    blender = studio.blender
    blender("""
bpy.ops.mesh.primitive_cube_add(location=(1, 2, 3), rotation=(0.3, 0.5, 0.7))
cube = bpy.context.object
cube.scale = 1, 2, 3
bpy.ops.mesh.primitive_monkey_add(location=(4, 5, 6))
monkey = bpy.context.object
monkey.rotation_mode, monkey.parent = "QUATERNION", cube
monkey.matrix_parent_inverse = cube.matrix_world.inverted()
monkey.modifiers.new("Smooth", "SUBSURF")
wood = bpy.data.materials.new("Wood")
wood.use_nodes = True
cube.data.materials.append(wood), monkey.data.materials.append(wood)
bpy.ops.ed.undo_push()""")
    state = """
monkey = bpy.context.scene.objects["Suzanne"]
bpy.context.view_layer.update()
[monkey.matrix_world, monkey.matrix_parent_inverse, monkey.rotation_mode,
 monkey.modifiers.keys(), monkey.active_material.name]"""
    original, monkey = blender(state), studio.inspect("Cube/Suzanne")
    assert monkey["worldPosition"] == close([4, 6, -5])

    studio.edit("update", "Suzanne", position=[0, 1, 0], color="red")
    assert studio.inspect("Suzanne")["position"] == close([0, 1, 0])
    assert studio.inspect("Cube")["components"]["material"]["color"] != "#ff0000"
    assert blender(state)[1:4] == original[1:4]
    studio.edit("update", "Suzanne", rotation=[10, 20, 30], scale=[1, 1, 2])
    turned = studio.inspect("Suzanne")
    assert turned["position"] + turned["rotation"] + turned["scale"] == close([0, 1, 0, 10, 20, 30, 1, 1, 2])
    studio.edit("destroy", "Cube")
    assert blender("bpy.context.scene.objects.keys()") == []
    for _ in range(3):
        studio.call("call_undo")
    assert blender(state) == original

    blender("""
bpy.ops.object.select_all(action="DESELECT")
monkey.select_set(True)
bpy.ops.object.duplicate()
monkey.name = "Zira"
""")
    twin = studio.inspect("Suzanne.001")["id"]
    assert studio.inspect("Zira")["id"] == monkey["id"] != twin
    long_name = "n" * 150
    long_id = studio.edit("create", name=long_name)["objects"][0]["id"]
    blender("bpy.ops.wm.save_as_mainfile(filepath='ids.blend'); bpy.ops.wm.revert_mainfile()")
    assert [studio.inspect(name)["id"] for name in ("Zira", "Suzanne.001", long_name)] == [monkey["id"], twin, long_id]

    blender("bpy.data.objects.remove(bpy.data.objects['Zira'])")
    for target in ("Zira", monkey["id"]):
        assert f'"Zira" ({monkey["id"]}) has been deleted in Blender' in studio.refused(
            "NOT_FOUND", studio.edit, "update", target, position=[0, 0, 0]
        )
    studio.edit("update", twin, position=[1, 1, 1])
    blender("bpy.data.objects['Suzanne.001'].location.x += 1")
    assert "Cube/Suzanne.001" in studio.refused("UNDO_CONFLICT", studio.call, "call_undo")


def test_clearing_a_field_does_not_add_its_component(studio):
    studio.call("scene_object_edit", {"action": "create", "name": "Post"})
    edit = {"action": "update", "target": "Post", "remove": ["light.range"]}
    assert "has no light" in studio.refused("INVALID_ARGUMENTS", studio.call, "scene_object_edit", edit)


def test_broken_notes_are_ignored(studio):
    blender = studio.blender
    studio.edit("create", name="Crate")
    for notes in ("{", "[]", '{"tags": 5, "components": "none"}', 7):
        blender(f"bpy.data.objects['Crate']['pie'] = {notes!r}")
        assert studio.inspect("Crate")["tags"] == []


def test_what_a_newer_extension_saved_is_refused(studio):
    blender = studio.blender
    studio.edit("create", name="Crate")
    newer = '{"version": 2, "tags": ["kept"]}'
    blender(f"bpy.data.objects['Crate']['pie'] = {newer!r}")
    tagging = {"action": "update", "target": "Crate", "tags": ["new"]}
    assert "newer" in studio.refused("UNSUPPORTED_VERSION", studio.call, "scene_object_edit", tagging)
    assert blender("bpy.data.objects['Crate']['pie']") == newer
    blender("bpy.context.scene['pie_host']['version'] = 2")
    blender("bpy.ops.wm.save_as_mainfile(filepath='newer.blend'); bpy.ops.wm.revert_mainfile()")
    assert "newer" in studio.refused("UNSUPPORTED_VERSION", studio.call, "scene_object_edit", CUBE)


def test_a_viewer_follows_the_artists_meshes(studio):
    def triangles(asset):
        glb = base64.b64decode(studio.call("scene_asset", {"asset": asset})["data"])
        document = json.loads(glb[20 : 20 + int.from_bytes(glb[12:16], "little")])
        return document["accessors"][document["meshes"][0]["primitives"][0]["indices"]]["count"] // 3

    def changed(update):
        update = studio.call("scene_watch", {"cursor": update["cursor"], "waitSeconds": 30})
        return update, update["objects"][0]

    studio.edit("create", name="Box", primitive="cube")
    update = studio.call("scene_watch")
    for change, count in (("modifiers.new('More', 'ARRAY')", 24), ("modifiers[0].count = 3", 36)):
        studio.blender(f"bpy.data.objects['Box'].{change}")
        update, box = changed(update)
        assert triangles(box["components"]["source"]["asset"]) == count
    studio.blender("bpy.data.objects['Box'].location.z = 2")
    assert changed(update)[1] == box | {"position": [0, 2, 0]}


def test_a_level_goes_into_blender_and_back(studio):
    blender, level = studio.blender, studio.host.project / "pie/scenes/main.json"

    def objects():
        found = studio.call("scene_watch", BUILT_IN)["objects"]
        return {each["id"]: each for each in found}

    blender("bpy.ops.mesh.primitive_monkey_add(); bpy.ops.export_scene.gltf(filepath='project/monkey.glb')")
    blender("bpy.data.objects.remove(bpy.context.object)")
    level.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(EXAMPLE, level)
    studio.call("scene_import", BUILT_IN | {"path": "monkey.glb"})
    before = objects()
    blender("bpy.ops.pie.bring_level()")
    blender.shows(f"Brought in the level's {len(before)} objects.")
    here, there = (studio.call("scene_query", {"limit": 500} | world)["results"] for world in ({}, BUILT_IN))
    places = {each["id"]: (each["path"], close(each["worldPosition"])) for each in there}
    assert {each["id"]: (each["path"], each["worldPosition"]) for each in here} == places
    for name in ("/Island", "/Lighthouse", "/monkey"):
        here, there = (studio.inspect(name, **world)["bounds"]["size"] for world in ({}, BUILT_IN))
        assert here == pytest.approx(there, rel=0.02)
    shot = studio.call("scene_screenshot", {"width": 96, "height": 64})
    assert len(set(Image.open(io.BytesIO(base64.b64decode(shot["content"][1]["data"]))).tobytes())) > 50

    blender("bpy.ops.pie.send_level()")
    blender.shows("The built-in level now has")
    assert objects() == before
    studio.call("scene_import", {"path": "monkey.glb", "name": "Guest"})
    studio.edit("update", "Guest", position=[1, 2, 3])
    studio.edit("destroy", "monkey")
    blender("bpy.ops.pie.send_level()")
    blender.shows("The built-in level now has")
    assert studio.names(**BUILT_IN) == studio.names()
    assert studio.inspect("Guest", **BUILT_IN)["bounds"]["min"] == close(studio.inspect("Guest")["bounds"]["min"])
    clear_level(studio)


def test_a_broken_model_is_refused_by_name(studio):
    (studio.host.project / "broken.glb").write_bytes(b"glTF is not what follows")
    assert "broken.glb" in studio.refused("INVALID_FILE", studio.call, "scene_import", {"path": "broken.glb"})
