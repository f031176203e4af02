"""What the rest of the kernel sees of a turn that is running."""

from dataclasses import dataclass, field

import trio

from pie_contracts.agent.chat import Turn
from pie_contracts.agent.messages import AssistantMessage, ReplyBlock, StopReason, Text, Thinking
from pie_contracts.workers.llm import Delta, ModelInfo
from pie_kernel.agent.turn.abortable import Abortable


class PartialReply:
    """A reply that is still arriving, put together from its deltas."""

    def __init__(self, model: ModelInfo) -> None:
        self._empty = AssistantMessage(api=model.api, provider=model.provider, model=model.id)
        self._blocks: dict[int, list[Delta]] = {}

    def add(self, delta: Delta) -> None:
        self._blocks.setdefault(delta.index, []).append(delta)

    def so_far(self, stop_reason: StopReason = "stop", error: str | None = None) -> AssistantMessage:
        """Its text and thinking. Half a tool call is of no use to anyone."""
        content: list[ReplyBlock] = []
        for deltas in self._blocks.values():
            text = "".join(delta.text for delta in deltas)
            if deltas[0].type != "toolCall":
                content.append(Text(text=text) if deltas[0].type == "text" else Thinking(thinking=text))
        return self._empty.model_copy(update={"content": content, "stop_reason": stop_reason, "error_message": error})


@dataclass
class TurnState:
    """A running turn: its calls, the model of its next request, the reply that is arriving, and at last its result."""

    id: str
    work: Abortable
    model: ModelInfo
    partial: PartialReply | None = None
    ending: Turn | None = None
    ended: trio.Event = field(default_factory=trio.Event)

    async def result(self) -> Turn:
        await self.ended.wait()
        assert self.ending
        return self.ending
