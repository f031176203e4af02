import contextlib
import json

import pytest
import trio

from pie_contracts.workers.trees import ActionInfo, ActionResult
from pie_host_process.tasks import background
from pie_sdk import ActionRun, Client, action, serve_actions
from pie_sdk.bus.action_lease import offering
from rig import refused, tidy_host, until, web
from workers.behavior_tree.tree_rig import FOREVER, RECORD, Trees, do, once, sequence, when

pytestmark = pytest.mark.heavy


class Game:
    """It answers `step` at once, and leaves `walk` running."""

    actions = (ActionInfo(name="step"), ActionInfo(name="walk", long=True))

    def __init__(self):
        self.batches = []

    async def perform(self, batch, starts):
        self.batches.append((batch, starts))
        return [ActionResult(id=s.id, status="running" if s.action == "walk" else "success") for s in starts]

    def abandon(self):
        pass

    def take(self):
        batches, self.batches = self.batches, []
        return [(b.frame, len(b.cancels), [f"{s.tree_id}.{s.action}" for s in starts]) for b, starts in batches]


@contextlib.asynccontextmanager
async def serving(host, actions, **where):
    async with Client.connect(host.project, home=host.home) as client, background() as nursery:
        await nursery.start(lambda task_status: serve_actions(client, actions, task_status=task_status, **where))
        yield


async def test_functions_are_actions_that_outlast_the_worker():
    seen, arrived = [], trio.Event()

    @action
    def shout(words: str, run: ActionRun):
        """Say something."""
        run.set("said", words)
        run.emit("shouted", {"by": run.tree_id})
        seen.append(run.stamp.origin)
        return {"length": len(words)}

    @action(name="shout")
    async def whisper(words: str, run: ActionRun):
        return (await run.call("health"))["ready"] and "quietly"

    @action
    def trip():
        raise ValueError("a stone")

    @action(long=True)
    async def walk():
        seen.append("walking")
        try:
            await arrived.wait()
        finally:
            seen.append("halted")

    async with tidy_host(workers=["behavior_tree"]) as host:
        trees = Trees(host)
        async with serving(host, [whisper], tree_id="shy"), serving(host, [shout, trip, walk]):
            listed = (await trees.actions())["actions"]
            assert [(each["name"], each.get("treeId")) for each in listed[:2]] == [("shout", None), ("shout", "shy")]
            assert listed[0]["inputSchema"]["required"] == ["words"]

            for name, result in (("loud", '{"length":2}'), ("shy", '"quietly"')):
                await trees.create(name, root=once(do("shout", words="hi")), start=True)
                assert (await trees.reaches(name, lambda s: s["lastAction"]))["lastActionResultJson"] == result
            assert await trees.values("loud") == {"said": "hi"}
            assert (await trees.status("loud"))["lastEventJson"] == '{"by":"loud"}'
            (host.project / "pie/trees/loud.json").write_text(json.dumps({"root": once(do("shout", words="ho"))}))
            await trees.reaches("loud", lambda s: s["lastAction"])
            assert seen == ["person", "model"]

            for leaf, error in ((do("shout", words=3), 'args.words: 3 is not of type "string"'), (do("trip"), "stone")):
                root = {"type": "selector", "children": [leaf, FOREVER]}
                made = await trees.create("loud", root=root, start=True)
                assert any(error in warning for warning in made["warnings"]) == (leaf["action"] == "shout")
                await trees.reaches("loud", lambda s, error=error: error in s["lastError"])

            seen.clear()
            root = {"type": "selector", "children": [once(do("walk"), do(RECORD)), FOREVER]}
            await trees.create("loud", root=root, start=True)
            await until(lambda: seen == ["walking"])
            await trees.pause("loud")
            await until(lambda: seen == ["walking", "halted"])
            await trees.resume("loud")
            await until(lambda: len(seen) == 3)
            for disrupt in (host.restart, host.kill):
                seen.clear()
                await disrupt("behavior_tree")
                await until(lambda: seen == ["halted", "walking"])
            arrived.set()
            await trees.reaches("loud", lambda s: s["lastAction"] == RECORD)

            arrived = trio.Event()
            await trees.create("loud", root=root, start=True)
            await until(lambda: seen[-1] == "walking")
            await trees.status()
        await trees.reaches("loud", lambda s: "The peer that registered it" in s["lastError"])

        async with web(host) as http:

            async def rpc(verb, **arguments):
                return (await http.post(f"/rpc/behavior_tree_actions_{verb}", json=arguments)).json()

            lease = (await rpc("register", actions=[{"name": "walk", "long": True}]))["result"]
            assert (await rpc("next", **lease, waitSeconds=0))["result"]["starts"] == []
            await trees.create("loud", root=root, start=True)
            [start] = (await rpc("next", **lease))["result"]["starts"]
            await rpc("next", **lease, results=[{"id": start["id"], "status": "running"}], waitSeconds=0)
            await rpc("report", **lease, results=[{"id": start["id"], "result": 7}])
            await trees.reaches("loud", lambda s: s["lastAction"] == RECORD)
            assert (await rpc("next", lease="old"))["errorCode"] == "LEASE_ENDED"


async def test_a_stepped_world_runs_its_own_trees_frame_by_frame():
    async with tidy_host(workers=["scene", "behavior_tree"]) as host:
        trees, played, game = Trees(host), Trees(host, "play"), Game()

        async def step(frames):
            await host.call("play_step", {"frames": frames})
            return game.take()

        patrol = when("alert", once(do("step")), sequence(do("step"), do("step"), do("walk")))
        for name in ("b", "a"):
            made = await trees.create(name, root=patrol, playOnly=True, start=True, blackboard={"alert": False})
        assert made["state"] == "stopped"
        assert "playOnly" in await refused(trees.start("a"), "FORBIDDEN")
        await trees.create("spare", root=FOREVER, start=True)

        async with offering(host.client, game.actions, game, world="play") as lease:
            await host.call("play_start", {"paused": True})
            health = await host.call("health")
            assert (health["playModeActive"], health["behaviorTreeActiveCount"]) == (True, 3)
            await host.call("play_step")
            walk = game.batches[-1][1][0].id
            assert game.take() == [(1, 0, [f"a.{action}", f"b.{action}"]) for action in ("step", "step", "walk")]

            assert await step(600) == []
            assert (await played.status("a"))["tickCount"] == 1, "Waiting trees are given no frames."

            await lease.report([ActionResult(id=walk, status="running", blackboard_updates={"far": 2})])
            await played.set_blackboard("b", entries={"alert": True})
            assert game.take() == []
            assert await step(5) == [(602, 1, ["b.step"])]
            await lease.report([ActionResult(id=walk)])
            assert [frame for frame, _, _ in await step(4)] == [607] * 3
            assert await played.values("a") == {"alert": False, "far": 2}
            assert await trees.values("b") == {"alert": False}

            await played.create("late", root=once({"type": "wait", "seconds": 1, "randomVariation": 0}, do("step")))
            await step(90)
            await played.start("late")
            assert await step(100) == [(760, 0, ["late.step"])]
            await played.create("long", root=once(*[do("step")] * 20), start=True)
            assert [frame for frame, _, _ in await step(3)] == [801] * 16 + [802] * 4
            assert not (host.project / "pie/trees/late.json").exists()

            async def dice(seed):
                await host.call("play_start", {"paused": True, "seed": seed})
                return [frame for frame, _, starts in await step(120) if "dice.step" in starts]

            roll = sequence({"type": "wait", "seconds": 0.2, "randomVariation": 0.3}, do("step"))
            await trees.create("dice", root=roll, startWithGame=True)
            assert await dice(1) == await dice(1) != await dice(2)
            assert (await played.status("late"))["found"] is False

            await host.kill("behavior_tree")
            await host.call("play_step")
            await host.call("play_stop")
            game.take()
            await host.call("play_start")
            await until(lambda: any("a.walk" in starts for _, _, starts in game.take()))
            await host.call("play_stop")
            await until(lambda: any(cancels == 2 for _, cancels, _ in game.take()))
        await refused(played.status(), "WORLD_ENDED")
        health = await host.call("health")
        assert (health["playModeActive"], health["behaviorTreeActiveCount"]) == (False, 1)

        (host.project / "pie/trees/dice.json").write_text("{")
        assert "pie/trees/dice.json is not valid JSON" in (await host.call("play_start"))["notices"][0]
