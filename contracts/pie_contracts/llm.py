"""What the kernel and clients ask of the llm worker."""

from typing import Annotated, Literal

from pydantic import Field, WithJsonSchema

from pie_contracts.capability import Capability
from pie_contracts.messages import Cost, Message
from pie_contracts.model import Arguments, Model

MODEL_HELP = "`PROFILE/ID`, or the path of a GGUF file. Without it, the default model."


class Download(Model):
    """What a local model needs before its first use."""

    source: str
    size_bytes: int
    fallback: str | None = Field(default=None, description="The model to offer if this download fails.")


class ModelInfo(Model):
    """A model as clients may see it: never with its key or headers."""

    provider: str
    id: str
    name: str
    api: str
    base_url: str | None = None
    reasoning: bool = False
    input: list[str] = Field(default_factory=lambda: ["text"])
    cost: Cost = Field(default_factory=Cost)
    context_window: int
    max_tokens: int
    note: str | None = Field(default=None, description="What a person should know before choosing it.")
    download: Download | None = Field(default=None, description="Present until it has been downloaded.")

    @property
    def reference(self) -> str:
        return f"{self.provider}/{self.id}"


class ChooseModel(Arguments):
    model: str | None = Field(default=None, description=MODEL_HELP)


class Complete(Arguments):
    """`llm_complete`. Its progress data is a list of `Delta`, and its result an `AssistantMessage`.

    It fails with `MODEL_ERROR`, whose details are a `ModelFault`.
    """

    model: str | None = Field(default=None, description=MODEL_HELP)
    system: str = Field(default="", description="The system prompt.")
    messages: Annotated[list[Message], WithJsonSchema({"type": "array", "items": {"type": "object"}})] = Field(
        description="The conversation, as chat_get_messages gives it."
    )
    tools: Annotated[list[Capability], WithJsonSchema({"type": "array", "items": {"type": "object"}})] = Field(
        default_factory=list, description="The tools to offer, as the manifest gives them."
    )


class Delta(Model):
    """What is new in one block of a reply. Blocks are numbered from 0, in the order in which they begin."""

    index: int
    type: Literal["text", "thinking", "toolCall"]
    text: str = Field(description="For a tool call, a piece of its arguments' JSON.")
    name: str | None = Field(default=None, description="The tool's name, on the first delta of a tool call.")


class ModelFault(Model):
    """The kernel owns retries. The llm worker only says whether one could help."""

    retryable: bool = False
    retry_after_seconds: float | None = None
    status: int | None = None
