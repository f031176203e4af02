"""The first promise, on real processes: whatever dies in the middle of a turn, nothing is lost or doubled."""

import collections
import contextlib
import json
import random

import psutil
import pytest
import trio

from pie_sdk.testing import ScriptedModel
from rig import impatient, is_gone, lines_of, next_event, tidy_host, until, web

pytestmark = pytest.mark.heavy


def creates(*names):
    return [{"name": "scene_object_edit", "arguments": {"action": "create", "name": name}} for name in names]


@contextlib.asynccontextmanager
async def host_mid_turn(project, *later_replies):
    """A turn that has made "One", and whose next reply is half way through its text."""
    held = {"text": "Now the others.", "chunk_size": 3, "hold": True, "tool_calls": creates("Two", "Three")}
    with ScriptedModel([{"tool_calls": creates("One")}, held, *later_replies]) as model:
        async with tidy_host(impatient(project), workers=["scene", "llm"], model=model) as host:
            events = await host.client.events()
            async with web(host) as http:
                sent = await http.post("/rpc/chat_send", json={"text": "build", "clientTurnId": "t1"})
            assert sent.json()["ok"]
            await next_event(events, "message_delta", lambda data: data["text"] == "Now")
            yield host, model, events


async def outcome(host):
    return await host.call("chat_send", {"text": "build", "clientTurnId": "t1", "wait": True})


async def check_all_is_well(host, model, names):
    """`names` are the objects that must exist once each. Returns the first turn's messages."""
    messages = (await host.call("chat_get_messages"))["messages"]
    assert [m["content"][0]["text"] for m in messages if m["role"] == "user"] == ["build"]
    asked = [block["id"] for m in messages for block in m["content"] if block["type"] == "toolCall"]
    results = [m for m in messages if m["role"] == "toolResult"]
    assert [result["toolCallId"] for result in results] == asked
    acknowledged = [json.loads(r["content"][0]["text"])["objects"][0]["name"] for r in results if not r["isError"]]
    assert acknowledged == names

    model.play([{"tool_calls": creates("Next")}, {"text": "Fine."}])
    async with web(host) as http:
        assert (await http.get("/health")).json()["ready"]
        turn = await http.post("/rpc/chat_send", json={"text": "go on", "wait": True})
    assert turn.json()["result"]["outcome"] == "completed"
    assert not (await host.call("chat_get_state"))["interrupted"]
    assert [found["name"] for found in (await host.call("scene_query", {"limit": 100}))["results"]] == [*names, "Next"]
    return messages


async def test_the_scene_worker_is_killed_with_an_edit_in_hand(tmp_path):
    async with host_mid_turn(tmp_path, {"text": "Built."}) as (host, model, events):
        scene = psutil.Process(await host.pid("scene"))
        scene.suspend()
        model.release()
        await next_event(events, "tool_start")
        scene.kill()
        assert (await outcome(host))["text"] == "Built."
        await check_all_is_well(host, model, ["One", "Two", "Three"])


async def test_the_scene_worker_freezes_and_health_answers_throughout(tmp_path):
    async with host_mid_turn(tmp_path, {"text": "Built."}) as (host, model, events):
        frozen = await host.pid("scene")
        psutil.Process(frozen).suspend()
        model.release()
        await next_event(events, "tool_start")
        async with web(host) as http:
            assert (await http.get("/health")).json()["workers"][0]["pid"] == frozen
        assert (await outcome(host))["text"] == "Built."
        assert is_gone(frozen)
        await check_all_is_well(host, model, ["One", "Two", "Three"])


@pytest.mark.parametrize("fault", ["kill", "suspend"])
async def test_the_llm_worker_is_lost_in_the_middle_of_a_reply(tmp_path, fault):
    async with host_mid_turn(tmp_path, {"tool_calls": creates("Two")}, {"text": "Built."}) as (host, model, _):
        getattr(psutil.Process(await host.pid("llm")), fault)()
        assert (await outcome(host))["text"] == "Built."
        assert model.requests[2] == model.requests[1]
        partial = (await check_all_is_well(host, model, ["One", "Two"]))[3]
        assert (partial["content"], partial["stopReason"]) == ([{"type": "text", "text": "Now"}], "error")
        assert "Interrupted" in partial["errorMessage"]


async def test_the_gateway_is_killed_and_the_turn_goes_on(tmp_path):
    async with host_mid_turn(tmp_path, {"text": "Built."}) as (host, model, _):
        before = host.instance
        await host.kill("gateway")
        model.release()
        assert (await outcome(host))["text"] == "Built."
        assert host.instance == before
        await check_all_is_well(host, model, ["One", "Two", "Three"])


@pytest.mark.parametrize("fault", ["kill", "suspend"])
async def test_the_kernel_is_lost_and_the_session_reopens_as_interrupted(tmp_path, fault):
    async with host_mid_turn(tmp_path) as (host, model, events):
        before = host.instance
        kernel = psutil.Process(before.pid)
        workers, scene = kernel.children(), psutil.Process(await host.pid("scene"))
        scene.suspend()  # A frozen worker must not outlive its kernel either.
        model.release()
        await next_event(events, "tool_start")
        getattr(kernel, fault)()
        if fault == "suspend":
            async with web(host) as http:
                assert (await http.get("/health")).json()["ready"] is False
        await host.replaced(before.pid)

        assert all(is_gone(worker.pid) for worker in workers)
        assert (host.instance.port, host.instance.token) == (before.port, before.token)
        await next_event(events, "resync")
        state = await host.call("chat_get_state")
        assert (state["interrupted"], state["isBusy"], len(model.requests)) == (True, False, 2)
        assert (await outcome(host))["outcome"] == "aborted"
        # The frozen worker is woken to be ended, and may first make the edit that it has in hand.
        made = [found["name"] for found in (await host.call("scene_query"))["results"]]
        assert made in (["One"], ["One", "Two"])
        messages = await check_all_is_well(host, model, made)
        assert [m["details"]["errorCode"] for m in messages if m.get("isError")] == ["NOT_RUN"] * (3 - len(made))


@pytest.mark.parametrize(("name", "second"), [("record", None), ("write", "OUTCOME_UNKNOWN")])
async def test_a_call_that_landed_as_the_kernel_died_gets_its_real_result_or_an_honest_doubt(name, second):
    calls = [{"name": name, "arguments": {"label": label, "gate": label}} for label in "abc"]
    with ScriptedModel([{"tool_calls": calls}]) as model:
        async with tidy_host(workers=["probe", "llm"], model=model) as host:
            kernel = psutil.Process(await host.pid("kernel"))
            (host.project / "a").touch()
            await host.call("chat_send", {"text": "go"})
            await until(lambda: "b" in lines_of(host.project / "started"))
            kernel.suspend()
            (host.project / "b").touch()
            journal = next(host.home.rglob("probe.jsonl"))
            await until(lambda: '"effect":"b"' in journal.read_text() or "b" in lines_of(host.project / "written"))
            kernel.kill()
            await host.replaced(kernel.pid)
            messages = (await host.call("chat_get_messages"))["messages"]
            codes = [m["details"].get("errorCode") for m in messages if m["role"] == "toolResult"]
            assert codes == [None, second, "NOT_RUN"]
            assert lines_of(host.project / "started") == ["a", "b"]


async def test_edits_that_race_with_kills_land_once_each(tmp_path):
    chance, acknowledged, in_doubt = random.Random(7), [], []
    async with tidy_host(tmp_path, workers=["scene"]) as host:
        killing = True

        async def edit(lane):
            number = 0
            while killing:
                name = f"{lane}-{(number := number + 1)}"
                try:
                    await host.call("scene_object_edit", {"action": "create", "name": name})
                    acknowledged.append(name)
                except Exception as error:
                    in_doubt.append((name, error))

        async with trio.open_nursery() as nursery:
            for lane in "ab":
                nursery.start_soon(edit, lane)
            for victim in "scene", "kernel", "scene", "scene", "kernel", "scene":
                goal = len(acknowledged) + chance.randrange(5, 200)
                await until(lambda goal=goal: len(acknowledged) >= goal)
                await host.kill(victim)
            killing = False
    saved = json.loads((tmp_path / "pie" / "scenes" / "main.json").read_text())
    assert in_doubt == []
    assert collections.Counter(item["name"] for item in saved["objects"] if item) == collections.Counter(acknowledged)
