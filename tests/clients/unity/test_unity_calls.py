"""A project's C# tools and actions, and calls that meet a busy, reloading or crashed engine."""

import json

import pytest
import trio

from rig import lines_of, next_event, refused, tidy_host
from unity_rig import Editor, as_model, attached_editor, called, edit, engines_are, inspect, names, undo

pytestmark = pytest.mark.heavy


async def test_classes_are_in_the_manifest(host, editor):
    [sign] = (await host.call("manifest", {"name": "write_sign"}))["capabilities"]
    assert (sign["displayName"], sign["risk"], sign["category"]) == ("Write the Sign", "medium", "scene_operation")
    assert (sign["owner"], sign["recommendedNext"]) == ("unity", ["scene_screenshot"])
    [unity] = [each for each in (await host.call("worker_list"))["workers"] if each["name"] == "unity"]
    assert unity["problems"] == ['Toy.MisnamedTool is left out. Its Id is "Say Hello". Use up to 64 of a-z, 0-9 and _.']


async def saves(editor, outcome):
    await editor.tell("save")
    await editor.hear(outcome)


async def test_a_tool_validates_previews_reports_and_is_undone(host, editor):
    sign, progress = host.project / "sign.txt", []
    sign.write_text("Welcome")
    assert "needs some words" in await refused(host.call("write_sign", {"words": ""}), "INVALID_ARGUMENTS")
    await refused(as_model(host, "write_sign", {"words": "Closed"}), "NOT_CONFIRMED")

    first = await called(host, "write_sign", {"words": "Beware 🐉"}, on_progress=progress.append)
    assert first.result == {"onMainThread": True}
    assert [(each.fraction, each.message) for each in progress] == [(0.25, "Sanding"), (0.75, "Painting")]
    assert (sign.read_text(), await names(host)) == ("Beware 🐉", ["Sawdust"])

    await saves(editor, "saved")
    await host.call("scene_runtime", {"op": "call", "path": "System.Math.Sqrt", "args": [4]})
    await saves(editor, "saved")
    second = await called(host, "write_sign", {"words": "Keep out"})
    assert "the sign" in await refused(undo(host, first), "UNDO_CONFLICT")
    await undo(host, second)
    await saves(editor, "saved")
    await editor.tell("reload")
    await editor.finish_reload()
    await saves(editor, "nothing to save")
    undone = await undo(host, first)
    await saves(editor, "saved")
    assert {each["subject"] for each in undone["changes"]} == {"Sawdust", "the sign"}
    assert (sign.read_text(), await names(host)) == ("Welcome", [])


async def test_a_tools_fault_is_told_and_logged(host, editor):
    assert "The rope broke." in await refused(host.call("ring_bell", {"then": "throw"}), "INTERNAL")
    assert (await host.call("refresh"))["engine"] == {"compiled": True}  # It also waits for the main thread to log.
    log = await host.call("log_read", {"contains": "ROPE"})
    assert log["resolvedSource"] == "editor"
    assert log["content"][0]["text"] == "System.InvalidOperationException: The rope broke."
    assert not (await host.call("log_read", {"source": "player"}))["found"]


async def test_actions_serve_a_tree(host, editor):
    with trio.fail_after(60):
        while "toy.count" not in json.dumps(await host.call("behavior_tree_actions")):  # noqa: ASYNC110
            await trio.sleep(0.02)
    await edit(host, action="create", name="Sheep")
    leaves = {"toy.count": {"name": "Sheep"}, "toy.say": {"words": "Baa"}, "toy.idle": {}}
    children = [{"type": "action", "action": name, "args": args} for name, args in leaves.items()]
    tree = {"treeId": "shepherd"}
    await host.call("behavior_tree_create", tree | {"start": True, "root": {"type": "sequence", "children": children}})
    await editor.hear("Baa in authored")
    await editor.hear("idling")
    assert (await host.call("behavior_tree_get_blackboard", tree))["values"] == {"count": 1}
    await host.call("behavior_tree_destroy", tree)
    await editor.hear("roused")


async def test_a_busy_engine_fails_calls_by_name_and_never_runs_them(host, editor):
    await edit(host, action="create", name="Sheep")
    creation = {"action": "create", "name": "Ghost"}
    await editor.do("patience 20")
    await editor.tell("freeze")
    await editor.hear("frozen")
    assert "main thread is busy" in await refused(host.call("scene_object_edit", creation), "ENGINE_BUSY")
    assert (await host.call("log_read"))["found"]
    await editor.tell("thaw")
    await editor.do("patience 60000")

    async with trio.open_nursery() as nursery:
        nursery.start_soon(host.call, "ring_bell", {"then": "freeze"})
        await editor.hear("frozen")
        await refused(host.call("scene_object_edit", creation, timeout=0.1), "DEADLINE_EXCEEDED")
        await editor.tell("thaw")
    assert await names(host) == ["Sheep"]


async def test_a_reload_in_mid_edit_applies_it_once(host, editor):
    await edit(host, action="create", name="Sheep")
    sheep = await inspect(host, "Sheep")
    edits = [
        {"action": "destroy", "target": "Sheep"},
        {"action": "create", "name": "Wolf", "components": {"Tripwire": {"Pulled": True}}},
    ]
    async with trio.open_nursery() as nursery:
        nursery.start_soon(editor.finish_reload)
        reply = await edit(host, edits=edits)
    assert reply.result["createdIds"] == [(await inspect(host, "Wolf"))["id"]]
    assert await names(host) == ["Wolf"]
    await undo(host, reply)
    assert (await names(host), await inspect(host, "Sheep")) == (["Sheep"], sheep)


async def test_a_reload_in_mid_tool_does_not_run_it_again(host, editor):
    bell = host.project / "bell.txt"
    bell.unlink(missing_ok=True)
    async with trio.open_nursery() as nursery:
        nursery.start_soon(editor.finish_reload)
        assert await host.call("ring_bell", {"then": "reload"}) == "rung"
    assert lines_of(bell) == ["dong"]

    async with trio.open_nursery() as nursery:
        nursery.start_soon(editor.finish_reload)
        ringing = host.call(
            "ring_bell", {"then": "wait"}, on_progress=lambda _: nursery.start_soon(editor.tell, "reload")
        )
        assert "interrupted" in await refused(ringing, "OUTCOME_UNKNOWN")
    assert lines_of(bell) == ["dong"] * 2


async def test_a_crash_loses_unsaved_edits_and_says_so(host, editor):
    await edit(host, action="create", name="Sheep")
    events = await host.client.events(types=["notice"])
    await editor.kill()
    await engines_are(host, unity=False)
    await refused(host.call("scene_query", timeout=0.1), "DEADLINE_EXCEEDED")
    with (host.project / "Library" / "authored.jsonl").open("a") as journal:
        journal.write('\n{"id": "torn')
    await editor.open()
    await next_event(events, "notice", lambda data: "unsaved edits were lost" in data["message"])
    assert await names(host) == []


async def test_it_finds_a_new_kernel_with_a_new_token():
    async with tidy_host(workers=["scene"]) as host, attached_editor(host):
        key, creation, token = "lamb", {"action": "create", "name": "Lamb"}, host.instance.token
        await host.call("scene_object_edit", creation, key=key)
        [stored] = host.home.rglob("host.json")
        stored.unlink()
        await host.kill("kernel")  # Its calls wait while the entry still has the old token.
        assert host.instance.token != token
        await host.call("scene_object_edit", creation, key=key)
        assert await names(host) == ["Lamb"]
        await refused(host.call("scene_object_edit", creation | {"name": "Ram"}, key=key), "IDEMPOTENCY_CONFLICT")


async def test_another_editor_is_refused_by_name(host, editor):
    (folder := host.project / "Second").mkdir()
    second = Editor(host, folder)
    await second.open()
    try:
        await second.hear("WORLD_CLAIMED")
        (folder / "pie.toml").touch()  # It is now a project of its own, which has no host.
        await second.hear("HOST_NOT_FOUND")
    finally:
        await second.kill()
