"""Anthropic's Messages API: encoding a request and decoding its stream. No I/O."""

from collections.abc import Iterator
from typing import Any

from pie_contracts import JsonObject
from pie_contracts.agent.messages import Content, Text, ToolCall
from pie_contracts.bus.codec import to_json
from pie_contracts.workers.llm import Complete
from pie_llm.apis.decoding import Decoder, EventModel, Tokens, read_event
from pie_llm.apis.history import Round, pictures_of, reply_limit, result_text, steps
from pie_llm.apis.schemas import functions
from pie_llm.endpoint import Endpoint
from pie_llm.errors import model_error, overflow_error, stream_error
from pie_llm.reply.builder import Block, ReplyBuilder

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


def _reply(tool_round: Round) -> Iterator[JsonObject]:
    for block in tool_round.blocks:
        if isinstance(block, Text):
            yield {"type": "text", "text": block.text}
        elif isinstance(block, ToolCall):
            yield {"type": "tool_use", "id": block.id, "name": block.name, "input": block.arguments}
        elif block.thinking_signature and getattr(block, "redacted", False):
            yield {"type": "redacted_thinking", "data": block.thinking_signature}
        elif block.thinking_signature:
            yield {"type": "thinking", "thinking": block.thinking, "signature": block.thinking_signature}


class _Usage(EventModel):
    input_tokens: Tokens | None = None
    output_tokens: Tokens | None = None
    cache_read_input_tokens: Tokens | None = None
    cache_creation_input_tokens: Tokens | None = None


class _Message(EventModel):
    id: str | None = None
    usage: _Usage | None = None


class _StopDetails(EventModel):
    explanation: str | None = None


class _Piece(EventModel):
    """The start of a block, more of one, or the end of the message."""

    type: str = ""
    text: str | None = None
    thinking: str | None = None
    partial_json: str | None = None
    signature: str | None = None
    data: str | None = None
    id: str | None = None
    name: str | None = None
    input: JsonObject | None = None
    stop_reason: str | None = None
    stop_details: _StopDetails | None = None


class _Event(EventModel):
    type: str = ""
    index: int = 0
    message: _Message | None = None
    content_block: _Piece | None = None
    delta: _Piece | None = None
    usage: _Usage | None = None
    error: Any = None


class MessagesDecoder(Decoder):
    """Decodes a stream of `message_*` and `content_block_*` events."""

    def __init__(self, reply: ReplyBuilder) -> None:
        super().__init__(reply)
        self._blocks: dict[int, Block] = {}
        self._first_inputs: dict[int, JsonObject] = {}
        self._stop: _Piece | None = None

    @property
    def whole(self) -> bool:
        return self._stop is not None

    def feed(self, data: str, event: str = "message") -> None:
        self.done = self.done or data == "[DONE]"
        if self.done:
            return
        read = read_event(_Event, data, event)
        if read.error or read.type == "error":
            raise stream_error(data)
        if read.message:
            self._reply.response_id = read.message.id
        if usage := read.message.usage if read.message else read.usage:
            self._count(usage)
        if read.content_block:
            self._begin(read.index, read.content_block)
        elif read.delta and read.delta.stop_reason:
            self._stop = read.delta
        elif read.delta and read.type == "content_block_delta" and (block := self._blocks.get(read.index)):
            self._add(block, read.delta)
        self.done = read.type == "message_stop"

    def _check_ending(self) -> bool:
        assert self._stop
        match reason := self._stop.stop_reason:
            case "refusal":
                why = (self._stop.stop_details or _StopDetails()).explanation or ""
                raise model_error(f"The provider refused to go on. {why}".strip())
            case "model_context_window_exceeded":
                raise overflow_error("The reply filled the model's context window.")
            case "schema_enforcement_failed":
                raise model_error(f"The server gave up on the reply ({reason}).", retryable=True)
        for index, arguments in self._first_inputs.items():  # Some gateways send them whole, and no pieces.
            if not self._blocks[index].text:
                self._reply.extend(self._blocks[index], to_json(arguments))
        return reason == "max_tokens"

    def _begin(self, index: int, start: _Piece) -> None:
        match start.type:
            case "text" | "thinking" as kind:
                block = self._reply.begin(kind)
            case "redacted_thinking":
                block = self._reply.begin("thinking")
                block.signature, block.extra = start.data, {"redacted": True}
            case "tool_use":
                block = self._reply.begin("toolCall")
                block.id, block.name = start.id or "", start.name or ""
                if start.input:
                    self._first_inputs[index] = start.input
            case _:
                return
        self._blocks[index] = block
        self._add(block, start)

    def _add(self, block: Block, piece: _Piece) -> None:
        block.signature = piece.signature or block.signature
        if text := piece.text or piece.thinking or piece.partial_json:
            self._reply.extend(block, text)

    def _count(self, given: _Usage) -> None:
        """Each count is a total so far, and one that is left out stands."""
        usage = self._reply.usage
        usage.input = given.input_tokens or usage.input
        usage.output = given.output_tokens or usage.output
        usage.cache_read = given.cache_read_input_tokens or usage.cache_read
        usage.cache_write = given.cache_creation_input_tokens or usage.cache_write
