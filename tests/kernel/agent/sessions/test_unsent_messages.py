"""Messages that were queued for a turn that did not complete are handed back, and never sent after a later one."""

import json

import pytest

from pie_sdk.testing import ScriptedModel
from rig import calls, next_event, tidy_host, until, web

ANSWER = {"text": "Fine.", "times": -1}
HELD = {"text": "On it, in a moment.", "hold": True}


async def stop(host, _model):
    async with web(host) as http:
        return (await http.post("/rpc/chat_abort", json={})).json()["result"]


async def fail(host, model):
    await host.call("chat_configure", {"autoRetry": False})
    events = await host.client.events()
    model.release()
    return (await next_event(events, "turn_end")).data


async def crash(host, _model):
    await host.kill("kernel")
    return await host.call("chat_get_state")


@pytest.mark.parametrize(
    ("reply", "end"),
    [
        (HELD, stop),
        pytest.param(HELD | {"finish_reason": "content_filter"}, fail, marks=pytest.mark.heavy),
        pytest.param(HELD | calls("look"), crash, marks=pytest.mark.heavy),
    ],
    ids=["stop", "failure", "crash"],
)
async def test_queued_orders_are_handed_back_and_never_mind_is_the_last_word(reply, end):
    with ScriptedModel([reply, ANSWER]) as model:
        async with tidy_host(workers=["llm"], model=model) as host:
            await host.call("chat_send", {"text": "build a barn"})
            await until(lambda: model.requests)
            await host.call("chat_follow_up", {"text": "burn the barn"})
            await host.call("chat_send", {"text": "burn the mill", "displayContent": "mill", "whenBusy": "steer"})
            await host.call("chat_add_context", {"text": "It rains."})
            ended = await end(host, model)
            state = await host.call("chat_get_state")
            await host.call("chat_send", {"text": "never mind", "wait": True})

            assert "burn" not in json.dumps(model.requests)
            assert "It rains." in json.dumps(model.requests[-1])
            assert [(each["queue"], each["text"], each.get("displayContent")) for each in ended["unsent"]] == [
                ("followUp", "burn the barn", None),
                ("steer", "burn the mill", "mill"),
            ]
            assert (state["unsent"], state["queues"]) == (ended["unsent"], {"steering": [], "followUp": []})
            assert "unsent" not in await host.call("chat_get_state")


async def test_stop_hands_back_what_was_queued_while_no_turn_ran():
    async with tidy_host(workers=[]) as host:
        await host.call("chat_steer", {"text": "burn the mill"})
        stopped = await host.call("chat_abort")
        assert (await host.call("chat_get_state"))["queues"]["steering"] == []
        assert [each["text"] for each in stopped["unsent"]] == ["burn the mill"]
