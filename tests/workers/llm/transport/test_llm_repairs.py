"""A refused request is repaired, sent again and remembered. The refusals are in the providers' words."""

import base64
import io
import json
import random
from dataclasses import replace
from itertools import pairwise

import httpx
import pytest
from PIL import Image

from pie_contracts import PieError
from pie_contracts.workers.llm import Complete
from pie_llm.apis.constraint import Constraint
from pie_llm.endpoint import COMPLETIONS, MESSAGES, RESPONSES
from pie_llm.reply.builder import ReplyBuilder
from pie_llm.transport.client import Transport
from workers.llm.canned import USER, calling, capable, picture, result, stream

TOOL = {"name": "f", "description": "F.", "inputSchema": {"properties": {"a": {"type": "string", "maxLength": 9}}}}
TEXT = {"type": "message", "content": [{"type": "output_text", "text": "ok"}]}
ANSWERS = {
    "completions": [{"choices": [{"delta": {"content": "ok"}, "finish_reason": "stop"}]}],
    "responses": [{"type": "response.completed", "response": {"output": [TEXT]}}],
    "messages": [{"content_block": {"type": "text", "text": "ok"}}, {"delta": {"stop_reason": "end_turn"}}],
}


class Provider:
    """It refuses any request for which `refuses` is true, given its path and its body as text."""

    def __init__(self, endpoint, refuses=lambda _: False, message="", status=400):
        self.endpoint, self.bodies, self.headers, self.refusals = endpoint, [], [], 0

        def answer(request):
            self.bodies.append(json.loads(request.content))
            self.headers.append(request.headers)
            if refuses(f"{request.url.path} {request.content.decode()}"):
                self.refusals += 1
                return httpx.Response(status, json={"error": {"message": message}})
            return stream(*ANSWERS[request.url.path.rpartition("/")[2]])

        self._transport = Transport(httpx.AsyncClient(transport=httpx.MockTransport(answer)), None)

    async def ask(self, *messages, constraint=None, **options):
        request = Complete(**{"messages": [USER, *messages], "session_id": "s"} | options)
        await self._transport.complete(self.endpoint, request, ReplyBuilder(self.endpoint.info), constraint)
        return self.bodies[-1]


def has(text):
    return lambda sent: text in sent


def showing(*pictures, time=1):
    return {"role": "user", "content": list(pictures), "timestamp": time}


def thought(api, signature, time):
    content = [{"type": "thinking", "thinking": "hm", "thinkingSignature": signature}, {"type": "text", "text": "So."}]
    return {"role": "assistant", "provider": "p", "model": "m", "api": api, "content": content, "timestamp": time}


FORCED = {"tools": [TOOL], "choose": [{"tool": "f", "values": {}}]}
HELD = {"constraint": Constraint(50, {"type": "object"})}


@pytest.mark.parametrize(
    ("api", "sent", "message", "options"),
    [
        (COMPLETIONS, "tool_choice", "Thinking mode does not support this tool_choice", FORCED),
        (MESSAGES, "tool_choice", 'tool_choice: type "tool" and "any" are not supported for this model.', FORCED),
        (COMPLETIONS, "tool_choice", "Words that nobody has seen before.", FORCED),
        (COMPLETIONS, "response_format", "This response_format type is unavailable now", HELD),
        (MESSAGES, "json_schema", "output_config.format.schema: 'additionalProperties' must be false", HELD),
        (RESPONSES, "temperature", "Unsupported parameter: 'temperature' is not supported with this model.", HELD),
        (MESSAGES, "temperature", "`temperature` is deprecated for this model.", HELD),
        (COMPLETIONS, '"store"', 'Invalid JSON payload received. Unknown name "store": Cannot find field.', {}),
        (COMPLETIONS, "stream_options", "stream_options: Extra inputs are not permitted", {}),
        (COMPLETIONS, "max_completion_tokens", "Unrecognized request argument: max_completion_tokens", HELD),
        (COMPLETIONS, "developer", "Unexpected message role.", {"system": "Be brief."}),
        (COMPLETIONS, "maxLength", "Failed to initialize samplers: failed to parse grammar", {"tools": [TOOL]}),
        (RESPONSES, '"minimal"', "Unsupported value: 'minimal' is not supported.", {"thinking_level": "minimal"}),
        (RESPONSES, '"summary"', "You must be verified to generate reasoning summaries.", {"thinking_level": "low"}),
        (MESSAGES, "budget_tokens", '"thinking.type.enabled" is not supported here.', {"thinking_level": "low"}),
        (MESSAGES, "16384", "max_tokens: 16384 > 8192, which is the maximum for claude-3-5-haiku-20241022", {}),
        (COMPLETIONS, "/chat/", "Function tools are not supported here. Please use /v1/responses instead.", {}),
    ],
)
async def test_a_parameter_that_is_refused_is_refused_only_once(api, sent, message, options):
    provider = Provider(capable(api), has(sent), message)
    for session in "one", "another":
        await provider.ask(**options, session_id=session)
    assert (provider.refusals, len(provider.bodies)) == (1, 3)


async def test_a_server_without_responses_is_asked_through_chat_completions():
    provider = Provider(capable(RESPONSES), has("/responses"), "no such route", 404)
    assert "messages" in await provider.ask()


async def test_a_model_that_cannot_be_forced_is_told_to_call():
    body = await Provider(capable(MESSAGES, supports_tool_choice=False)).ask(**FORCED)
    assert "exactly one tool call" in body["system"][0]["text"]


async def test_a_schema_that_the_server_cannot_hold_the_answer_to_is_said_in_words():
    body = await Provider(capable(COMPLETIONS, supports_json_schema=False)).ask(**HELD)
    assert '{"type":"object"}' in body["messages"][0]["content"]
    assert (body["temperature"], body["max_completion_tokens"]) == (0, 50)


@pytest.mark.parametrize(
    ("api", "form", "message"),
    [
        (MESSAGES, "%s", "messages.1.content.0: Invalid `signature` in `thinking` block"),
        (RESPONSES, '{"encrypted_content": "%s"}', "The encrypted content could not be verified."),
        (COMPLETIONS, '[{"type": "reasoning.encrypted", "data": "%s"}]', "Corrupted thought signature."),
        (MESSAGES, "%s", "Words that nobody has seen before."),
    ],
)
async def test_stale_thinking_is_left_out_from_then_on_and_newer_thinking_is_not(api, form, message):
    provider, old = Provider(capable(api), has("STALE"), message), thought(api, form % "STALE", 1)
    await provider.ask(old, USER)
    body = await provider.ask(old, USER, thought(api, form % "FRESH", 2**52), USER)
    assert (provider.refusals, "FRESH" in json.dumps(body)) == (1, True)
    assert "OTHER" in json.dumps(await provider.ask(thought(api, form % "OTHER", 1), USER, session_id="another"))


async def test_claude_is_asked_to_drop_thinking_whose_conversation_has_changed():
    provider = Provider(capable(MESSAGES, force_adaptive_thinking=True, binds_thinking=True))
    body = await provider.ask(thinking_level="low")
    assert body["thinking"]["block_binding"] == {"prefix_mismatch_behavior": "drop_block"}
    assert provider.headers[0]["anthropic-beta"] == "thinking-binding-controls-2026-08-01"


async def test_a_refusal_that_no_repair_helps_is_reported_and_nothing_is_remembered():
    broke = [True]
    provider = Provider(capable(MESSAGES), lambda _: broke, "Your credit balance is too low.")
    history = thought(MESSAGES, "SIGNED", 1), showing(picture())
    with pytest.raises(PieError, match="credit balance"):
        await provider.ask(*history)
    broke.clear()
    assert await provider.ask(*history) == provider.bodies[0]


def pictures_in(body):
    parts = (
        part for message in body["messages"] if isinstance(message["content"], list) for part in message["content"]
    )
    return [part["image_url"]["url"].partition(",")[2] for part in parts if part["type"] == "image_url"]


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (400, "messages[1]: unknown variant `image_url`, expected `text`"),
        (400, "messages[3].content must be a string"),
        (500, "image input is not supported - hint: you may need to provide the mmproj"),
        (404, "No endpoints found that support image input"),
        (400, "The model does not support image input but some images are present in the request."),
    ],
)
async def test_a_model_that_turns_out_to_be_blind_gets_notes_from_then_on(status, message):
    provider = Provider(capable(COMPLETIONS), has("image_url"), message, status)
    await provider.ask(showing(picture()))
    assert "takes only text" in json.dumps(await provider.ask(showing(picture(), time=2**52), session_id="another"))
    assert provider.refusals == 1


@pytest.mark.parametrize(
    "message",
    [
        "Too many images provided.  This model supports up to 3 images",
        "Total number of images exceeds the maximum allowed of 3.",
        "At most 3 image(s) may be provided in one request.",
    ],
)
async def test_a_limit_on_pictures_is_learned_and_the_newest_are_kept(message):
    provider = Provider(capable(COMPLETIONS), lambda sent: sent.count("data:image") > 3, message)
    shown = [picture(width) for width in range(1, 8)]
    for end in (6, 7):
        assert pictures_in(await provider.ask(showing(*shown[:end]))) == [each["data"] for each in shown[end - 3 : end]]
    assert provider.refusals == 1


async def test_a_picture_that_is_refused_is_left_out_and_later_ones_are_sent():
    bad, good = picture(1), picture(2)
    provider = Provider(capable(COMPLETIONS), has(bad["data"]), "Could not process image")
    await provider.ask(showing(bad))
    assert pictures_in(await provider.ask(showing(bad), showing(good, time=2**52))) == [good["data"]]


async def test_old_pictures_go_in_batches_so_that_the_cached_prefix_seldom_changes():
    provider, history = Provider(capable(COMPLETIONS)), []
    for number in range(40):
        history += [calling(f"c{number}"), result(f"c{number}", shown := picture(number + 1))]
        sent = pictures_in(await provider.ask(*history))
        assert (sent[-1], len(sent) <= 16) == (shown["data"], True)
    lists = [body["messages"] for body in provider.bodies]
    assert sum(later[: len(earlier)] != earlier for earlier, later in pairwise(lists)) == 3


def noise():
    Image.frombytes("RGB", (700, 700), random.Random(0).randbytes(700 * 700 * 3)).save(file := io.BytesIO(), "png")
    return picture() | {"data": base64.b64encode(file.getvalue()).decode()}


@pytest.mark.parametrize(
    ("given", "kind", "size"),
    [
        (lambda: picture(4000, 100), "PNG", (2000, 50)),
        (lambda: picture(40, 40, "webp"), "PNG", (40, 40)),
        (lambda: picture(40, 40, "jpeg") | {"mimeType": "image/png"}, "PNG", (40, 40)),
        (lambda: picture(2, 1), "PNG", (64, 32)),
        (noise, "JPEG", (700, 700)),
    ],
)
async def test_a_picture_is_made_to_fit_any_provider(given, kind, size):
    [data] = pictures_in(await Provider(capable(COMPLETIONS, min_picture_side=32)).ask(showing(given())))
    sent = Image.open(io.BytesIO(base64.b64decode(data)))
    assert (sent.format, sent.size, len(data) <= 1_000_000) == (kind, size, True)


async def test_a_damaged_picture_becomes_a_note():
    body = await Provider(capable(COMPLETIONS)).ask(showing(picture() | {"data": "QUJD"}))
    assert "damaged" in body["messages"][-1]["content"]


async def test_anthropic_gets_a_failed_calls_picture_after_all_the_results():
    body = await Provider(capable(MESSAGES)).ask(
        calling("a", "b"), result("a", picture()) | {"isError": True}, result("b")
    )
    content = body["messages"][-1]["content"]
    assert [block["type"] for block in content] == ["tool_result", "tool_result", "text", "image"]
    assert [block["type"] for block in content[0]["content"]] == ["text"]


async def test_repairs_end_when_the_models_entry_changes():
    provider = Provider(capable(COMPLETIONS), has('"store"'), "Unknown parameter: store")
    await provider.ask()
    provider.endpoint = replace(provider.endpoint, temperature=1)
    await provider.ask()
    assert provider.refusals == 2
