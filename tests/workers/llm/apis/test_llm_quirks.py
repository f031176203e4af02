"""What single providers need of a request, and put in their streams."""

import json
import ssl
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import partial

import httpx
import pytest
import trio
import trustme

from pie_contracts import PieError
from pie_host_models.http_client import new_client
from pie_host_models.servers import Server
from pie_host_process.tasks import background
from pie_llm.apis.schemas import simplified_schema
from pie_llm.endpoint import COMPLETIONS, OLLAMA
from pie_llm.transport.client import Transport
from workers.llm.canned import USER, calling, capable, complete, failure, picture, result, stored, stream

STOP = {"choices": [{"delta": {"content": "ok"}, "finish_reason": "stop"}]}


def delta(**fields):
    return {"choices": [{"delta": fields}]}


def lines(*objects):
    text = "".join(f"{json.dumps(each)}\n" for each in objects)
    return httpx.Response(200, headers={"content-type": "application/x-ndjson"}, content=stream(text).stream)


async def sent(endpoint, *history, answer=None, **options):
    seen = []
    await complete(answer or stream(STOP), history, endpoint, seen, **options)
    return json.loads(seen[0].content) | {"path": seen[0].url.path}


async def test_openrouters_reasoning_details_go_back_whole():
    text, secret = {"type": "reasoning.text", "index": 0}, {"type": "reasoning.encrypted", "data": "X", "index": 1}
    events = [delta(reasoning=piece, reasoning_details=[text | {"text": piece}]) for piece in ("Let me ", "see")]
    events += [delta(reasoning_details=[text | {"signature": "S"}, secret]), STOP]
    message = await complete(stream(*events), endpoint=capable(COMPLETIONS))
    body = await sent(capable(COMPLETIONS), USER, stored(message), USER)
    assert body["messages"][1]["reasoning_details"] == [text | {"text": "Let me see", "signature": "S"}, secret]


async def test_mistrals_thinking_goes_back_as_a_part_of_the_content():
    part = {"type": "thinking", "thinking": [{"type": "text", "text": "hm"}]}
    message = await complete(stream(delta(content=[part]), STOP), endpoint=capable(COMPLETIONS))
    body = await sent(capable(COMPLETIONS), USER, stored(message), USER)
    assert body["messages"][1]["content"] == [part, {"type": "text", "text": "ok"}]


async def test_a_session_is_named_where_its_provider_looks_for_a_cache():
    seen, endpoint = [], capable(COMPLETIONS, session_header="x-affinity", takes_cache_key=True)
    await complete(stream(STOP), endpoint=endpoint, seen=seen, session_id="s")
    assert seen[0].headers["x-affinity"] == json.loads(seen[0].content)["prompt_cache_key"] == "s"


async def test_openrouters_error_gives_the_providers_own_words():
    raw = json.dumps({"error": {"message": "prompt is too long"}})
    body = {"error": {"message": "Provider returned error", "metadata": {"raw": raw}}}
    error = await failure(httpx.Response(400, json=body))
    assert ("prompt is too long" in error.message, error.details["overflow"]) == (True, True)


async def test_a_model_with_no_price_costs_what_its_server_bills():
    message = await complete(stream(STOP | {"usage": {"prompt_tokens": 9, "cost": 0.25}}))
    assert message.usage.cost.total == 0.25


@pytest.mark.parametrize(
    "message",
    [
        "Range of input length should be [1, 30720]",
        "the input length exceeds the context length",
        "the prompt is longer than the context length currently available to the model",
        "prompt token count of 9 exceeds the limit of 8",
        "invalid params, context window exceeds limit",
    ],
)
async def test_an_overflow_is_known_in_each_providers_words(message):
    assert (await failure(httpx.Response(400, json={"error": message}))).details["overflow"]


async def test_deepseek_gets_reasoning_content_even_from_a_model_not_known_to_think():
    endpoint = capable(COMPLETIONS, requires_reasoning_content_on_assistant_messages=True)
    endpoint = replace(endpoint, info=endpoint.info.model_copy(update={"reasoning": False}))
    assert (await sent(endpoint, USER, calling("a"), result("a")))["messages"][1]["reasoning_content"] == ""


async def test_gemini_is_told_not_to_check_another_models_call():
    body = await sent(capable(COMPLETIONS, requires_thought_signatures=True), USER, calling("a"), result("a"))
    assert "skip_thought_signature_validator" in json.dumps(body["messages"][1]["tool_calls"][0]["extra_content"])


async def test_a_template_that_wants_roles_to_alternate_gets_one_message_from_the_user():
    body = await sent(capable(COMPLETIONS, requires_alternating_roles=True), USER, USER)
    assert body["messages"] == [{"role": "user", "content": "hi\n\nhi"}]


async def test_ollama_is_asked_in_its_own_api_not_to_truncate():
    endpoint = replace(capable(OLLAMA), asked_window=32_768, temperature=0.3)
    answer = lines({"message": {"content": "ok"}, "done": True})
    body = await sent(endpoint, USER, calling("a"), result("a", picture()), answer=answer)
    assert (body["path"], body["truncate"], body["shift"], body["think"]) == ("/api/chat", False, False, False)
    assert body["options"] == {"num_ctx": 32_768, "temperature": 0.3}
    assert body["messages"][-1]["images"] == [picture()["data"]]


async def test_ollamas_stream_gives_thinking_calls_and_counts():
    call = {"function": {"name": "f", "arguments": {"a": 1}}}
    end = {"done": True, "done_reason": "stop", "prompt_eval_count": 7, "eval_count": 3}
    answer = lines({"message": {"thinking": "hm"}}, {"message": {"tool_calls": [call]}}, end)
    message = await complete(answer, endpoint=capable(OLLAMA))
    assert (message.content[0].thinking, message.tool_calls[0].arguments) == ("hm", {"a": 1})
    assert (message.stop_reason, message.usage.total_tokens) == ("toolUse", 10)


async def test_a_reply_that_fills_ollamas_window_is_an_overflow():
    end = {"done": True, "done_reason": "length", "prompt_eval_count": 199_990, "eval_count": 10}
    assert (await failure(lines(end), endpoint=capable(OLLAMA))).details["overflow"]


NODE = {"type": "object", "properties": {"next": {"$ref": "#/$defs/Node"}}}


@pytest.mark.parametrize(
    ("given", "basic", "expected"),
    [
        ({"type": "string", "pattern": "\\S", "maxLength": 65_536}, False, {"type": "string"}),
        ({"pattern": "^[a-z]+$", "maxLength": 9}, False, {"pattern": "^[a-z]+$", "maxLength": 9}),
        ({"pattern": "^[a-z]+$", "additionalProperties": False}, True, {}),
        ({"const": "a"}, False, {"enum": ["a"]}),
        ({"type": "integer", "exclusiveMinimum": 0}, False, {"type": "integer", "minimum": 1}),
        ({"type": "number", "exclusiveMaximum": 1}, False, {"type": "number", "maximum": 1}),
        ({"oneOf": [True, {"type": "null"}]}, False, {"anyOf": [{}, {"type": "null"}]}),
        ({"$ref": "#/$defs/Node"}, False, {"type": "object", "properties": {"next": {}}}),
        ({"$ref": "https://example.invalid/s", "description": "D."}, False, {"description": "D."}),
        ({"$ref": "https://example.invalid/Node"}, False, {}),
        ({"prefixItems": [{"type": "number"}] * 2}, False, {"items": {"type": "number"}}),
        ({"properties": {"const": {}, "pattern": {}}}, True, {"properties": {"const": {}, "pattern": {}}}),
        ({"type": ["integer", "null"], "enum": [1, 2]}, True, {"type": "integer", "description": "One of [1,2]."}),
    ],
)
def test_a_schema_is_offered_in_keywords_that_providers_take(given, basic, expected):
    schema = {"$schema": "any", "$defs": {"Node": NODE}, "properties": {"a": given}}
    assert simplified_schema(schema, basic=basic) == {"type": "object", "properties": {"a": expected}}


def test_references_that_multiply_are_not_all_written_out():
    levels = {str(n): {"properties": {key: {"$ref": f"#/$defs/{n + 1}"} for key in "ab"}} for n in range(40)}
    assert len(json.dumps(simplified_schema({"$defs": levels, "$ref": "#/$defs/0"}))) < 20_000


@pytest.mark.parametrize("in_store", [True, False])
async def test_an_authority_is_trusted_only_if_the_systems_store_has_it(tmp_path, monkeypatch, in_store):
    authority, serving = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(serving)
    (authority if in_store else trustme.CA()).cert_pem.write_to_path(store := tmp_path / "store.pem")
    for variable in "SSL_CERT_FILE", "SSL_CERT_DIR":
        monkeypatch.delenv(variable, raising=False)
    # Linux's store is OpenSSL's default, which a test cannot write to.
    monkeypatch.setattr(ssl, "get_default_verify_paths", lambda: ssl.DefaultVerifyPaths(*[None] * 6))
    monkeypatch.setattr("truststore._openssl._CA_FILE_CANDIDATES", [str(store)])

    async def answer(connection):
        with suppress(trio.BrokenResourceError):
            await connection.receive_some()
            await connection.send_all(b'HTTP/1.1 200 OK\r\nContent-Length: 11\r\n\r\n{"data":[]}')

    async with background() as nursery, new_client() as client:
        [listener] = await nursery.start(partial(trio.serve_ssl_over_tcp, answer, 0, serving, host="127.0.0.1"))
        server = Server(f"https://127.0.0.1:{listener.transport_listener.socket.getsockname()[1]}")
        with nullcontext() if in_store else pytest.raises(PieError, match="CERTIFICATE_VERIFY_FAILED"):
            assert await Transport(client, nursery).model_ids(server, COMPLETIONS) == []
