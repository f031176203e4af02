"""What holds for every API, and the flags for gateways."""

import json
from dataclasses import replace

import httpx
import pytest

from pie_contracts import Capability
from pie_contracts.workers.llm import Complete
from pie_llm.apis import anthropic, openai_chat, openai_responses
from pie_llm.apis.history import reply_limit, steps
from pie_llm.apis.schemas import simplified_schema
from pie_llm.endpoint import APIS, COMPLETIONS
from pie_llm.transport.sse import EventSplitter
from workers.llm.canned import ENDPOINT, IMAGE, USER, calling, capable, failure, result, stream

TOOL = Capability(name="f", description="d", input_schema={})
THOUGHT = {"type": "thinking", "thinking": "hm", "thinkingSignature": "reasoning"}
OWN = {"role": "assistant", "provider": "p", "api": COMPLETIONS, "model": "m"}
OWN |= {"content": [THOUGHT, *calling("a")["content"]]}


def chat(*history, level="off", **compat):
    request = Complete(messages=list(history), system="s", tools=[TOOL], thinking_level=level)
    return openai_chat.encode(request, capable(COMPLETIONS, **compat))


@pytest.mark.parametrize(
    ("form", "on", "off"),
    [
        ("openai", {"reasoning_effort": "low"}, {}),
        ("openrouter", {"reasoning": {"effort": "low"}}, {"reasoning": {"effort": "none"}}),
        ("deepseek", {"thinking": {"type": "enabled"}, "reasoning_effort": "low"}, {"thinking": {"type": "disabled"}}),
        ("together", {"reasoning": {"enabled": True}, "reasoning_effort": "low"}, {"reasoning": {"enabled": False}}),
        ("zai", {"thinking": {"type": "enabled"}}, {"thinking": {"type": "disabled"}}),
        ("qwen", {"enable_thinking": True}, {"enable_thinking": False}),
        ("chat-template", *({"chat_template_kwargs": {"enable_thinking": on}} for on in (True, False))),
        (
            "qwen-chat-template",
            *({"chat_template_kwargs": {"enable_thinking": on, "preserve_thinking": True}} for on in (True, False)),
        ),
    ],
)
def test_thinking_is_asked_for_in_the_gateways_own_form(form, on, off):
    assert chat(USER, level="low", thinking_format=form) == chat(USER) | on
    assert chat(USER, thinking_format=form) == chat(USER) | off


def test_a_level_is_clamped_to_the_models_and_sent_under_its_name_there():
    model = replace(capable(COMPLETIONS), thinking_names={"high": "deep", "off": "none"})
    assert [model.effort(level) for level in ("off", "low", "max")] == ["none", "low", "deep"]
    assert ENDPOINT.effort("high") is None


def test_each_supports_flag_takes_its_field_away():
    def marks(body):
        strict = body["tools"][0]["function"].get("strict")
        return body["messages"][0]["role"], body.get("store"), strict, body.get("reasoning_effort"), len(body)

    names = "developer_role", "store", "strict_mode", "reasoning_effort", "usage_in_streaming"
    assert marks(chat(USER, level="low")) == ("developer", False, False, "low", 7)
    assert marks(chat(USER, level="low", **{f"supports_{name}": False for name in names})) == ("system", *[None] * 3, 4)


def test_each_requires_flag_reshapes_the_history():
    names = "tool_result_name", "assistant_after_tool_result", "thinking_as_text"
    flags = {f"requires_{name}": True for name in (*names, "reasoning_content_on_assistant_messages")}
    _, reply, answer, bridge, user = chat(OWN, result("a"), USER, **flags)["messages"]
    assert (reply["content"], reply["reasoning_content"], "reasoning" in reply) == ("hm\n\n", "", False)
    assert (answer["name"], bridge["role"], user) == ("f", "assistant", USER)
    assert chat(calling("call_1"), requires_mistral_tool_ids=True)["messages"][2]["tool_call_id"] == "pie000000"


def test_cache_marks_go_on_the_system_prompt_the_tools_and_the_last_message():
    body = chat(USER, OWN, result("a"), cache_control_format="anthropic")
    assert ["cache_control" in json.dumps(message) for message in body["messages"]] == [True, False, False, True]
    assert "cache_control" in body["tools"][0]


@pytest.mark.parametrize("wanted", [True, False])
async def test_the_session_is_named_in_headers_only_when_asked_for(wanted):
    seen, endpoint = [], capable(COMPLETIONS, send_session_affinity_headers=wanted)
    await failure(httpx.Response(500), endpoint=endpoint, session_id="é1", seen=seen)
    assert seen[0].headers.get("x-session-affinity") == ("%C3%A91" if wanted else None)


def test_in_chat_completions_a_tools_images_follow_all_the_results():
    *_, first, second, shown = chat(calling("a", "b"), result("a", IMAGE), result("b"))["messages"]
    assert [each["role"] for each in (first, second, shown)] == ["tool", "tool", "user"]
    assert shown["content"][1]["image_url"]["url"] == "data:image/png;base64,QUJD"


@pytest.mark.parametrize("api", [openai_chat, anthropic, openai_responses])
def test_a_text_only_model_gets_a_note_for_each_image(api):
    history = [{"role": "user", "content": [IMAGE]}, calling("a"), result("a", IMAGE)]
    body = json.dumps(api.encode(Complete(messages=history), ENDPOINT))
    assert body.count("left out") == 2 and "QUJD" not in body


def test_another_models_history_gets_ids_that_any_server_takes_and_one_result_for_each_call():
    ids = "call_1|fc_" + "x" * 400, "functions.f:0", "pie000001", "", "unanswered"
    history = Complete(messages=[result("orphan"), calling(*ids), USER, *map(result, ids[:-1])]).messages
    played, _ = steps(history, ENDPOINT)
    expected = ["call_1", "pie000001", "pie000002", "pie000003", "unanswered"]
    assert [call.id for call in played.blocks] == [each.tool_call_id for each in played.results] == expected
    assert [each.is_error for each in played.results] == [False] * 4 + [True]


@pytest.mark.parametrize(("characters", "limit"), [(0, 16_384), (760_000, 5904), (900_000, 4096)])
def test_the_limit_on_a_reply_shrinks_to_fit_the_window_but_stays_useful(characters, limit):
    request = Complete(messages=[{"role": "user", "content": "x" * characters}])
    assert reply_limit(request, capable(COMPLETIONS)) == limit


def test_schemas_that_providers_refuse_are_repaired():
    branch = {"properties": {"items": {"type": "array"}}, "required": ["items"]}
    choice = {"anyOf": [{"$ref": "#/$defs/a"}, {"properties": {"n": {"type": "number"}}}], "$defs": {"a": branch}}
    repaired = simplified_schema(choice)
    assert (repaired["type"], "anyOf" in repaired, "required" in repaired) == ("object", False, False)
    assert repaired["properties"] == {"items": {"type": "array", "items": {}}, "n": {"type": "number"}}
    assert branch["properties"]["items"] == {"type": "array"}
    assert simplified_schema({}) == {"type": "object", "properties": {}}


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize(
    "error",
    [
        {"code": "context_length_exceeded", "message": "No"},
        {"type": "invalid_request_error", "message": "prompt is too long: 210000 tokens > 200000 maximum"},
        {"message": "This model's maximum context length is 5000 tokens."},
        {"code": 500, "type": "server_error", "message": "Context size has been exceeded."},
    ],
)
async def test_an_overflow_is_marked_and_never_retryable(api, error):
    for answer in httpx.Response(500, json={"error": error}), stream({"type": "error", "error": error}):
        details = (await failure(answer, endpoint=capable(api))).details
        assert (details["overflow"], details["retryable"]) == (True, False)


async def test_a_rate_limit_that_is_worded_like_an_overflow_is_not_one():
    details = (await failure(httpx.Response(429, text="Please reduce the length of the messages"))).details
    assert (details["overflow"], details["retryable"]) == (False, True)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("size", [1, 2, 1000])
def test_events_are_the_same_however_lines_end_and_bytes_arrive(ending, size):
    data = "\ufeffdata: é\u2028a\n\n: wait\n\nevent: x\ndata:1\ndata: 2\n\ndata: torn".replace("\n", ending).encode()
    splitter = EventSplitter()
    events = [event for start in range(0, len(data), size) for event in splitter.split(data[start : start + size])]
    assert events == [("é\u2028a", "message"), ("1\n2", "x")]
