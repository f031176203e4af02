"""OpenAI's Responses API, in the shapes that its SDK declares: over SSE, and over real WebSockets on loopback."""

import json
from dataclasses import replace
from types import SimpleNamespace

import pytest
import trio
import trio.testing
from hypercorn import Config
from hypercorn.trio import serve
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Route, WebSocketRoute
from wsproto.connection import Connection, ConnectionType
from wsproto.events import Ping, Pong, TextMessage

from pie_contracts import PieError
from pie_contracts.agent.messages import text_of
from pie_contracts.workers.llm import Complete
from pie_host_models.http_client import new_client
from pie_host_models.servers import Server
from pie_llm.apis.openai_responses import encode
from pie_llm.endpoint import RESPONSES
from pie_llm.reply.builder import ReplyBuilder
from pie_llm.transport.client import Transport
from pie_llm.transport.websocket import WebSocket
from rig import next_event, tidy_host, until
from workers.llm.canned import IMAGE, USER, calling, capable, complete, failure, result, stored, stream

GPT = capable(RESPONSES)
SUMMARY = [{"type": "summary_text", "text": "hm"}]
REASONING = {"type": "reasoning", "id": "rs_1", "summary": SUMMARY, "encrypted_content": "SEALED"}
CALL = {"type": "function_call", "id": "fc_1", "call_id": "call_1", "name": "f", "arguments": '{"a":1}'}
PART = {"type": "output_text", "text": "Yes", "annotations": []}
SAID = {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": [PART]}
DELTAS = {
    "reasoning": ("reasoning_summary_text", "h"),
    "function_call": ("function_call_arguments", '{"a"'),
    "message": ("output_text", "Y"),
}


def events(*items, name="resp_1", status="completed", **ending):
    """Only the start of each item is streamed, so the rest has to be taken from its `done`."""
    yield {"type": "response.created", "response": {"id": name, "status": "in_progress", "output": []}}
    for index, item in enumerate(items):
        kind, delta = DELTAS[item["type"]]
        opening = {key: item[key] for key in ("type", "id", "call_id", "name") if key in item}
        yield {"type": "response.output_item.added", "output_index": index, "item": opening}
        yield {"type": f"response.{kind}.delta", "output_index": index, "item_id": item["id"], "delta": delta}
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    yield {"type": f"response.{status}", "response": {"id": name, "status": status, "output": items, **ending}}


def sent(*history, endpoint=GPT, **options):
    return encode(Complete(messages=list(history), **options), endpoint)


async def test_encrypted_reasoning_goes_back_with_its_items_but_only_to_the_model_that_wrote_it():
    usage = {"input_tokens": 100, "output_tokens": 9, "input_tokens_details": {"cached_tokens": 60}}
    items = REASONING, SAID | {"phase": "commentary"}, CALL
    message = await complete(stream(*events(*items, usage=usage)), endpoint=GPT)
    assert (message.content[0].thinking, text_of(message), message.tool_calls[0].arguments) == ("hm", "Yes", {"a": 1})
    assert (message.usage.input, message.usage.cache_read, message.usage.output) == (40, 60, 9)

    history = USER, stored(message), result("call_1")
    body = sent(*history, thinking_level="low", session_id="s")
    assert body["input"] == [USER, *items, {"type": "function_call_output", "call_id": "call_1", "output": "ok"}]
    assert (body["store"], body["include"], body["prompt_cache_key"]) == (False, ["reasoning.encrypted_content"], "s")
    assert body["reasoning"]["effort"] == "low"
    other = sent(*history, endpoint=capable(RESPONSES, "other"))["input"]
    assert len(other) == 4 and not any("id" in item for item in other)


async def test_reasoning_is_never_sent_without_its_item_nor_an_items_id_without_its_reasoning():
    trailing = await complete(stream(*events(SAID, REASONING)), endpoint=GPT)
    assert sent(stored(trailing))["input"] == [{"type": "message", "role": "assistant", "content": "Yes"}]
    unsealed = await complete(stream(*events(REASONING | {"encrypted_content": None}, CALL)), endpoint=GPT)
    call, _ = sent(stored(unsealed), result("call_1"))["input"]
    assert call | {"id": "fc_1"} == CALL != call


async def test_a_reply_that_comes_only_in_the_last_event_is_read():
    *_, last = events(SAID, CALL, CALL | {"id": "fc_2", "call_id": "call_2", "arguments": ""})
    message = await complete(stream(last), endpoint=GPT)
    assert (text_of(message), [call.arguments for call in message.tool_calls]) == ("Yes", [{"a": 1}, {}])


async def test_an_incomplete_response_leaves_its_call_cut_off():
    cut = events(CALL | {"arguments": '{"a"'}, status="incomplete", incomplete_details={"reason": "max_output_tokens"})
    message = await complete(stream(*cut), endpoint=GPT)
    assert message.stop_reason == "length" and "cut off" in message.tool_calls[0].arguments_error


@pytest.mark.parametrize(
    ("sequence", "cause", "retryable"),
    [
        ([*events(SAID)][:-1], "ended before", True),
        ([*events(SAID, status="failed", error={"code": "server_error", "message": "Oh no"})], "Oh no", True),
        ([{"type": "error", "code": "invalid_prompt", "message": "Oh no"}], "Oh no", False),
        ([*events(SAID, status="incomplete", incomplete_details={"reason": "content_filter"})], "filter", False),
    ],
)
async def test_a_response_that_goes_wrong_is_never_a_success(sequence, cause, retryable):
    error = await failure(stream(*sequence), endpoint=GPT)
    assert cause in error.message and error.details["retryable"] is retryable


def test_images_go_in_prompts_and_in_a_calls_output():
    prompt, _, output = sent({"role": "user", "content": [IMAGE]}, calling("a"), result("a", IMAGE))["input"]
    image = {"type": "input_image", "detail": "auto", "image_url": "data:image/png;base64,QUJD"}
    assert prompt["content"] == output["output"] == [image]


class Provider:
    """It knows a previous response only on the connection that made it. A scripted `None` hangs up."""

    def __init__(self):
        self.script, self.asked, self.sockets, self.posts, self.handshakes = [], [], [], 0, 0
        self.accepts, self.remembers = True, True
        self.left = trio.Event()

    async def post(self, _request):
        self.posts += 1
        return Response("".join(f"data: {json.dumps(e)}\n\n" for e in events(SAID)), media_type="text/event-stream")

    async def converse(self, socket):
        self.handshakes += 1
        if not self.accepts or socket.headers["authorization"] != "Bearer made-up":
            await socket.close()
            return
        await socket.accept()
        self.sockets.append(socket)
        last = None
        while text := (await socket.receive()).get("text"):
            self.asked.append(request := json.loads(text))
            if request.get("previous_response_id") not in (None, self.remembers and last):
                error = {"type": "invalid_request_error", "code": "previous_response_not_found", "message": "Gone"}
                await socket.send_json({"type": "error", "status": 400, "error": error})
                continue
            for event in self.script.pop(0) if self.script else events(SAID, name=f"resp_{len(self.asked)}"):
                if event is None:
                    await socket.close()
                    return
                last = event.get("response", {}).get("id", last)
                await socket.send_json(event)
        self.left.set()

    async def ask(self, *history, session="s", transport="websocket", continuation=True, on_growth=lambda: None):
        endpoint = capable(RESPONSES, responses_continuation=continuation)
        endpoint = replace(endpoint, server=self.server, transport=transport)
        request = Complete(messages=list(history), session_id=session, system="rules")
        reply = ReplyBuilder(endpoint.info, request.messages)
        reply.on_growth = on_growth
        return stored(await self.transport.complete(endpoint, request, reply))

    def last(self):
        return self.asked[-1].get("previous_response_id"), len(self.asked[-1]["input"]), len(self.sockets)


@pytest.fixture
async def provider(nursery):
    provider, config = Provider(), Config.from_mapping(bind=["127.0.0.1:0"], errorlog=None)
    routes = Route("/v1/responses", provider.post, methods=["POST"]), WebSocketRoute("/v1/responses", provider.converse)
    [url] = await nursery.start(serve, Starlette(routes=routes), config)
    async with new_client() as client:
        provider.server, provider.transport = Server(f"{url}/v1", "made-up"), Transport(client, nursery)
        yield provider


async def test_a_tool_round_over_a_websocket_sends_only_what_is_new_until_the_history_changes(provider):
    provider.script = [events(REASONING | {"encrypted_content": "x" * 200_000}, CALL)]
    call = await provider.ask(USER)
    assert call["content"][1]["arguments"] == {"a": 1}
    answer = await provider.ask(USER, call, result("call_1"))
    assert (answer["content"][0]["text"], provider.last()) == ("Yes", ("resp_1", 1, 1))
    assert (provider.asked[1]["type"], provider.asked[1]["instructions"]) == ("response.create", "rules")

    await provider.ask({"role": "user", "content": "edited"}, call, result("call_1"), answer, USER)
    assert provider.last() == (None, 6, 1)


@pytest.mark.parametrize("change", ["another session", "not enabled", "connection lost", "forgotten"])
async def test_without_the_same_living_connection_the_whole_history_is_sent(provider, change):
    options = {"continuation": change != "not enabled"}
    first = await provider.ask(USER, **options)
    provider.remembers = change != "forgotten"
    if change == "connection lost":
        await provider.sockets[0].close()
    second = await provider.ask(USER, first, USER, session="t" if change == "another session" else "s", **options)
    assert (second["content"][0]["text"], provider.last()) == ("Yes", (None, 3, 1 if change == "not enabled" else 2))


async def test_a_call_whose_id_had_to_be_replaced_is_not_continued(provider):
    provider.script = [events(CALL)]
    history = USER, calling("call_1"), result("call_1")
    call = await provider.ask(*history)
    await provider.ask(*history, call, result(call["content"][0]["id"]))
    assert provider.last() == (None, 5, 1)


async def test_a_websocket_that_closes_in_a_reply_fails_and_is_not_asked_again_here(provider):
    first = await provider.ask(USER)
    provider.script = [[*[*events(SAID)][:3], None]]
    with pytest.raises(PieError) as caught:
        await provider.ask(USER, first, USER, transport="auto")
    assert (caught.value.details["retryable"], len(provider.asked), provider.posts) == (True, 2, 0)


async def test_a_rate_limit_over_a_websocket_keeps_its_status_and_wait(provider):
    error = {"type": "rate_limit_error", "message": "Slow down", "headers": {"Retry-After": "7"}}
    provider.script = [[{"type": "error", "status": 429, "error": error}]]
    with pytest.raises(PieError) as caught:
        await provider.ask(USER)
    assert caught.value.details == {"retryable": True, "overflow": False, "status": 429, "retryAfterSeconds": 7}


async def test_a_cancelled_reply_closes_its_websocket(provider):
    provider.script = [[*events(SAID)][:3]]
    with trio.CancelScope() as scope:
        await provider.ask(USER, on_growth=scope.cancel)
    await provider.left.wait()
    assert (await provider.ask(USER))["content"][0]["text"] == "Yes"
    assert len(provider.sockets) == 2


async def test_a_kept_websocket_is_closed_on_request_and_another_sessions_stays(provider):
    await provider.ask(USER, session="paused")
    await provider.ask(USER)
    provider.transport.disconnect("paused")
    await provider.left.wait()
    await provider.ask(USER)
    assert len(provider.sockets) == 2
    await provider.ask(USER, session="paused")
    assert len(provider.sockets) == 3


@pytest.mark.heavy
async def test_chat_abort_closes_a_websocket_in_a_reply_and_on_request_one_that_is_kept(provider, tmp_path):
    profile = {"api": RESPONSES, "baseUrl": provider.server.base_url, "apiKey": "made-up", "transport": "websocket"}
    (tmp_path / "models.json").write_text(json.dumps({"profiles": {"p": profile | {"models": [{"id": "m"}]}}}))
    provider.script = [[*events(SAID)][:3]]
    async with tidy_host(workers=["llm"], home=tmp_path) as host:
        happenings = await host.client.events()
        await host.call("chat_send", {"text": "hi"})
        await next_event(happenings, "message_delta")
        await host.call("chat_abort")
        await until(provider.left.is_set)
        provider.left = trio.Event()
        assert (await host.call("chat_send", {"text": "hi", "wait": True}))["text"] == "Yes"
        assert not provider.left.is_set()
        await host.call("chat_abort", {"disconnect": True})
        await until(provider.left.is_set)


async def test_a_refused_websocket_is_an_error_unless_the_transport_is_auto(provider):
    provider.accepts = False
    with pytest.raises(PieError, match='set "transport"'):
        await provider.ask(USER)
    for _ in range(2):
        assert (await provider.ask(USER, transport="auto"))["content"][0]["text"] == "Yes"
    assert (provider.handshakes, provider.posts) == (2, 2)


async def test_a_quiet_websocket_is_kept_alive_and_what_came_before_it_broke_is_not_lost(nursery, autojump_clock):
    near, far = trio.testing.memory_stream_pair()
    socket = WebSocket(SimpleNamespace(read=near.receive_some, write=near.send_all))
    server = Connection(ConnectionType.SERVER)
    nursery.start_soon(socket._listen)
    await far.send_all(server.send(Ping(b"there?")))
    for expected in Pong(b"there?"), Ping():
        server.receive_data(await far.receive_some())
        assert [*server.events()] == [expected]

    await far.send_all(server.send(TextMessage("in ", message_finished=False)) + server.send(TextMessage("pieces")))
    await far.aclose()
    assert await socket.receive() == ["in pieces"]
    with pytest.raises(PieError, match="closed"):
        await socket.receive()
