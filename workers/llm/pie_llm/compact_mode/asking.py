"""Putting one short question to a model, in a window that may be too small for it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

import jsonschema_rs

from pie_contracts import JsonObject, PieError
from pie_contracts.agent.messages import AssistantMessage, Message, Text, ToolResultMessage, UserMessage, text_of
from pie_contracts.bus.codec import parse_json, to_json
from pie_contracts.workers.llm import Complete, ModelInfo
from pie_llm.apis.constraint import Constraint
from pie_llm.reply.builder import ReplyBuilder

Send = Callable[[Complete, ReplyBuilder, Constraint | None], Awaitable[AssistantMessage]]
"""One request to the model."""

_ANSWER_TOKENS = 400
_MAX_HALVINGS = 4
_MIN_TEXT_CHARACTERS = 120
_TINY_SYSTEM_CHARACTERS = 300


class LowConfidenceError(Exception):
    """The model gave a word of its line little chance of being right."""


@dataclass(frozen=True)
class CompactConstraint(Constraint):
    """One of compact mode's answers: JSON whose keys come in any order, or with no schema, one line of text."""

    fixed_messages: int | None = None
    """The system prompt and this many messages are always the same, so they are worth caching on disk."""


@dataclass(frozen=True)
class ModelAsker:
    """Puts short questions to one model, on the way to one reply."""

    model: ModelInfo
    send: Send
    reply: ReplyBuilder
    """The reply that is being made, which is charged for each question."""
    tiny: bool = False
    """The model is too small to follow instructions."""

    async def ask(
        self, question: Complete, constraint: Constraint | None, reply: ReplyBuilder | None = None
    ) -> AssistantMessage:
        """Room is reckoned in characters, and some scripts take several tokens for each, so it may need halving."""
        for halvings in range(_MAX_HALVINGS + 1):
            try:
                said = await self.send(question, reply or ReplyBuilder(self.model), constraint)
                break
            except PieError as error:
                if not error.details.get("overflow") or halvings == _MAX_HALVINGS:
                    raise
            question = _halved(question)
        if not reply:
            for kind in ("input", "output", "cache_read", "cache_write"):
                setattr(self.reply.usage, kind, getattr(self.reply.usage, kind) + getattr(said.usage, kind))
        return said

    async def actions(self, question: Complete, schema: JsonObject, fixed: int | None = None) -> list[JsonObject]:
        """There are none if the answer does not fit the schema, which only some servers enforce."""
        text = text_of(await self.ask(question, CompactConstraint(_ANSWER_TOKENS, schema, fixed_messages=fixed)))
        try:
            answer = parse_json(text[text.find("[") : text.rfind("]") + 1])
        except ValueError:
            return []
        return list(answer) if jsonschema_rs.is_valid(schema | {"minItems": 1}, answer) else []

    async def line(self, question: Complete, fixed: int) -> str:
        """Empty if the model only guesses, which only the embedded one can tell."""
        try:
            said = await self.ask(question, CompactConstraint(_ANSWER_TOKENS, fixed_messages=fixed))
        except LowConfidenceError:
            return ""
        return text_of(said).strip().partition("\n")[0]

    def as_plain_text(self, request: Complete) -> Complete:
        """The end of the system prompt, where a persona is, and as many of the latest messages as leave room."""
        window = self.model.context_window
        room = window // 2 if self.tiny else window * 2
        messages: list[Message] = []
        for message in reversed(request.messages):
            if room <= 0:
                break
            text = text_of(message)
            if isinstance(message, AssistantMessage):
                text += "".join(f" ({call.name} {to_json(call.arguments)})" for call in message.tool_calls)
            elif isinstance(message, ToolResultMessage):
                text = f"(The result of {message.tool_name}: {text})"
            content = Text(text=text[-room:])
            room -= len(text) + 16
            kind = AssistantMessage if isinstance(message, AssistantMessage) else UserMessage
            messages.append(kind(content=[content]))
        system = _last_paragraphs(request.system) if self.tiny else request.system
        return request.model_copy(
            update={"system": system[-window:], "messages": messages[::-1], "tools": [], "choose": None}
        )


def _halved(plain: Complete) -> Complete:
    """The later half of the messages, and of each long text."""

    def shorter(text: str) -> str:
        return text[-max(len(text) // 2, _MIN_TEXT_CHARACTERS) :]

    later = plain.messages[len(plain.messages) // 2 :]
    messages = [each.model_copy(update={"content": [Text(text=shorter(text_of(each)))]}) for each in later]
    return plain.model_copy(update={"system": shorter(plain.system), "messages": messages})


def _last_paragraphs(text: str) -> str:
    """Among rules that it cannot follow anyway, a tiny model loses its persona."""
    *earlier, kept = text.split("\n\n")
    while earlier and len(earlier[-1]) + len(kept) < _TINY_SYSTEM_CHARACTERS:
        kept = f"{earlier.pop()}\n\n{kept}"
    return kept
