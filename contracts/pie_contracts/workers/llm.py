"""What the kernel and clients ask of the llm worker."""

from typing import Annotated, Literal

from pydantic import Field, WithJsonSchema

from pie_contracts.agent.characters import LegalAction
from pie_contracts.agent.messages import Cost, Message
from pie_contracts.bus.capability import Capability
from pie_contracts.model import Arguments, JsonObject, Model

# The capabilities that the agent needs of whichever worker provides models.
COMPLETE = "llm_complete"
DISCONNECT = "llm_disconnect"
GET_MODEL = "model_get"
LIST_MODELS = "model_list"

MODEL_HELP = "`PROFILE/ID`, or the path of a GGUF file. Without it, the default model."


ThinkingLevel = Literal["off", "minimal", "low", "medium", "high", "xhigh", "max"]


class ModelConfig(Arguments):
    """`set_config`. The kernel keeps it in memory and sends it with each request, so a new worker needs no telling."""

    api_key: str | None = Field(
        default=None, repr=False, json_schema_extra={"writeOnly": True}, description="The key to send."
    )
    provider: str | None = Field(default=None, description="A profile of models.json, or a preset.")
    model: str | None = Field(default=None, description="The provider's id for the model. It becomes the default.")
    base_url: str | None = Field(default=None, description="The address to use instead of the provider's.")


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
    thinking_levels: list[ThinkingLevel] = Field(default=["off"], description="Those that it takes, lowest first.")
    input: list[str] = Field(default_factory=lambda: ["text"])
    cost: Cost = Field(default_factory=Cost)
    context_window: int
    max_tokens: int
    compact: bool = Field(default=False, description="It is small, or has a small window, so it runs in compact mode.")
    note: str | None = Field(default=None, description="What a person should know before choosing it.")
    download: Download | None = Field(default=None, description="Present until it has been downloaded.")

    @property
    def reference(self) -> str:
        return f"{self.provider}/{self.id}"


class Configured(Arguments):
    """The base of arguments that may carry `set_config`'s settings."""

    config: ModelConfig | None = Field(default=None, description="Settings over models.json, for this call.")


class ChooseModel(Configured):
    """The arguments of `model_test`: a model, or else the default one."""

    model: str | None = Field(default=None, description=MODEL_HELP)


class GetModel(ChooseModel):
    """The arguments of `model_get`."""

    wait: bool = Field(default=True, description="Give its server a few seconds to say what the model can do.")


class Complete(ChooseModel):
    """`llm_complete`. Its progress data is a list of `Delta`, and its result an `AssistantMessage`.

    It fails with `MODEL_ERROR`, whose details are a `ModelFault`.
    """

    thinking_level: ThinkingLevel = Field(default="off", description="One of the model's `thinkingLevels`.")
    session_id: str | None = Field(default=None, description="Lets a provider's cache or connection be used again.")
    continues: str | None = Field(
        default=None,
        description="The id of this session's last request. Its system prompt and tools are used, and its messages go "
        "before these. `NOT_FOUND` means that it is no longer kept.",
    )
    system: str = Field(default="", description="The system prompt.")
    messages: Annotated[list[Message], WithJsonSchema({"type": "array", "items": {"type": "object"}})] = Field(
        description="The conversation, as chat_get_messages gives it."
    )
    tools: Annotated[list[Capability], WithJsonSchema({"type": "array", "items": {"type": "object"}})] = Field(
        default_factory=list, description="The tools to offer, as the manifest gives them."
    )
    choose: list[LegalAction] | None = Field(
        default=None, min_length=1, description="Ask for exactly one of these calls. The caller checks the answer."
    )


class Disconnect(Arguments):
    """The arguments of `llm_disconnect`."""

    session_id: str = Field(description="The one that its requests named.")


class Delta(Model):
    """What is new in one block of a reply. Blocks are numbered from 0, in the order in which they begin."""

    index: int
    type: Literal["text", "thinking", "toolCall"]
    text: str = Field(description="For a tool call, a piece of its arguments' JSON.")
    name: str | None = Field(default=None, description="The tool's name, on the first delta of a tool call.")


class ModelFault(Model):
    """The kernel owns retries. The llm worker only says whether one could help."""

    retryable: bool = False
    overflow: bool = Field(default=False, description="The request is too long for the model. Compacting can help.")
    retry_after_seconds: float | None = None
    status: int | None = None


class Preset(Model):
    """What is known about a provider before a profile for it exists."""

    name: str
    title: str
    api: str | None = Field(default=None, description="Without it, `openai-completions`.")
    base_url: str | None = None
    needs_key: bool = False
    compat: JsonObject | None = None


class ModelList(Model):
    """The result of `model_list` and `model_add`."""

    path: str = Field(description="Where models.json is, or would be.")
    default: str | None = Field(default=None, description="The model that a turn uses unless it names one.")
    recommended: str = Field(description="The local model that fits this machine's memory and speed.")
    models: list[ModelInfo]
    problems: list[str] = Field(description="Why each entry of models.json that is not listed cannot be used.")
    presets: list[Preset]


class Connect(Arguments):
    """`model_discover`. What is left out comes from the profile if it exists, or else from the preset."""

    preset: str = Field(description="One of model_list's presets.")
    profile: str | None = Field(default=None, description="The profile's name. Without it, the preset's.")
    base_url: str | None = Field(default=None, description="The API's address, without the route of a request.")
    api_key: str | None = Field(
        default=None, repr=False, description="The key, to be stored.", json_schema_extra={"writeOnly": True}
    )
    api_key_env: str | None = Field(default=None, description="The environment variable that holds the key.")


class Discovered(Model):
    """The result of `model_discover`: the provider's ids for its models."""

    ids: list[str]


class AddModel(Connect):
    """The arguments of `model_add`."""

    id: str = Field(pattern=r"\S", description="The provider's id for the model.")
    make_default: bool = Field(default=False, description="Use it for turns that name no model.")


class NameModel(Arguments):
    """The arguments of `model_set_default` and `model_download`."""

    model: str = Field(min_length=1, description="`PROFILE/ID`, or the path of a GGUF file.")


class ModelTest(Model):
    """The model answered. One that does not is an error."""

    model: str
    seconds: float
    calls_tools: bool = Field(description="Asked to call a tool, it did so with the right arguments.")
    text: str
