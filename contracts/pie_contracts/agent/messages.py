"""A conversation's messages. They have the shape of Pi's, so that each program opens the other's session files."""

import time
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, field_validator

from pie_contracts.model import JsonObject, Model

OLD_PICTURE = "(An earlier image was left out, to save room.)"


def now_ms() -> int:
    return int(time.time() * 1000)


class Stored(Model):
    """Fields that another program wrote are kept."""

    model_config = ConfigDict(extra="allow")


class Text(Stored):
    """A block of text in a message."""

    type: Literal["text"] = "text"
    text: str


class Thinking(Stored):
    """A block of a model's reasoning in its reply."""

    type: Literal["thinking"] = "thinking"
    thinking: str
    thinking_signature: str | None = Field(
        default=None, description="What the provider needs to take the thinking back."
    )


class Image(Stored):
    """A picture in a message."""

    type: Literal["image"] = "image"
    data: str = Field(description="Base64.")
    mime_type: str


class ToolCall(Stored):
    """A call that a model's reply asks for."""

    type: Literal["toolCall"] = "toolCall"
    id: str
    name: str
    arguments: JsonObject = Field(default_factory=dict)
    arguments_error: str | None = Field(
        default=None, description="Why the arguments could not be read. The call is not run."
    )
    provider_fields: JsonObject | None = Field(
        default=None, description="The provider's own fields, which it wants back."
    )


Content = Annotated[Text | Image, Field(discriminator="type")]
ReplyBlock = Annotated[Text | Thinking | ToolCall, Field(discriminator="type")]


class Cost(Stored):
    """Money by kind of token: what a reply cost, or a model's price for a million."""

    input: float = 0
    output: float = 0
    cache_read: float = 0
    cache_write: float = 0
    total: float = 0


class TokenUsage(Stored):
    """The tokens that one reply took, and their cost."""

    input: int = Field(default=0, description="Without the tokens that were read from a cache.")
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    total_tokens: int = 0
    cost: Cost = Field(default_factory=Cost)


class _WithContent(Stored):
    content: list[Content]
    timestamp: int = Field(default_factory=now_ms)

    @field_validator("content", mode="before")
    @classmethod
    def _plain_text_is_one_block(cls, content: Any) -> Any:
        return [Text(text=content)] if isinstance(content, str) else content


class SelectedObject(Model):
    """An object that the user had selected in the editor."""

    id: str
    path: str
    world: str | None = Field(default=None, description="Without it, the level.")


class UserMessage(_WithContent):
    """What the user said."""

    role: Literal["user"] = "user"
    display_content: str | None = Field(default=None, description="What people are shown instead of the content.")
    selection: list[SelectedObject] | None = Field(default=None, description="What the user had selected.")


StopReason = Literal["stop", "length", "toolUse", "error", "aborted"]


class AssistantMessage(Stored):
    """One reply of a model."""

    role: Literal["assistant"] = "assistant"
    content: list[ReplyBlock] = Field(default_factory=list)
    api: str = ""
    provider: str = ""
    model: str = ""
    usage: TokenUsage = Field(default_factory=TokenUsage)
    stop_reason: StopReason = "stop"
    error_message: str | None = None
    response_id: str | None = None
    retried: bool | None = Field(default=None, description="It broke off, and the model was asked again.")
    timestamp: int = Field(default_factory=now_ms)

    @property
    def whole(self) -> bool:
        """A reply that broke off stays in the session, but its calls are not run and the model never sees it."""
        return self.stop_reason not in ("error", "aborted")

    @property
    def tool_calls(self) -> list[ToolCall]:
        return [block for block in self.content if isinstance(block, ToolCall)]


class ToolResultMessage(Stored):
    """What a model is told of one of its calls."""

    role: Literal["toolResult"] = "toolResult"
    tool_call_id: str
    tool_name: str
    content: list[Content]
    details: Any = Field(default=None, description="For people, not the model: `callId`, and `summary` or `errorCode`.")
    is_error: bool = False
    timestamp: int = Field(default_factory=now_ms)


Message = Annotated[UserMessage | AssistantMessage | ToolResultMessage, Field(discriminator="role")]


class BashExecution(Stored):
    """A command that the user ran."""

    role: Literal["bashExecution"] = "bashExecution"
    command: str
    output: str
    exit_code: int | None = None
    cancelled: bool = False
    truncated: bool = False
    full_output_path: str | None = None
    exclude_from_context: bool | None = None
    timestamp: int = Field(default_factory=now_ms)


class Summary(Stored):
    """It stands in for the messages that were compacted, or for a branch that was left."""

    role: Literal["compactionSummary", "branchSummary"]
    summary: str
    timestamp: int = Field(default_factory=now_ms)


class CustomMessage(_WithContent):
    """Context that one of Pi's extensions added."""

    role: Literal["custom"] = "custom"


SessionMessage = Annotated[
    UserMessage | AssistantMessage | ToolResultMessage | BashExecution | Summary | CustomMessage,
    Field(discriminator="role"),
]
"""A model is sent only `Message`s. The others reach it as the user's."""


class ToolOutput(Model):
    """A result that says how a model is to read it. Any other result reaches the model as JSON."""

    content: list[Content]
    is_error: bool | None = Field(default=None, description="The call worked, but what it ran did not.")


def shown_text(message: UserMessage) -> str:
    return text_of(message) if message.display_content is None else message.display_content


def text_of(message: _WithContent | AssistantMessage | ToolResultMessage) -> str:
    return "".join(block.text for block in message.content if isinstance(block, Text))
