import json

import pytest
import trio

from module_host import connected, in_thread
from pie_contracts import Facts
from pie_sdk import Client
from pie_sdk.testing import ScriptedModel
from rig import next_event, refused, tidy_host, web
from workers.behavior_tree.tree_rig import FOREVER, RECORD, Trees, do, once, when

PIES_FIELDS = """treeId name found isActive state rootState actionCount tickCount actionRatePerSecond lastAction
lastActionSuccess lastActionResultJson lastActionAtUnixMs lastBlackboardWriteAtUnixMs lastSkippedAction
skippedActionCount lastEventType lastEventJson eventCount lastError isExecutingAction lastTickSource blackboard logs"""


@pytest.fixture(scope="module")
def shared_host():
    with in_thread(tidy_host(workers=["behavior_tree"])) as running:
        yield running


@pytest.fixture
async def host(shared_host):
    """With no scene worker, and no trees."""
    async with connected(shared_host) as host:
        for tree in (await Trees(host).status())["trees"]:
            await Trees(host).destroy(tree["treeId"])
        yield host


@pytest.fixture
def trees(host):
    return Trees(host)


async def make_squad(trees):
    for name in ("a", "b"):
        root = when("alarm", once(do(RECORD)))
        await trees.create(name, root=root, sharedBlackboard="squad", sharedEntries={"alarm": False}, start=True)


async def test_a_tree_in_pies_form_runs_and_has_pies_status(trees):
    leaf = {"type": "action", "action": RECORD, "argsJson": '{"say": "hi"}'}
    entries = [{"key": "alert", "type": "bool", "boolValue": False}]
    made = await trees.create(name="guard", root=when("alert", once(leaf)), blackboard=entries)
    assert set(PIES_FIELDS.split()) <= made.keys()
    assert (made["treeId"], made["isActive"], made["warnings"]) == ("guard", False, [])
    for _ in range(2):
        assert (await trees.start("guard"))["state"] == "running"

    await trees.set_blackboard("guard", entries=[{"key": "alert", "type": "bool", "boolValue": True}])
    status = await trees.status("guard")
    assert (status["actionCount"], status["lastTickSource"]) == (1, "set_blackboard")
    assert json.loads(status["lastActionResultJson"]) == {"say": "hi"}
    assert status["logs"] == [f'{RECORD} {{"say":"hi"}}']
    assert status["activePath"][-1] == "wait_until_stopped"
    assert await trees.values("guard") == {"alert": True, "lastDebugAction": RECORD}


async def test_a_refused_request_leaves_a_running_tree_alone(trees):
    await trees.create("guard", root=once(do(RECORD)), start=True)
    wrong = await refused(trees.create("guard", root={"type": "selecter"}), "INVALID_ARGUMENTS")
    assert 'root.type: Unknown node type "selecter". Did you mean "selector"?' in wrong
    await refused(trees.create("guard", root=FOREVER, replaceExisting=False), "NAME_TAKEN")
    await refused(trees.create("GUARD", root=FOREVER), "NAME_TAKEN")
    assert 'Did you mean "guard"?' in await refused(trees.start("gaurd"), "NOT_FOUND")
    assert (await trees.status("nobody"))["found"] is False
    await refused(trees.status(world="play"), "WORLD_ENDED")
    assert (await trees.status("guard"))["actionCount"] == 1


async def test_an_unknown_action_is_a_warning_and_then_an_error(trees):
    timed = await trees.create(root=once({"type": "wait", "seconds": 0.05}, do("fly")), start=True)
    assert 'root.children[1]: No action "fly"' in timed["warnings"][0]
    await trees.reaches(timed["treeId"], lambda status: 'No action "fly"' in status["lastError"])
    await trees.destroy(timed["treeId"])


async def test_a_write_to_a_shared_key_reaches_the_other_trees(trees):
    await make_squad(trees)
    await trees.set_blackboard("a", entries={"alarm": True})
    assert (await trees.status("b"))["actionCount"] == 1
    assert await trees.values(sharedBlackboard="squad") == {"alarm": True}
    assert 'Did you mean "squad"?' in await refused(
        trees.set_blackboard(sharedBlackboard="sqad", entries={}), "NOT_FOUND"
    )


async def test_a_shared_entry_can_be_written_back_and_removed(trees):
    await make_squad(trees)
    (entry,) = (await trees.set_blackboard(sharedBlackboard="squad", entries={"alarm": 5}))["entries"]
    assert (await trees.set_blackboard("a", entries=[entry | {"intValue": 6}]))["values"]["alarm"] == 6
    await trees.set_blackboard("a", entries={"alarm": None})
    assert await trees.values(sharedBlackboard="squad") == {}


async def test_a_shared_board_follows_an_edit_of_a_file(host, trees):
    await make_squad(trees)
    await trees.set_blackboard("a", entries={"alarm": None})
    edited = host.project / "pie/trees/b.json"
    edited.write_text(json.dumps(json.loads(edited.read_text()) | {"sharedEntries": {"alarm": 1}}))
    assert await trees.values(sharedBlackboard="squad") == {"alarm": 1}
    edited.write_text(json.dumps(json.loads(edited.read_text()) | {"sharedEntries": {"alarm": 22}}))
    assert await trees.values(sharedBlackboard="squad") == {"alarm": 22}


async def test_paused_trees_count_as_active_and_stopped_ones_do_not(host, trees):
    await trees.create("guard", root=once(do(RECORD)), start=True)
    await make_squad(trees)
    assert (await trees.pause("a"))["state"] == "paused"
    assert (await trees.stop("b"))["state"] == (await trees.resume("b"))["state"] == "stopped"
    listed = (await trees.status())["trees"]
    assert {each["treeId"]: each["isActive"] for each in listed} == {"a": True, "b": False, "guard": True}

    async with web(host) as http, Client.connect(host.project, home=host.home) as game:
        assert (await host.call("health"))["runtimeActive"] is False
        game.tell(Facts(runtime_active=True))
        await game.call("health")
        for headers in ({}, {"X-Pie-Token": host.instance.token}):
            health = (await http.get("/health", headers=headers)).json()
            facts = [health[name] for name in ("behaviorTreeActiveCount", "playModeActive", "runtimeActive")]
            assert facts == [2, False, True]


async def test_a_trees_id_is_escaped_in_its_files_name(host, trees):
    await trees.create("guard", root=once(do(RECORD)), start=True)
    await make_squad(trees)
    await trees.create("../../out:side", root=FOREVER)
    names = {path.name for path in (host.project / "pie/trees").iterdir()}
    assert names == {"a.json", "b.json", "guard.json", "%2E.%2F..%2Fout%3Aside.json"}


@pytest.fixture
def model():
    with ScriptedModel([]) as scripted:
        yield scripted


@pytest.mark.heavy
async def test_undo_tells_creations_of_one_spec_apart(model):
    async with tidy_host(workers=["behavior_tree", "llm"], model=model, confirm="allow") as host:
        trees = Trees(host)
        spec = {
            "treeId": "v",
            "root": FOREVER,
            "blackboard": {"a": 1},
            "sharedBlackboard": "y",
            "sharedEntries": {"s": 1},
        }

        async def now():
            return (await trees.status("v"))["state"], await trees.values("v")

        async with web(host) as http:
            first = (await http.post("/tool/behavior_tree_create", json=spec | {"start": True})).json()["callId"]
        await trees.set_blackboard("v", entries={"a": 2, "s": 2})
        before, afresh = ("running", {"a": 2, "s": 2}), ("stopped", {"a": 1, "s": 1})

        await trees.destroy("v")
        await trees.create(**spec)
        await host.call("call_undo")
        await host.call("call_undo")
        assert await now() == before

        await trees.create(**spec)
        assert await now() == afresh
        assert "created again" in await refused(host.call("call_undo", {"callId": first}), "UNDO_CONFLICT")
        await host.call("call_undo")
        assert await now() == before

        other = {"treeId": "n", "root": FOREVER, "sharedBlackboard": "z", "sharedEntries": {"q": 1}}
        steps = [("destroy", {"treeId": "v"}), ("create", spec), ("create", other)]
        calls = [
            {"name": "tool_call", "arguments": {"tool": f"behavior_tree_{verb}", "data": data}} for verb, data in steps
        ]
        model.play([*({"tool_calls": [call]} for call in calls), {"text": "Done."}])
        await host.call("chat_send", {"text": "Go.", "wait": True, "clientTurnId": "one"})
        assert await now() == afresh
        await host.call("turn_rewind", {"clientTurnId": "one"})
        assert await now() == before
        assert (await trees.status())["sharedBlackboards"] == ["y"]
        await host.call("call_undo", {"callId": first})
        assert (await trees.status())["sharedBlackboards"] == []


GUARD = {"treeId": "guard", "root": once(do(RECORD)), "blackboard": {"hp": 3, "old": 1}, "start": True}
GUARDS_VALUES = {"hp": 2, "lastDebugAction": RECORD}


async def create_guard(host, key):
    """A running tree whose blackboard has since changed. Gives the answer to its creation."""
    async with web(host) as http:
        made = await http.post("/tool/behavior_tree_create", json=GUARD, headers={"Idempotency-Key": key})
    await Trees(host).set_blackboard("guard", entries={"hp": 2, "old": None})
    assert await Trees(host).values("guard") == GUARDS_VALUES
    return made.json()


@pytest.mark.heavy
async def test_trees_and_their_blackboards_survive_a_crash(host):
    trees, made = Trees(host), await create_guard(host, "crash")
    await trees.create("idle", root=FOREVER, sharedBlackboard="squad", sharedEntries={"gone": 1})
    await trees.set_blackboard(sharedBlackboard="squad", entries={"alarm": True, "gone": None})
    await host.kill("behavior_tree")
    assert (await host.call("health"))["behaviorTreeActiveCount"] == 1
    assert await host.call("behavior_tree_create", GUARD, key="crash") == made["result"]
    assert await trees.values("guard") == GUARDS_VALUES
    assert await trees.values("idle") == {"alarm": True}


@pytest.mark.heavy
async def test_a_file_that_is_broken_at_a_restart_is_reported(host):
    (broken := host.project / "pie/trees/broken.json").parent.mkdir(parents=True, exist_ok=True)
    broken.write_text("{")
    await host.kill("behavior_tree")
    status = await Trees(host).status("broken")
    broken.unlink()
    assert "broken.json is not valid JSON" in status["summary"] == status["lastError"]


@pytest.mark.heavy
async def test_changes_to_trees_can_be_undone_across_restarts(host):
    trees, file = Trees(host), host.project / "pie/trees/guard.json"
    made, written = await create_guard(host, "undo"), file.read_bytes()
    await trees.create("idle", root=FOREVER)
    await host.kill("behavior_tree")

    await trees.create("guard", root=FOREVER)
    conflict = await refused(host.call("call_undo", {"callId": made["callId"]}), "UNDO_CONFLICT")
    assert "pie/trees/guard.json" in conflict
    await host.call("call_undo")
    assert file.read_bytes() == written
    await trees.destroy("guard")
    assert not file.exists()

    await host.kill("kernel")
    assert (await trees.status("guard"))["found"] is False
    await host.call("call_undo")
    assert (await trees.status("guard"))["state"] == "running"
    assert await trees.values("guard") == GUARDS_VALUES
    await host.call("call_undo", {"callId": made["callId"]})
    assert [each["treeId"] for each in (await trees.status())["trees"]] == ["idle"]


async def test_a_running_tree_follows_its_file_and_outlasts_a_broken_one(host, trees):
    file = host.project / "pie/trees/guard.json"
    file.parent.mkdir(parents=True, exist_ok=True)
    events = await host.client.events()
    file.write_text(json.dumps({"root": FOREVER, "blackboard": {"hp": 9}}))
    await trees.start("guard")
    file.write_text('{\n  "root": {\n    "type": "wiat"\n  }\n}')
    with trio.fail_after(30):
        notice = (await next_event(events, "notice")).data["message"]
    assert notice.startswith('pie/trees/guard.json, line 3: root.type: Unknown node type "wiat"')
    assert (await trees.status("guard"))["isActive"]
    assert "line 3" in (await trees.status())["problems"][0]

    file.write_text(json.dumps({"root": once(do(RECORD, edited=True)), "blackboard": {"hp": 5}}))
    assert (await trees.status("guard"))["lastActionResultJson"] == '{"edited":true}'
    assert (await trees.values("guard"))["hp"] == 5
    file.write_text(later := json.dumps({"version": 2}))
    await refused(trees.create("guard", root=FOREVER), "UNSUPPORTED_VERSION")
    assert file.read_text() == later
    file.unlink()
    assert (await trees.status("guard"))["found"] is False
    assert (await host.call("health"))["behaviorTreeActiveCount"] == 0


async def test_a_new_tree_says_what_will_start_it(host):
    tree = {"treeId": "t", "root": {"type": "wait_until_stopped"}}
    idle, in_games, running = [
        (await host.call("behavior_tree_create", tree | more))["summary"]
        for more in ({}, {"playOnly": True}, {"start": True})
    ]
    assert "Nothing runs it until behavior_tree_start" in idle
    assert in_games.endswith("It starts in each game and playtest.")
    assert running.endswith("which is running.")


@pytest.mark.heavy
async def test_what_an_action_wrote_to_a_blackboard_outlasts_a_kill_just_after_it():
    async with tidy_host(workers=["behavior_tree"]) as host:
        trees = Trees(host)
        await trees.create("guard", root=when("go", once(do(RECORD, gave=5) | {"resultKey": "did"})), start=True)
        await trees.set_blackboard("guard", entries={"go": True})
        await trees.reaches("guard", lambda status: status["actionCount"])
        await trees.stop("guard")
        await host.kill("behavior_tree")
        assert await trees.values("guard") == {"go": True, "did": {"gave": 5}, "lastDebugAction": RECORD}
