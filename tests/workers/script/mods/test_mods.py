import itertools
import shutil

import pytest
import trio

from module_host import connected, in_thread
from rig import next_event, refused, tidy_host

BOX = {"action": "create", "name": "Box", "primitive": "cube", "tags": ["thing"], "components": {"data": {"n": 1}}}
LEVELS = (f"level{number}" for number in itertools.count())


class Game:
    def __init__(self, host):
        self.call = host.call

    async def load(self, source, name="m"):
        return await self.call("mod_load", {"source": source, "name": name})

    async def step(self, frames=1):
        await self.call("play_step", {"frames": frames})

    async def look(self, target):
        return await self.call("scene_object_inspect", {"target": target, "world": "play"})

    async def mods(self):
        return {mod["name"]: mod for mod in (await self.call("mod_list"))["mods"]}

    async def logs(self, name="m"):
        return (await self.mods())[name]["logs"]

    async def afresh(self, seed=1):
        return await self.call("play_start", {"paused": True, "seed": seed})


def write_mod(host, name, source):
    (host.project / "pie/mods").mkdir(parents=True, exist_ok=True)
    (host.project / "pie/mods" / name).write_text(source)


@pytest.fixture(scope="module")
def shared_host():
    with in_thread(tidy_host(workers=["scene", "script", "files"])) as running:
        yield running


@pytest.fixture
async def host(shared_host):
    """With no mods, and a new level that has a box."""
    shutil.rmtree(shared_host.project / "pie/mods", ignore_errors=True)
    async with connected(shared_host) as host:
        await host.call("scene_open", {"name": next(LEVELS), "create": True})
        await host.call("scene_object_edit", BOX | {"components": {"collider": {}}})
        yield host


@pytest.fixture
def game(host):
    return Game(host)


@pytest.fixture
async def played(host, game):
    """Five frames of the project's two mods, the first three with a key held."""
    await host.call("scene_object_edit", {"action": "update", "target": "Box", "components": BOX["components"]})
    write_mod(host, "types.d.ts", "declare const nothing: 1;")
    write_mod(
        host,
        "a.ts",
        """let box: any;
        async function game_init(api) { box = await api.find("Box"); box.scale = [2, 2, 2]; }
        function game_update(api, dt: number) { box.position.x += api.isDown("d") ? 60 * dt : 0; }
        function game_onKey(api, key) { api.log(key, api.keys, api.frame); box.setData({ n: box.data.n + 1 }); }""",
    )
    write_mod(
        host,
        "b.js",
        """let box;
        const game_init = async (api) => { [box] = await api.findAll({ tag: "thing" }); api.log(box.scale); };
        const game_update = () => { box.position.y = box.position[0] * 10; };
        const game_dispose = () => { box.rotation.y = 90; box.active = false; };""",
    )
    await game.afresh()
    await host.call("play_input", {"down": ["d"]})
    await game.step(3)
    await host.call("play_input", {"up": ["d"]})
    await game.step(2)


async def test_the_projects_mods_play_in_a_copy_in_the_order_of_their_names(host, game, played):
    assert (await game.logs("a"), await game.logs("b")) == (['d ["d"] 1'], ["[2,2,2]"])
    assert (await host.call("mod_unload", {"name": "b"}))["state"] == "unloaded"
    box = await game.look("Box")
    assert (box["position"], box["rotation"], box["components"]["data"]) == ([3, 30, 0], [0, 90, 0], {"n": 2})
    assert not box["active"]
    assert (await host.call("scene_object_inspect", {"target": "Box"}))["position"] == [0, 0, 0]


async def test_a_mod_that_was_unloaded_is_not_found(host, played):
    await host.call("mod_unload", {"name": "b"})
    assert "There are: a." in await refused(host.call("mod_unload", {"name": "b"}), "NOT_FOUND")


async def test_a_path_that_is_misspelled_or_outside_is_refused(host, played):
    assert '"a.ts"?' in await refused(host.call("mod_load", {"path": "pie/mods/aa.ts"}), "NOT_FOUND")
    await refused(host.call("mod_load", {"path": "../a.js"}), "OUTSIDE_ROOT")


async def test_a_mods_frames_are_timed_until_a_reset(host, played):
    (before,) = (await host.call("mod_perf", {"name": "a", "reset": True}))["mods"]
    assert (before["frames"], before["warmingUp"]) == (3, False)
    assert 0 < before["scriptMs"]["p50"] < before["frameMs"]["p50"]
    assert (await host.call("mod_perf", {"name": "a"}))["mods"][0]["frames"] == 0


async def test_a_mod_needs_a_running_game(host, game):
    await game.afresh()
    await host.call("play_stop")
    assert "play_start" in await refused(game.load("function game_init() {}"), "WORLD_ENDED")


START = "let box; async function game_init(api) { box = await api.find('Box'); }\n"
TIDY = "\nasync function game_dispose(api) { await api.spawn({ name: 'Left by ' + api.name }); }"
STEADY = "function game_update(api) { api.log(api.frame); }"


@pytest.mark.heavy
async def test_a_file_that_does_not_compile_is_a_notice_and_the_others_run(host, game):
    events = await host.client.events()
    write_mod(host, "broken.js", "\nfunction game_init( {")
    write_mod(host, "steady.js", STEADY)
    assert "pie/mods/broken.js, line 2" in (await game.afresh())["notices"][0]
    assert (await next_event(events, "mod_failed")).data["phase"] == "load"
    await game.step()
    assert await game.logs("steady") == ["1"]


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("name", "code", "phase", "text"),
    [
        ("nan", "function game_update() { box.position.y = 0 / 0; }", "update", 'position.y of "Box"'),
        ("key", "async function game_onKey() { await 0; null.x; }", "key", "(key, line 2)"),
        ("call", "function game_update() { box.edit({ color: 'reddish' }); }", "call", "(call, line 2)"),
        ("timer", "setTimeout(() => { throw new Error('late'); }, 20);", "timer", "late"),
        ("then", "function game_onKey(api) { api.wait(0).then(() => null.x); }", "timer", "(then, line 2)"),
        ("own", "async function f() { null.x; } function game_update() { f(); }", "call", "(own, line 2)"),
        ("out", "function game_update(api) { api.spawn({ world: 'authored' }); }", "call", "its own world"),
        ("loop", "function game_update() { for (;;) try { for (;;); } catch {} }", "update", "300 ms"),
        ("chatty", "async function game_update(api) { for (;;) await api.find('Box'); }", "update", "call after"),
    ],
)
async def test_a_mod_that_fails_is_torn_down_and_reported_and_the_others_go_on(host, game, name, code, phase, text):
    write_mod(host, "steady.js", STEADY)
    await game.afresh()
    events = await host.client.events()
    assert (await host.call("mod_perf", {"updateMs": 300}))["budgets"]["initMs"] == 30_000
    await game.load(START + code + TIDY, name)
    await host.call("play_input", {"tap": ["x"]})
    await game.step(3)
    failure = (await next_event(events, "mod_failed")).data
    assert (failure["name"], failure["phase"]) == (name, phase)
    assert text in failure["error"]["message"]
    assert (await game.mods())[name]["state"] == "failed"
    await game.look(f"Left by {name}")
    assert (await game.look("Box"))["position"] == [0, 0, 0]
    assert (await host.call("mod_perf", {"name": name}))["mods"][0]["budgetAborts"] == (name in ("loop", "chatty"))
    assert await game.logs("steady") == ["1", "2", "3"]


@pytest.mark.heavy
async def test_a_mod_whose_init_fails_is_refused_and_disposed_of(game):
    await game.afresh()
    message = await refused(game.load("function game_init(api) { return api.find('Bx'); }" + TIDY), "MOD_FAILED")
    assert 'Did you mean "Box"?' in message
    await game.look("Left by m")


@pytest.mark.heavy
async def test_a_mod_that_could_never_run_is_refused(game):
    await game.afresh()
    assert "Timers" in await refused(game.load("const game_init = (api) => api.wait(1);"), "MOD_FAILED")
    assert "game_init" in await refused(game.load("function gameInit() {}"), "MOD_FAILED")


@pytest.mark.heavy
async def test_a_mod_that_eats_memory_fails_alone(host, game):
    write_mod(host, "steady.js", STEADY)
    await game.afresh()
    await game.load("function game_update() { const all = []; for (;;) all.push(new Array(1e7).fill(1.5)); }")
    await game.step()
    assert (await game.mods())["m"]["state"] == "failed"
    assert await game.logs("steady") == ["1"]


@pytest.mark.heavy
async def test_chance_and_the_date_follow_the_seed(game):
    rolls = []
    for seed in 1, 1, 2:
        await game.afresh(seed)
        await game.load("function game_init(api) { api.log(Math.random(), Date.now()); }")
        rolls += await game.logs()
    assert rolls[0] == rolls[1] != rolls[2]


@pytest.mark.heavy
async def test_a_mod_that_only_waits_runs_in_the_frame_that_it_waits_for(host, game):
    await game.afresh()
    await game.load("""function game_init(api) {
        api.wait(0.5).then(async () => api.log((await api.find("Box")).name, api.frame, api.time));
    }
    function game_dispose(api) { api.spawn({ name: "Old" }); }""")
    await game.step(100)
    assert await game.logs() == ["Box 30 0.5"]
    assert (await host.call("mod_perf"))["mods"][0]["warmingUp"], "It ran in only one of those frames."


@pytest.mark.heavy
async def test_a_reloaded_mod_follows_the_old_ones_dispose_and_hears_of_contacts(game):
    await game.afresh()
    await game.load('function game_dispose(api) { api.spawn({ name: "Old" }); }')
    await game.load("""let ball, twin;
    async function game_init(api) {
        await api.find("Old");
        await api.spawn({ name: "Hoop", position: [0, 1.8, 0], components: { collider: { trigger: true } } });
        ball = await api.spawn({ primitive: "sphere", position: [0, 3.5, 0], components: { rigidBody: {} } });
        ball.velocity.y = -5;
        twin = await ball.duplicate({ name: "Twin", position: [9, 0, 0] });
    }
    function game_onTrigger(api, { trigger, other, started }) {
        if (started && other === ball) api.log(trigger.name, ball.velocity.y < -5);
    }
    function game_onCollision(api, { a, b, started }) {
        if (started && !twin.destroyed) api.log([a.name, b.name].sort(), Math.round(ball.position.y));
        twin.destroy();
    }""")
    await game.step(60)
    assert await game.logs() == ["Hoop true", '["Box","Sphere"] 1']
    await refused(game.look("Twin"), "NOT_FOUND")


@pytest.mark.heavy
async def test_a_mod_from_a_file_calls_as_a_model_and_frames_go_on_while_it_waits_for_a_person(host, game):
    write_mod(
        host,
        "shell.js",
        """let box;
        async function game_init(api) {
            box = await api.find("Box");
            api.call("bash", { command: "echo ran > ran.txt" }).catch((error) => api.spawn({ name: error.code }));
        }
        function game_update() { box.position.x += 1; }""",
    )
    await host.call("play_start", {"seed": 1})
    await seen(host, "NOT_CONFIRMED")
    events, attending = await host.client.events(), trio.Event()
    async with trio.open_nursery() as nursery:
        nursery.start_soon(lambda: host.call("person_attend", on_progress=lambda _: attending.set()))
        await attending.wait()
        await host.call("mod_load", {"path": "pie/mods/shell.js"})
        await next_event(events, "confirmation_requested")
        await game.load(
            """async function game_init(api) {
                const box = await api.find("Box"), from = box.position.x;
                const timer = setInterval(async () => {
                    if (box.position.x < from + 5) return;
                    clearInterval(timer);
                    await api.find("Box");
                    api.spawn({ name: "Moved" });
                }, 20);
            }"""
        )
        await seen(host, "Moved")
        nursery.cancel_scope.cancel()
    assert not (host.project / "ran.txt").exists()
    await host.call("play_stop")
    await refused(game.mods(), "WORLD_ENDED")


async def seen(host, name):
    with trio.fail_after(60):
        while not (await host.call("scene_query", {"name": name, "world": "play"}))["total"]:
            await trio.lowlevel.checkpoint()
