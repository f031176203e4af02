"""Chat Completions as servers really speak it: from bytes to a message, and from messages to a request."""

import json
import time
from email.utils import formatdate
from pathlib import Path

import httpx
import pytest
import trio

from pie_contracts.agent.messages import AssistantMessage, Cost, text_of
from pie_contracts.workers.llm import Complete
from pie_host_models.servers import Server
from pie_llm.abilities.compat import Compat
from pie_llm.apis.openai_chat import encode
from pie_llm.endpoint import Endpoint
from pie_llm.reply.builder import ReplyBuilder
from pie_llm.reply.deltas import reporting
from workers.llm.canned import ENDPOINT, INFO, USER, complete, failure, result, stream

CAPTURE = Path(__file__).parents[5] / "shared/reference/streams/llama-server-chat-completions.sse"


def say(finish=None, **delta):
    return {"choices": [{"delta": delta, "finish_reason": finish}]}


def piece(name=None, arguments=None, **fields):
    return say(tool_calls=[{"function": {"name": name, "arguments": arguments}, **fields}])


def sent(*history, endpoint=ENDPOINT):
    """The messages of the next request, after a trip through a session file."""
    stored = [json.loads(json.dumps(m.wire())) if isinstance(m, AssistantMessage) else m for m in history]
    return encode(Complete(messages=stored), endpoint)["messages"]


@pytest.mark.skipif(not CAPTURE.exists(), reason="The captured stream is kept outside the repository.")
async def test_a_stream_captured_from_llama_server_gives_its_call_and_usage():
    message = await complete(stream(CAPTURE.read_text()))
    [call] = message.tool_calls
    assert (call.name, call.arguments) == ("create_object", {"shape": "cube", "color": "red", "position": [0, 1, 0]})
    assert (message.usage.input, message.usage.cache_read, message.usage.output) == (18, 1022, 49)


async def test_pieces_without_index_continue_the_open_call_and_its_own_fields_go_back():
    extra = {"google": {"thought_signature": "abc"}}
    first = piece("f", '{"a":', id="x", extra_content=extra)
    message = await complete(stream(first, piece(arguments="1}"), say("stop")))
    assert message.stop_reason == "toolUse"
    assert sent(message)[0]["tool_calls"] == [
        {"id": "x", "type": "function", "function": {"name": "f", "arguments": '{"a":1}'}, "extra_content": extra}
    ]


@pytest.mark.parametrize(
    "pieces",
    [
        [piece("f", '{"n":', index=0), piece("f", '{"n":2}', index=1), piece(arguments="1}", index=0)],
        [piece("f", '{"n":1}', index=0, id="a"), piece("f", '{"n":2}', index=0, id="b")],
        [piece("f", '{"n":1}'), piece("f", '{"n":2}')],
        [piece("f", '{"n":', id="a"), piece("f", '{"n":2}', id="b"), piece("f", "1}", id="a")],
        [piece("f", {"n": 1}, index=0, id="same"), piece("f", {"n": 2}, index=1, id="same")],
    ],
    ids=["interleaved", "one index for all", "no index or id", "name repeated", "objects with one id"],
)
async def test_parallel_calls_are_told_apart_however_they_are_marked(pieces):
    calls = (await complete(stream(*pieces, say("tool_calls")))).tool_calls
    assert [call.arguments for call in calls] == [{"n": 1}, {"n": 2}]
    assert len({call.id for call in calls} - {""}) == 2


async def test_an_id_from_an_earlier_round_is_replaced():
    first = await complete(stream(piece("f", "{}", id="call_0"), say("tool_calls")))
    second = await complete(stream(piece("f", "{}", id="call_0"), say("tool_calls")), [USER, first, result("call_0")])
    assert first.tool_calls[0].id == "call_0" != second.tool_calls[0].id


def test_ids_repeated_in_a_stored_session_are_sent_unique_and_paired():
    reply = {"role": "assistant", "content": [{"type": "toolCall", "id": "call_0", "name": "f"}]}
    one, answer_one, two, answer_two = sent(reply, result("call_0"), reply, result("call_0"))
    assert one["tool_calls"][0]["id"] == answer_one["tool_call_id"]
    assert two["tool_calls"][0]["id"] == answer_two["tool_call_id"] != answer_one["tool_call_id"]


async def test_chunks_without_choices_and_keep_alives_leave_the_text_whole_and_priced():
    priced = Endpoint(INFO.model_copy(update={"cost": Cost(input=2, output=10, cache_read=1)}), ENDPOINT.server)
    usage = {"prompt_tokens": 1500, "completion_tokens": 100, "prompt_tokens_details": {"cached_tokens": 500}}
    events = [{"choices": [], "prompt_filter_results": []}, ": waiting\r\n\r\n", say(content="né\u2028"), ":\n\n"]
    events += [say("stop", content="🥧"), {"choices": [], "usage": usage}, "data: [DONE]\n\n"]
    message = await complete(stream(*events), endpoint=priced)
    assert (text_of(message), message.usage.input, message.usage.total_tokens) == ("né\u2028🥧", 1000, 1600)
    assert message.usage.cost.total == pytest.approx(0.0035)


@pytest.mark.parametrize("before", [[], [say(content="Half a")]])
@pytest.mark.parametrize(
    ("event", "retryable"),
    [
        ({"error": {"message": "Oh no", "code": 502}}, True),
        ({"error": "Oh no"}, True),
        ({"choices": [{"error": {"message": "Oh no"}, "finish_reason": "error"}]}, True),
        ('event: error\ndata: {"type": "overloaded_error", "message": "Oh no"}\n\n', True),
        ({"error": {"message": "Oh no, 500", "code": 400}}, False),
        ({"error": {"message": "Oh no", "type": "invalid_request_error"}}, False),
    ],
)
async def test_an_error_inside_a_stream_fails_with_the_providers_message(before, event, retryable):
    error = await failure(stream(*before, event, say("stop", content="more"), "data: [DONE]\n\n"))
    assert "Oh no" in error.message
    assert error.details["retryable"] is retryable


@pytest.mark.parametrize(
    ("events", "cause", "retryable"),
    [
        ([say(content="Half"), "data: [DONE]\n\n"], "ended before", True),
        ([say("stop", content=" ")], "empty", True),
        ([say("length", reasoning="hm")], "token limit", False),
        ([say("content_filter", content="Half")], "content filter", False),
        ([say(content="Half"), "data: {oops\n\n", say("stop")], "cannot be read", True),
        ([piece(arguments="{}", id="a"), say("tool_calls")], "no name", True),
    ],
)
async def test_an_empty_or_partial_reply_is_never_a_success(events, cause, retryable):
    error = await failure(stream(*events))
    assert cause in error.message
    assert error.details["retryable"] is retryable


@pytest.mark.parametrize("key", ["reasoning_content", "reasoning", "reasoning_text"])
async def test_thinking_goes_back_under_its_own_key_and_only_to_its_provider(key):
    message = await complete(stream(say(**{key: "I "}), say(**{key: "think"}), piece("f", "", id="a"), say("stop")))
    assert (text_of(message), message.tool_calls[0].arguments_error) == ("", None)
    assert sent(message)[0][key] == "I think"
    assert key not in sent(message.model_copy(update={"provider": "other"}))[0]


async def test_content_that_comes_in_parts_keeps_thinking_out_of_the_text():
    thought = {"type": "thinking", "thinking": [{"type": "text", "text": "hm"}]}
    message = await complete(stream(say(content=[thought]), say("stop", content=[{"type": "text", "text": "Yes"}])))
    assert (message.content[0].thinking, text_of(message)) == ("hm", "Yes")


@pytest.mark.parametrize(
    ("arguments", "finish", "cause"),
    [
        ('{"path": "a", "content": "half', "length", "cut off"),
        ("", "length", "cut off"),
        ("{'a': 1}", "tool_calls", "not a JSON object"),
        ("[1]", "tool_calls", "not a JSON object"),
        ('{"a": [99999999999999999999999]}', "tool_calls", "too large"),
    ],
)
async def test_unreadable_arguments_are_never_completed_and_the_history_stays_valid(arguments, finish, cause):
    message = await complete(stream(piece("f", '{"n":1}', index=0), piece("f", arguments, index=1), say(finish)))
    whole, broken = message.tool_calls
    assert (whole.arguments, whole.arguments_error, broken.arguments) == ({"n": 1}, None, {})
    assert cause in broken.arguments_error
    assert sent(message)[0]["tool_calls"][1]["function"]["arguments"] == "{}"


@pytest.mark.parametrize(
    ("response", "details"),
    [
        (
            httpx.Response(400, json={"error": {"message": "over 5000, overloaded"}}),
            {"retryable": False, "status": 400},
        ),
        (httpx.Response(429, json={"error": {"code": "insufficient_quota"}}), {"retryable": False, "status": 429}),
        (httpx.Response(502, text="<h1>Bad</h1>", headers={"retry-after": "nan"}), {"retryable": True, "status": 502}),
        (httpx.Response(429, headers={"retry-after": "7"}), {"retryable": True, "status": 429, "retryAfterSeconds": 7}),
        (httpx.Response(200, html="<h1>Log in</h1>"), {"retryable": False}),
        (httpx.Response(200, json={"error": {"code": 503}}), {"retryable": True, "status": 503}),
        (httpx.ConnectError("refused"), {"retryable": True}),
        (httpx.ReadTimeout(""), {"retryable": True}),
    ],
)
async def test_whether_to_retry_follows_status_and_kind_but_never_the_text(response, details):
    assert (await failure(response)).details == details | {"overflow": False}


async def test_retry_after_may_be_a_date():
    error = await failure(httpx.Response(503, headers={"retry-after": formatdate(time.time() + 7200, usegmt=True)}))
    assert 3600 < error.details["retryAfterSeconds"] <= 7200


@pytest.mark.parametrize("form", [lambda text: httpx.Response(401, text=text), httpx.ConnectError])
async def test_no_key_from_the_profile_its_headers_or_its_address_reaches_an_error(form):
    server = Server("http://me:SECRET1@model.invalid/v1?key=SECRET%2B2", "sk-SECRET3", {"x-key": "Bearer SECRET4"})
    echo = form("Wrong: SECRET1, SECRET+2, key=SECRET%2B2, 'sk-SECRET3' and SECRET4")
    error = await failure(echo, endpoint=Endpoint(INFO, server))
    assert "Wrong" in error.message
    assert "SECRET" not in error.message + repr(server)


@pytest.mark.parametrize("stop", ["error", "aborted"])
def test_a_reply_that_broke_off_is_never_sent(stop):
    broken = {"role": "assistant", "stopReason": stop, "content": [{"type": "toolCall", "id": "a", "name": "f"}]}
    assert sent(USER, broken, result("a"), USER) == [USER, USER]


def test_images_go_only_to_a_model_that_takes_them():
    user = {"role": "user", "content": [{"type": "image", "data": "QUJD", "mimeType": "image/png"}]}
    seeing = Endpoint(INFO.model_copy(update={"input": ["text", "image"]}), ENDPOINT.server)
    part = {"type": "image_url", "image_url": {"url": "data:image/png;base64,QUJD"}}
    assert sent(user, endpoint=seeing)[0]["content"] == [part]
    assert "left out" in sent(user)[0]["content"]


def test_a_token_limit_is_sent_only_when_given_and_under_the_servers_name_for_it():
    request = Complete(messages=[USER])
    assert encode(request, ENDPOINT).keys() == {"model", "messages", "stream", "stream_options", "store"}
    older = Endpoint(INFO, ENDPOINT.server, Compat(max_tokens_field="max_tokens"), 50)
    assert encode(request, older)["max_tokens"] == 50


async def test_deltas_are_merged_in_a_burst_and_none_is_held_through_silence_or_an_error(autojump_clock):
    reply, batches = ReplyBuilder(INFO), []
    with pytest.raises(LookupError):
        async with reporting(reply, lambda deltas: batches.append([(d.index, d.text) for d in deltas])):
            for _ in range(1000):
                reply.write("thinking", "a")
                await trio.lowlevel.checkpoint()
            await trio.sleep(1)
            assert len(batches) <= 2
            assert "".join(text for batch in batches for _, text in batch) == "a" * 1000
            reply.write("text", "b")
            raise LookupError
    assert batches[-1] == [(1, "b")]
