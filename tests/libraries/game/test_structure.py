"""Loading levels, pausing and saved data, in a game that runs by plain calls."""

import itertools
import json

import pytest

from libraries.game.plain_host import PlainGame, compiled
from pie_contracts import PieError
from pie_contracts.world.scene import EditScene
from pie_host_game.storage import Storage
from pie_host_world.edits import apply_edits
from pie_host_world.scene import Scene

BALL = {"name": "Ball", "primitive": "sphere", "position": [0, 50, 0], "components": {"rigidBody": {}}}
WALK = {"type": "action", "action": "scene.move_to", "args": {"object": "Guard", "target": [0, 0, 50]}}


def level_of(*objects):
    scene, edits = Scene(), EditScene.model_validate({"edits": [{"action": "create"} | each for each in objects]})
    numbers = itertools.count(1000)
    scene.new_id = lambda: f"{next(numbers):012x}"
    with scene.transaction() as changes:
        apply_edits(scene, edits, changes, None, lambda: False)
    return scene


@pytest.fixture
def start(tmp_path):
    games = []

    def start(files, **options):
        for path, text in files.items():
            (file := tmp_path / "pie" / path).parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text if isinstance(text, str) else json.dumps(text))
        levels = {"cave": level_of({"name": "Gem"}, {"name": "Guard"})}
        games.append(PlainGame(tmp_path, level_of(BALL, {"name": "Guard"}), levels=levels, **options))
        return games[-1]

    yield start
    for game in games:
        game.close()


def play(game, body):
    return game.playtest(compiled(f"export async function run(ctx) {{\n{body}\n}}", "module"))


def result_of(game, body):
    outcome = play(game, body)
    assert outcome.error is None
    return outcome.result


def test_a_playtest_goes_on_in_the_level_that_a_mod_loads(start):
    shared = """let calls = 0;
    function game_init(api) { api.log("init", api.level, calls++, api.time, api.keys); }
    function game_onKey(api, key) { if (key === "n") api.loadLevel("cave"); }
    function game_dispose(api) { api.storage.set("left", api.level); }"""
    own = "function game_init(api) { api.log(api.name, api.storage.get('left')); }"
    game = start({"mods/flow.js": shared, "mods/Cave/flow.js": own, "mods/old/broken.js": "("})
    outcome = play(
        game,
        """await ctx.hold("x", 5); await ctx.press("w"); await ctx.tap("n");
        const before = ctx.level;
        await ctx.nextFrame();
        const names = (await ctx.query({})).results.map((each) => each.name);
        const events = (await ctx.events()).filter((each) => each.started).map((it) => [it.frame, it.key ?? it.level]);
        return [before, ctx.level, (await ctx.call("world_info")).level, ctx.frame, names, events];""",
    )
    events = [[1, "x"], [6, "w"], [6, "n"], [7, "cave"]]
    assert outcome.result == ["main", "cave", "cave", 7, ["Gem", "Guard"], events]
    assert outcome.logs == ["flow: init main 0 0 []", "Cave/flow: Cave/flow main", 'flow: init cave 0 0 ["n","w"]']
    assert (outcome.end_level, outcome.storage) == ("cave", {"left": "cave"})


def test_the_same_name_restarts_the_level_with_other_chance_and_a_seed_repeats_it(start):
    mod = """let ball;
    async function game_init(api) { ball = await api.find("Ball"); api.log(ball.position.y, Math.random()); }
    function game_update(api) { if (api.time >= 0.5) api.loadLevel(api.level); }"""
    first, second = (play(start({"mods/m.js": mod}), "await ctx.waitFrames(70);") for _ in range(2))
    assert [line.split()[1] for line in first.logs] == ["50"] * 3 and len(set(first.logs)) == 3
    assert (first.logs, first.state_hash) == (second.logs, second.state_hash)


def test_a_level_that_game_init_loads_is_there_at_frame_0(start):
    game = start({"mods/main/boot.js": 'async function game_init(api) { await api.loadLevel("cave"); }'})
    assert result_of(game, "return [ctx.frame, ctx.level]") == [0, "cave"]


def test_loading_in_every_game_init_fails_the_mod(start):
    game = start({"mods/m.js": 'function game_init(api) { api.loadLevel("cave"); }'})
    assert "test api.level before api.loadLevel" in game.running.frames.failure.message


def test_a_live_game_runs_no_frame_between_the_call_and_the_load(start):
    mod = """async function game_update(api) {
      api.storage.set("updates", api.storage.get("updates", 0) + 1);
      await api.loadLevel("cave");
      api.storage.set("went on", true);
    }"""
    game = start({"mods/main/m.js": mod}, now=itertools.count(step=0.001).__next__)
    game.running.resume()
    while game.running.frames.clock.frame < 5:
        game.tasks.run()
    assert (game.running.frames.level, game.running.storage.values()) == ("cave", {"updates": 1, "went on": True})


def test_trees_start_afresh_and_a_levels_own_run_only_there(start):
    mod = 'function game_onKey(api, key) { api.loadLevel(key === "c" ? "cave" : "main"); }'
    idle = {"levels": ["Main"], "root": {"type": "wait_until_stopped"}}
    game = start({"mods/m.js": mod, "trees/cave/walk.json": {"root": WALK}, "trees/idle.json": idle})
    body = """const seen = [];
    for (const key of "ccm") {
      await ctx.tap(key);
      await ctx.waitFrames(30);
      const { trees } = await ctx.call("behavior_tree_status");
      seen.push([(await ctx.inspect("Guard")).position[2], trees.map((it) => it.treeId)]);
    }
    return seen;"""
    first, again, elsewhere = result_of(game, body)
    assert [first, again] == [[pytest.approx(1.4, abs=0.1), ["walk"]]] * 2 and elsewhere == [0, ["idle"]]


def test_a_pause_stops_all_but_input_and_loses_no_frame(start):
    mod = """let updates = 0, seconds = 0;
    function game_init(api) { setTimeout(() => api.storage.set("rang", api.time), 500); }
    function game_update(api, dt) { api.storage.set("updates", [++updates, seconds += dt]); }
    async function game_onKey(api, key) {
      api.paused ? api.resume() : api.pause();
      api.storage.set("found", (await api.find("Ball")).name);
    }"""
    files = {"mods/m.js": mod, "trees/walk.json": {"playOnly": True, "root": WALK}}
    look = """const look = async () => [
      (await ctx.call("world_info", { hash: true })).stateHash, ctx.storage.get("updates"), ctx.storage.get("rang")];"""
    paused = f"""{look} await ctx.waitFrames(9); await ctx.tap("p");
    const before = JSON.stringify(await look());
    await ctx.waitFrames(100);
    ctx.assert(ctx.paused && (await ctx.call("world_info")).gamePaused && ctx.storage.get("found") === "Ball");
    ctx.assert(JSON.stringify(await look()) === before, "Something moved.");
    await ctx.tap("p"); await ctx.waitFrames(30);
    return look();"""
    unpaused = result_of(start(files), f"{look} await ctx.waitFrames(40); return look();")
    assert result_of(start(files), paused) == unpaused and unpaused[1][0] == 40 and unpaused[2] == 0.5


def test_a_game_that_is_paused_in_game_init_waits_for_a_key_and_a_failure_says_so(start):
    game = start({"mods/m.js": "function game_init(api) { api.pause(); } function game_update() { throw 1; }"})
    outcome = play(game, 'await ctx.waitFrames(30); ctx.assert((await ctx.inspect("Ball")).position[1] < 50, "Still");')
    assert outcome.error.message.startswith("Still") and "api.pause()" in outcome.warnings[-1]


def test_mods_and_the_playtest_share_one_storage_at_once(start):
    first = 'function game_onKey(api) { api.storage.set("n", api.storage.get("n") + 1); api.storage.remove("old"); }'
    second = """function game_onKey({ storage }) {
      storage.get("list").push(2);
      storage.set("seen", [storage.get("n"), storage.has("old"), storage.get("list"), storage.get("none", 7), 1e20]);
    }"""
    game = start({"mods/a.js": first, "mods/b.js": second}, storage={"old": 1, "list": [1]})
    outcome = play(game, 'ctx.storage.set("n", 4); await ctx.tap("k"); return (await ctx.storage).get("seen");')
    assert outcome.result == [5, False, [1], 7, 1e20]
    assert outcome.storage == {"list": [1], "n": 5, "seen": outcome.result} and outcome.wire()


MISTAKES = {
    "api.storage.best = 3": "Use get(key), set(key, value)",
    'api.storage.getItem("a")': "has no `getItem`",
    "api.storage.set({ a: 1 })": "not an object",
    'api.storage.set("a", NaN)': '"a" has NaN',
    'api.storage.set("a", api.find("Ball"))': "Put `await` before it",
    'api.storage.set("a", "x".repeat(1e6))': "no room",
    'api.storage.set("a", JSON.parse("[".repeat(40) + "]".repeat(40)))': "nested more than 32",
    "api.pause(2)": "until api.resume()",
    "api.paused = true": "Use api.pause()",
    "api.restart()": "api.loadLevel(api.level)",
    "api.loadLevel(2)": "takes a level's name",
    'api.loadLevel("cave", { score: 1 })': "use api.storage.set",
}


def test_each_mistake_says_what_to_do(start):
    tries = "".join(f"try {{ {code}; api.log(0); }} catch (error) {{ api.log(error); }}\n" for code in MISTAKES)
    [mod] = start({"mods/m.js": f"function game_init(api) {{ {tries} }}"}).call("mod_list").mods
    assert [wanted for wanted, said in zip(MISTAKES.values(), mod.logs, strict=True) if wanted not in said] == []


def test_in_an_engines_game_each_says_that_it_is_not_there(start):
    game = start({})
    game.running.mods.state.running = None
    uses = 'api.pause, () => api.storage.get("a"), () => api.loadLevel("cave")'
    source = f"function game_init(api) {{ for (const use of [{uses}]) try {{ use() }} catch (e) {{ api.log(e) }} }}"
    assert ["this game runs in an engine" in line for line in game.call("mod_load", source=source).logs] == [True] * 3


@pytest.mark.parametrize("texts", [{"a": "{"}, {"a": "NaN"}, {"": "1"}, {"a": "[" * 34 + "]" * 34}, {"a": "1" * 10**6}])
def test_the_storage_takes_all_of_a_write_or_none(texts):
    storage = Storage({"kept": 1})
    with pytest.raises(PieError):
        storage.write({"kept": None} | texts)
    assert storage.values() == {"kept": 1}
