import contextlib
import json
import time

import pytest
import trio

from pie_sdk.testing import ScriptedModel
from rig import next_event, piehost, refused, tidy_host
from web_peer import web_peer

pytestmark = pytest.mark.heavy

CUBE = {"action": "create", "name": "Cube"}
CLAIM = {"title": "Toy 1.0", "provides": ["scene_query", "scene_object_edit", "scene_runtime"], "epoch": "first"}


@contextlib.asynccontextmanager
async def engine(host, name="toy", **claim):
    async with web_peer(host) as peer:
        await peer.send("hello", {"token": host.instance.token, "name": name, "claim": CLAIM | claim})
        peer.greeting = await peer.next()
        yield peer


async def served(peer, call, result):
    """The message that the engine got for this call."""
    async with trio.open_nursery() as nursery:
        nursery.start_soon(lambda: call)
        message = await peer.next()
        await peer.send("result", result, id=message["id"])
    return message


async def away(host):
    events = await host.client.events(types=["engines_changed"])
    if any(each["attached"] for each in (await host.call("engine_list"))["engines"]):
        await next_event(events, "engines_changed")


async def test_a_claim_takes_the_level_and_what_its_engine_lacks_is_unavailable():
    async with tidy_host(workers=["scene", "script"]) as host:
        await host.call("scene_object_edit", CUBE)
        async with engine(host, lacks=["skins"], risks={"scene_runtime": "high"}, patienceSeconds=0) as toy:
            assert (await served(toy, host.call("scene_query"), {"total": 7}))["stamp"]["world"] == "authored"
            assert (await host.call("scene_query", {"world": "built_in"}))["total"] == 1
            assert "Toy 1.0" in await refused(host.call("play_start"), "UNSUPPORTED")
            manifest = await host.call("manifest")
            assert {"play_start", "skins"} <= set(manifest["engines"][0]["lacks"])
            lacking = {each["name"] for each in manifest["capabilities"] if "unavailable" in each}
            assert {"play_start", "playtest_run", "mod_load"} <= lacking
            assert "scene_query" not in lacking
            asked = await toy.call("scene_runtime", {"op": "get"}, origin="model")
            assert asked["body"]["code"] == "NOT_CONFIRMED"


async def test_a_world_has_one_engine_and_a_game_may_claim_play_beside_it():
    async with tidy_host(workers=["scene", "script"]) as host, engine(host):
        for name in "toy", "other":
            async with engine(host, name) as second:
                assert second.greeting["body"]["code"] == "WORLD_CLAIMED"
                assert "Toy 1.0" in second.greeting["body"]["message"]
        async with engine(host, "game", world="play") as game:
            assert (await served(game, host.call("scene_query", {"world": "play"}), {}))["stamp"]["world"] == "play"
            shown = {each["name"]: each for each in (await host.call("manifest"))["capabilities"]}
            assert ["unavailable" in shown[name] for name in ("playtest_run", "mod_load")] == [True, False]
            await game.send("hello", {"token": host.instance.token, "name": "game"})
            assert [each["name"] for each in (await game.call("engine_list"))["body"]["engines"]] == ["toy"]


async def test_a_claim_outlasts_its_engine_and_the_kernel_until_it_is_released():
    async with tidy_host(workers=["scene"]) as host:
        await host.call("scene_object_edit", CUBE)
        async with engine(host, patienceSeconds=0):
            pass
        await away(host)
        assert "Toy 1.0" in await refused(host.call("scene_query"), "WORKER_UNAVAILABLE")
        await host.kill("kernel")
        assert "engines release toy" in await refused(host.call("scene_object_edit", CUBE), "WORKER_UNAVAILABLE")

        async with engine(host, patienceSeconds=600):
            pass
        await away(host)
        assert "Toy 1.0" in await refused(host.call("scene_query", timeout=0.2), "DEADLINE_EXCEEDED")
        async with engine(host) as toy:
            released = await piehost(host.home, "engines", "release", "toy", "--project", host.project)
            assert "No engine" in released.stdout, released.stderr
            assert (await toy.next())["body"]["code"] == "CLAIM_RELEASED"
        assert (await host.call("scene_query"))["total"] == 1


RED_CUBE = CUBE | {"primitive": "cube", "color": "red", "parent": "/"}
NORMALIZED = RED_CUBE | {"color": "#ff0000", "parent": ""}


async def test_an_engine_is_sent_a_normalized_edit_and_the_audit_log_has_it_as_given():
    async with tidy_host(workers=["scene"]) as host, engine(host) as toy:
        await refused(host.call("scene_object_edit", CUBE | {"color": "redd"}), "INVALID_ARGUMENTS")
        assert (await served(toy, host.call("scene_object_edit", RED_CUBE), {}))["body"] == NORMALIZED
        assert '"red"' in json.dumps(await host.call("audit_read"))


async def test_an_engine_that_declares_the_edit_on_a_host_with_no_scene_worker_is_sent_it_normalized():
    edit = {"name": "scene_object_edit", "normalizer": "scene_edit", "inputSchema": {"type": "object"}}
    async with tidy_host(workers=[]) as host, web_peer(host) as toy:
        await toy.send("hello", {"token": host.instance.token, "name": "toy", "claim": CLAIM, "capabilities": [edit]})
        await toy.next()
        assert (await served(toy, host.call("scene_object_edit", RED_CUBE), {}))["body"] == NORMALIZED


async def test_the_agent_is_told_once_of_edits_that_an_engine_lost():
    edit = {"tool_calls": [{"name": "scene_object_edit", "arguments": CUBE}]}
    edits_only = {"provides": ["scene_object_edit"]}  # So it is not asked for an outline of its scene.
    with ScriptedModel([edit, edit, {"text": "done", "times": -1}]) as model:
        async with tidy_host(workers=["scene", "llm"], model=model) as host:
            async with engine(host, **edits_only) as toy:
                turn = await host.call("chat_send", {"text": "Two cubes."})
                await toy.send("result", {}, id=(await toy.next())["id"])
                in_hand = await toy.next()
            await away(host)
            async with engine(host, epoch="second", **edits_only) as toy:
                again = await toy.next()
                assert again["id"] == in_hand["id"]
                await toy.send("result", {}, id=again["id"])
                ended = await host.call("chat_send", {"text": "x", "clientTurnId": turn["clientTurnId"], "wait": True})
                assert ended["outcome"] == "completed"
            await away(host)
            async with engine(host, epoch="third", savedAt=time.time(), **edits_only):
                await host.call("chat_send", {"text": "And now?", "wait": True})
    for request in model.requests[2:]:
        assert str(request["messages"]).count("unsaved edits were lost") == 1
        assert "1 of scene_object_edit" in str(request["messages"])
