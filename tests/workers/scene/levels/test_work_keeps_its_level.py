"""A person opens another level while a turn, a script or a tool is at work."""

import contextlib
import json

import pytest
import trio

from pie_sdk import Client
from pie_sdk.client import peer_of
from pie_sdk.testing import ScriptedModel
from proxy_engine import proxy_engine
from rig import as_model, calls, refused, tidy_host, until

heavy = pytest.mark.heavy

DESTROY = {"action": "destroy", "target": "Boss"}
DONE = {"text": "Done."}
TOOL = '''
from pie_sdk import Call, tool

@tool
async def slay(call: Call) -> dict:
    """Destroy the boss."""
    return await call.call("scene_object_edit", {"action": "destroy", "target": "Boss"})
'''


@contextlib.asynccontextmanager
async def two_levels(*workers, project=None, **options):
    """Each has a Boss, and `main` is open."""
    async with tidy_host(project, workers=["scene", *workers], **options) as host:
        for level in ("two", "main"):
            await host.call("scene_open", {"name": level, "create": True})
            await host.call("scene_object_edit", {"action": "create", "name": "Boss"})
        yield host


async def contents(host):
    """The open level's name, and the names of each level's objects."""
    opened, found = (await host.call("scene_list"))["level"], {}
    for level in ("main", "two"):
        await host.call("scene_open", {"name": level})
        found[level] = [each["name"] for each in (await host.call("scene_query", {"limit": 500}))["results"]]
    await host.call("scene_open", {"name": opened})
    return opened, found


@contextlib.asynccontextmanager
async def in_mid_turn(host, model, *replies):
    """The block runs after the model has queried the scene, and before it gives these replies."""
    asked = len(model.requests)
    model.play([calls("scene_query"), replies[0] | {"hold": True, "after": 0}, *replies[1:]])
    async with trio.open_nursery() as nursery:
        nursery.start_soon(host.call, "chat_send", {"text": "Deal with the boss.", "wait": True})
        await until(lambda: len(model.requests) == asked + 2)
        yield
        model.release()


def last_result(model):
    return next(each for each in reversed(model.requests[-1]["messages"]) if each["role"] == "tool")["content"]


def script(body):
    return {"script": f"export async function run(ctx) {{ {body} }}"}


async def ended(host, task):
    with trio.fail_after(60):
        while not (status := await host.call("script_status", {"taskId": task["taskId"]}))["done"]:  # noqa: ASYNC110
            await trio.sleep(0.02)
    assert status["ok"], status["errorMessage"]
    return status


async def test_a_turn_keeps_its_level_and_the_person_keeps_theirs():
    with ScriptedModel() as model:
        async with two_levels("llm", model=model) as host:
            async with in_mid_turn(host, model, calls("scene_object_edit", **DESTROY), DONE):
                await host.call("scene_open", {"name": "two"})
            assert await contents(host) == ("two", {"main": [], "two": ["Boss"]})
            assert json.loads(last_result(model))["level"] == "main"
            await host.call("turn_rewind")
            assert await contents(host) == ("two", {"main": ["Boss"], "two": ["Boss"]})


@heavy
@pytest.mark.parametrize("way", ["script", "own tool", "restarted worker"])
async def test_a_turn_keeps_its_level_however_it_edits(way, tmp_path):
    (tools := tmp_path / "pie/tools").mkdir(parents=True)
    (tools / "slay.py").write_text(TOOL)
    reply, workers = {
        "script": (calls("script_run", **script(f"await ctx.edit({json.dumps(DESTROY)})")), ["script"]),
        "own tool": (calls("slay"), ["tools"]),
        "restarted worker": (calls("scene_object_edit", **DESTROY), []),
    }[way]
    with ScriptedModel() as model:
        async with two_levels("llm", *workers, project=tmp_path, model=model) as host:
            if way == "own tool":
                await host.call("project_trust", {"trusted": True})
                await host.restart("tools")
            async with in_mid_turn(host, model, reply, DONE):
                await host.call("scene_open", {"name": "two"})
                if way == "restarted worker":
                    await host.kill("scene")
            assert await contents(host) == ("two", {"main": [], "two": ["Boss"]})


@heavy
async def test_what_a_turn_plays_and_exports_is_its_own_level():
    check = script('ctx.assert((await ctx.query({name: "Hero"})).total === 1, "Another level")')
    made = [
        calls("scene_object_edit", action="create", name="Hero"),
        calls("scene_export", path="out.gltf"),
        calls("scene_prefab_save", target="Hero"),
        calls("play_start", paused=True),
        calls("playtest_run", **check),
    ]
    with ScriptedModel() as model:
        async with two_levels("llm", "script", model=model) as host:
            async with in_mid_turn(host, model, *made, DONE):
                await host.call("scene_open", {"name": "two"})
            assert "Another level" not in last_result(model) and "passed" in last_result(model).lower()
            assert (await host.call("world_info", {"world": "play"}))["level"] == "main"
            assert "Hero" in (host.project / "out.gltf").read_text()
            assert (await host.call("scene_list"))["prefabs"] == ["Hero"]


@heavy
@pytest.mark.parametrize("through_a_script", [False, True])
async def test_a_turn_goes_on_in_a_level_that_it_opens(through_a_script):
    opening = calls("scene_open", name="two")
    if through_a_script:
        opening = calls("script_run", **script('await ctx.call("scene_open", {name: "two"})'))
    edit = calls("scene_object_edit", **DESTROY) | {"hold": True, "after": 0}
    with ScriptedModel([opening, edit, DONE]) as model:
        async with two_levels("llm", "script", model=model) as host:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(host.call, "chat_send", {"text": "Go on.", "wait": True})
                await until(lambda: len(model.requests) == 2)
                await host.call("scene_open", {"name": "main"})
                model.release()
            assert await contents(host) == ("main", {"main": ["Boss"], "two": []})


@heavy
@pytest.mark.parametrize(("sent_in", "left"), [("main", "two"), ("two", "main")])
async def test_a_follow_up_is_about_the_level_in_which_it_was_sent(sent_in, left):
    with ScriptedModel() as model:
        async with two_levels("llm", model=model) as host:
            async with in_mid_turn(host, model, DONE, calls("scene_object_edit", **DESTROY), DONE):
                await host.call("scene_open", {"name": sent_in})
                await host.call("chat_follow_up", {"text": "Destroy this boss."})
                await host.call("scene_open", {"name": left})
            assert await contents(host) == (left, {sent_in: [], left: ["Boss"]})


async def test_a_background_script_keeps_its_level():
    body = """
    await ctx.edit({action: "create", name: "A"});
    while ((await ctx.call("scene_list")).level !== "two") await ctx.waitFrames(2);
    await ctx.edit({action: "create", name: "B"});
    """
    async with two_levels("script") as host:
        task = await host.call("script_start", script(body))
        await host.call("scene_open", {"name": "two"})
        status = await ended(host, task)
        assert await contents(host) == ("two", {"main": ["Boss", "A", "B"], "two": ["Boss"]})
        assert status["level"] == "main"


@heavy
async def test_a_background_script_goes_on_in_a_level_that_it_opens_and_rolls_back_in_both():
    body = """
    await ctx.edit({action: "create", name: "A"});
    await ctx.call("scene_open", {name: "two"});
    await ctx.edit({action: "create", name: "B"});
    await ctx.edit({action: "destroy", target: "Boss"});
    return await ctx.rollback();
    """
    async with two_levels("script") as host:
        status = await ended(host, await host.call("script_start", script(body)))
        assert status["result"] == {"rolledBack": 2, "failures": []}
        assert await contents(host) == ("two", {"main": ["Boss"], "two": []})


@heavy
async def test_a_tree_works_in_the_level_that_it_was_last_started_in():
    root = {"type": "action", "action": "scene.distance", "args": {"object": "Boss", "target": "Hero"}}

    async def last_action():
        """One that began after this was called."""
        seen = set()
        with trio.fail_after(60):
            while len(seen) < 3:
                status = await host.call("behavior_tree_status", {"treeId": "watch"})
                seen.add(status.get("lastActionAtUnixMs"))
                await trio.sleep(0.02)
        return status

    async with two_levels("behavior_tree") as host:
        await host.call("scene_object_edit", {"action": "create", "name": "Hero"})
        await host.call("behavior_tree_create", {"treeId": "watch", "start": True, "root": root})
        await last_action()
        await host.call("scene_open", {"name": "two"})
        assert (await last_action())["lastActionSuccess"]
        await host.call("behavior_tree_stop", {"treeId": "watch"})
        await host.call("behavior_tree_start", {"treeId": "watch"})
        await host.restart("behavior_tree")
        await host.call("scene_open", {"name": "main"})
        assert "Hero" in (await last_action())["lastError"]


async def test_a_call_can_name_its_level():
    async with two_levels() as host:
        assert (await host.call("scene_object_edit", DESTROY | {"level": "two"}))["level"] == "two"
        assert await contents(host) == ("main", {"main": ["Boss"], "two": []})
        await refused(host.call("scene_object_edit", DESTROY | {"level": "three"}), "NOT_FOUND")


@heavy
async def test_an_outside_model_must_look_at_a_newly_opened_level_before_it_edits_it():
    async with two_levels() as host:
        await as_model(host, "scene_query")
        await host.call("scene_open", {"name": "two"})
        for _ in range(2):
            assert '"main"' in await refused(as_model(host, "scene_object_edit", DESTROY), "LEVEL_CHANGED")
        await as_model(host, "scene_object_edit", {"action": "create", "name": "A", "level": "main"})
        await as_model(host, "scene_query")
        await as_model(host, "scene_object_edit", DESTROY)
        assert await contents(host) == ("two", {"main": ["Boss", "A"], "two": []})


@heavy
@pytest.mark.parametrize("reconnects", [False, True], ids=["one gateway", "the next gateway"])
async def test_what_one_outside_model_has_looked_at_does_not_count_for_another(reconnects):
    async with two_levels() as host, Client.connect(host.project, home=host.home) as other:
        first, then = peer_of(host.client), peer_of(other if reconnects else host.client)
        await first.exchange("scene_query", {}, origin="model", client="a")
        await host.call("scene_open", {"name": "two"})
        await then.exchange("scene_query", {}, origin="model", client="b")
        reply = await then.exchange("scene_object_edit", DESTROY, origin="model", client="a")
        assert await contents(host) == ("two", {"main": ["Boss"], "two": ["Boss"]})
        assert reply.error.code == "LEVEL_CHANGED"


@heavy
@pytest.mark.parametrize(
    ("change", "left"),
    [({"epoch": "next"}, 1), ({"epoch": "next", "title": "Proxy 1.0 (two)"}, 1), ({"title": "Proxy 1.0 (copy)"}, 0)],
    ids=["reverted", "another file", "saved under another name"],
)
async def test_a_turn_is_refused_once_its_engine_has_opened_another_scene(change, left):
    edit = calls("scene_object_edit", **DESTROY)
    with ScriptedModel() as model:
        async with two_levels("llm", model=model) as host, proxy_engine(host) as engine:
            async with in_mid_turn(host, model, edit, edit, DONE):
                engine.claim |= change | {"lacks": ["marker"]}
                await engine.hello()
                with trio.fail_after(60):
                    while "marker" not in (await host.call("engine_list"))["engines"][0]["lacks"]:  # noqa: ASYNC110
                        await trio.sleep(0.02)
            assert (await host.call("scene_query"))["total"] == left
            model.play([calls("scene_object_edit", action="create", name="Next"), DONE])
            await host.call("chat_send", {"text": "Go on here.", "wait": True})
            assert (await host.call("scene_query", {"name": "Next"}))["total"] == 1
