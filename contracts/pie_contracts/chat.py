"""Turns and sessions."""

from typing import Literal, Self

from pydantic import Field, model_validator

from pie_contracts.llm import MODEL_HELP, ModelInfo, ThinkingLevel
from pie_contracts.messages import AssistantMessage, BashExecution, Image, SessionMessage
from pie_contracts.model import Arguments, Model

Outcome = Literal["completed", "aborted", "failed"]
QueueMode = Literal["one-at-a-time", "all"]


class InSession(Arguments):
    session_id: str | None = Field(default=None, description="Without it, the current session.")


class Prompt(InSession):
    text: str = Field(description="What to say to the agent.")
    display_content: str | None = Field(default=None, description="What people are shown instead of `text`.")
    images: list[Image] | None = Field(default=None, description="Pictures to send with the text.")

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not (self.text.strip() or self.images):
            raise ValueError("`text` is blank, and there are no `images`")
        return self


class ChatSend(Prompt):
    client_turn_id: str | None = Field(
        default=None,
        min_length=1,
        max_length=128,
        description="Your name for the turn. Sent again, it returns the first turn.",
    )
    model: str | None = Field(default=None, description=f"The model for this turn: {MODEL_HELP}")
    wait: bool = Field(default=False, description="Answer when the turn has ended, not when it has begun.")
    when_busy: Literal["refuse", "steer", "followUp"] = Field(
        default="refuse", description="If a turn is running: fail, or put the message in one of its queues."
    )


class Queues(Model):
    """The result of `chat_steer` and `chat_follow_up`, and the data of a `queue_changed` event."""

    steering: list[str]
    follow_up: list[str]


class ChatConfigure(InSession):
    model: str | None = Field(default=None, description="The session's model from its next request on.")
    thinking_level: ThinkingLevel | None = Field(default=None, description="The nearest that the model takes is used.")
    steering_mode: QueueMode | None = Field(default=None, description="How many steering messages a request takes.")
    follow_up_mode: QueueMode | None = Field(default=None, description="How many follow-ups a request takes.")
    auto_compaction: bool | None = Field(default=None, description="Compact when the context is nearly full.")
    auto_retry: bool | None = Field(default=None, description="Ask again after a provider's passing fault.")


class Compact(InSession):
    instructions: str | None = Field(default=None, description="What the summary should take special care of.")


class Compacted(Model):
    summary: str
    first_kept_entry_id: str
    tokens_before: int
    estimated_tokens_after: int


class NoteCommand(InSession):
    message: BashExecution = Field(description="A command that the user ran, and its output.")


class Turn(Model):
    """The result of `chat_send`, and the data of a `turn_end` event. It has an outcome once it has ended."""

    session_id: str
    client_turn_id: str
    outcome: Outcome | None = None
    text: str | None = None
    error: str | None = None
    error_code: str | None = None
    interrupted: bool | None = Field(default=None, description="True if the host stopped during the turn.")


class ChatState(Model):
    session_id: str
    session_file: str
    is_busy: bool
    interrupted: bool = Field(description="The host stopped during the last turn. Send a message to go on.")
    client_turn_id: str | None = Field(default=None, description="The running turn's, or else the last one's.")
    message_count: int
    session_name: str | None = None
    model: ModelInfo | None = Field(default=None, description="The next request's, if there is one to be had.")
    thinking_level: ThinkingLevel
    is_compacting: bool
    queues: Queues
    steering_mode: QueueMode
    follow_up_mode: QueueMode
    auto_compaction: bool
    auto_retry: bool
    event_cursor: str


class ChatMessages(Model):
    session_id: str
    messages: list[SessionMessage]
    streaming: AssistantMessage | None = Field(default=None, description="The reply that is arriving, so far.")
    event_cursor: str = Field(description="The events after this cursor continue this snapshot.")
