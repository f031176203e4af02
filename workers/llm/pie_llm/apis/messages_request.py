"""A request to Anthropic's Messages API."""

from collections.abc import Iterator

from pie_contracts.agent.messages import Content, Text, ToolCall
from pie_contracts.model import JsonObject
from pie_contracts.workers.llm import Complete
from pie_llm.apis.history import Round, pictures_of, reply_limit, result_text, steps
from pie_llm.apis.schemas import functions
from pie_llm.endpoint import Endpoint

VERSION = "2026-10-21"
CACHE_MARK = {"cache_control": {"type": "ephemeral"}}
BINDING_BETA = "thinking-binding-controls-2026-08-01"

_DROP_STALE = {"block_binding": {"prefix_mismatch_behavior": "drop_block"}}
_MIN_BUDGET = 1024
_BUDGETS = {"minimal": _MIN_BUDGET, "low": 2048, "medium": 8192, "high": 16_384, "xhigh": 32_768, "max": 65_536}


def encode(request: Complete, endpoint: Endpoint) -> JsonObject:
    messages, limit = _history(request, endpoint), reply_limit(request, endpoint)
    body: JsonObject = {"model": endpoint.info.id, "max_tokens": limit, "messages": messages, "stream": True}
    if request.system.strip():
        body["system"] = [{"type": "text", "text": request.system, **CACHE_MARK}]
    if request.tools:
        body["tools"] = functions(request.tools, endpoint, "input_schema")
        body["tools"][-1] |= CACHE_MARK
    if messages and messages[-1]["role"] == "user":
        messages[-1]["content"][-1] |= CACHE_MARK
    thinking = _thinking(request, endpoint, messages, limit)
    thinks = thinking and endpoint.level(request.thinking_level) != "off"  # The API refuses to force one that does.
    if request.choose and endpoint.compat.supports_tool_choice and not thinks:
        body["tool_choice"] = {"type": "any", "disable_parallel_tool_use": True}
    if endpoint.temperature is not None and endpoint.compat.supports_temperature and not thinks:
        body["temperature"] = endpoint.temperature
    body |= thinking
    if schema := endpoint.answer_schema:
        body.setdefault("output_config", {})["format"] = {"type": "json_schema", "schema": schema}
    return body


def _thinking(request: Complete, endpoint: Endpoint, messages: list[JsonObject], limit: int) -> JsonObject:
    level, effort = endpoint.level(request.thinking_level), endpoint.effort(request.thinking_level)
    if level == "off":  # Some models refuse `disabled`, so it is sent only if the model's entry names it.
        return {"thinking": {"type": effort}} if effort else {}
    if endpoint.compat.force_adaptive_thinking:
        binding = _DROP_STALE if endpoint.compat.binds_thinking else {}
        return {
            "thinking": {"type": "adaptive", "display": "summarized", **binding},
            "output_config": {"effort": "low" if effort == "minimal" else effort},
        }
    budget = min(_BUDGETS[level], limit - max(limit // 4, _MIN_BUDGET))  # The answer shares the limit.
    if budget < _MIN_BUDGET or _turn_began_without_thinking(messages):
        return {}
    return {"thinking": {"type": "enabled", "budget_tokens": budget}}


def _turn_began_without_thinking(messages: list[JsonObject]) -> bool:
    """As when another model began it. Thinking on a budget cannot be switched on inside a tool loop."""
    opening = None
    for message in reversed(messages):
        kind = message["content"][0]["type"]
        if message["role"] == "assistant":
            opening = kind
        elif kind != "tool_result":
            break
    return opening in ("text", "tool_use")


def _history(request: Complete, endpoint: Endpoint) -> list[JsonObject]:
    messages: list[JsonObject] = []
    # The server can be asked to drop stale thinking only while the model thinks.
    keeps_thinking = not endpoint.compat.binds_thinking or endpoint.level(request.thinking_level) != "off"

    def add(role: str, content: list[JsonObject]) -> None:
        if messages and messages[-1]["role"] == role:
            messages[-1]["content"] += content
        elif content:
            messages.append({"role": role, "content": content})

    for step in steps(request.messages, endpoint):
        if not isinstance(step, Round):
            add("user", _content(step))
            continue
        add("assistant", [block for block in _reply(step) if keeps_thinking or "thinking" not in block["type"]])
        for result in step.results:
            content: list[Content] = [Text(text=result_text(result))] if result.is_error else result.content
            outcome = {"content": _content(content), "is_error": result.is_error}
            add("user", [{"type": "tool_result", "tool_use_id": result.tool_call_id, **outcome}])
        # An error may hold only text, and nothing may come between the results.
        add("user", _content([block for result in step.results if result.is_error for block in pictures_of(result)]))
    return messages


def _content(content: list[Content]) -> list[JsonObject]:
    return [
        {"type": "text", "text": block.text}
        if isinstance(block, Text)
        else {"type": "image", "source": {"type": "base64", "media_type": block.mime_type, "data": block.data}}
        for block in content
    ]


def _reply(played: Round) -> Iterator[JsonObject]:
    for block in played.blocks:
        if isinstance(block, Text):
            yield {"type": "text", "text": block.text}
        elif isinstance(block, ToolCall):
            yield {"type": "tool_use", "id": block.id, "name": block.name, "input": block.arguments}
        elif block.thinking_signature and getattr(block, "redacted", False):
            yield {"type": "redacted_thinking", "data": block.thinking_signature}
        elif block.thinking_signature:
            yield {"type": "thinking", "thinking": block.thinking, "signature": block.thinking_signature}
