"""What a model can do: from its id, the catalog, its server and models.json."""

import json
from contextlib import asynccontextmanager

import httpx
import pytest
import trio

from pie_contracts import PieError
from pie_contracts.agent.messages import Cost, TokenUsage
from pie_contracts.workers.llm import AddModel, ModelConfig
from pie_host_process.tasks import background
from pie_llm.abilities.learner import AbilityLearner
from pie_llm.abilities.prices import Lookup, look_up
from pie_llm.catalog import Catalog
from pie_llm.errors import http_error
from pie_llm.reply.builder import ReplyBuilder
from pie_llm.transport.client import Transport
from rig import tidy_host
from workers.llm.canned import INFO

ADDRESS = "http://model.invalid/v1"
YES, NO = {"supported": True}, {"supported": False}
SHOWN = {
    "capabilities": ["completion", "tools", "thinking"],
    "model_info": {"general.architecture": "x", "general.parameter_count": 8e9, "x.context_length": 40_960},
}


def catalog_of(home, name, model, **profile):
    """As 0.1 saved it."""
    entry = {"api": "openai-completions", "baseUrl": ADDRESS, "models": [model], **profile}
    (home / "models.json").write_text(json.dumps({"profiles": {name: entry}}))
    return Catalog(home, home)


@pytest.fixture
def no_catalog(monkeypatch):
    """Its child process would take most of each test's time."""

    async def skip(*_):
        pass

    monkeypatch.setattr(AbilityLearner, "_ask_catalog", skip)


@asynccontextmanager
async def learning(catalog, routes):
    """A route's answer may be a function of the request."""

    def answer(request):
        found = routes.get(request.url.path)
        found = found(request) if callable(found) else found
        return httpx.Response(404 if found is None else 200, json=found)

    async with background() as nursery:
        transport = Transport(httpx.AsyncClient(transport=httpx.MockTransport(answer)), nursery)
        yield AbilityLearner(catalog.known, transport.fetch, nursery)


async def learned(catalog, routes):
    async with learning(catalog, routes) as learner:
        await learner.learn(catalog.choose(None))
    return catalog.choose(None)


def listing(**entry):
    return {"/v1/models": {"data": [{"id": "other", "context_length": 7}, {"id": "m", **entry}]}}


CLAUDE = {
    "max_input_tokens": 1_000_000,
    "max_tokens": 64_000,
    "capabilities": {
        "image_input": YES,
        "thinking": {**YES, "types": {"adaptive": YES, "disabled": NO}},
        "effort": {"low": YES, "medium": NO, "high": YES, "max": YES},
    },
}
ROUTED = listing(
    context_length=64_000,
    architecture={"input_modalities": ["text"]},
    top_provider={"max_completion_tokens": 8000},
    pricing={"prompt": "0.000003", "completion": "0.000015", "input_cache_read": "0.0000003"},
    supported_parameters=["tools", "reasoning"],
    reasoning={"mandatory": True, "supported_efforts": ["high", "low"]},
)
PROPS = {"/props": {"default_generation_settings": {"n_ctx": 32_768}, "modalities": {"vision": False}}}
BLIND = {"input": ["text"]}


def by_key(request):
    is_right = request.headers.get("x-goog-api-key") == "made-up" and "authorization" not in request.headers
    return {"inputTokenLimit": 1_048_576} if is_right else None


@pytest.mark.parametrize(
    ("name", "profile", "routes", "expected"),
    [
        ("mine", {}, {}, {"input": ["text", "image"], "contextWindow": 128_000, "compact": False}),
        ("mine", {}, {"/v1/models": {"data": [7]}}, {"contextWindow": 128_000}),
        ("mine", {}, listing(max_model_len=10**30), {"contextWindow": 2**53}),
        ("mine", {}, listing(max_model_len=8192), {"contextWindow": 8192, "compact": True}),
        (
            "anthropic",
            {"api": "anthropic-messages"},
            {"/v1/models/m": CLAUDE},
            {"contextWindow": 1_000_000, "maxTokens": 64_000, "thinkingLevels": ["low", "high", "max"]},
        ),
        ("openrouter", {}, ROUTED, BLIND | {"maxTokens": 8000, "thinkingLevels": ["low", "high"]}),
        ("openrouter", {}, ROUTED, {"cost": {"input": 3, "output": 15, "cacheRead": 0.3, "cacheWrite": 3, "total": 0}}),
        ("groq", {}, listing(context_window=131_072), {"contextWindow": 131_072}),
        ("mistral", {}, listing(max_context_length=32_768, capabilities={"vision": False}), BLIND),
        ("mistral", {}, listing(reasoning_efforts=["none", "high"]), {"thinkingLevels": ["off", "high"]}),
        ("xai", {}, {"/v1/language-models/m": {"input_modalities": ["text"]}}, BLIND),
        (
            "gemini",
            {"baseUrl": "http://model.invalid/v1beta/openai", "apiKey": "made-up"},
            {"/v1beta/models/m": by_key},
            {"contextWindow": 1_048_576},
        ),
        (
            "mine",
            {},
            listing(owned_by="llamacpp", meta={"n_params": 1_700_000_000}) | PROPS,
            BLIND | {"contextWindow": 32_768, "compact": True},
        ),
        (
            "mine",
            {},
            listing(owned_by="library") | {"/api/show": SHOWN, "/api/ps": {"models": []}},
            BLIND | {"api": "ollama-chat", "contextWindow": 4096, "compact": True, "reasoning": True},
        ),
        ("ollama", {}, {"/api/show": SHOWN | {"parameters": "num_ctx  20000"}}, {"contextWindow": 20_000}),
    ],
)
async def test_an_entry_with_only_an_id_gains_what_its_server_says(
    tmp_path, no_catalog, name, profile, routes, expected
):
    info = (await learned(catalog_of(tmp_path, name, {"id": "m"}, **profile), routes)).info.wire()
    assert {key: info[key] for key in expected} == expected
    assert Catalog(tmp_path, tmp_path).choose(None).info.wire() == info


async def test_what_the_user_wrote_wins(tmp_path, no_catalog):
    written = {"contextWindow": 9000, "input": ["text", "image"], "reasoning": False, "compact": False}
    catalog = catalog_of(tmp_path, "openrouter", {"id": "m", "cost": {"input": 1}, **written}, temperature=0.2)
    chosen = await learned(catalog, ROUTED)
    assert written.items() <= chosen.info.wire().items()
    assert (chosen.info.cost.input, chosen.temperature, chosen.info.max_tokens) == (1, 0.2, 8000)


async def test_ollamas_window_is_the_one_that_it_loads_the_model_with(tmp_path):
    catalog, running = catalog_of(tmp_path, "ollama", {"id": "m"}), []

    def load(_):
        running.append({"name": "m:latest", "context_length": 32_768})
        return {}

    routes = {"/api/show": SHOWN, "/api/ps": {"models": running}, "/api/chat": load}
    async with learning(catalog, routes) as learner:
        await learner.learn(catalog.choose(None))
        await learner.learn_loaded_window(catalog.choose(None))
    running.clear()
    info = (await learned(Catalog(tmp_path, tmp_path), routes)).info
    assert (info.context_window, info.compact) == (32_768, False)


async def test_ollama_is_asked_for_the_written_window_as_far_as_the_model_goes(tmp_path):
    catalog = catalog_of(tmp_path, "ollama", {"id": "m", "contextWindow": 128_000})
    chosen = await learned(catalog, {"/api/show": SHOWN, "/api/ps": {"models": []}})
    assert chosen.asked_window == chosen.info.context_window == 40_960


@pytest.mark.parametrize(
    "message",
    [
        "This model's maximum context length is 8192 tokens. However, you requested 9000 tokens.",
        "prompt is too long: 9000 tokens > 8192 maximum",
        "request (9000 tokens) exceeds the available context size (8192 tokens), try increasing it",
        "The input (9000 tokens) is longer than the model's context length (8192 tokens).",
        "Input length 9000 exceeds the maximum allowed input length of 8,192 tokens.",
    ],
)
async def test_an_overflow_teaches_the_window(tmp_path, message):
    catalog = catalog_of(tmp_path, "mine", {"id": "m"})
    async with learning(catalog, {}) as learner:
        with pytest.raises(PieError), learner.observing(catalog.choose(None), ReplyBuilder(INFO)):
            raise http_error(400, {}, message)
    assert catalog.choose(None).info.context_window == 8192


@pytest.mark.parametrize(
    ("model_id", "compact"),
    [
        *((each, True) for each in ("llama3.2:1b", "SmolLM2-1.7B-Instruct", "smollm2:135m", "ministral-3b-latest")),
        *((each, False) for each in ("qwen3-30b-a3b", "mixtral-8x7b", "qwen2.5-7b-1m", "gpt-4o-mini", "qwen3:4b")),
    ],
)
def test_an_id_can_show_that_a_model_is_small(tmp_path, model_id, compact):
    assert catalog_of(tmp_path, "mine", {"id": model_id}).choose(None).info.compact is compact


@pytest.mark.parametrize(
    ("model_id", "adaptive", "forced"),
    [
        ("claude-sonnet-4-20250514", None, True),
        ("claude-haiku-4-5", None, True),
        ("claude-opus-4-6", True, True),
        ("anthropic/claude-sonnet-5", True, True),
        ("claude-haiku-5-5", True, True),
        ("claude-opus-5-5", True, False),
    ],
)
def test_a_claudes_generation_gives_its_quirks(tmp_path, model_id, adaptive, forced):
    compat = catalog_of(tmp_path, "mine", {"id": model_id}, api="anthropic-messages").choose(None).compat
    assert (compat.force_adaptive_thinking, compat.supports_tool_choice) == (adaptive, forced)


@pytest.mark.parametrize(("model", "api"), [({}, "responses"), ({"api": "openai-completions"}, "completions")])
def test_openai_as_it_was_saved_for_chat_completions_uses_responses(tmp_path, model, api):
    catalog = catalog_of(tmp_path, "work", {"id": "gpt-5.6-sol", **model}, baseUrl="https://api.openai.com/v1")
    info = catalog.choose(None).info
    assert (info.api, "minimal" in info.thinking_levels, info.reasoning) == (f"openai-{api}", False, True)


def test_compat_that_was_copied_from_a_preset_does_not_hold_a_model_back(tmp_path):
    names = "supportsStore", "supportsDeveloperRole", "supportsStrictMode", "supportsReasoningEffort"
    written = dict.fromkeys(names, False) | {"supportsToolChoice": False}
    compat = catalog_of(tmp_path, "xai", {"id": "grok-4.7"}, compat=written).choose(None).compat
    assert (compat.supports_reasoning_effort, compat.supports_store, compat.supports_tool_choice) == (True, True, False)


async def test_a_preset_keeps_its_quirks_at_another_address_and_under_another_name(tmp_path):
    catalog = Catalog(tmp_path, tmp_path)
    await catalog.file.add(AddModel(preset="groq", profile="mine", base_url=ADDRESS, api_key="made-up", id="m"))
    unlisted = catalog.choose(None, ModelConfig(provider="groq", model="m", base_url=ADDRESS))
    assert catalog.choose("mine/m").compat.max_pictures == unlisted.compat.max_pictures == 3


def test_a_key_that_is_a_variables_name_is_refused(tmp_path):
    [problem] = catalog_of(tmp_path, "mine", {"id": "m"}, apiKey="OPENROUTER_API_KEY").listing().problems
    assert "apiKeyEnv" in problem


@pytest.mark.parametrize(
    ("name", "replies", "expected"),
    [
        ("mine", [], "unknown"),
        ("mine", ["Hi."], "no"),
        ("mine", ["Hi.", "<think>a</think>Hi."], "likely"),
        ("mine", ["<think>a</think>Hi.", "Hi."], "no"),
        ("mine", ["a</think>Hi.", "Hi."], "yes"),
        ("anthropic", ["a</thinking>Hi."], "never"),
    ],
)
async def test_replies_show_whether_a_models_text_must_be_held_back(tmp_path, name, replies, expected):
    catalog = catalog_of(tmp_path, name, {"id": "m"})
    async with learning(catalog, {}) as learner:
        for text in replies:
            reply = ReplyBuilder(INFO)
            reply.think_tags = catalog.choose(None).compat.think_tags
            with learner.observing(catalog.choose(None), reply):
                reply.write("text", text)
                reply.finish()
    assert Catalog(tmp_path, tmp_path).choose(None).compat.think_tags == expected


def test_a_long_prompt_is_priced_at_its_tier():
    cost = look_up(Lookup(base_url="https://api.openai.com/v1", id="gpt-5.4")).cost
    totals = []
    for tokens in 100_000, 1_000_000:
        reply = ReplyBuilder(INFO.model_copy(update={"cost": Cost.model_validate(cost.wire())}))
        reply.usage = TokenUsage(input=tokens)
        reply.write("text", "ok")
        totals.append(reply.finish().usage.cost.total)
    assert totals == pytest.approx([0.25, 5])


async def test_a_host_prices_a_saved_model_from_the_catalog(tmp_path):
    catalog_of(tmp_path, "openai", {"id": "gpt-4o"})  # OpenAI's server is never asked.
    async with tidy_host(workers=["llm"], home=tmp_path) as host:
        assert (await host.call("model_get"))["cost"]["input"] == 2.5


async def test_a_silent_server_holds_up_one_request_and_no_listing(tmp_path, autojump_clock):
    async def silent(*_):
        await trio.sleep_forever()

    catalog = catalog_of(tmp_path, "mine", {"id": "m"})
    async with background() as nursery:
        learner = AbilityLearner(catalog.known, silent, nursery)
        await learner.learn_new(catalog.endpoints())
        await learner.learn_new(catalog.endpoints())
        assert trio.current_time() == 1
        for _ in range(3):
            await learner.learn(catalog.choose(None))
        assert trio.current_time() == 5


@pytest.mark.parametrize(
    "text", ["{", '{"models": {"a": {"server": {"compat": {"max_pictures": []}}}}}', '{"version": 99, "models": 7}']
)
async def test_a_record_that_cannot_be_read_stops_nothing(tmp_path, text):
    (tmp_path / "model-abilities.json").write_text(text)
    chosen = await learned(catalog_of(tmp_path, "mine", {"id": "m"}), listing(max_model_len=8192))
    assert chosen.info.context_window == 8192
    assert ((tmp_path / "model-abilities.json").read_text() == text) is ("99" in text)
