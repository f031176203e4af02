import base64
import contextlib
import shutil
from functools import partial

import pytest
import trio

from module_host import connected, in_thread
from pie_sdk.testing import ScriptedModel
from rig import next_event, refused, tidy_host

pytestmark = pytest.mark.heavy

LEVEL = [
    {
        "name": "Floor",
        "primitive": "cube",
        "position": [0, -0.5, 0],
        "scale": [40, 1, 40],
        "components": {"collider": {}},
    },
    {"name": "Hero", "position": [0, 1.01, 0], "components": {"characterController": {"keys": True, "speed": 6}}},
    {"name": "Goal", "position": [3, 1, 0], "components": {"collider": {"trigger": True}}},
]


async def play(host, body, **options):
    return await host.call("playtest_run", {"script": f"export async function run(ctx) {{\n{body}\n}}"} | options)


@contextlib.asynccontextmanager
async def host_with_level():
    async with tidy_host(workers=["scene", "script"]) as host:
        await host.call("scene_object_edit", {"edits": [{"action": "create"} | each for each in LEVEL]})
        yield host


async def level_hash(host):
    return (await host.call("world_info", {"hash": True}))["stateHash"]


@pytest.fixture(scope="module")
def shared_host():
    with in_thread(host_with_level()) as running:
        yield running


@pytest.fixture
async def host(shared_host):
    """With no mods. No playtest may change its level."""
    shutil.rmtree(shared_host.project / "pie/mods", ignore_errors=True)
    async with connected(shared_host) as host:
        before = await level_hash(host)
        yield host
        assert await level_hash(host) == before


def write_mod(host, source):
    (host.project / "pie/mods").mkdir(exist_ok=True)
    (host.project / "pie/mods/fickle.js").write_text(source)


async def test_a_playtest_plays_a_copy_and_pictures_do_not_change_it(host):
    walk = """await ctx.hold("d", ctx.args.frames);
        await ctx.tap("e");
        await ctx.waitFrames(5);
        const [entered] = await ctx.events({ type: "trigger", object: "Goal" });
        const keys = (await ctx.events({ type: "key" })).map((each) => `${each.frame} ${each.key} ${each.started}`);
        ctx.log("walked");
        return { x: (await ctx.inspect("Hero")).position[0], by: entered.b.name, keys };"""
    results = []

    async def run(**options):
        results.append(await play(host, walk, args={"frames": 30}, **options))

    async with trio.open_nursery() as nursery:
        nursery.start_soon(run)
        nursery.start_soon(partial(run, screenshots=[0, 20, 999]))
    plain, pictured = sorted(results, key=lambda each: len(each["screenshots"]))
    assert (plain["verdict"], plain["frames"], plain["logs"]) == ("passed", 36, ["walked"])
    keys = ["1 d true", "31 d false", "31 e true", "32 e false"]
    assert plain["result"] == {"x": pytest.approx(3, abs=0.05), "by": "Hero", "keys": keys}
    assert plain["stateHash"] == pictured["stateHash"] != await level_hash(host)
    assert [shot["frame"] for shot in pictured["screenshots"]] == [0, 20]
    assert all(base64.b64decode(block["data"]).startswith(b"\x89PNG") for block in pictured["content"][1:])
    assert "999" in pictured["warnings"][0]


async def test_a_playtest_ends_as_the_same_keys_do_by_hand(host):
    await host.call("play_start", {"paused": True})
    await host.call("play_input", {"down": ["d"]})
    await host.call("play_step", {"frames": 12})
    by_hand = await host.call("world_info", {"world": "play", "hash": True})
    assert (await play(host, 'await ctx.press("d"); await ctx.waitFrames(12);'))["stateHash"] == by_hand["stateHash"]
    await host.call("play_stop")


@pytest.mark.parametrize(
    ("body", "code", "frame", "line", "text"),
    [
        ('await ctx.waitFrames(7);\nctx.assert(1 > 2, "Too few.");', "ASSERTION_FAILED", 7, 3, "Too few."),
        (
            "await ctx.waitUntil(() => ({ at: ctx.frame }), ({ at }) => at < 0, { frames: 9, every: 4 });",
            *("ASSERTION_FAILED", 9, 2, 'at < 0. The last value: {"at":9}'),
        ),
        ("ctx.waitUntil(() => false);", "ASSERTION_FAILED", 0, 2, "not awaited"),
        ('ctx.assert(ctx.inspect("Hero"));', "SCRIPT_ERROR", 0, 2, "a promise"),
        ('await ctx.hold("spcae", 1);', "INVALID_ARGUMENTS", 0, 2, 'Did you mean "space"?'),
        ('await ctx.edit({ action: "create", world: "authored" });', "FORBIDDEN", 0, 2, "its own world"),
        ("await ctx.waitFrames(51);", "MAX_FRAMES", 50, None, "maxFrames"),
        ('(async () => ctx.assert(0, "Lost"))(); await ctx.nextFrame();', "ASSERTION_FAILED", 0, 2, "Lost"),
        ('await ctx.events({ object: "Gaol" });', "NOT_FOUND", 0, 2, 'Did you mean "Goal"?'),
        ('await ctx.call("play_step");', "FORBIDDEN", 0, 2, "ctx.waitFrames"),
        ('await ctx.call("scene_open", { name: "b", create: true });', "FORBIDDEN", 0, 2, "leave nothing behind"),
        ('await ctx.call("script_run", { world: "authored", script: "0" });', "FORBIDDEN", 0, 2, "its own world"),
        ("let let;", "SCRIPT_ERROR", 0, 2, ""),
    ],
)
async def test_a_failure_says_its_code_frame_and_line(host, body, code, frame, line, text):
    result = await play(host, body, maxFrames=50)
    failure = result["failure"]
    assert (failure["code"], failure["frame"], failure.get("line")) == (code, frame, line), failure
    assert (result["verdict"], result["isError"]) == ("failed", True)
    assert text in failure["message"]


async def test_a_failure_shows_its_contacts_events_and_a_filmstrip_and_can_leave_its_world(host):
    body = """await ctx.edit({ action: "create", name: "Wall", position: [-3, 1, 0], components: { collider: {} } });
        await ctx.hold("a", 40);
        ctx.assert(false, "Stuck");"""
    result = await play(host, body, pauseAt="failure")
    assert result["verdict"] == "failed"
    assert '"Wall" (solid but not drawn' in result["contacts"][0]
    assert result["lastEvents"][0] == 'frame 1: key "a" down'
    assert result["lastEvents"][-1].endswith('"Hero" and "Wall" collide')
    assert result["filmstrip"]["frames"] == [0, 15, 30]
    assert [block["type"] for block in result["content"]] == ["text", "image", "image"]
    info = await host.call("world_info", {"world": result["world"], "hash": True})
    assert (info["frame"], info["stateHash"]) == (40, result["stateHash"])
    await host.call("play_stop")
    await refused(host.call("world_info", {"world": result["world"]}), "WORLD_ENDED")


async def test_a_paused_playtest_has_not_passed_and_its_world_goes_on_until_the_next_one(host):
    write_mod(host, "function game_update(api) { if (api.frame === 12) api.log('Still here'); }")
    body = 'await ctx.hold("d", 50); ctx.assert(true);'
    first, second = await play(host, body, pauseAt=0), await play(host, body, pauseAt=10)
    assert [(each["verdict"], each["frames"]) for each in (first, second)] == [("paused", 0), ("paused", 10)]
    await refused(host.call("world_info", {"world": first["world"]}), "WORLD_ENDED")
    where = {"world": second["world"]}
    assert second["world"] in second["content"][0]["text"]
    assert (await host.call("scene_object_inspect", {"target": "Hero"} | where))["position"][0] == pytest.approx(1)
    assert (await host.call("play_step", {"frames": 2} | where))["frame"] == 12
    assert (await host.call("mod_list", where))["mods"][0]["logs"] == ["Still here"]
    await host.call("play_stop", where)
    passed = await play(host, body, pauseAt="failure")
    assert (passed["verdict"], passed.keys() & {"world", "filmstrip", "lastEvents"}) == ("passed", set())


async def test_a_mod_that_throws_fails_the_playtest_at_its_frame(host):
    write_mod(host, "function game_update(api) {\n  if (api.frame === 13) api.log('Now'), api.nothing();\n}")
    result = await play(host, "await ctx.waitFrames(1000);")
    place = {"code": "MOD_FAILED", "frame": 13, "file": "pie/mods/fickle.js", "line": 2}
    assert result["failure"].items() >= place.items()
    assert (result["logs"], result["screenshots"][0]["ofFailure"]) == (["fickle: Now"], True)


async def test_a_mod_that_cannot_start_fails_the_playtest(host):
    write_mod(host, "function game_init() { throw new Error('No start'); }")
    assert "No start" in (await play(host, ""))["failure"]["message"]


ENDLESS = "for (;;) await ctx.waitFrames(100);"


async def test_a_cancelled_playtest_ends_its_world(host):
    write_mod(host, "function game_update() {}")
    events = await host.client.events()
    async with trio.open_nursery() as nursery:
        nursery.start_soon(partial(play, host, ENDLESS, maxFrames=216_000))
        await next_event(events, "world_started")
        nursery.cancel_scope.cancel()
    await next_event(events, "world_ended")


async def test_a_playtest_whose_scene_worker_dies_has_no_verdict(host):
    write_mod(host, "function game_update() {}")
    events = await host.client.events()
    async with trio.open_nursery() as nursery:
        running = "await ctx.nextFrame(); await ctx.call('mod_load', { source: 'const game_init = () => {};' });"
        nursery.start_soon(refused, play(host, running + ENDLESS, maxFrames=216_000), "WORLD_ENDED")
        world = (await next_event(events, "world_started")).data["world"]
        while (await host.call("world_info", {"world": world}))["frame"] < 5:
            await trio.lowlevel.checkpoint()
        await host.kill("scene")


async def test_a_playtest_needs_a_level_and_a_script(host):
    await refused(play(host, "", level="nowhere"), "NOT_FOUND")
    await refused(host.call("playtest_run", {"path": "pie/playtests/none.js"}), "NOT_FOUND")
    await refused(host.call("playtest_run"), "INVALID_ARGUMENTS")


async def test_a_model_sees_the_failure_and_its_turn_has_nothing_to_rewind():
    script = 'export async function run(ctx) { await ctx.edit({ action: "create" }); ctx.assert(false, "No luck."); }'
    steps = [{"tool_calls": [{"name": "playtest_run", "arguments": {"script": script}}]}, {"text": "It failed."}]
    with ScriptedModel(steps) as model:
        async with tidy_host(workers=["scene", "script", "llm"], model=model) as host:
            turn = await host.call("chat_send", {"text": "Test it", "wait": True})
            messages = (await host.call("chat_get_messages"))["messages"]
            (result,) = [message for message in messages if message["role"] == "toolResult"]
            assert [block["type"] for block in result["content"]] == ["text", "image"]
            assert result["isError"]
            assert "No luck. (playtest, line 1)" in result["content"][0]["text"]
            diff = await host.call("turn_diff", {"clientTurnId": turn["clientTurnId"]})
            assert not (diff.get("changes") or diff.get("notUndoable"))
