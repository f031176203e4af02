"""Asking a server what a model can do. Each kind has a route and a shape of its own, and any field may be missing."""

import contextlib
import re
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

from pie_contracts import JsonObject, PieError
from pie_contracts.agent.messages import Cost
from pie_contracts.bus.schema_walk import value_at
from pie_host_models.servers import Server
from pie_llm.abilities.compat import MAX_PICTURES
from pie_llm.abilities.facts import ModelFacts, layered, level_map
from pie_llm.endpoint import MESSAGES, OLLAMA, Endpoint

Fetch = Callable[[Server, str, str, JsonObject | None], Awaitable[Any]]
"""The JSON at a server's URL, given its API and perhaps a body to post."""

_OLLAMA_PORT = 11434
_OLLAMA_DEFAULT_WINDOW = 4096


async def describe(endpoint: Endpoint, fetch: Fetch, earlier: ModelFacts) -> ModelFacts:
    """A strange answer raises one of the errors of reading plain data, such as `TypeError`."""
    server, model_id = endpoint.server, endpoint.info.id
    if endpoint.preset == "openai":  # Its list has only ids.
        return ModelFacts()
    if endpoint.preset == "ollama" or urlsplit(server.base_url).port == _OLLAMA_PORT:
        return await _ollama(endpoint, fetch, earlier)
    if endpoint.info.api == MESSAGES:
        return _anthropic(await fetch(server, server.url(f"/v1/models/{quote(model_id)}"), MESSAGES, None))
    if endpoint.preset == "gemini":
        return await _gemini(server, model_id, fetch)
    if endpoint.preset == "xai":
        return _xai(await fetch(server, server.url(f"/language-models/{quote(model_id)}"), "", None))
    entry = _entry_for(model_id, (await fetch(server, server.url("/models"), "", None))["data"] or [])
    if entry.get("owned_by") == "library":
        return await _ollama(endpoint, fetch, earlier)
    if entry.get("owned_by") == "llamacpp" or endpoint.preset == "llama-server":
        with contextlib.suppress(PieError):  # A router that has not loaded the model yet.
            url = server.root_url("/props", urlencode({"model": model_id, "autoload": "false"}))
            return layered(_listed(entry), _llama_cpp(await fetch(server, url, "", None)))
    return _listed(entry)


async def load_in_ollama(endpoint: Endpoint, fetch: Fetch) -> None:
    """Only a loaded model has a window, since Ollama's default depends on its settings and the machine."""
    body = {"model": endpoint.info.id, "messages": [], "stream": False, "shift": False}
    await fetch(endpoint.server, endpoint.server.root_url("/api/chat"), OLLAMA, body)


def _has(values: Any, wanted: str) -> bool | None:
    return wanted in values if isinstance(values, list) else None


def _entry_for(model_id: str, entries: list[JsonObject]) -> JsonObject:
    for name in (model_id, f"{model_id}:latest", model_id.rpartition(":")[0]):  # OpenRouter's ids take a `:nitro`.
        if found := next((each for each in entries if name in (each["id"], *(each.get("aliases") or ()))), None):
            return found
    alone = len(entries) == 1 and entries[0].get("owned_by") == "llamacpp"  # It answers to any name.
    return entries[0] if alone else {}


def _listed(entry: JsonObject) -> ModelFacts:
    """An entry of `/models`, with what OpenRouter, Groq, Mistral, DeepSeek, vLLM and llama.cpp each add to it."""
    windows = map(entry.get, ("context_length", "context_window", "max_context_length", "max_model_len"))
    limits = (value_at(entry, ["top_provider", "max_completion_tokens"]), entry.get("max_completion_tokens"))
    pictures = _has(value_at(entry, ["architecture", "input_modalities"]) or entry.get("input_modalities"), "image")
    common = ModelFacts(
        pictures=value_at(entry, ["capabilities", "vision"]) if pictures is None else pictures,
        context_window=next(filter(None, windows), None),
        max_tokens=next(filter(None, limits), None),
        parameters=value_at(entry, ["meta", "n_params"]),
        calls_tools=value_at(entry, ["capabilities", "function_calling"]),
    )
    return layered(common, _openrouter(entry) if "top_provider" in entry else _mistral(entry))


def _mistral(entry: JsonObject) -> ModelFacts:
    facts = ModelFacts(
        compat={"max_pictures": min(int(most), MAX_PICTURES)} if (most := entry.get("max_images")) else {}
    )
    if efforts := entry.get("reasoning_efforts"):
        facts.reasoning, facts.thinking_level_map = True, level_map(*efforts, off="none" if "none" in efforts else None)
    return facts


def _openrouter(entry: JsonObject) -> ModelFacts:
    takes, reasoning = entry.get("supported_parameters"), entry.get("reasoning") or {}
    efforts = reasoning.get("supported_efforts") or ("minimal", "low", "medium", "high")
    cost = None
    if (prompt := value_at(entry, ["pricing", "prompt"])) is not None and float(prompt) >= 0:  # A router's price is -1.
        names = ("prompt", "completion", "input_cache_read", "input_cache_write")
        rates = [round(float(entry["pricing"].get(name) or prompt) * 1e6, 6) for name in names]
        cost = Cost(input=rates[0], output=rates[1], cache_read=rates[2], cache_write=rates[3])
    return ModelFacts(
        name=entry.get("name"),
        reasoning=_has(takes, "reasoning"),
        thinking_level_map=level_map(*efforts, off=None if reasoning.get("mandatory") else "none"),
        cost=cost,
        calls_tools=_has(takes, "tools"),
        compat={"supports_tool_choice": False} if _has(takes, "tool_choice") is False else {},
    )


def _anthropic(model: JsonObject) -> ModelFacts:
    def can(*path: str) -> Any:
        return value_at(model, ["capabilities", *path, "supported"])

    facts = ModelFacts(
        name=model.get("display_name"),
        pictures=can("image_input"),
        reasoning=can("thinking"),
        context_window=model.get("max_input_tokens") or None,
        max_tokens=model.get("max_tokens") or None,
    )
    flags = {
        "force_adaptive_thinking": can("thinking", "types", "adaptive"),
        "supports_json_schema": can("structured_outputs"),
    }
    facts.compat = {name: bool(value) for name, value in flags.items() if value is not None}
    efforts = [level for level in ("low", "medium", "high", "xhigh", "max") if can("effort", level)]
    if flags["force_adaptive_thinking"] and efforts:
        facts.thinking_level_map = level_map(*efforts)
        if (can_stop := can("thinking", "types", "disabled")) is None:
            del facts.thinking_level_map["off"]
        elif can_stop:
            facts.thinking_level_map["off"] = "disabled"
    return facts


async def _gemini(server: Server, model_id: str, fetch: Fetch) -> ModelFacts:
    """From its own API, beside the one that imitates OpenAI's. That takes the key in another header."""
    headers = ({"x-goog-api-key": server.key} if server.key else {}) | server.headers
    native = replace(server, base_url=re.sub(r"/openai/?(?=\?|$)", "", server.base_url), key=None, headers=headers)
    model = await fetch(native, native.url(f"/models/{quote(model_id.removeprefix('models/'))}"), "", None)
    return ModelFacts(
        name=model.get("displayName"),
        context_window=model.get("inputTokenLimit"),
        max_tokens=model.get("outputTokenLimit"),
    )


def _xai(model: JsonObject) -> ModelFacts:
    """Its prices are left to the catalog, which also has those of long prompts."""
    return ModelFacts(
        pictures=_has(model.get("input_modalities"), "image"), context_window=model.get("max_prompt_length")
    )


def _llama_cpp(properties: JsonObject) -> ModelFacts:
    switched = "enable_thinking" in (properties.get("chat_template") or "")
    return ModelFacts(
        pictures=value_at(properties, ["modalities", "vision"]),
        context_window=value_at(properties, ["default_generation_settings", "n_ctx"]) or None,
        reasoning=switched or None,
        compat={"thinking_format": "chat-template"} if switched else {},
    )


async def _ollama(endpoint: Endpoint, fetch: Fetch, earlier: ModelFacts) -> ModelFacts:
    server, model_id = endpoint.server, endpoint.info.id
    shown = await fetch(server, server.root_url("/api/show"), OLLAMA, {"model": model_id})
    about, can = shown.get("model_info") or {}, shown.get("capabilities")
    trained = about.get(f"{about.get('general.architecture')}.context_length") or None
    if shown.get("remote_host") or re.search(r"[:-]cloud$", model_id):
        window = trained or 128_000
    elif own := re.search(r"^num_ctx\s+(\d+)", shown.get("parameters") or "", re.MULTILINE):
        window = int(own[1])
    else:
        running = (await fetch(server, server.root_url("/api/ps"), OLLAMA, None))["models"] or ()
        names = (model_id.lower(), f"{model_id.lower()}:latest")
        loaded = next((each.get("context_length") for each in running if each["name"].lower() in names), None)
        window = loaded or earlier.context_window or _OLLAMA_DEFAULT_WINDOW
    return ModelFacts(
        api=OLLAMA,
        pictures=_has(can, "vision"),
        reasoning=_has(can, "thinking"),
        calls_tools=_has(can, "tools"),
        context_window=window,
        trained_window=trained,
        parameters=about.get("general.parameter_count"),
        compat={"supports_tool_choice": False},
    )
