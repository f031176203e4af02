"""Blender's claim on the level, while it is busy, released or killed."""

import re

import pytest

from pie_sdk.client import peer_of
from rig import calls, next_event
from web_peer import web_peer

pytestmark = pytest.mark.heavy

CUBE = {"action": "create", "primitive": "cube"}


def exchange(studio, arguments, **options):
    """An edit's reply, which has its call's id."""
    return studio.run(peer_of(studio.host.client).exchange, "scene_object_edit", arguments, **options)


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
    assert studio.names() == []


def test_in_edit_mode_blender_answers_queries_and_refuses_edits(studio):
    blender = studio.blender
    blender("bpy.ops.mesh.primitive_cube_add(enter_editmode=True)")
    assert "Object Mode" in studio.refused("ENGINE_BUSY", studio.call, "scene_object_edit", CUBE)
    assert studio.inspect("Cube")["bounds"]["size"] == [2, 2, 2]


def test_the_timer_serves_calls_as_it_does_with_a_window(studio):
    assert studio.blender("bpy.app.timers.is_registered(pie._tick)")
    assert studio.blender("tick()") == "ticking"
    assert studio.edit("create")["created"] == 1
    studio.blender("'go on'")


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


def test_a_blender_that_is_released_while_its_extension_is_off_stays_away(studio):
    blender = studio.blender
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
    assert studio.names() == ["Saved", "Unsaved"]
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
    assert studio.names() == ["InHand", "Saved"]
    studio.refused("UNDO_EXPIRED", studio.call, "call_undo", {"callId": saved.call_id})
