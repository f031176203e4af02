"""A game does not run on, or pass, without a part of itself."""

import contextlib
import json

import psutil
import pytest
import trio

from pie_contracts import PieError
from pie_sdk import action, serve_actions
from rig import next_event, refused, tidy_host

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
def test_a_playtest_does_not_pass_once_its_trees_have_lost_their_worker(game, how):
    game.tree(WALK)
    result = interrupted(game, lambda: getattr(game.host, how)("behavior_tree"))
    assert result["verdict"] != "passed"


def test_a_playtest_with_no_trees_is_unharmed_by_their_workers_restart(game):
    assert interrupted(game, lambda: game.host.restart("behavior_tree"))["verdict"] == "passed"


@pytest.mark.parametrize(("worker", "how", "part"), [("script", "restart", "mods"), ("behavior_tree", "kill", "trees")])
def test_play_ends_with_a_notice_when_a_part_of_it_loses_its_worker(game, worker, how, part):
    game.mod("function game_update() {}")
    game.call("play_start", {"paused": True})
    game.call("behavior_tree_create", {"root": WALK, "start": True, "world": "play"})

    events = game.portal.call(game.host.client.events)
    game.portal.call(getattr(game.host, how), worker)
    with pytest.raises(PieError, match="not running"):
        game.call("play_step")
    game.portal.call(next_event, events, "notice", lambda data: f"{part} stopped" in data["message"])


def test_health_names_the_mod_and_the_tree_that_have_failed_in_play(game):
    game.mod("function game_update() { null.x; }")
    game.tree({"type": "action", "action": "nothing"})
    game.call("play_start", {"paused": True})
    game.call("play_step", {"frames": 2})
    health = str(game.call("health"))
    game.call("play_stop")
    assert 'The mod "m" failed' in health
    assert 'The tree "t" failed' in health


def test_a_sleeping_mod_whose_engine_is_killed_is_reported(game):
    game.mod("function game_onKey() {}")
    game.call("play_start", {"paused": True})

    async def kill_engines():
        events = await game.host.client.events()
        for child in psutil.Process(await game.host.pid("script")).children():
            child.kill()
        return await next_event(events, "mod_failed")

    assert game.portal.call(kill_engines).data["error"]["code"] == "SCRIPT_CRASHED"
    game.call("worker_restart", {"name": "script"})  # The compiler's engine was killed too.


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
