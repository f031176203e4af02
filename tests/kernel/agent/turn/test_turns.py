import pytest

from pie_contracts import PieError
from pie_kernel.agent.models.retries import retry_delay
from pie_sdk.testing import ScriptedModel
from rig import lines_of, next_event, refused, tidy_host, until

WORKERS = ("probe", "llm")


def asks(name, /, **arguments):
    return {"name": name, "arguments": arguments}


async def say(host, text, **options):
    return await host.call("chat_send", {"text": text, "wait": True, **options})


async def messages(host, **options):
    return (await host.call("chat_get_messages", options))["messages"]


async def test_a_turn_streams_runs_its_tools_in_order_and_is_stored():
    script = [
        {"thinking": "hmm", "text": "On it.", "tool_calls": [asks("write", label="a"), asks("look", label="b")]},
        {"text": "All done, really.", "chunk_size": 3},
    ]
    with ScriptedModel(script) as model:
        async with tidy_host(workers=WORKERS, model=model) as host:
            events = await host.client.events()
            turn = await say(host, "go", clientTurnId="t1", displayContent="shown")
            assert (turn["outcome"], turn["text"]) == ("completed", "All done, really.")

            seen = []
            while not seen or seen[-1].type != "turn_end":
                if (event := await anext(events)).client_turn_id == "t1":
                    seen.append(event)
            tool_round = ["tool_start", "tool_progress", "message_end"]
            assert [event.type for event in seen if event.type != "message_delta"] == [
                *("turn_start", "message_end", "message_start", "message_end"),
                *tool_round * 2,
                *("message_start", "message_end", "turn_end"),
            ]
            deltas = [event.data for event in seen if event.type == "message_delta"]
            assert "".join(delta["text"] for delta in deltas if delta["type"] == "text") == "On it.All done, really."

            offered = {entry["function"]["name"] for entry in model.requests[0]["tools"]}
            assert "write" in offered
            assert not offered & {"chat_send", "worker_restart", "llm_complete"}
            result = model.requests[1]["messages"][-1]["content"]
            assert f'"origin":"model","session":"{turn["sessionId"]}","turn":"t1"' in result

            before = await messages(host)
            assert before[0]["displayContent"] == "shown"
            assert before == [event.data["message"] for event in seen if event.type == "message_end"]
            await host.kill("kernel")
            assert await messages(host) == before
            assert await say(host, "go", clientTurnId="t1") == turn
            assert (await host.call("chat_get_state"))["interrupted"] is False
            assert len(model.requests) == 2


async def test_a_call_that_cannot_run_goes_back_to_the_model_as_an_error():
    calls = [
        asks("wirte"),
        asks("write", lable="x"),
        {"name": "write", "arguments": '{"label": "unfinished'},
        asks("worker_restart", name="probe"),
        asks("demolish"),
    ]
    cut_off = {"tool_calls": [asks("write")], "finish_reason": "length"}
    with ScriptedModel([{"tool_calls": calls}, cut_off, {"text": "Sorry."}]) as model:
        async with tidy_host(workers=WORKERS, model=model) as host:
            assert (await say(host, "go"))["outcome"] == "completed"
            assert [m["details"]["errorCode"] for m in await messages(host) if m["role"] == "toolResult"] == [
                "UNKNOWN_CAPABILITY",
                "INVALID_ARGUMENTS",
                "INVALID_ARGUMENTS",
                "FORBIDDEN",
                "NOT_CONFIRMED",
                "NOT_RUN",
            ]
            assert lines_of(host.project / "started") == []


async def test_a_session_runs_one_turn_at_a_time_while_others_run_beside_it():
    with ScriptedModel([{"text": "slow reply", "chunk_size": 4, "hold": True}, {"text": "quick"}]) as model:
        async with tidy_host(workers=["llm"], model=model) as host:
            events = await host.client.events()
            first = await host.call("chat_send", {"text": "one", "clientTurnId": "t1"})
            await next_event(events, "message_delta")
            await refused(say(host, "two"), "SESSION_TURN_ACTIVE")
            assert await host.call("chat_send", {"text": "one", "clientTurnId": "t1"}) == first
            assert (await host.call("chat_get_messages"))["streaming"]["content"][0]["text"] == "slow"

            await host.call("session_new")
            assert (await say(host, "three"))["text"] == "quick"
            model.release()
            await host.call("session_resume", {"sessionId": first["sessionId"]})
            assert (await say(host, "one", clientTurnId="t1"))["text"] == "slow reply"
            assert [message["role"] for message in await messages(host)] == ["user", "assistant"]
            await refused(host.call("session_resume", {"sessionId": "../host"}), "SESSION_NOT_FOUND")
            await refused(say(host, " "), "INVALID_ARGUMENTS")


async def test_an_abort_gives_every_call_one_result_and_the_next_turn_works():
    calls = [asks("write", label="a"), asks("write", label="b", gate="never"), asks("write", label="c")]
    with ScriptedModel(
        [{"tool_calls": calls}, {"text": "part NEVER", "chunk_size": 4, "hang": True}, {"text": "ok"}]
    ) as model:
        async with tidy_host(workers=WORKERS, model=model) as host:
            await host.call("chat_send", {"text": "go"})
            await until(lambda: "b" in lines_of(host.project / "started"))
            assert (await host.call("chat_abort"))["outcome"] == "aborted"
            assert [m["isError"] for m in await messages(host) if m["role"] == "toolResult"] == [False, True, True]
            assert lines_of(host.project / "started") == ["a", "b"]

            events = await host.client.events()
            await host.call("chat_send", {"text": "again"})
            await next_event(events, "message_delta")
            assert (await host.call("chat_abort"))["text"] == "part"
            await until(model.hung_up.is_set)
            assert await host.call("chat_abort") is None
            assert (await say(host, "once more"))["text"] == "ok"


async def test_a_passing_fault_is_retried_and_a_lasting_one_fails_the_turn_with_the_providers_words():
    script = [
        {"status": 429, "retry_after": 0},
        {"text": "whole"},
        {"status": 400, "error": "no such parameter"},
        {"status": 503, "retry_after": 0, "times": 4},
        {"status": 503, "retry_after": 100},
    ]
    with ScriptedModel(script) as model:
        async with tidy_host(workers=["llm"], model=model) as host:
            assert (await say(host, "one"))["text"] == "whole"
            assert model.requests[0] == model.requests[1]
            failed = await say(host, "two")
            assert (failed["outcome"], failed["errorCode"]) == ("failed", "MODEL_ERROR")
            assert "no such parameter" in failed["error"]
            assert ((await say(host, "three"))["outcome"], len(model.requests)) == ("failed", 7)

            events = await host.client.events()
            await host.call("chat_send", {"text": "four"})
            assert (await next_event(events, "retry")).data["delaySeconds"] == 100
            assert ((await host.call("chat_abort"))["outcome"], len(model.requests)) == ("aborted", 8)


def test_retries_wait_longer_each_time_and_end():
    error = PieError("MODEL_ERROR", "overloaded", {"retryable": True})
    assert [retry_delay(error, attempt) for attempt in (1, 2, 3, 4)] == [1, 2, 4, None]


@pytest.mark.parametrize(("workers", "advice"), [(WORKERS, "piehost model"), (["probe"], "llm worker")])
async def test_with_no_model_chat_says_how_to_get_one_and_the_rest_works(workers, advice):
    async with tidy_host(workers=workers) as host:
        assert advice in await refused(say(host, "hello"), "MODEL_NOT_CONFIGURED")
        assert await messages(host) == []
        assert await host.call("echo", {"value": 1}) == 1


async def test_a_new_llm_worker_in_the_middle_of_a_tool_loop_is_sent_the_whole_conversation():
    rounds = [{"tool_calls": [asks("look", label=label, gate=label)]} for label in "ab"]
    with ScriptedModel([*rounds, {"text": "done"}]) as model:
        async with tidy_host(workers=WORKERS, model=model) as host:
            (host.project / "a").touch()
            await host.call("chat_send", {"text": "go", "clientTurnId": "t"})
            await until(lambda: "b" in lines_of(host.project / "started"))
            await host.kill("llm")
            (host.project / "b").touch()
            assert (await say(host, "go", clientTurnId="t"))["text"] == "done"
            first, second, third = model.requests
            assert first["tools"] == second["tools"] == third["tools"]
            assert [first["messages"], second["messages"]] == [third["messages"][:2], third["messages"][:4]]
            assert [message.get("stopReason") for message in await messages(host)].count("error") == 0


@pytest.mark.parametrize("queued", [False, True])
async def test_the_selection_is_stored_as_data_and_the_model_reads_it_as_text(queued):
    selection = [{"id": f"id{number}", "path": f"House/Door {number}", "world": "play"} for number in range(52)]
    with ScriptedModel([{"text": "Fine."}]) as model:
        async with tidy_host(workers=WORKERS, model=model) as host:
            if queued:
                await host.call("chat_steer", {"text": "open these", "selection": selection})
                await say(host, "go")
            else:
                await say(host, "open these", selection=selection)
            [stored] = [each for each in await messages(host) if "selection" in each]
            assert (stored["content"], stored["selection"]) == ([{"type": "text", "text": "open these"}], selection)
            sent = str(model.requests[0])
            assert "House/Door 49 (id id49, world play)" in sent
            assert "and 2 more" in sent
