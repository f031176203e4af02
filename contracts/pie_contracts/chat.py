"""Turns and sessions."""

from typing import Literal

from pydantic import Field

from pie_contracts.llm import MODEL_HELP
from pie_contracts.messages import AssistantMessage, Image, Message
from pie_contracts.model import Arguments, Model

Outcome = Literal["completed", "aborted", "failed"]


class InSession(Arguments):
    session_id: str | None = Field(default=None, description="Without it, the current session.")


class ChatSend(InSession):
    text: str = Field(pattern=r"\S", description="What to say to the agent.")
    display_content: str | None = Field(default=None, description="What people are shown instead of `text`.")
    images: list[Image] | None = Field(default=None, description="Pictures to send with the text.")
    client_turn_id: str | None = Field(
        default=None,
        min_length=1,
        max_length=128,
        description="Your name for the turn. Sent again, it returns the first turn.",
    )
    model: str | None = Field(default=None, description=f"The model for this turn: {MODEL_HELP}")
    wait: bool = Field(default=False, description="Answer when the turn has ended, not when it has begun.")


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
    model: str | None = Field(default=None, description="The model that the host was started with, if any.")
    event_cursor: str


class ChatMessages(Model):
    session_id: str
    messages: list[Message]
    streaming: AssistantMessage | None = Field(default=None, description="The reply that is arriving, so far.")
    event_cursor: str = Field(description="The events after this cursor continue this snapshot.")


class ResumeSession(Arguments):
    session_id: str = Field(min_length=1, description="The session to make current.")


class SessionChosen(Model):
    session_id: str
