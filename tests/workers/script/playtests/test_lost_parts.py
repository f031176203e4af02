"""A game outlasts the other workers, and does not run on, or pass, without a part of itself."""

import contextlib
import json

import pytest
import trio

from pie_contracts import PieError
from pie_sdk import action, serve_actions
from rig import next_event, refused, tidy_host, until

pytestmark = pytest.mark.heavy

WALK = {"type": "action", "action": "scene.move_to", "args": {"object": "Enemy", "target": [9, 0, 9]}}
GATED = 'await ctx.waitUntil(() => ctx.query({ name: "Go" }), (page) => page.total > 0, { frames: 200000 });'


async def play_through(game, interruption, then):
    """The result or the error of a playtest that goes on only once the interruption is over."""
    host, outcome = game.host, {}

    async def play():
        try:
            outcome.update(await host.call("playtest_run", game.request(GATED + then)))
        except PieError as error:
            outcome.update(verdict="error", summary=error.message)

    events = await host.client.events()
    async with trio.open_nursery() as nursery:
        nursery.start_soon(play)
        world = (await next_event(events, "world_started")).data["world"]
        while (await host.call("world_info", {"world": world}))["frame"] < 2:  # noqa: ASYNC110
            await trio.sleep(0.02)
        await interruption()
        with contextlib.suppress(PieError):  # The copy may have ended.
            await host.call("scene_object_edit", {"action": "create", "name": "Go", "world": world})
    return outcome


def interrupted(game, interruption, then="await ctx.waitFrames(3);"):
    return game.portal.call(play_through, game, interruption, then)


@pytest.mark.parametrize("how", ["restart", "kill"])
def test_a_playtests_trees_walk_on_without_their_worker(game, how):
    game.tree(WALK)
    there = 'await ctx.waitUntil(() => ctx.inspect("Enemy"), ({ position }) => position[0] > 8.5);'
    result = interrupted(game, lambda: getattr(game.host, how)("behavior_tree"), there)
    assert result["verdict"] == "passed", result["summary"]


@pytest.mark.parametrize(("worker", "how"), [("script", "restart"), ("script", "kill"), ("behavior_tree", "kill")])
def test_play_gives_the_same_game_whichever_other_worker_goes(game, worker, how):
    game.mod(
        "let box; const game_init = async (api) => (box = await api.find('Box')), game_update = () => box.position.y++;"
    )
    game.tree(WALK)

    def hash_after(interruption):
        game.call("play_start", {"paused": True, "seed": 1})
        game.call("play_step", {"frames": 30})
        interruption()
        game.call("play_step", {"frames": 30})
        return game.call("world_info", {"world": "play", "hash": True})["stateHash"]

    assert hash_after(lambda: game.portal.call(getattr(game.host, how), worker)) == hash_after(lambda: None)
    assert game.call("scene_object_inspect", {"target": "Box", "world": "play"})["position"][1] == 60.5
    game.call("play_stop")


def test_a_programs_instant_actions_each_run_once_through_a_restart_of_their_leases_worker(game):
    runs = []

    @action
    def count():
        runs.append(1)

    async def play():
        async with trio.open_nursery() as program:
            await program.start(serve_actions, game.host.client, [count])
            ending = 'return (await ctx.call("behavior_tree_status", { treeId: "t" })).actionCount;'
            outcome = await play_through(
                game, lambda: game.host.restart("behavior_tree"), f"await ctx.nextFrame();{ending}"
            )
            program.cancel_scope.cancel()
        return outcome

    game.tree({"type": "action", "action": "count"})
    result = game.portal.call(play)
    assert (result["verdict"], result.get("result")) == ("passed", len(runs)), result["summary"]


@pytest.mark.parametrize("how", ["restart", "kill"])
def test_a_programs_long_action_begins_again_when_its_leases_worker_is_back(game, how):
    begun = []

    @action(long=True)
    async def rest():
        begun.append(1)
        await trio.sleep_forever()

    async def interrupt():
        await until(lambda: begun)
        await getattr(game.host, how)("behavior_tree")
        await until(lambda: len(begun) == 2)

    async def play():
        async with trio.open_nursery() as program:
            await program.start(serve_actions, game.host.client, [rest])
            await game.host.call("play_start")
            await interrupt()
            status = await game.host.call("behavior_tree_status", {"treeId": "t", "world": "play"})
            await game.host.call("play_stop")
            program.cancel_scope.cancel()
        return status

    game.tree({"type": "action", "action": "rest"})
    status = game.portal.call(play)
    assert (status["runningActions"], status["lastError"]) == (["rest"], "")


def test_health_names_the_mod_and_the_tree_that_have_failed_in_play(game):
    game.mod("function game_update() { null.x; }")
    game.tree({"type": "action", "action": "nothing"})
    game.call("play_start", {"paused": True})
    game.call("play_step", {"frames": 2})
    health = str(game.call("health"))
    game.call("play_stop")
    assert 'The mod "m" failed' in health
    assert 'The tree "t" failed' in health


def test_a_playtest_fails_when_the_program_that_runs_its_action_leaves(game):
    @action(long=True)
    async def rest():
        await trio.sleep_forever()

    async def play_until_it_leaves():
        async with trio.open_nursery() as program:
            await program.start(serve_actions, game.host.client, [rest])

            async def leave():
                program.cancel_scope.cancel()

            with trio.CancelScope(shield=True):
                outcome = await play_through(game, leave, "await ctx.waitFrames(200_000);")
        return outcome

    game.tree({"type": "action", "action": "rest"})
    assert "has left" in game.portal.call(play_until_it_leaves)["summary"]


def test_files_that_are_deleted_in_mid_run_leave_the_game_whole_and_its_verdict_marked(game):
    async def delete():
        for path in "pie/mods/m.js", "pie/trees/t.json":
            (game.project / path).unlink()
        await game.host.call("behavior_tree_status")

    game.mod("function game_update() {}")
    game.tree(WALK)
    parts = (
        'return [(await ctx.call("mod_list")).mods[0].state, (await ctx.call("behavior_tree_status")).trees[0].state];'
    )
    result = interrupted(game, delete, parts)
    assert result["result"] == ["running", "running"]
    assert any("changed meanwhile" in warning for warning in result["warnings"])


async def test_a_project_with_trees_gets_no_verdict_from_a_host_without_their_worker(tmp_path):
    (tmp_path / "pie/trees").mkdir(parents=True)
    (tmp_path / "pie/trees/t.json").write_text(json.dumps({"playOnly": True, "root": WALK}))
    async with tidy_host(tmp_path, workers=["scene", "script"]) as host:
        playtest = host.call("playtest_run", {"script": "export const run = () => {};"})
        assert "behavior_tree" in await refused(playtest, "WORKER_UNAVAILABLE")
