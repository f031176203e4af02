"""Undo in Blender: the host's, and Ctrl-Z."""

import pytest

from rig import calls

pytestmark = pytest.mark.heavy

CUBE = {"action": "create", "primitive": "cube"}


@pytest.mark.parametrize(
    ("original", "work"),
    [
        ("mesh.primitive_cube_add", "made.data.uv_layers[0].uv[0].vector = 0.3, 0.4"),
        ("mesh.primitive_cube_add", "made.data.color_attributes.new('Paint', 'BYTE_COLOR', 'CORNER')"),
        ("mesh.primitive_cube_add", "made.vertex_groups.new(name='Arm')"),
        ("curve.primitive_bezier_curve_add", "made.data.splines[0].bezier_points[0].handle_left.z = 2"),
        ("object.text_add", "made.data.body = 'Inn'"),
    ],
)
def test_an_undo_does_not_take_away_an_object_that_the_artist_has_worked_on(studio, original, work):
    studio.blender(f"bpy.ops.{original}(); bpy.context.object.name = 'Original'")
    studio.edit("duplicate", "Original", name="Untouched")
    assert studio.call("call_undo")["undone"]
    studio.edit("duplicate", "Original", name="Made")
    studio.blender(f"made = bpy.context.scene.objects['Made']; {work}; None")
    assert "worked on later" in studio.refused("UNDO_CONFLICT", studio.call, "call_undo")


RIGGED_SCENE = """
objects, scene, shot = bpy.data.objects, bpy.context.scene, bpy.data.scenes.new("Shot")
bpy.ops.mesh.primitive_monkey_add()
mesh = bpy.context.object.data
for name in ("Rig", "Aim", "Body", "Proxy", "Pivot", "Door"):
    scene.collection.objects.link(objects.new(name, None if name in ("Rig", "Aim") else mesh))
objects["Rig"].hide_render = objects["Proxy"].hide_viewport = True
objects["Body"].parent, objects["Proxy"].parent = objects["Rig"], objects["Body"]
objects["Suzanne"].modifiers.new("Twin", "MIRROR").mirror_object = objects["Pivot"]
objects["Suzanne"].constraints.new("TRACK_TO").target = objects["Aim"]
objects["Door"]["ajar"] = 0.0
objects["Door"].keyframe_insert("location"), objects["Door"].keyframe_insert('["ajar"]')
shot.collection.objects.link(objects["Body"])"""


def test_edits_and_undos_spare_the_artists_other_work(studio):
    blender = studio.blender
    blender(RIGGED_SCENE)
    state = """
{(scene.name + each.name): [each.hide_render, each.hide_viewport, len(each.material_slots), each.location]
 for scene in bpy.data.scenes for each in scene.objects}"""
    before = blender(state)
    studio.edit("update", "Rig", color="red")
    for active in (False, True):
        studio.edit("update", "Body", active=active)
        assert blender("[objects['Proxy'].hide_render, objects['Proxy'].hide_viewport]") == [not active, True]
    studio.edit("update", "Aim", primitive="sphere")
    assert blender("objects['Suzanne'].constraints[0].target.name") == "Aim"
    studio.edit("duplicate", "Body")
    assert blender("shot.objects.keys()") == ["Body"]
    assert "keyframes" in studio.edit("update", "Door", position=[1, 0, 0])["summary"]
    blender("objects['Door']['ajar'] = 0.5")
    studio.call("scene_screenshot", {"width": 64, "height": 64})
    assert blender("objects['Door']['ajar']") == 0.5
    assert studio.inspect("Door")["position"] == [1, 0, 0]
    assert '"Suzanne" needs "Pivot"' in studio.refused("UNSUPPORTED", studio.edit, "destroy", "Pivot")
    assert "keyframes" in studio.refused("UNSUPPORTED", studio.edit, "update", "Door", components={"mesh": None})
    for _ in range(6):
        studio.call("call_undo")
    assert blender(state) == before


@pytest.mark.parametrize(
    "work",
    [
        "mine.data.vertices[0].co.z += 1",
        "mine.active_material.node_tree.nodes.new('ShaderNodeTexNoise')",
        "objects['Suzanne'].constraints[0].target = mine",
    ],
)
def test_an_undo_does_not_take_away_a_copy_that_the_artist_has_changed_or_used(studio, work):
    studio.blender(RIGGED_SCENE)
    name = studio.edit("duplicate", "Pivot", color="red")["objects"][0]["name"]
    studio.blender(f"mine = objects[{name!r}]; {work}")
    assert name in studio.refused("UNDO_CONFLICT", studio.call, "call_undo")


def test_ctrl_z_takes_back_one_edit_at_a_time(studio):
    blender = studio.blender
    key = studio.edit("create", name="Crate", primitive="cube", color="red")["objects"][0]["id"]
    studio.call("scene_object_edit", {"edits": [CUBE, {"action": "update", "target": key, "color": "blue"}]})
    studio.edit("destroy", key)
    for wanted in (["Crate", "Cube"], ["Crate"], []):
        blender("bpy.ops.ed.undo()")
        assert studio.names() == wanted
    blender("bpy.ops.ed.redo(); bpy.ops.ed.redo(); bpy.ops.ed.redo()")
    studio.call("call_undo")
    assert studio.inspect(key)["components"]["material"]["color"] == "#0000ff"
    studio.call("call_undo")
    assert studio.inspect(key)["components"]["material"]["color"] == "#ff0000"
    assert studio.names() == ["Crate"]


def test_a_turn_is_rewound_after_more_edits_than_are_kept_and_after_ctrl_z_and_back(studio):
    keys = [studio.edit("create", name=name)["objects"][0]["id"] for name in ("Boss", "Crate")]
    studio.model.play([calls("scene_object_edit", action="destroy", target=keys[0]), {"text": "Gone."}])
    studio.call("chat_send", {"text": "Destroy the boss", "wait": True})
    studio.blender("bpy.ops.ed.undo()")
    assert "applies" in studio.refused("NOT_UNDOABLE", studio.call, "turn_rewind")
    studio.blender("bpy.ops.ed.redo()")
    for x in range(2_250):
        studio.edit("update", keys[1], position=[x, 0, 0])
    studio.call("turn_rewind")
    assert studio.names() == ["Boss", "Crate"]
