"""The agent is told of each undo of its work, and of each restoring."""

import json
import re

import pytest

from end_to_end.undo.turns import create, studio


async def told(work, turn_id, **request):
    await work.turn(turn_id, **request)
    return re.findall(r"House \(object\) (is \w+)", json.dumps(work.model.requests[-1]["messages"]))


async def test_the_agent_is_told_that_rewound_work_was_restored():
    async with studio("scene") as work:
        await work.turn("one", create("House"))
        rewind = await work.call_id("turn_rewind")
        restore = await work.call_id("call_undo", {"callId": rewind})
        assert await told(work, "two") == ["is gone", "is back"]
        assert "restored work of yours" in json.dumps(work.model.requests[-1]["messages"])
        await work.call("call_undo", {"callId": restore})
        assert await told(work, "three") == ["is gone", "is back", "is gone"]


@pytest.mark.heavy
async def test_it_is_told_once_across_sessions_restarts_and_a_compaction_and_so_is_its_fork():
    async with studio("scene") as work:
        ours = {"sessionId": (await work.call("session_new"))["sessionId"]}
        await work.turn("one", create("House"))
        fork = {"sessionId": (await work.call("session_fork"))["sessionId"]}
        await work.call("session_new")
        rewind = await work.call_id("turn_rewind", ours)
        assert await told(work, "two", **ours) == ["is gone"]
        for _ in range(2):
            work.model.play([{"text": "Yes. " * 20_000}])
            await work.call("chat_send", ours | {"text": "Say it at length.", "wait": True})
        await work.host.kill("kernel")
        await work.call("call_undo", {"callId": rewind})
        work.model.play([{"text": "A house was built, and then undone."}] * 2)
        await work.call("chat_compact", ours)
        await work.host.kill("kernel")
        for turn_id in ("three", "four"):
            assert [each for each in await told(work, turn_id, **ours) if each == "is back"] == ["is back"]
        assert await told(work, "five", **fork) == ["is gone", "is back"]
        assert await told(work, "six") == []
