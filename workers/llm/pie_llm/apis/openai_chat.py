"""OpenAI's Chat Completions API, which many servers imitate: encoding a request and decoding its stream. No I/O."""

import copy
import operator
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from pydantic import ConfigDict

from pie_contracts import Capability, JsonObject
from pie_contracts.agent.messages import AssistantMessage, Content, Image, Message, Text, Thinking, ToolCall
from pie_contracts.bus.codec import to_json
from pie_contracts.workers.llm import Complete
from pie_llm.abilities.compat import Compat, ThinkingFormat
from pie_llm.apis.anthropic import CACHE_MARK
from pie_llm.apis.decoding import CacheCounts, Decoder, EventModel, Tokens, openai_usage, read_event
from pie_llm.apis.history import Round, data_url, joined_text, reply_limit, result_text, steps, stored_signature
from pie_llm.apis.schemas import functions
from pie_llm.endpoint import Endpoint
from pie_llm.errors import model_error, stream_error
from pie_llm.reply.builder import Block, ReplyBuilder, read_arguments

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
    by_format: dict[ThinkingFormat, JsonObject] = {
        "openai": graded,
        "openrouter": {"reasoning": {"effort": effort or "none"}},
        "deepseek": {**switch, **graded},
        "zai": switch,
        "together": {"reasoning": {"enabled": on}, **graded},
        "qwen": {"enable_thinking": on},
        "qwen-chat-template": {"chat_template_kwargs": {"enable_thinking": on, "preserve_thinking": True}},
        "chat-template": {"chat_template_kwargs": dict(_template_arguments(compat, on, effort))},
    }
    return by_format[compat.thinking_format]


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
        return joined_text(content)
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


def _reply(tool_round: Round, endpoint: Endpoint) -> JsonObject:
    compat = endpoint.compat
    encoded: JsonObject = {"role": "assistant"}
    if compat.requires_reasoning_content_on_assistant_messages:
        encoded["reasoning_content"] = ""
    text, parts = "", []
    for block in tool_round.blocks:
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


class _Function(EventModel):
    name: str | None = None
    arguments: str | JsonObject | None = None


class _CallPiece(EventModel):
    model_config = ConfigDict(extra="allow")

    index: int | None = None
    id: str | None = None
    type: str | None = None
    function: _Function | None = None


class _Part(EventModel):
    text: str = ""
    thinking: "list[_Part] | None" = None


class _Delta(EventModel):
    content: str | list[_Part] | None = None
    refusal: str | None = None
    reasoning_content: str | None = None
    reasoning: str | None = None
    reasoning_text: str | None = None
    reasoning_details: list[JsonObject] | None = None
    tool_calls: list[_CallPiece] | None = None


class _Usage(EventModel):
    prompt_tokens: Tokens | None = None
    completion_tokens: Tokens | None = None
    prompt_tokens_details: CacheCounts | None = None
    prompt_cache_hit_tokens: Tokens | None = None
    cost: Any = None


class _Choice(EventModel):
    delta: _Delta | None = None
    finish_reason: str | None = None
    usage: _Usage | None = None
    error: Any = None


class _Chunk(EventModel):
    id: str | None = None
    choices: list[_Choice] | None = None
    usage: _Usage | None = None
    error: Any = None


class ChatDecoder(Decoder):
    """Decodes a stream of `chat.completion.chunk`s."""

    def __init__(self, reply: ReplyBuilder) -> None:
        super().__init__(reply)
        self._finish_reason: str | None = None
        self._calls: dict[int | str, Block] = {}
        self._open_call: Block | None = None
        self._details: list[JsonObject] = []

    @property
    def whole(self) -> bool:
        return self._finish_reason is not None

    def feed(self, data: str, event: str = "message") -> None:
        self.done = self.done or data == "[DONE]"
        if self.done:
            return
        chunk = read_event(_Chunk, data, event)
        if chunk.error:
            raise stream_error(chunk.error)
        choice = chunk.choices[0] if chunk.choices else _Choice()
        if choice.error:
            raise stream_error(choice.error)
        self._reply.response_id = self._reply.response_id or chunk.id or None
        if usage := chunk.usage or choice.usage:
            cache, hits = usage.prompt_tokens_details, usage.prompt_cache_hit_tokens
            self._reply.usage = openai_usage(usage.prompt_tokens, usage.completion_tokens, cache, hits)
            if type(usage.cost) in (int, float) and 0 <= usage.cost < 1e6:
                self._reply.billed = usage.cost
        if choice.delta:
            self._add(choice.delta)
        self._finish_reason = choice.finish_reason or self._finish_reason

    def _check_ending(self) -> bool:
        reason = (self._finish_reason or "").lower()
        if reason in ("error", "network_error", "insufficient_system_resource"):
            raise model_error(f"The server gave up on the reply ({reason}).", retryable=True)
        if reason == "content_filter":
            raise model_error("The provider's content filter stopped the reply.")
        if self._details:
            self._reply.sign_thinking(to_json(self._details))  # In the form that Pi's sessions have.
        return reason in ("length", "max_tokens", "model_length")

    def _add(self, delta: _Delta) -> None:
        for key in THINKING_KEYS:
            if thinking := getattr(delta, key):
                self._reply.write("thinking", thinking, signature=key)
                break  # Some servers send the same text under two keys.
        for detail in delta.reasoning_details or ():
            self._add_detail(detail)
        if isinstance(delta.content, list):  # Mistral's reasoning models
            for part in delta.content:
                if text := part.text or "".join(inner.text for inner in part.thinking or ()):
                    self._reply.write("text" if part.text else "thinking", text, THINKING_PART)
        elif content := delta.content or delta.refusal:
            self._reply.write("text", content)
        for piece in delta.tool_calls or ():
            self._add_to_call(piece)

    def _add_detail(self, piece: JsonObject) -> None:
        """OpenRouter's form of any model's thinking, which it wants back whole. A text or a summary comes in pieces."""
        self._reply.count(len(to_json(piece.get("text") or piece.get("summary") or piece)))
        last = self._details[-1] if self._details else {}
        key = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(str(piece.get("type")))
        if key and all(last.get(name) == piece.get(name, last.get(name)) for name in ("type", "index")):
            text = f"{last.get(key) or ''}{piece.get(key) or ''}"
            last |= {name: value for name, value in piece.items() if value} | {key: text}
        else:
            self._details.append(piece)

    def _add_to_call(self, piece: _CallPiece) -> None:
        function = piece.function or _Function()
        arguments = to_json(function.arguments) if isinstance(function.arguments, dict) else function.arguments or ""
        key = piece.index if piece.index is not None else piece.id or None
        call = self._open_call if key is None else self._calls.get(key)
        if call is None and not (piece.id or function.name or arguments):
            return
        if call is None or _begins_another(call, piece.id, function.name, arguments):
            call = self._reply.begin("toolCall")
        self._open_call = call
        self._calls.update({known: call for known in (key, piece.id or None) if known is not None})
        call.id = call.id or piece.id or ""
        call.name = call.name or function.name or ""
        call.provider_fields |= {name: value for name, value in (piece.model_extra or {}).items() if value is not None}
        self._reply.extend(call, arguments)


def _begins_another(call: Block, piece_id: str | None, name: str | None, arguments: str) -> bool:
    """Some servers give every call the same index or none, and others repeat the name on each piece of one call."""
    if not (name and call.name):
        return False
    if name != call.name or (piece_id and call.id and piece_id != call.id):
        return True
    # Reading all the arguments again for each piece would take quadratic time.
    if not (arguments.lstrip().startswith("{") and call.last_character in ("}", "l")):  # An object's end, or null's.
        return False
    try:
        read_arguments(call.text)
    except ValueError:
        return False
    return True
