"""A conversation as compact mode reads it: each request, with the model's answer and what became of it."""

import contextlib
from dataclasses import dataclass, field

from pydantic import Field, ValidationError

from pie_contracts import JsonObject, Model
from pie_contracts.agent.messages import (
    AssistantMessage,
    Message,
    Text,
    ToolCall,
    ToolResultMessage,
    UserMessage,
    text_of,
)
from pie_contracts.bus.codec import parse_json
from pie_llm.compact_mode.unclear import UnclearError

_MAX_CANDIDATES = 100


class ActionPlan(Model):
    """A request's actions, and how far they have come. It is stored on each reply, so a restart loses nothing."""

    listed: dict[str, list[str]] = Field(default_factory=dict, description="What the model was shown, by heading.")
    english: str = Field(default="", description="The request, translated if it was not in English.")
    wording: str = Field(default="", description="That, and the last request too if this one goes on from it.")
    actions: list[JsonObject] = Field(default_factory=list)
    targets: dict[str, list[str]] = Field(default_factory=dict, description="The ids that the actions' words mean.")
    done: int = Field(default=0, description="How many of the actions have been taken.")
    report: list[str] = Field(default_factory=list)
    subjects: list[str] = Field(default_factory=list, description='The ids that "it" would mean now.')
    doubted: str | None = Field(default=None, description="The phrase that `question` is about.")
    lacks_a_value: bool = Field(default=False, description="`question` asks where, or by how much.")
    candidates: list[str] = Field(default_factory=list, description="The ids that `question` asks about.")
    made: list[str] = Field(default_factory=list, description="The ids of the objects that it has made.")
    question: str | None = Field(default=None, description="What the user was asked.")

    def ask(self, unclear: UnclearError) -> None:
        """It ends the plan."""
        self.question, self.candidates = str(unclear), unclear.candidates[:_MAX_CANDIDATES]
        self.doubted, self.lacks_a_value = unclear.phrase, self.done > 0 and not unclear.phrase


@dataclass
class ChatExchange:
    """One request of the user's."""

    text: str = ""
    selection: list[str] = field(default_factory=list)
    plan: ActionPlan | None = None
    """None until it is answered, and if it was not answered in compact mode."""
    calls: list[ToolCall] = field(default_factory=list)
    results: list[ToolResultMessage] = field(default_factory=list)
    latest: list[ToolResultMessage] = field(default_factory=list)
    """The results that no reply has followed yet."""
    answered: bool = False

    @property
    def subjects(self) -> list[str]:
        return self.plan.subjects if self.plan else objects_in(self.results[-1:])


def exchanges_of(messages: list[Message]) -> list[ChatExchange]:
    """What the host wrote in the user's place is left out: the level is read afresh for each request."""
    exchanges = [ChatExchange()]
    for message in messages:
        last = exchanges[-1]
        if isinstance(message, UserMessage):
            if not hasattr(message, "customType"):
                typed = (each for each in message.content if isinstance(each, Text) and not hasattr(each, "customType"))
                selection = [each.id for each in message.selection or ()]
                exchanges.append(ChatExchange("".join(each.text for each in typed), selection))
        elif isinstance(message, AssistantMessage):
            last.plan, last.latest, last.answered = _plan_of(message), [], True
            last.calls += message.tool_calls
        else:
            last.results.append(message)
            last.latest.append(message)
    return exchanges


def _plan_of(message: AssistantMessage) -> ActionPlan | None:
    with contextlib.suppress(ValidationError):
        return ActionPlan.model_validate(getattr(message, "compactPlan", None))
    return None


def objects_in(results: list[ToolResultMessage]) -> list[str]:
    """The ids of the objects that these scene edits made or changed."""
    found: list[str] = []
    for result in results:
        with contextlib.suppress(ValueError, KeyError, TypeError, AttributeError):
            edited = parse_json(text_of(result))
            found += edited.get("createdIds") or [each["id"] for each in edited["objects"]]
    return found
