import base64
import io
import json
import re
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from PIL import Image

from pie_sdk.client import peer_of
from pie_sdk.testing import check_scene
from rig import calls, next_event
from web_peer import web_peer

pytestmark = pytest.mark.heavy

BUILT_IN = {"world": "built_in"}
EXAMPLE = Path(__file__).parents[3] / "examples/game/pie/scenes/main.json"
CUBE = {"action": "create", "primitive": "cube"}


def close(numbers):
    return pytest.approx(numbers, abs=2e-4)


def names(studio, **more):
    return sorted(each["name"] for each in studio.call("scene_query", {"limit": 500, **more})["results"])


def exchange(studio, arguments, **options):
    """An edit's reply, which has its call's id."""
    return studio.run(peer_of(studio.host.client).exchange, "scene_object_edit", arguments, **options)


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


def test_edits_and_undos_spare_the_artists_other_work(studio):
    blender = studio.blender
    blender("""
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
shot.collection.objects.link(objects["Body"])""")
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

    for work in (
        "mine.data.vertices[0].co.z += 1",
        "mine.active_material.node_tree.nodes.new('ShaderNodeTexNoise')",
        "objects['Suzanne'].constraints[0].target = mine",
    ):
        name = studio.edit("duplicate", "Pivot", color="red")["objects"][0]["name"]
        blender(f"mine = objects[{name!r}]; {work}")
        assert name in studio.refused("UNDO_CONFLICT", studio.call, "call_undo")


def test_ctrl_z_takes_back_one_edit_at_a_time(studio):
    blender = studio.blender
    key = studio.edit("create", name="Crate", primitive="cube", color="red")["objects"][0]["id"]
    studio.call("scene_object_edit", {"edits": [CUBE, {"action": "update", "target": key, "color": "blue"}]})
    studio.edit("destroy", key)
    for wanted in (["Crate", "Cube"], ["Crate"], []):
        blender("bpy.ops.ed.undo()")
        assert names(studio) == wanted
    blender("bpy.ops.ed.redo(); bpy.ops.ed.redo(); bpy.ops.ed.redo()")
    studio.call("call_undo")
    assert studio.inspect(key)["components"]["material"]["color"] == "#0000ff"
    studio.call("call_undo")
    assert studio.inspect(key)["components"]["material"]["color"] == "#ff0000"
    assert names(studio) == ["Crate"]


def test_a_busy_blender_says_so_and_never_starts_the_call(studio):
    blender = studio.blender
    assert blender("hold()") == "holding"
    assert "Nothing was done" in studio.refused("ENGINE_BUSY", studio.call, "scene_object_edit", CUBE, timeout=4)

    async def cancel_an_edit():
        async with web_peer(studio.host) as peer:
            await peer.send("hello", {"token": studio.host.instance.token})
            await peer.next()
            await peer.send("call", CUBE, id="doomed", target="scene_object_edit")
            await peer.call("engine_log_read")
            await peer.send("cancel", id="doomed")
            return (await peer.next())["body"]["code"]

    assert studio.run(cancel_an_edit) == "CANCELLED"
    assert "Attached to the host" in studio.call("log_read")["content"][0]["text"]
    blender("'go on'")
    assert names(studio) == []
    blender("bpy.ops.mesh.primitive_cube_add(enter_editmode=True)")
    assert "Object Mode" in studio.refused("ENGINE_BUSY", studio.call, "scene_object_edit", CUBE)
    assert studio.inspect("Cube")["bounds"]["size"] == [2, 2, 2]


def test_the_timer_serves_calls_as_it_does_with_a_window(studio):
    assert studio.blender("bpy.app.timers.is_registered(pie._tick)")
    assert studio.blender("tick()") == "ticking"
    assert studio.edit("create")["created"] == 1
    studio.blender("'go on'")


def test_what_a_newer_extension_saved_is_refused_and_broken_notes_are_ignored(studio):
    blender = studio.blender
    studio.edit("create", name="Crate")
    for notes in ("{", "[]", '{"tags": 5, "components": "none"}', 7):
        blender(f"bpy.data.objects['Crate']['pie'] = {notes!r}")
        assert studio.inspect("Crate")["tags"] == []
    newer = '{"version": 2, "tags": ["kept"]}'
    blender(f"bpy.data.objects['Crate']['pie'] = {newer!r}")
    tagging = {"action": "update", "target": "Crate", "tags": ["new"]}
    assert "newer" in studio.refused("UNSUPPORTED_VERSION", studio.call, "scene_object_edit", tagging)
    assert blender("bpy.data.objects['Crate']['pie']") == newer
    blender("bpy.context.scene['pie_host']['version'] = 2")
    blender("bpy.ops.wm.save_as_mainfile(filepath='newer.blend'); bpy.ops.wm.revert_mainfile()")
    assert "newer" in studio.refused("UNSUPPORTED_VERSION", studio.call, "scene_object_edit", CUBE)


def test_a_script_runs_against_blender(studio):
    script = """export async function run(ctx) {
      const ball = await ctx.edit({action: "create", name: "Ball.1", primitive: "sphere"});
      for (let y = 1; y <= 3; y++) {
        await ctx.nextFrame();
        await ctx.edit({action: "update", target: ball, position: [0, y, 0]});
      }
      await ctx.runtime.call("ops.mesh.primitive_torus_add", [{major_radius: 2}]);
      await ctx.runtime.call("set", ["data.objects.Torus.parent", {$path: "data.objects.Ball.1"}]);
      return [await ctx.runtime.get("data.objects.Ball.1.location"), (await ctx.inspect("Ball.1/Torus")).worldPosition];
    }"""
    ran = studio.call("script_run", {"script": script})
    assert ran["result"] == [[0, 0, 3], [0, 3, 0]], ran
    for code, op, path in (
        ("RUNTIME_PATH_NOT_FOUND", "get", "data.__class__"),
        ("RUNTIME_MEMBER_NOT_CALLABLE", "call", "app.version"),
        ("RUNTIME_CALL_FAILED", "call", "data.objects.remove"),
    ):
        assert path in studio.refused(code, studio.call, "scene_runtime", {"op": op, "path": path})


def test_the_panel_takes_a_prompt_and_a_confirmation_and_shows_the_reply(studio):
    blender = studio.blender
    studio.model.play(
        [
            calls("tool_call", tool="scene_runtime", data={"op": "call", "path": "ops.mesh.primitive_monkey_add"}),
            {"text": "Done."},
        ]
    )
    blender("bpy.context.window_manager.pie_prompt = 'A monkey, please.'; bpy.ops.pie.ask()")
    assert "high risk" in blender.shows("Allow Once")
    [asked] = studio.call("confirmation_list")["confirmations"]
    assert names(studio) == []
    blender(f"bpy.ops.pie.answer(confirmation={asked['confirmationId']!r}, allow=True)")
    blender.shows("Ask the Agent A monkey, please. Done.")
    assert names(studio) == ["Suzanne"]


def test_the_panels_prompt_carries_the_selection(studio):
    made = studio.call("scene_object_edit", {"edits": [{"action": "create", "name": name} for name in "AB"]})
    studio.model.play([{"text": "Seen."}])
    studio.blender("bpy.data.objects['B'].select_set(True)")
    studio.blender("bpy.context.window_manager.pie_prompt = 'This one.'; bpy.ops.pie.ask()")
    studio.blender.shows("Ask the Agent This one. Seen.")  # The reply shows as it streams, before the turn has ended.
    [*_, said, _] = studio.call("chat_get_messages")["messages"]
    assert said["selection"] == [{"id": made["createdIds"][1], "path": "B"}]


def test_the_agent_hears_what_the_artist_changed_and_not_what_it_did_itself(studio):
    def told(*replies):
        studio.model.play([*replies, {"text": "Done."}])
        first = len(studio.model.requests)
        studio.call("chat_send", {"text": "Go on.", "wait": True})
        return str(studio.model.requests[first]["messages"][-2:])

    studio.call("scene_object_edit", {"action": "create", "name": "Post", "primitive": "cube"})
    studio.call("session_new")  # The host is shared, and an earlier test's session has had its outline.
    assert "Post cube [0,0,0] 1x1x1" in told(calls("scene_object_edit", action="create", name="Own"))
    studio.blender("bpy.data.objects['Post'].location.z = 2; bpy.context.view_layer.update()")
    news = told(calls("scene_object_edit", action="update", target="Own", position=[1, 0, 0]))
    assert ("position (0, 2, 0)" in news, "Own" in news) == (True, False)
    studio.blender("bpy.data.objects['Own'].location.x = 7; bpy.context.view_layer.update()")
    assert "at (7, 0, 0)" in told()
    assert "<scene>" not in told()


def test_clearing_a_field_does_not_add_its_component(studio):
    studio.call("scene_object_edit", {"action": "create", "name": "Post"})
    edit = {"action": "update", "target": "Post", "remove": ["light.range"]}
    assert "has no light" in studio.refused("INVALID_ARGUMENTS", studio.call, "scene_object_edit", edit)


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
    assert names(studio, **BUILT_IN) == names(studio)
    assert studio.inspect("Guest", **BUILT_IN)["bounds"]["min"] == close(studio.inspect("Guest")["bounds"]["min"])
    clear_level(studio)

    (studio.host.project / "broken.glb").write_bytes(b"glTF is not what follows")
    assert "broken.glb" in studio.refused("INVALID_FILE", studio.call, "scene_import", {"path": "broken.glb"})


def test_a_second_claim_is_refused_and_a_released_blender_stays_away(studio):
    blender = studio.blender
    hello = {"token": studio.host.instance.token, "name": "toy", "claim": {"title": "Toy", "provides": [], "epoch": ""}}
    with studio.portal.wrap_async_context_manager(web_peer(studio.host)) as toy:
        studio.run(toy.send, "hello", hello)
        refusal = studio.run(toy.next)["body"]
        assert refusal["code"] == "WORLD_CLAIMED"
        assert re.search(r"Blender \d\.\d \(untitled\)", refusal["message"])
    studio.call("engine_release", {"name": "blender"})
    blender.shows("released")
    blender("bpy.ops.wm.read_homefile(use_empty=True)")
    blender.shows("Not attached")
    with studio.portal.wrap_async_context_manager(web_peer(studio.host)) as toy:
        studio.run(toy.send, "hello", hello)
        assert studio.run(toy.next)["kind"] == "welcome"
        blender("bpy.ops.pie.attach()")
        blender.shows("claimed by Toy")
    studio.call("engine_release", {"name": "toy"})

    studio.attach()
    blender("bpy.ops.preferences.addon_disable(module=pie.__name__)")
    studio.call("engine_release", {"name": "blender"})
    blender("bpy.ops.preferences.addon_enable(module=pie.__name__)")
    blender.shows("released")
    assert studio.call("engine_list")["engines"] == []


def test_a_turn_goes_on_when_blender_is_killed_and_reopened(studio):
    blender = studio.blender
    studio.call("session_new")
    saved = exchange(studio, CUBE | {"name": "Saved"})
    blender("bpy.ops.wm.save_as_mainfile(filepath='castle.blend')")
    studio.call("world_info")
    studio.spare("bpy.ops.preferences.addon_enable(module='bl_ext.user_default.pie_host')")
    unsaved, in_hand = (calls("scene_object_edit", name=name, **CUBE) for name in ("Unsaved", "InHand"))
    studio.model.play([unsaved, in_hand | {"hold": True}, {"text": "Done."}])
    events = studio.run(studio.host.client.events, types=["tool_start", "message_start"])
    turn = studio.call("chat_send", {"text": "Two more."})
    for event in ("tool_start", "message_start"):
        studio.run(next_event, events, event)
    assert names(studio) == ["Saved", "Unsaved"]
    blender("hold()")
    studio.model.release()
    studio.run(next_event, events, "tool_start")
    studio.call("log_read")
    blender.close()

    studio.blender = studio.spare
    studio.blender("bpy.ops.wm.open_mainfile(filepath='castle.blend')")
    ended = studio.call("chat_send", {"text": "Two more.", "clientTurnId": turn["clientTurnId"], "wait": True})
    assert (ended["outcome"], ended["text"]) == ("completed", "Done.")
    told = str(studio.model.requests[-1]["messages"])
    assert "(castle.blend) was reopened, and its unsaved edits were lost" in told
    assert "1 of scene_object_edit" in told
    assert exchange(studio, CUBE | {"name": "Saved"}, call_id=saved.call_id, replay="again").unwrap() == saved.unwrap()
    assert names(studio) == ["InHand", "Saved"]
    studio.refused("UNDO_EXPIRED", studio.call, "call_undo", {"callId": saved.call_id})


def test_a_script_is_refused_once_the_artist_has_gone_to_another_scene(studio):
    body = "for (;;) { await ctx.query({}); await ctx.waitFrames(2); }"
    task = studio.call("script_start", {"script": f"export async function run(ctx) {{ {body} }}"})
    studio.blender("bpy.context.window_manager.windows[0].scene = bpy.data.scenes.new('Other')")
    while not (status := studio.call("script_status", {"taskId": task["taskId"]}))["done"]:
        time.sleep(0.05)
    assert "LEVEL_CHANGED" in status["summary"]
    assert names(studio) == []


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
    assert names(studio) == ["Boss", "Crate"]
