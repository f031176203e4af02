"""The stream of Anthropic's Messages API. No I/O."""

from typing import Any

from pie_contracts.agent.messages import AssistantMessage
from pie_contracts.bus.codec import to_json
from pie_contracts.model import JsonObject
from pie_llm.apis.decoding import Shape, Tokens, read_event
from pie_llm.faults import fault, overflow, stream_fault
from pie_llm.reply import Block, Reply


class _Usage(Shape):
    input_tokens: Tokens | None = None
    output_tokens: Tokens | None = None
    cache_read_input_tokens: Tokens | None = None
    cache_creation_input_tokens: Tokens | None = None


class _Message(Shape):
    id: str | None = None
    usage: _Usage | None = None


class _StopDetails(Shape):
    explanation: str | None = None


class _Piece(Shape):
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


class _Event(Shape):
    type: str = ""
    index: int = 0
    message: _Message | None = None
    content_block: _Piece | None = None
    delta: _Piece | None = None
    usage: _Usage | None = None
    error: Any = None


class MessagesDecoder:
    def __init__(self, reply: Reply) -> None:
        self.done = False
        self._reply = reply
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
            raise stream_fault(data)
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

    def finish(self) -> AssistantMessage:
        if not self._stop:
            raise fault("The stream ended before the reply did.", retryable=True)
        match reason := self._stop.stop_reason:
            case "refusal":
                why = (self._stop.stop_details or _StopDetails()).explanation or ""
                raise fault(f"The provider refused to go on. {why}".strip(), retryable=False)
            case "model_context_window_exceeded":
                raise overflow("The reply filled the model's context window.")
            case "schema_enforcement_failed":
                raise fault(f"The server gave up on the reply ({reason}).", retryable=True)
        for index, arguments in self._first_inputs.items():  # Some gateways send them whole, and no pieces.
            if not self._blocks[index].text:
                self._reply.extend(self._blocks[index], to_json(arguments))
        return self._reply.finish(cut_off=reason == "max_tokens")

    def _begin(self, index: int, start: _Piece) -> None:
        match start.type:
            case "text":
                block = self._reply.begin("text")
            case "thinking":
                block = self._reply.begin("thinking")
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
