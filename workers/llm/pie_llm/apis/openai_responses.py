"""OpenAI's Responses API: encoding a request, and decoding its events, over SSE or a WebSocket alike. No I/O.

Nothing is stored at the provider, so reasoning comes back encrypted and is sent again.
"""

from collections.abc import Iterator
from typing import Any

from pie_contracts import JsonObject
from pie_contracts.agent.messages import AssistantMessage, Content, Image, Text, Thinking, ToolCall
from pie_contracts.bus.codec import to_json
from pie_contracts.workers.llm import Complete
from pie_llm.apis.decoding import CacheCounts, Decoder, EventModel, Tokens, openai_usage, read_event
from pie_llm.apis.history import Round, data_url, joined_text, reply_limit, steps, stored_signature
from pie_llm.apis.schemas import functions
from pie_llm.endpoint import Endpoint
from pie_llm.errors import model_error, stream_error
from pie_llm.reply.builder import Block, BlockType, ReplyBuilder

_MIN_LIMIT = 16

_ITEMS: dict[str, BlockType] = {"message": "text", "reasoning": "thinking", "function_call": "toolCall"}
_DELTAS: dict[str, BlockType] = {
    "response.output_text.delta": "text",
    "response.refusal.delta": "text",
    "response.reasoning_summary_text.delta": "thinking",
    "response.reasoning_text.delta": "thinking",
    "response.function_call_arguments.delta": "toolCall",
}


def encode(request: Complete, endpoint: Endpoint) -> JsonObject:
    compat = endpoint.compat
    body: JsonObject = {"model": endpoint.info.id, "input": [*_history(request, endpoint)], "stream": True}
    if request.system:
        body["instructions"] = request.system
    if compat.supports_store:
        body["store"] = False
    if request.session_id:
        body["prompt_cache_key"] = request.session_id[:64]
    if endpoint.max_tokens:
        body["max_output_tokens"] = max(reply_limit(request, endpoint), _MIN_LIMIT)
    if request.tools:
        kind = {"type": "function", "strict": False} if compat.supports_strict_mode else {"type": "function"}
        body["tools"] = [kind | each for each in functions(request.tools, endpoint)]
    if request.choose and endpoint.can_force(request.thinking_level):
        body |= {"tool_choice": "required", "parallel_tool_calls": False}
    if endpoint.temperature is not None and compat.supports_temperature:
        body["temperature"] = endpoint.temperature
    if schema := endpoint.answer_schema:
        body["text"] = {"format": {"type": "json_schema", "name": "answer", "schema": schema, "strict": False}}
    if endpoint.info.reasoning:
        body["include"] = ["reasoning.encrypted_content"]
        if (effort := endpoint.effort(request.thinking_level)) and compat.supports_reasoning_effort:
            body["reasoning"] = {"effort": effort} | ({"summary": "auto"} if compat.supports_reasoning_summary else {})
    return body


def items_of(message: AssistantMessage, endpoint: Endpoint) -> list[JsonObject]:
    """A reply as the next request will have it."""
    return [item for step in steps([message], endpoint) if isinstance(step, Round) for item in _reply(step)]


def _history(request: Complete, endpoint: Endpoint) -> Iterator[JsonObject]:
    for step in steps(request.messages, endpoint):
        if not isinstance(step, Round):
            yield {"role": "user", "content": _content(step)}
            continue
        yield from _reply(step)
        for result in step.results:
            yield {"type": "function_call_output", "call_id": result.tool_call_id, "output": _content(result.content)}


def _content(content: list[Content]) -> str | list[JsonObject]:
    if not any(isinstance(block, Image) for block in content):
        return joined_text(content)
    return [
        {"type": "input_text", "text": block.text}
        if isinstance(block, Text)
        else {"type": "input_image", "detail": "auto", "image_url": data_url(block)}
        for block in content
    ]


def _reply(tool_round: Round) -> Iterator[JsonObject]:
    """The server refuses reasoning with no item after it, and an item's id without the reasoning that led to it."""
    waiting: list[JsonObject] = []
    with_ids = False
    for block in tool_round.blocks:
        if isinstance(block, Thinking):
            item = stored_signature(block.thinking_signature, dict)
            if with_ids := bool(item.get("encrypted_content") or item.get("content")):
                waiting.append(item)
            continue
        yield from waiting
        waiting.clear()
        yield _call(block, with_ids) if isinstance(block, ToolCall) else _message(block, with_ids)


def _call(call: ToolCall, with_id: bool) -> JsonObject:
    item = {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": to_json(call.arguments)}
    return (call.provider_fields or {}) | item if with_id else item


def _message(text: Text, with_id: bool) -> JsonObject:
    stored = stored_signature(getattr(text, "textSignature", None), dict)
    item: JsonObject = {"type": "message", "role": "assistant", "content": text.text}
    if with_id and stored.get("id"):
        part = {"type": "output_text", "text": text.text, "annotations": []}
        item |= {"id": stored["id"], "status": "completed", "content": [part]}
    return item | {"phase": stored["phase"]} if stored.get("phase") else item


class _Part(EventModel):
    type: str = ""
    text: str | None = None
    refusal: str | None = None


class _Item(EventModel):
    type: str = ""
    id: str | None = None
    call_id: str | None = None
    name: str | None = None
    arguments: Any = None
    phase: str | None = None
    summary: list[_Part] | None = None
    content: list[_Part] | None = None
    encrypted_content: str | None = None

    @property
    def text(self) -> str:
        if self.type == "function_call":
            return to_json(self.arguments) if isinstance(self.arguments, dict) else str(self.arguments or "")
        parts = (part.text or part.refusal or "" for part in self.summary or self.content or ())
        return ("\n\n" if self.summary else "").join(parts)


class _Usage(EventModel):
    input_tokens: Tokens | None = None
    output_tokens: Tokens | None = None
    input_tokens_details: CacheCounts | None = None


class _Incomplete(EventModel):
    reason: str | None = None


class _Response(EventModel):
    id: str | None = None
    status: str | None = None
    output: list[_Item] | None = None
    usage: _Usage | None = None
    incomplete_details: _Incomplete | None = None
    error: Any = None


class _Event(EventModel):
    type: str = ""
    output_index: int | None = None
    summary_index: int | None = None
    item_id: str | None = None
    delta: Any = None
    item: _Item | None = None
    response: _Response | None = None
    error: Any = None


class ResponsesDecoder(Decoder):
    """Decodes a stream of `response.*` events."""

    def __init__(self, reply: ReplyBuilder) -> None:
        super().__init__(reply)
        self.call_ids: list[str] = []
        """As the server knows them."""
        self._blocks: dict[int | str, Block] = {}
        self._open: dict[BlockType, Block] = {}
        self._incomplete: _Incomplete | None = None

    @property
    def begun(self) -> bool:
        return bool(self._reply.response_id or self._open or self._blocks)

    def feed(self, data: str, event: str = "message") -> None:
        if self.done or data == "[DONE]":
            return
        read = read_event(_Event, data, event)
        if (kind := _DELTAS.get(read.type)) and isinstance(read.delta, str):
            self._reply.extend(self._block(kind, read.output_index, read.item_id), read.delta)
        elif read.error or read.type == "error":
            raise stream_error(data)
        elif read.type == "response.reasoning_summary_part.added" and read.summary_index:
            self._reply.extend(self._block("thinking", read.output_index, read.item_id), "\n\n")
        elif read.item and read.type in ("response.output_item.added", "response.output_item.done"):
            self._take(read.item, read.output_index, done=read.type.endswith("done"))
        elif read.response:
            self._update(read.response, read.type)

    def _check_ending(self) -> bool:
        if self._incomplete and self._incomplete.reason == "content_filter":
            raise model_error("The provider's content filter stopped the reply.")
        return self._incomplete is not None

    def _block(self, kind: BlockType, index: int | None, name: str | None, *, new: bool = False) -> Block:
        """llama.cpp sends no index, and some gateways give an item another id in each event."""
        keys = [key for key in (index, name) if key is not None]
        known = (self._blocks[key] for key in keys if key in self._blocks and self._blocks[key].type == kind)
        if not new and (block := next(known, None) or self._open.get(kind)):
            return block
        block = self._open[kind] = self._reply.begin(kind)
        self._blocks.update(dict.fromkeys(keys, block))
        return block

    def _take(self, item: _Item, index: int | None, *, done: bool) -> None:
        if not (kind := _ITEMS.get(item.type)):
            return
        block = self._block(kind, index, item.id or item.call_id, new=not done)
        if kind == "toolCall":
            if item.call_id and not block.id:
                self.call_ids.append(item.call_id)
            block.id, block.name = block.id or item.call_id or "", item.name or block.name
            block.provider_fields = {"id": item.id} if item.id else {}
        if not done:
            return
        self._reply.settle(block, item.text or block.text)
        if self._open.get(kind) is block:
            del self._open[kind]
        if kind == "thinking":
            block.signature = _signature(item)
        elif kind == "text" and item.id:  # In the form that Pi's sessions have.
            block.extra = {"textSignature": to_json({"v": 1, **item.model_dump(include={"id", "phase"})})}

    def _update(self, response: _Response, event_type: str) -> None:
        self._reply.response_id = response.id or self._reply.response_id
        if response.error or event_type == "response.failed" or response.status in ("failed", "cancelled"):
            raise stream_error(response.error or "The server gave up on the reply.")
        if event_type not in ("response.completed", "response.incomplete"):
            return
        self.done = True
        if event_type == "response.incomplete" or response.status == "incomplete":
            self._incomplete = response.incomplete_details or _Incomplete()
        if usage := response.usage:
            self._reply.usage = openai_usage(usage.input_tokens, usage.output_tokens, usage.input_tokens_details)
        streamed = bool(self._blocks or self._open)
        for index, item in enumerate(response.output or ()):
            if not streamed:
                self._take(item, index, done=True)
            elif item.encrypted_content and (block := self._blocks.get(item.id or "")):  # Some send it only here.
                block.signature = _signature(item)


def _signature(reasoning: _Item) -> str:
    kept = reasoning.model_dump(include={"type", "id", "summary", "content", "encrypted_content"}, exclude_none=True)
    return to_json({"summary": [], **kept})
