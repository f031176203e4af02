import json

import pytest
import trio

from pie_cli.commands.doctor import check_host
from pie_contracts.world.frames import Order
from pie_sdk.clock import joined
from pie_sdk.testing import ScriptedModel
from proxy_engine import PROVIDES, proxy_engine
from rig import next_event, refused, tidy_host

pytestmark = pytest.mark.heavy

YARD = {
    "edits": [
        {"action": "create", "name": "Cart", "rotation": [0, 90, 0]},
        {"action": "create", "name": "Guard", "parent": "Cart", "primitive": "capsule"},
        {"action": "create", "name": "Thief", "position": [4, 0, 0], "primitive": "capsule"},
    ]
}
SCRIPT = """
await ctx.edit({ action: "create", name: "Wall", primitive: "cube", position: [2, 0, 0] });
await ctx.waitFrames(3);
return await ctx.runtime.get("scene.Wall.position");
"""


async def returned(host, body):
    status = await host.call("script_run", {"script": f"export async function run(ctx) {{ {body} }}"})
    assert status["ok"], status["errorMessage"]
    return status["result"]


async def acts(host, action, args, **wanted):
    """Run a tree until its status has these texts. A first try may fail on time, or before the action is offered."""
    root = {"type": "action", "action": action, "args": {"object": "Guard", "target": "Thief"} | args}
    with trio.fail_after(60):
        while True:
            await host.call("behavior_tree_create", {"treeId": "sentry", "start": True, "root": root})
            while not (status := await host.call("behavior_tree_status", {"treeId": "sentry"}))["lastAction"]:  # noqa: ASYNC110
                await trio.sleep(0.02)
            await host.call("behavior_tree_destroy", {"treeId": "sentry"})
            if all(text in json.dumps(status[field]) for field, text in wanted.items()):
                return status


async def test_the_workers_use_an_engines_scene_and_never_the_built_in_level():
    async with tidy_host(workers=["scene", "script", "behavior_tree", "files"]) as host:
        await host.call("scene_object_edit", YARD)
        await host.call("play_start")
        events = await host.client.events(types=["world_ended", "engines_changed"])
        async with joined(host.client, "authored", Order.SCRIPTS) as clock, trio.open_nursery() as nursery:
            nursery.start_soon(clock.next, None)
            async with proxy_engine(host, provides=[]):
                await clock.wake()
                await next_event(events, "world_ended")
        await next_event(events, "engines_changed", lambda data: not data["engines"][0]["attached"])

        async with proxy_engine(host, provides=[]) as engine:
            for name, arguments in (
                ("play_start", {}),
                ("play_start", {"world": "play"}),
                ("playtest_run", {"script": "export function run() {}"}),
                ("unity_scene_query", {}),
            ):
                assert "Proxy 1.0" in await refused(host.call(name, arguments), "UNSUPPORTED")
            await refused(host.call("mod_load", {"source": "function game_init() {}"}), "WORLD_ENDED")
            await refused(host.call("script_run", {"script": "1", "world": "built_in"}), "INVALID_ARGUMENTS")
            assert await returned(host, "await ctx.waitFrames(2); return 1") == 1
            await acts(host, "scene.distance", {}, lastError="does not provide scene_object_inspect")
            assert (await host.call("project_inspect"))["worlds"] == {"authored": "Proxy 1.0"}

            engine.claim["provides"] = PROVIDES
            await engine.hello()
            await next_event(events, "engines_changed", lambda data: "frame_next" not in data["engines"][0]["lacks"])
            seen = await acts(host, "scene.can_see", {"fieldOfView": 30}, lastActionSuccess="true")
            assert json.loads(seen["lastActionResultJson"]) == {"distance": 4, "position": [4, 0, 0]}
            assert await returned(host, SCRIPT) == [2, 0, 0]
            await acts(host, "scene.can_see", {}, lastActionSuccess="false", lastError='""')
            await acts(host, "scene.move_to", {}, lastError="Proxy 1.0")
            assert {"frame_join", "frame_next", "scene_runtime", "scene_raycast"} <= set(engine.calls)


async def test_the_model_and_the_doctor_know_of_an_engine(tmp_path, monkeypatch):
    shoot = {"name": "scene_screenshot", "arguments": {"path": "shots/a.png", "width": 64, "height": 64}}
    with ScriptedModel([{"tool_calls": [shoot]}, {"text": "Done."}]) as model:
        async with tidy_host(workers=["scene", "llm"], model=model) as host:
            monkeypatch.setenv("PIE_HOME", str(host.home))
            events = await host.client.events(types=["engines_changed"])
            async with proxy_engine(host, lacks=["components.text"]):
                session = {"sessionId": (await host.call("session_new"))["sessionId"]}
                await host.call("character_set", session | {"tools": ["scene_screenshot", "play_start"]})
                await host.call("chat_send", session | {"text": "Take a picture.", "wait": True})
                assert (host.project / "shots/a.png").read_bytes().startswith(b"\x89PNG")
                await host.call("turn_rewind")
                assert not (host.project / "shots").exists()
                outside = shoot["arguments"] | {"path": str(tmp_path / "a.png")}
                await refused(host.call("scene_screenshot", outside), "OUTSIDE_ROOT")
                placed = host.call("scene_object_edit", {"action": "create", "primitive": "cube", "size": 2})
                assert "does not support `size`" in await refused(placed, "UNSUPPORTED")
                marked = host.call("scene_screenshot", {"colliders": True})
                assert "cannot draw `colliders`" in await refused(marked, "UNSUPPORTED")
                await refused(host.call("scene_screenshot_keep", {"data": "AAAA"}), "INVALID_ARGUMENTS")
                [_, attached] = await check_host(host.instance)
                assert (attached.status, "Proxy 1.0" in attached.detail) == ("ok", True)
            await next_event(events, "engines_changed", lambda data: not data["engines"][0]["attached"])
            [_, away] = await check_host(host.instance)
            assert (away.status, "engines release proxy" in away.mend) == ("fault", True)

            await host.call("engine_release", {"name": "proxy"})
            async with proxy_engine(host, world="play"):
                assert (await host.call("health"))["playModeActive"]
                assert "Proxy 1.0" in await refused(host.call("play_start"), "UNSUPPORTED")
    prompt, tools = model.requests[0]["messages"][0]["content"], json.dumps(model.requests[0]["tools"])
    assert "open in Proxy 1.0" in prompt
    assert "components.text" in prompt
    assert '"name": "play_start"' not in tools
