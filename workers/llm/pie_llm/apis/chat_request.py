"""A request to OpenAI's Chat Completions API, or to one of the many servers that imitate it."""

import copy
import operator
from collections.abc import Iterator
from dataclasses import dataclass, field

from pie_contracts import Capability
from pie_contracts.agent.messages import AssistantMessage, Content, Image, Message, Text, Thinking, ToolCall
from pie_contracts.bus.codec import to_json
from pie_contracts.model import JsonObject
from pie_contracts.workers.llm import Complete
from pie_llm.abilities.compat import Compat
from pie_llm.apis.history import Round, data_url, reply_limit, result_text, steps, stored_signature
from pie_llm.apis.messages_request import CACHE_MARK
from pie_llm.apis.schemas import functions
from pie_llm.endpoint import Endpoint

THINKING_KEYS = ("reasoning_content", "reasoning", "reasoning_text")
THINKING_PART = "content"
"""The signature of thinking that came as a part of the content, as Mistral's does."""
_UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}  # Google's own word for it.


@dataclass
class EncodedHistory:
    """The latest request's messages and tools. The next round of a tool loop then has only what is new to encode."""

    endpoint: Endpoint | None = None
    source: list[Message] = field(default_factory=list)
    call_ids: set[str] = field(default_factory=set)
    messages: list[JsonObject] = field(default_factory=list)
    tools: list[Capability] = field(default_factory=list)
    functions: list[JsonObject] = field(default_factory=list)

    def functions_of(self, tools: list[Capability], endpoint: Endpoint) -> list[JsonObject]:
        if tools is not self.tools:
            self.tools, self.functions = tools, functions(tools, endpoint)
        return self.functions

    def take_new(self, source: list[Message], endpoint: Endpoint) -> list[Message]:
        """What is left to encode. It starts again unless these begin with the very same objects, and then a reply."""
        rest = source[len(self.source) :]
        same = bool(rest) and all(map(operator.is_, self.source, source)) and endpoint == self.endpoint
        if not (same and isinstance(rest[0], AssistantMessage)):
            self.call_ids, self.messages, self.tools, rest = set(), [], [], source
        self.endpoint, self.source = endpoint, list(source)
        return rest


def encode(request: Complete, endpoint: Endpoint, earlier: EncodedHistory | None = None) -> JsonObject:
    earlier = earlier or EncodedHistory()
    compat, history = endpoint.compat, _history(request, endpoint, earlier)
    role = "developer" if endpoint.info.reasoning and compat.supports_developer_role else "system"
    system = [{"role": role, "content": request.system}] if request.system else []
    body: JsonObject = {"model": endpoint.info.id, "messages": [*system, *history], "stream": True}
    if compat.supports_usage_in_streaming:
        body["stream_options"] = {"include_usage": True}
    if compat.supports_store:
        body["store"] = False
    if compat.takes_cache_key and request.session_id:
        body["prompt_cache_key"] = request.session_id[:64]
    if endpoint.max_tokens:
        body[compat.max_tokens_field] = reply_limit(request, endpoint)
    if request.tools:
        strict = {"strict": False} if compat.supports_strict_mode else {}
        body["tools"] = [
            {"type": "function", "function": each | strict} for each in earlier.functions_of(request.tools, endpoint)
        ]
    if request.choose and endpoint.can_force(request.thinking_level):
        body["tool_choice"] = "required"
    if endpoint.temperature is not None and compat.supports_temperature:
        body["temperature"] = endpoint.temperature
    if schema := endpoint.answer_schema:
        body["response_format"] = {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}}
    if compat.cache_control_format:
        _mark_for_cache(body, system)
    return body | _thinking(request, endpoint) if endpoint.info.reasoning else body


def _thinking(request: Complete, endpoint: Endpoint) -> JsonObject:
    compat = endpoint.compat
    on, effort = endpoint.level(request.thinking_level) != "off", endpoint.effort(request.thinking_level)
    graded = {"reasoning_effort": effort} if effort and compat.supports_reasoning_effort else {}
    switch = {"thinking": {"type": "enabled" if on else "disabled"}}
    match compat.thinking_format:
        case "openai":
            return graded
        case "openrouter":
            return {"reasoning": {"effort": effort or "none"}}
        case "deepseek":
            return {**switch, **graded}
        case "zai":
            return switch
        case "together":
            return {"reasoning": {"enabled": on}, **graded}
        case "qwen":
            return {"enable_thinking": on}
        case "qwen-chat-template":
            return {"chat_template_kwargs": {"enable_thinking": on, "preserve_thinking": True}}
        case "chat-template":
            return {"chat_template_kwargs": dict(_template_arguments(compat, on, effort))}


def _template_arguments(compat: Compat, on: bool, effort: str | None) -> Iterator[tuple[str, object]]:
    for name, value in (compat.chat_template_kwargs or {"enable_thinking": {"$var": "thinking.enabled"}}).items():
        if not (isinstance(value, dict) and "$var" in value):
            yield name, value
        elif on or not value.get("omitWhenOff"):
            if value["$var"] == "thinking.enabled":
                yield name, on
            elif effort:
                yield name, effort


def _history(request: Complete, endpoint: Endpoint, done: EncodedHistory) -> list[JsonObject]:
    compat, new = endpoint.compat, done.take_new(request.messages, endpoint)
    messages = done.messages

    def add_users(content: list[Content]) -> None:
        if compat.requires_assistant_after_tool_result and messages and messages[-1]["role"] == "tool":
            messages.append({"role": "assistant", "content": "I have the results."})
        new = _content(content)
        if compat.requires_alternating_roles and messages and messages[-1]["role"] == "user":
            new = _joined(messages.pop()["content"], new)
        messages.append({"role": "user", "content": new})

    for step in steps(new, endpoint, done.call_ids):
        if not isinstance(step, Round):
            add_users(step)
            continue
        messages.append(_reply(step, endpoint))
        for result in step.results:
            name = {"name": result.tool_name} if compat.requires_tool_result_name else {}
            messages.append(
                {"role": "tool", "tool_call_id": result.tool_call_id, "content": result_text(result), **name}
            )
        if shown := step.pictures():
            add_users(shown)
    return messages


def _content(content: list[Content]) -> str | list[JsonObject]:
    if not any(isinstance(block, Image) for block in content):
        return "\n".join(block.text for block in content if isinstance(block, Text))
    return [
        {"type": "text", "text": block.text}
        if isinstance(block, Text)
        else {"type": "image_url", "image_url": {"url": data_url(block)}}
        for block in content
    ]


def _joined(*contents: str | list[JsonObject]) -> str | list[JsonObject]:
    if all(isinstance(each, str) for each in contents):
        return "\n\n".join(map(str, contents))
    return [part for each in contents for part in ([{"type": "text", "text": each}] if isinstance(each, str) else each)]


def _reply(played: Round, endpoint: Endpoint) -> JsonObject:
    compat = endpoint.compat
    encoded: JsonObject = {"role": "assistant"}
    if compat.requires_reasoning_content_on_assistant_messages:
        encoded["reasoning_content"] = ""
    text, parts = "", []
    for block in played.blocks:
        if isinstance(block, ToolCall):
            function = {"name": block.name, "arguments": to_json(block.arguments)}
            call = {"id": block.id, "type": "function", "function": function}
            encoded.setdefault("tool_calls", []).append((block.provider_fields or {}) | call)
        elif not isinstance(block, Thinking):
            text += block.text
        elif compat.requires_thinking_as_text:
            text += f"{block.thinking}\n\n"
        elif (key := block.thinking_signature) and key in THINKING_KEYS:
            encoded[key] = encoded.get(key, "") + block.thinking
        elif key == THINKING_PART:
            parts.append({"type": "thinking", "thinking": [{"type": "text", "text": block.thinking}]})
        elif details := stored_signature(block.thinking_signature, list):
            encoded.setdefault("reasoning_details", []).extend(details)
    if compat.requires_thought_signatures and (calls := encoded.get("tool_calls")):
        calls[0].setdefault("extra_content", _UNSIGNED)
    if parts and text:
        parts.append({"type": "text", "text": text})
    return encoded | {"content": parts or text or None}


def _mark_for_cache(body: JsonObject, system: list[JsonObject]) -> None:
    for tool in body.get("tools", [])[-1:]:
        tool |= CACHE_MARK
    if len(body["messages"]) > len(system):
        body["messages"][-1] = copy.deepcopy(body["messages"][-1])  # The original is kept for the next round.
    for message in (*system, *body["messages"][-1:]):
        if isinstance(message["content"], str):
            message["content"] = [{"type": "text", "text": message["content"]}]
        if message["content"]:
            message["content"][-1] |= CACHE_MARK
