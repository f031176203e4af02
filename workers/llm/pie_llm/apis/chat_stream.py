"""The stream of OpenAI's Chat Completions API, and of the many servers that imitate it. No I/O."""

from typing import Any

from pydantic import ConfigDict

from pie_contracts.agent.messages import AssistantMessage, Usage
from pie_contracts.bus.codec import to_json
from pie_contracts.model import JsonObject
from pie_llm.apis.chat_request import THINKING_KEYS, THINKING_PART
from pie_llm.apis.decoding import Shape, Tokens, read_event
from pie_llm.faults import fault, stream_fault
from pie_llm.reply import Block, Reply, read_arguments


class _Function(Shape):
    name: str | None = None
    arguments: str | JsonObject | None = None


class _CallPiece(Shape):
    model_config = ConfigDict(extra="allow")

    index: int | None = None
    id: str | None = None
    type: str | None = None
    function: _Function | None = None


class _Part(Shape):
    text: str = ""
    thinking: "list[_Part] | None" = None


class _Delta(Shape):
    content: str | list[_Part] | None = None
    refusal: str | None = None
    reasoning_content: str | None = None
    reasoning: str | None = None
    reasoning_text: str | None = None
    reasoning_details: list[JsonObject] | None = None
    tool_calls: list[_CallPiece] | None = None


class _PromptDetails(Shape):
    cached_tokens: Tokens | None = None
    cache_write_tokens: Tokens | None = None


class _Usage(Shape):
    prompt_tokens: Tokens | None = None
    completion_tokens: Tokens | None = None
    prompt_tokens_details: _PromptDetails | None = None
    prompt_cache_hit_tokens: Tokens | None = None
    cost: Any = None

    def counted(self) -> Usage:
        details = self.prompt_tokens_details or _PromptDetails()
        read, written = details.cached_tokens or self.prompt_cache_hit_tokens or 0, details.cache_write_tokens or 0
        fresh = max((self.prompt_tokens or 0) - read - written, 0)
        return Usage(input=fresh, output=self.completion_tokens or 0, cache_read=read, cache_write=written)


class _Choice(Shape):
    delta: _Delta | None = None
    finish_reason: str | None = None
    usage: _Usage | None = None
    error: Any = None


class _Chunk(Shape):
    id: str | None = None
    choices: list[_Choice] | None = None
    usage: _Usage | None = None
    error: Any = None


class ChatDecoder:
    def __init__(self, reply: Reply) -> None:
        self.done = False
        self._reply = reply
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
            raise stream_fault(chunk.error)
        choice = chunk.choices[0] if chunk.choices else _Choice()
        if choice.error:
            raise stream_fault(choice.error)
        self._reply.response_id = self._reply.response_id or chunk.id or None
        if usage := chunk.usage or choice.usage:
            self._reply.usage = usage.counted()
            if type(usage.cost) in (int, float) and 0 <= usage.cost < 1e6:
                self._reply.billed = usage.cost
        if choice.delta:
            self._add(choice.delta)
        self._finish_reason = choice.finish_reason or self._finish_reason

    def finish(self) -> AssistantMessage:
        reason = (self._finish_reason or "").lower()
        if not reason:
            raise fault("The stream ended before the reply did.", retryable=True)
        if reason in ("error", "network_error", "insufficient_system_resource"):
            raise fault(f"The server gave up on the reply ({reason}).", retryable=True)
        if reason == "content_filter":
            raise fault("The provider's content filter stopped the reply.", retryable=False)
        if self._details:
            self._reply.sign_thinking(to_json(self._details))  # In the form that Pi's sessions have.
        return self._reply.finish(cut_off=reason in ("length", "max_tokens", "model_length"))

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
