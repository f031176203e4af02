"""Trees with the actions of the scene, of mods and of extensions."""

import itertools
import json
import re
from pathlib import Path

import pytest
import trio

from module_host import connected, in_thread
from pie_host_game.actions.catalog import ACTIONS
from pie_host_game.trees.definition import Definition, TreeDocument
from rig import piehost, refused, tidy_host

CLONE = Path(__file__).parents[2]
SKILL = CLONE / "skills/pie-host-behavior-tree"
LEVEL = [
    {"name": "Floor", "primitive": "plane", "scale": [40, 1, 40], "components": {"collider": {}}},
    {"name": "Gate", "primitive": "cube", "position": [0, 0.5, 6], "components": {"collider": {}}},
    {"name": "Guard", "position": [0, 1.01, 3], "components": {"characterController": {}}},
    {"name": "Player", "position": [0, 1.01, 9], "components": {"characterController": {}}},
]
LEVELS = (f"level{number}" for number in itertools.count())
AIM = {"object": "Guard", "target": "Player"}
EXTENSION = """export default function (api) {
  let aborted = 0;
  api.registerAction({ name: "x.count", execute: async () => [(await api.callHost("world_info")).world, aborted] });
  api.registerAction({ name: "x.count", treeId: "own", execute: (_, { treeId }) => treeId });
  api.registerAction({
    name: "x.wait", long: true, execute: (_, { signal }) => new Promise(() => (signal.onabort = () => aborted++)),
  });
  api.registerAction({ name: "x.nap", long: true, execute: () => new Promise((done) => setTimeout(done, 1, 7)) });
}"""


def blocks(path, language):
    return re.findall(rf"```{language}\n(.*?)```", path.read_text(), re.DOTALL)


def skill_specs():
    return [json.loads(block) for block in blocks(SKILL / "SKILL.md", "json")]


def act(action, **args):
    return {"type": "action", "action": action, "args": args, "resultKey": "result"}


class Trees:
    def __init__(self, host):
        self.call = host.call

    async def build(self):
        await self.call("scene_object_edit", {"edits": [{"action": "create"} | each for each in LEVEL]})

    async def once(self, leaf, frames=2, tree_id="t", world="play"):
        """A tree that runs the leaf, and then waits."""
        kept = {"type": "observer", "resultKey": "ok", "child": leaf}
        root = {"type": "sequence", "children": [{"type": "succeeder", "child": kept}, {"type": "wait_until_stopped"}]}
        await self.call("behavior_tree_create", {"treeId": tree_id, "root": root, "start": True, "world": world})
        return await self.after(frames, tree_id, world)

    async def after(self, frames, tree_id="t", world="play"):
        """The blackboard, with the last error."""
        if frames:
            await self.call("play_step", {"frames": frames})
        status = await self.call("behavior_tree_status", {"treeId": tree_id, "world": world})
        board = {entry["key"]: value_of(entry) for entry in status["blackboard"]}
        return board | ({"error": status["lastError"]} if status["lastError"] else {})

    async def ended(self, leaf, world):
        """For what ends by the wall clock, which no event tells of."""
        board = await self.once(leaf, 0, world=world)
        with trio.fail_after(60):
            while "ok" not in board:
                board = await self.after(int(world == "play"), world=world)
        return board

    async def where(self, name):
        return (await self.call("scene_object_inspect", {"target": name, "world": "play"}))["position"]


def value_of(entry):
    if entry["type"] == "json":
        return json.loads(entry["jsonValue"])
    return entry[entry["type"].replace("float", "number") + "Value"]


def test_the_skills_trees_and_the_guards_are_valid_and_fit_the_scenes_actions():
    import jsonschema_rs

    schemas = {action.name: action.input_schema for action in ACTIONS}
    roots = [spec["root"] for spec in skill_specs()]
    roots += [json.loads((CLONE / "examples/game/pie/trees/guard.json").read_text())["root"]]
    assert len(roots) == 3
    for root in roots:
        for use in Definition.of(TreeDocument(root=root)).spec.actions:
            assert use.action in schemas
            assert use.arguments is None or jsonschema_rs.is_valid(schemas[use.action], use.arguments)


@pytest.mark.heavy
async def test_the_skill_passes_the_lint(tmp_path):
    done = await piehost(tmp_path / "home", "skill-lint", SKILL)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture(scope="module")
def shared_host():
    with in_thread(tidy_host(workers=["scene", "script", "extensions", "behavior_tree"])) as running:
        yield running


@pytest.fixture
async def host(shared_host):
    """With a new level and no saved trees, once the scene has registered its actions."""
    async with connected(shared_host) as host:
        await host.call("scene_open", {"name": next(LEVELS), "create": True})
        await Trees(host).build()
        with trio.fail_after(60):
            while (await host.call("behavior_tree_create", skill_specs()[0])).get("warnings"):
                pass  # The scene registers its actions just after it starts.
        for tree in (await host.call("behavior_tree_status"))["trees"]:
            await host.call("behavior_tree_destroy", {"treeId": tree["treeId"]})
        yield host


@pytest.fixture
def trees(host):
    return Trees(host)


@pytest.fixture
async def game(host):
    await host.call("play_start", {"paused": True})


@pytest.fixture
async def gate_mod(host, game):
    await host.call("mod_load", {"name": "gate", "source": blocks(CLONE / "docs/guides/tree-actions.md", "js")[0]})


@pytest.fixture
async def extension(host):
    (file := host.project / "pie/extensions/x.js").parent.mkdir(parents=True, exist_ok=True)
    file.write_text(EXTENSION)
    await host.call("project_trust", {"trusted": True})
    await host.call("extensions_reload")
    await host.call("play_start", {"paused": True})
    return file


def load(host, *actions):
    body = "".join(f"api.registerAction({{ {action} }});" for action in actions)
    return host.call("mod_load", {"name": "m", "source": f"function game_init(api) {{ {body} }}"})


@pytest.mark.heavy
async def test_the_skills_simulation_reaches_every_branch(host):
    assert not (await host.call("behavior_tree_simulate", skill_specs()[1])).get("neverReached")


@pytest.mark.heavy
async def test_sensors_work_in_the_saved_level(trees):
    assert (await trees.ended(act("scene.distance", **AIM), "authored"))["result"]["distance"] == 6
    assert (await trees.ended(act("scene.can_see", object="Guard", target="Gate"), "authored"))["ok"]
    assert await trees.ended(act("scene.can_see", object="Guard", target=[0, 0.2, 9]), "authored") == {"ok": False}


@pytest.mark.heavy
async def test_moving_is_refused_in_the_saved_level(trees):
    assert "only in a running game" in (await trees.ended(act("scene.move_to", **AIM), "authored"))["error"]


@pytest.mark.heavy
async def test_the_scene_offers_its_actions_again_after_a_restart(host, trees):
    await host.kill("scene")
    await host.call("play_start", {"paused": True})
    assert 'Did you mean "Guard"?' in (await trees.once(act("scene.move_to", **AIM | {"object": "Gard"})))["error"]
    assert await trees.once(act("scene.move_to", **AIM), 10) == {}


@pytest.mark.heavy
async def test_a_game_keeps_the_scenes_actions_without_the_tree_worker(host, trees, game):
    await host.kill("behavior_tree")
    assert await trees.once(act("scene.move_to", **AIM), 150) == {"ok": True}


@pytest.mark.heavy
async def test_the_skills_guard_chases_the_player(host, trees):
    await host.call("behavior_tree_create", skill_specs()[0])
    await host.call("play_start", {"paused": True})
    assert await trees.after(150, "guard") == {"lastSeen": pytest.approx([0, 1.01, 9], abs=0.01)}
    assert (await trees.where("Guard"))[2] > 7.5


@pytest.mark.heavy
async def test_an_action_ends_in_a_game_that_runs_live(host, trees):
    await host.call("play_start")
    assert await trees.ended(act("scene.look_at", object="Player", target=[9, 0, 9]), "play") == {"ok": True}


@pytest.mark.heavy
async def test_a_mods_sensor_that_returns_false_fails(trees, gate_mod):
    assert await trees.once(act("gate.is_open")) == {"ok": False, "result": False}


@pytest.mark.heavy
async def test_a_mods_action_is_checked_against_its_parameters(trees, gate_mod):
    assert "to" in (await trees.once(act("gate.raise")))["error"]


@pytest.mark.heavy
async def test_a_mods_long_action_runs_over_frames_and_can_be_cancelled(trees, gate_mod):
    assert await trees.once(act("gate.raise", to=1), 13) == {}
    assert await trees.after(1) == {"ok": True, "raised": True}
    await trees.once(act("gate.raise", to=9))
    await trees.once(act("gate.is_open"), 30)
    assert await trees.where("Gate") == [0, 1.25, 6], "It was cancelled."


@pytest.mark.heavy
async def test_unloading_a_mod_fails_and_withdraws_its_actions(host, trees, gate_mod):
    await trees.once(act("gate.raise", to=9))
    await host.call("mod_unload", {"name": "gate"})
    assert (await trees.after(2))["ok"] is False
    assert "gate.is_open" in (await trees.once(act("gate.is_open")))["error"]


@pytest.mark.heavy
async def test_a_mods_action_for_one_tree_wins_there(host, trees, game):
    await load(
        host,
        'name: "m.ask", execute: async () => (await api.find("Gate")).name',
        'name: "m.ask", treeId: "own", execute: () => "mine"',
    )
    assert (await trees.once(act("m.ask"), 1))["result"] == "Gate"
    assert (await trees.once(act("m.ask"), tree_id="own"))["result"] == "mine"


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("execute", "said"),
    [("execute: () => api.wait(1)", "`long: true`"), ('execute() { throw new Error("No."); }', "No.")],
)
async def test_a_mods_mistaken_action_fails_with_the_reason(host, trees, game, execute, said):
    await load(host, f'name: "m.act", {execute}')
    assert said in (await trees.once(act("m.act")))["error"]


@pytest.mark.heavy
async def test_a_mods_action_that_spins_fails(host, trees, game):
    await load(host, 'name: "m.spin", execute() { for (;;); }')
    await host.call("mod_perf", {"updateMs": 200})
    assert (await trees.once(act("m.spin")))["ok"] is False


@pytest.mark.heavy
async def test_a_wrongly_declared_action_fails_its_mod(host, game):
    wrong = load(host, 'name: "m.bad", parameters: { type: 7 }, execute() {}')
    assert "m.bad is declared wrongly" in await refused(wrong, "MOD_FAILED")


@pytest.mark.heavy
async def test_an_extensions_action_for_one_tree_wins_there(trees, extension):
    assert (await trees.once(act("x.count"), tree_id="own"))["result"] == "own"


@pytest.mark.heavy
async def test_an_extensions_long_actions_end_or_are_aborted(trees, extension):
    assert await trees.once(act("x.wait")) == {}
    assert (await trees.ended(act("x.nap"), "play"))["result"] == 7
    assert (await trees.once(act("x.count"), 1))["result"] == ["play", 1]


@pytest.mark.heavy
async def test_reloading_an_extension_fails_and_withdraws_its_old_actions(host, trees, extension):
    await trees.once(act("x.wait"))
    extension.write_text("export default () => {};")
    await host.call("extensions_reload")
    assert (await trees.after(2))["ok"] is False
    assert (await trees.once(act("x.count")))["ok"] is False
