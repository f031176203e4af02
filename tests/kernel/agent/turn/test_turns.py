import pytest

from module_host import connected, in_thread
from pie_contracts import PieError
from pie_kernel.agent.models.retries import retry_delay
from pie_sdk.testing import ScriptedModel
from rig import lines_of, next_event, offered, refused, tidy_host, until

WORKERS = ("probe", "llm")


def asks(name, /, **arguments):
    return {"name": name, "arguments": arguments}


async def say(host, text, **options):
    return await host.call("chat_send", {"text": text, "wait": True, **options})


async def messages(host, **options):
    return (await host.call("chat_get_messages", options))["messages"]


@pytest.fixture(scope="module")
def shared():
    with ScriptedModel() as model, in_thread(tidy_host(workers=WORKERS, model=model)) as host:
        yield host, model


@pytest.fixture
def model(shared):
    shared[1].requests.clear()
    shared[1].hung_up.clear()
    return shared[1]


@pytest.fixture
async def host(shared):
    """In a new session, with no call of the probe's started yet."""
    (shared[0].project / "started").unlink(missing_ok=True)
    async with connected(shared[0]) as host:
        await host.call("session_new")
        yield host


async def turn_with_two_calls(host, model):
    """The turn's result, and its events."""
    first = {"thinking": "hmm", "text": "On it.", "tool_calls": [asks("write", label="a"), asks("look", label="b")]}
    model.play([first, {"text": "All done, really.", "chunk_size": 3}])
    events, seen = await host.client.events(), []
    turn = await say(host, "go", clientTurnId="t1", displayContent="shown")
    assert (turn["outcome"], turn["text"]) == ("completed", "All done, really.")
    while not seen or seen[-1].type != "turn_end":
        if (event := await anext(events)).client_turn_id == "t1":
            seen.append(event)
    return turn, seen


async def test_a_turn_streams_and_runs_its_tools_in_order(host, model):
    _, seen = await turn_with_two_calls(host, model)
    tool_round = ["tool_start", "tool_progress", "message_end"]
    assert [event.type for event in seen if event.type != "message_delta"] == [
        *("turn_start", "message_end", "message_start", "message_end"),
        *tool_round * 2,
        *("message_start", "message_end", "turn_end"),
    ]
    deltas = [event.data for event in seen if event.type == "message_delta"]
    assert "".join(delta["text"] for delta in deltas if delta["type"] == "text") == "On it.All done, really."


async def test_the_model_is_offered_tools_and_no_rpcs(host, model):
    await turn_with_two_calls(host, model)
    assert "write" in offered(model.requests[0])
    assert not offered(model.requests[0]) & {"chat_send", "worker_restart", "llm_complete"}


async def test_a_models_call_is_stamped_with_its_session_and_turn(host, model):
    turn, _ = await turn_with_two_calls(host, model)
    result = model.requests[1]["messages"][-1]["content"]
    assert f'"origin":"model","session":"{turn["sessionId"]}","turn":"t1"' in result


async def test_the_stored_messages_are_those_of_the_events(host, model):
    _, seen = await turn_with_two_calls(host, model)
    stored = await messages(host)
    assert stored[0]["displayContent"] == "shown"
    assert stored == [event.data["message"] for event in seen if event.type == "message_end"]


async def test_a_finished_turn_outlasts_the_kernel_and_is_not_run_again(host, model):
    turn, _ = await turn_with_two_calls(host, model)
    before = await messages(host)
    await host.kill("kernel")
    assert await messages(host) == before
    assert await say(host, "go", clientTurnId="t1") == turn
    assert (await host.call("chat_get_state"))["interrupted"] is False
    assert len(model.requests) == 2


async def test_a_call_that_cannot_run_goes_back_to_the_model_as_an_error(host, model):
    calls = [
        asks("wirte"),
        asks("write", lable="x"),
        {"name": "write", "arguments": '{"label": "unfinished'},
        asks("worker_restart", name="probe"),
        asks("demolish"),
    ]
    cut_off = {"tool_calls": [asks("write")], "finish_reason": "length"}
    model.play([{"tool_calls": calls}, cut_off, {"text": "Sorry."}])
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


async def test_a_session_runs_one_turn_at_a_time_while_others_run_beside_it(host, model):
    model.play([{"text": "slow reply", "chunk_size": 4, "hold": True}, {"text": "quick"}])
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


@pytest.mark.parametrize(
    ("name", "arguments", "code"),
    [
        ("session_resume", {"sessionId": "../host"}, "SESSION_NOT_FOUND"),
        ("chat_send", {"text": " ", "wait": True}, "INVALID_ARGUMENTS"),
    ],
)
async def test_a_session_id_that_is_a_path_and_a_blank_message_are_refused(host, name, arguments, code):
    await refused(host.call(name, arguments), code)


async def test_an_abort_gives_every_call_one_result_and_the_next_turn_works(host, model):
    calls = [asks("write", label="a"), asks("write", label="b", gate="never"), asks("write", label="c")]
    model.play([{"tool_calls": calls}, {"text": "ok"}])
    await host.call("chat_send", {"text": "go"})
    await until(lambda: "b" in lines_of(host.project / "started"))
    assert (await host.call("chat_abort"))["outcome"] == "aborted"
    assert [m["isError"] for m in await messages(host) if m["role"] == "toolResult"] == [False, True, True]
    assert lines_of(host.project / "started") == ["a", "b"]
    assert (await say(host, "once more"))["text"] == "ok"


async def test_an_abort_in_mid_reply_keeps_the_text_so_far_and_hangs_up(host, model):
    model.play([{"text": "part NEVER", "chunk_size": 4, "hang": True}, {"text": "ok"}])
    events = await host.client.events()
    await host.call("chat_send", {"text": "go"})
    await next_event(events, "message_delta")
    assert (await host.call("chat_abort"))["text"] == "part"
    await until(model.hung_up.is_set)
    assert await host.call("chat_abort") is None
    assert (await say(host, "once more"))["text"] == "ok"


async def test_a_passing_fault_is_retried_with_the_same_request(host, model):
    model.play([{"status": 429, "retry_after": 0}, {"text": "whole"}])
    assert (await say(host, "go"))["text"] == "whole"
    assert model.requests[0] == model.requests[1]


async def test_a_lasting_fault_fails_the_turn_with_the_providers_words(host, model):
    model.play([{"status": 400, "error": "no such parameter"}])
    failed = await say(host, "go")
    assert (failed["outcome"], failed["errorCode"], len(model.requests)) == ("failed", "MODEL_ERROR", 1)
    assert "no such parameter" in failed["error"]


async def test_a_turn_fails_after_three_retries(host, model):
    model.play([{"status": 503, "retry_after": 0, "times": 4}])
    assert ((await say(host, "go"))["outcome"], len(model.requests)) == ("failed", 4)


async def test_an_abort_ends_the_wait_for_a_retry(host, model):
    model.play([{"status": 503, "retry_after": 100}])
    events = await host.client.events()
    await host.call("chat_send", {"text": "go"})
    assert (await next_event(events, "retry")).data["delaySeconds"] == 100
    assert ((await host.call("chat_abort"))["outcome"], len(model.requests)) == ("aborted", 1)


def test_retries_wait_longer_each_time_and_end():
    error = PieError("MODEL_ERROR", "overloaded", {"retryable": True})
    assert [retry_delay(error, attempt) for attempt in (1, 2, 3, 4)] == [1, 2, 4, None]


@pytest.mark.parametrize(("workers", "advice"), [(WORKERS, "piehost model"), (["probe"], "llm worker")])
async def test_with_no_model_chat_says_how_to_get_one_and_the_rest_works(workers, advice):
    async with tidy_host(workers=workers) as host:
        assert advice in await refused(say(host, "hello"), "MODEL_NOT_CONFIGURED")
        assert await messages(host) == []
        assert await host.call("echo", {"value": 1}) == 1


async def test_a_new_llm_worker_in_the_middle_of_a_tool_loop_is_sent_the_whole_conversation(host, model):
    rounds = [{"tool_calls": [asks("look", label=label, gate=label)]} for label in "ab"]
    model.play([*rounds, {"text": "done"}])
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
async def test_the_selection_is_stored_as_data_and_the_model_reads_it_as_text(host, model, queued):
    selection = [{"id": f"id{number}", "path": f"House/Door {number}", "world": "play"} for number in range(52)]
    model.play([{"text": "Fine."}])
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
