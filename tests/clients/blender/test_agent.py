"""The agent and its scripts at work in Blender, and the side panel."""

import time

import pytest

from rig import calls

pytestmark = pytest.mark.heavy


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


@pytest.mark.parametrize(
    ("code", "op", "path"),
    [
        ("RUNTIME_PATH_NOT_FOUND", "get", "data.__class__"),
        ("RUNTIME_MEMBER_NOT_CALLABLE", "call", "app.version"),
        ("RUNTIME_CALL_FAILED", "call", "data.objects.remove"),
    ],
)
def test_a_runtime_error_names_its_path(studio, code, op, path):
    assert path in studio.refused(code, studio.call, "scene_runtime", {"op": op, "path": path})


def test_a_script_is_refused_once_the_artist_has_gone_to_another_scene(studio):
    body = "for (;;) { await ctx.query({}); await ctx.waitFrames(2); }"
    task = studio.call("script_start", {"script": f"export async function run(ctx) {{ {body} }}"})
    studio.blender("bpy.context.window_manager.windows[0].scene = bpy.data.scenes.new('Other')")
    while not (status := studio.call("script_status", {"taskId": task["taskId"]}))["done"]:
        time.sleep(0.05)
    assert "LEVEL_CHANGED" in status["summary"]
    assert studio.names() == []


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
    assert studio.names() == []
    blender(f"bpy.ops.pie.answer(confirmation={asked['confirmationId']!r}, allow=True)")
    blender.shows("Ask the Agent A monkey, please. Done.")
    assert studio.names() == ["Suzanne"]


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
