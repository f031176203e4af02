"""Building an `AssistantMessage` from the pieces that a decoder reads."""

import secrets
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Literal

from pie_contracts import JsonObject, PieError
from pie_contracts.agent.messages import (
    AssistantMessage,
    Cost,
    Message,
    ReplyBlock,
    Text,
    Thinking,
    TokenUsage,
    ToolCall,
    text_of,
)
from pie_contracts.bus import shape
from pie_contracts.bus.codec import pack, parse_json, to_json
from pie_contracts.bus.limits import MAX_DEPTH
from pie_contracts.workers.llm import Delta, ModelInfo
from pie_llm.abilities.compat import ThinkTags
from pie_llm.abilities.facts import tiers_of
from pie_llm.errors import MAX_BLOCKS, MAX_REPLY_CHARACTERS, limit_error, model_error
from pie_llm.reply.think_tags import Kind, TagSplitter

BlockType = Literal["text", "thinking", "toolCall"]


@dataclass
class Block:
    """A text, a thought or a tool call, as far as it has arrived."""

    index: int
    type: BlockType
    pieces: list[str] = field(default_factory=list)
    reported: int | None = None
    """How many pieces have gone out as deltas. None until the block itself has."""
    signature: str | None = None
    id: str = ""
    name: str = ""
    provider_fields: JsonObject = field(default_factory=dict)
    extra: JsonObject = field(default_factory=dict)
    """More fields for a text or thinking block, under Pi's names."""
    parts: "list[Block]" = field(default_factory=list)
    """For a decoder's text block: the text and thinking blocks that it splits into. Only those are in the reply."""

    @property
    def text(self) -> str:
        return "".join(self.pieces)

    @property
    def last_character(self) -> str:
        """The last one that is not whitespace."""
        return next(filter(None, map(str.rstrip, reversed(self.pieces))), "")[-1:]


class ReplyBuilder:
    """A reply as it arrives. Text that may prove to be thinking is kept out of the deltas, so no player gets it."""

    def __init__(self, info: ModelInfo, history: Iterable[Message] = ()) -> None:
        self.info = info
        self.usage = TokenUsage()
        self.billed = 0.0
        """What the server says that it cost. It counts for a model that has no price."""
        self.response_id: str | None = None
        self.on_growth: Callable[[], None] = lambda: None
        self.think_tags: ThinkTags = "no"
        """What to expect. It becomes `no` once this reply has shown where its thinking is."""
        self.next_think_tags: ThinkTags | None = None
        """What to expect of its model's next reply, if this one has shown that."""
        self._blocks: list[Block] = []
        self._texts: list[Block] = []
        self._latest: Block | None = None
        self._tags = TagSplitter()
        self._characters = 0
        self._used_ids = {
            block.id
            for past in history
            if past.role == "assistant"
            for block in past.content
            if block.type == "toolCall"
        }

    @property
    def begun(self) -> bool:
        return self._latest is not None

    def begin(self, block_type: BlockType) -> Block:
        self._end_text()
        if block_type == "text":
            self._latest = Block(-1, "text")
            self._texts.append(self._latest)
            _check_count(self._texts)
        else:
            self._latest = self._add(block_type)
        return self._latest

    def _add(self, block_type: BlockType) -> Block:
        self._blocks.append(Block(len(self._blocks), block_type))
        _check_count(self._blocks)
        return self._blocks[-1]

    def extend(self, block: Block, text: str) -> None:
        self.count(len(text))
        block.pieces.append(text)
        if block.type == "text":
            self._place(block, self._tags.split(text))
        elif block.type == "thinking" and text and self.think_tags != "no":  # The server sets thinking apart itself.
            self.think_tags, self.next_think_tags = "no", self.next_think_tags or "no"
        self.on_growth()

    def _place(self, source: Block, pieces: Iterable[tuple[Kind, str]]) -> None:
        for kind, text in pieces:
            if kind == "closed":
                self._take_text_as_thinking()
                self.next_think_tags = "yes"
                continue
            if not (source.parts and source.parts[-1].type == kind):
                source.parts.append(self._add(kind))
            source.parts[-1].pieces.append(text)
        if self._tags.seen:
            self.think_tags, self.next_think_tags = "no", "yes" if self.next_think_tags == "yes" else "likely"

    def _take_text_as_thinking(self) -> None:
        for block in self._blocks:
            if block.type == "text":
                block.type = "thinking"

    def _end_text(self) -> None:
        if self._texts:
            self._place(self._texts[-1], self._tags.flush())

    def count(self, characters: int) -> None:
        self._characters += characters
        if self._characters > MAX_REPLY_CHARACTERS:
            raise limit_error(f"{MAX_REPLY_CHARACTERS:,} characters in one reply")

    def settle(self, block: Block, whole: str) -> None:
        """Replace a block's pieces with the server's final text for it, unless think tags have split the block."""
        if whole.startswith(text := block.text):
            if whole != text:
                self.extend(block, whole[len(text) :])
        elif block.type != "text" or not self._tags.seen:
            self._end_text()
            self.count(len(whole) - len(text))
            for each in (block, *block.parts):
                each.pieces, each.reported = [whole], None if each.reported is None else 1

    def write(self, block_type: Literal["text", "thinking"], text: str, signature: str | None = None) -> None:
        """Add to the last block, or begin one if that is of another type."""
        block = self._latest if self._latest and self._latest.type == block_type else self.begin(block_type)
        block.signature = signature
        self.extend(block, text)

    def add_call(self, name: str, arguments: object, call_id: str = "") -> None:
        """A tool call that comes whole."""
        block = self.begin("toolCall")
        block.id, block.name = call_id, name
        self.extend(block, to_json(arguments))

    def sign_thinking(self, signature: str) -> None:
        """One signature for all of it. There may have been none to read."""
        blocks = [block for block in self._blocks if block.type == "thinking"] or [self.begin("thinking")]
        for block in blocks:
            block.signature = signature if block is blocks[0] else None

    def take_deltas(self) -> list[Delta]:
        """What is new since the last time: at most one delta a block."""
        deltas = []
        for block in self._blocks:
            if block.type == "text" and self.think_tags != "no":
                break
            if block.reported != len(block.pieces):
                name = block.name if block.type == "toolCall" and block.reported is None else None
                text = "".join(block.pieces[block.reported :])
                deltas.append(Delta(index=block.index, type=block.type, text=text, name=name))
                block.reported = len(block.pieces)
        return deltas

    def stop_holding_unknown(self) -> None:
        """For a reply that has stalled or broken off, from a model that nothing suggests writes think tags."""
        if self.think_tags == "unknown" and any(block.type == "text" for block in self._blocks):
            self.think_tags = "no"

    def finish(self, *, cut_off: bool = False) -> AssistantMessage:
        self._end_text()
        if cut_off and self.think_tags == "yes":  # It never reached its closing tag.
            self._take_text_as_thinking()
        for source in self._texts:
            if first := next((part for part in source.parts if part.type == "text"), None):
                first.extra = source.extra
        info = self.info
        message = AssistantMessage(
            content=[self._close(block, cut_off and block is self._blocks[-1]) for block in self._blocks],
            api=info.api,
            provider=info.provider,
            model=info.id,
            usage=_priced(self.usage, info.cost, self.billed),
            response_id=self.response_id,
        )
        said = text_of(message).strip()
        if not (message.tool_calls or said):
            if cut_off:
                raise model_error("It reached its token limit before it said anything. Raise maxTokens.")
            raise model_error("The reply was empty.", retryable=True)
        if said and not cut_off and self.think_tags != "no":
            self.next_think_tags = "no"
        self.think_tags = "no"
        message.stop_reason = "length" if cut_off else "toolUse" if message.tool_calls else "stop"
        return message

    def _close(self, block: Block, cut_off: bool) -> ReplyBlock:
        if block.type == "text":
            return Text(text=block.text, **block.extra)
        if block.type == "thinking":
            return Thinking(thinking=block.text, thinking_signature=block.signature, **block.extra)
        if not block.name:
            raise model_error("The reply has a tool call with no name.", retryable=not cut_off)
        # Nine letters and digits is the one form of id that every provider accepts.
        call_id = block.id if block.id and block.id not in self._used_ids else secrets.token_hex(5)[:9]
        self._used_ids.add(call_id)
        call = ToolCall(id=call_id, name=block.name, provider_fields=block.provider_fields or None)
        try:
            call.arguments = read_arguments(block.text if cut_off else block.text.strip() or "{}")
        except ValueError as error:
            call.arguments_error = (
                "The reply reached its token limit, and the arguments were cut off. Do the work in smaller calls."
                if cut_off
                else f"The arguments are not a JSON object: {error}."
            )
        return call


def _check_count(blocks: list[Block]) -> None:
    if len(blocks) > MAX_BLOCKS:
        raise limit_error(f"{MAX_BLOCKS:,} blocks of text, thinking or tool calls in one reply")


def read_arguments(text: str) -> JsonObject:
    arguments = parse_json(text)
    if arguments is None:
        return {}
    if not isinstance(arguments, dict):
        raise ValueError(f"found a {type(arguments).__name__}")
    try:
        shape.check_depth(arguments)
    except PieError:
        raise ValueError(f"it nests more than {MAX_DEPTH} deep") from None
    try:  # JSON allows numbers that the bus and the session file cannot hold.
        pack(arguments)
        to_json(arguments)
    except PieError:
        raise ValueError("a number is too large") from None
    return arguments


def _priced(usage: TokenUsage, per_million: Cost, billed: float) -> TokenUsage:
    kinds = ("input", "output", "cache_read", "cache_write")
    for tier in tiers_of(per_million):
        if usage.input + usage.cache_read + usage.cache_write > tier.input_tokens_above:
            per_million = tier
    costs = {kind: getattr(usage, kind) * getattr(per_million, kind) / 1e6 for kind in kinds}
    total = sum(getattr(usage, kind) for kind in kinds)
    return usage.model_copy(update={"total_tokens": total, "cost": Cost(**costs, total=sum(costs.values()) or billed)})
