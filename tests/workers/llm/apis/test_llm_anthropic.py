"""Anthropic's Messages API, in the shapes that its SDK declares."""

from dataclasses import replace

import httpx
import pytest

from pie_contracts import Capability
from pie_contracts.agent.messages import text_of
from pie_contracts.workers.llm import Complete
from pie_host_models.servers import Server
from pie_llm.apis.anthropic import encode
from pie_llm.endpoint import MESSAGES
from pie_llm.transport.client import Transport
from workers.llm.canned import IMAGE, USER, calling, capable, complete, failure, result, stored, stream

CLAUDE = capable(MESSAGES)
MARK = {"cache_control": {"type": "ephemeral"}}
USAGE = {"input_tokens": 5, "output_tokens": 1, "cache_read_input_tokens": 70, "cache_creation_input_tokens": 20}
START = {"type": "message_start", "message": {"id": "msg_1", "usage": USAGE}}
PING = 'event: ping\ndata: {"type": "ping"}\n\n'


def block(index, start, *deltas):
    yield {"type": "content_block_start", "index": index, "content_block": start}
    for delta in deltas:
        yield PING
        yield {"type": "content_block_delta", "index": index, "delta": delta}
    yield {"type": "content_block_stop", "index": index}


def text(words):
    return block(0, {"type": "text", "text": ""}, {"type": "text_delta", "text": words})


def call(index, pieces, **start):
    start = {"type": "tool_use", "id": "toolu_1", "name": "f", "input": {}} | start
    return block(index, start, *({"type": "input_json_delta", "partial_json": piece} for piece in pieces))


def end(reason):
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": 9}}
    yield {"type": "message_stop"}


def sent(*history, endpoint=CLAUDE, **options):
    return encode(Complete(messages=list(history), **options), endpoint)


async def test_thinking_goes_back_signed_and_in_order_but_only_to_the_model_that_wrote_it():
    deltas = {"type": "thinking_delta", "thinking": "hm"}, {"type": "signature_delta", "signature": "SIG"}
    events = [*block(0, {"type": "thinking", "thinking": "", "signature": ""}, *deltas)]
    events += [*block(1, {"type": "redacted_thinking", "data": "OPAQUE"}), *call(2, [""])]
    message = await complete(stream(START, *events, *end("tool_use")), endpoint=CLAUDE)
    usage = message.usage
    assert (usage.input, usage.output, usage.cache_read, usage.cache_write, usage.total_tokens) == (5, 9, 70, 20, 104)
    assert (message.stop_reason, message.tool_calls[0].arguments_error) == ("toolUse", None)

    history = USER, stored(message), result("toolu_1")
    use = {"type": "tool_use", "id": "toolu_1", "name": "f", "input": {}}
    own = sent(*history, thinking_level="low")
    assert own["thinking"] == {"type": "enabled", "budget_tokens": 2048}
    assert own["messages"][1]["content"] == [
        {"type": "thinking", "thinking": "hm", "signature": "SIG"},
        {"type": "redacted_thinking", "data": "OPAQUE"},
        use,
    ]
    other = sent(*history, thinking_level="low", endpoint=capable(MESSAGES, "other"))
    assert other["messages"][1]["content"] == [use]
    assert "thinking" not in other


@pytest.mark.parametrize("events", [[*call(0, ['{"a"', ":1}"])], [*call(0, [], input={"a": 1})]])
async def test_arguments_may_come_in_pieces_or_whole(events):
    message = await complete(stream(START, *events, *end("tool_use")), endpoint=CLAUDE)
    assert message.tool_calls[0].arguments == {"a": 1}


async def test_a_call_cut_by_the_token_limit_is_not_completed():
    message = await complete(stream(START, *call(0, ['{"a": "ha']), *end("max_tokens")), endpoint=CLAUDE)
    assert message.stop_reason == "length" and "cut off" in message.tool_calls[0].arguments_error


@pytest.mark.parametrize(
    ("ending", "cause", "retryable"),
    [
        (['event: error\ndata: {"error": {"type": "overloaded_error", "message": "Busy"}}\n\n'], ": Busy", True),
        (['event: error\ndata: {"error": {"type": "billing_error", "message": "Pay"}}\n\n'], ": Pay", False),
        ([], "ended before", True),
        ([*end("refusal")], "refused", False),
        ([*end("model_context_window_exceeded")], "context window", False),
    ],
)
async def test_a_messages_stream_that_goes_wrong_is_never_a_success(ending, cause, retryable):
    error = await failure(stream(START, *text("Half"), *ending), endpoint=CLAUDE)
    assert cause in error.message and error.details["retryable"] is retryable


@pytest.mark.parametrize("adaptive", [True, False])
def test_newer_models_think_adaptively_and_older_ones_on_a_budget_that_leaves_room(adaptive):
    endpoint = capable(MESSAGES, force_adaptive_thinking=adaptive)
    body = sent(USER, endpoint=endpoint, thinking_level="high")
    if adaptive:
        assert (body["thinking"]["type"], body["output_config"]) == ("adaptive", {"effort": "high"})
    else:
        assert 1024 <= body["thinking"]["budget_tokens"] <= body["max_tokens"] - 1024
    assert "thinking" not in sent(USER, endpoint=endpoint)


def test_results_share_one_message_with_their_images_and_the_prefix_is_marked_for_the_cache():
    tools = [Capability(name=name, description="d", input_schema={}) for name in "fg"]
    body = sent(USER, calling("a", "b"), result("b"), result("a", IMAGE), USER, system="s", tools=tools)
    first, second, last = body["messages"][2]["content"]
    image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "QUJD"}}
    assert (first["tool_use_id"], first["content"], second["tool_use_id"]) == ("a", [image], "b")
    assert (body["system"], last) == ([{"type": "text", "text": "s", **MARK}], {"type": "text", "text": "hi", **MARK})
    assert ["cache_control" in tool for tool in body["tools"]] == [False, True]


@pytest.mark.parametrize("path", ["", "/v1/", "/v1/messages"])
async def test_the_address_works_with_or_without_its_version(path, nursery):
    seen, server = [], Server(f"http://model.invalid{path}", "made-up")
    answer = stream(START, *text("Yes"), *end("end_turn"))
    assert text_of(await complete(answer, endpoint=replace(CLAUDE, server=server), seen=seen)) == "Yes"

    listing = httpx.MockTransport(lambda asked: seen.append(asked) or httpx.Response(200, json={"data": [{"id": "c"}]}))
    assert await Transport(httpx.AsyncClient(transport=listing), nursery).model_ids(server, MESSAGES) == ["c"]
    assert [asked.url.raw_path for asked in seen] == [b"/v1/messages", b"/v1/models?limit=1000"]
    assert all(
        asked.headers["authorization"] == "Bearer made-up" and asked.headers["anthropic-version"] for asked in seen
    )
