"""A reply as it arrives, in no provider's shape. Each API's decoder writes into one."""

import secrets
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Literal

from pie_contracts import PieError, shape
from pie_contracts.codec import parse_json
from pie_contracts.limits import MAX_DEPTH
from pie_contracts.llm import Delta, ModelInfo
from pie_contracts.messages import AssistantMessage, Cost, Message, ReplyBlock, Text, Thinking, ToolCall, Usage, text_of
from pie_contracts.model import JsonObject
from pie_llm.faults import fault
from pie_llm.limits import MOST_BLOCKS, MOST_REPLY_CHARACTERS, beyond

BlockType = Literal["text", "thinking", "toolCall"]


@dataclass
class Block:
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

    @property
    def text(self) -> str:
        return "".join(self.pieces)

    @property
    def last_character(self) -> str:
        """Other than space."""
        return next(filter(None, map(str.rstrip, reversed(self.pieces))), "")[-1:]


class Reply:
    def __init__(self, info: ModelInfo, history: Iterable[Message] = ()) -> None:
        self.usage = Usage()
        self.response_id: str | None = None
        self.on_growth: Callable[[], None] = lambda: None
        self._info = info
        self._blocks: list[Block] = []
        self._characters = 0
        self._used_ids = {call.id for past in history if isinstance(past, AssistantMessage) for call in past.tool_calls}

    def begin(self, block_type: BlockType) -> Block:
        if len(self._blocks) == MOST_BLOCKS:
            raise beyond(f"{MOST_BLOCKS:,} blocks of text, thinking or tool calls in one reply")
        self._blocks.append(Block(len(self._blocks), block_type))
        return self._blocks[-1]

    def extend(self, block: Block, text: str) -> None:
        self._count(len(text))
        block.pieces.append(text)
        self.on_growth()

    def _count(self, characters: int) -> None:
        self._characters += characters
        if self._characters > MOST_REPLY_CHARACTERS:
            raise beyond(f"{MOST_REPLY_CHARACTERS:,} characters in one reply")

    def settle(self, block: Block, whole: str) -> None:
        """The server's last word on a block stands over its pieces."""
        if not whole.startswith(text := block.text):
            self._count(len(whole) - len(text))
            block.pieces, block.reported = [whole], None if block.reported is None else 1
        elif whole != text:
            self.extend(block, whole[len(text) :])

    def write(self, block_type: Literal["text", "thinking"], text: str, signature: str | None = None) -> None:
        """Add to the last block, or begin one if that is of another type."""
        block = self._blocks[-1] if self._blocks and self._blocks[-1].type == block_type else self.begin(block_type)
        block.signature = signature
        self.extend(block, text)

    def take_deltas(self) -> list[Delta]:
        """What is new since the last time: at most one delta a block."""
        deltas = []
        for block in self._blocks:
            if block.reported != len(block.pieces):
                name = block.name if block.type == "toolCall" and block.reported is None else None
                text = "".join(block.pieces[block.reported :])
                deltas.append(Delta(index=block.index, type=block.type, text=text, name=name))
                block.reported = len(block.pieces)
        return deltas

    def finish(self, *, cut_off: bool = False) -> AssistantMessage:
        info = self._info
        message = AssistantMessage(
            content=[self._close(block, cut_off and block is self._blocks[-1]) for block in self._blocks],
            api=info.api,
            provider=info.provider,
            model=info.id,
            usage=_priced(self.usage, info.cost),
            response_id=self.response_id,
        )
        if not message.tool_calls and not text_of(message).strip():
            if cut_off:
                raise fault("It reached its token limit before it said anything. Raise maxTokens.", retryable=False)
            raise fault("The reply was empty.", retryable=True)
        message.stop_reason = "length" if cut_off else "toolUse" if message.tool_calls else "stop"
        return message

    def _close(self, block: Block, cut_off: bool) -> ReplyBlock:
        if block.type == "text":
            return Text(text=block.text, **block.extra)
        if block.type == "thinking":
            return Thinking(thinking=block.text, thinking_signature=block.signature, **block.extra)
        if not block.name:
            raise fault("The reply has a tool call with no name.", retryable=not cut_off)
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
    if not _fits(arguments):
        raise ValueError("a number is too large")
    return arguments


def _fits(value: object) -> bool:
    """JSON allows numbers that the bus and the session file cannot hold."""
    if isinstance(value, dict | list):
        return all(map(_fits, value.values() if isinstance(value, dict) else value))
    if isinstance(value, int):
        return -(2**63) <= value < 2**64
    return value not in (float("inf"), float("-inf"))


def _priced(usage: Usage, per_million: Cost) -> Usage:
    kinds = ("input", "output", "cache_read", "cache_write")
    costs = {kind: getattr(usage, kind) * getattr(per_million, kind) / 1e6 for kind in kinds}
    total = sum(getattr(usage, kind) for kind in kinds)
    return usage.model_copy(update={"total_tokens": total, "cost": Cost(**costs, total=sum(costs.values()))})
