"""Turns and sessions."""

from typing import Literal, Self

from pydantic import Field, model_validator

from pie_contracts.agent.characters import ChosenAction, LegalAction
from pie_contracts.agent.messages import AssistantMessage, BashExecution, Image, Message, SelectedObject, SessionMessage
from pie_contracts.bus.capability import Capability
from pie_contracts.model import Arguments, Model
from pie_contracts.workers.llm import MODEL_HELP, ModelInfo, ThinkingLevel

Outcome = Literal["completed", "aborted", "failed"]
QueueMode = Literal["one-at-a-time", "all"]

CONTEXT = "pie-context"
"""The `customType` of the message that `chat_add_context` adds. Its `display` is false: players are not shown it."""

SITUATION = "pie-situation"
"""The `customType` of a message to a model that says where it is, or what others have changed. No client shows it."""

SELECTION = "pie-selection"
"""The `customType` of the block of text by which a model reads a message's `selection`. It is never stored."""

_POSITION = "Where the session stands, for a saved game. `session_resume` goes back to it."


class InSession(Arguments):
    """The arguments of a capability that is about one session."""

    session_id: str | None = Field(default=None, description="Without it, the current session.")


class UserInput(InSession):
    """What a user says to the agent: the arguments of `chat_steer` and `chat_follow_up`."""

    text: str = Field(description="What to say to the agent.")
    display_content: str | None = Field(default=None, description="What people are shown instead of `text`.")
    images: list[Image] | None = Field(default=None, description="Pictures to send with the text.")
    selection: list[SelectedObject] | None = Field(
        default=None, max_length=10_000, description="The objects that the user has selected, which the text may mean."
    )

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not (self.text.strip() or self.images):
            raise ValueError("`text` is blank, and there are no `images`")
        return self


class ChatSend(UserInput):
    """`chat_send`: a message, and how its turn is to be run."""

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
    choose: list[LegalAction | str] | None = Field(
        default=None,
        min_length=1,
        description="The actions that are legal now; a tool's name stands for any call of it. The turn makes exactly "
        "one call of one of them and ends, or else fails with `NO_LEGAL_CHOICE`.",
    )

    @model_validator(mode="after")
    def _a_choice_is_a_turn_of_its_own(self) -> Self:
        if self.choose and self.when_busy != "refuse":
            raise ValueError("a message with `choose` cannot be queued, so leave `whenBusy` out")
        return self


class AddContext(InSession):
    """The arguments of `chat_add_context`."""

    text: str = Field(pattern=r"\S", description="What the agent sees, hears or knows.")


class Abort(InSession):
    """The arguments of `chat_abort`."""

    disconnect: bool = Field(default=False, description="Also close the connection that is kept to the model.")


class AskModel(Arguments):
    """`model_ask`, for a worker that needs the host's model, as `set_config` left it, and must not see its key.

    It is one request, with no session, tools or retries. Its cost counts towards the budget of the caller's principal.
    """

    system: str = Field(default="", description="The system prompt.")
    text: str = Field(pattern=r"\S", description="The one message.")


class CompleteOnce(InSession):
    """`model_complete`: one request to a session's model, for a worker that must not see the key of `set_config`."""

    messages: list[Message] = Field(description="All that the model is sent. None of the session's are.")
    tools: list[Capability] = Field(default=[], description="What the model may ask to call. Nothing is run.")


class ModelAnswer(Model):
    """The result of `model_ask`."""

    text: str
    cut_off: bool = Field(description="It met the model's token limit.")


class Queues(Model):
    """The result of `chat_steer` and `chat_follow_up`, and the data of a `queue_changed` event."""

    steering: list[str]
    follow_up: list[str]


class UnsentMessage(Model):
    """A message that was still queued when its turn was stopped or failed. No model has seen it, and none will."""

    id: str
    queue: Literal["steer", "followUp"]
    text: str
    display_content: str | None = None
    images: list[Image] | None = None
    selection: list[SelectedObject] | None = None


class ChatConfigure(InSession):
    """`chat_configure`. What is left out stays as it is."""

    model: str | None = Field(default=None, description="The session's model from its next request on.")
    thinking_level: ThinkingLevel | None = Field(default=None, description="The nearest that the model takes is used.")
    steering_mode: QueueMode | None = Field(default=None, description="How many steering messages a request takes.")
    follow_up_mode: QueueMode | None = Field(default=None, description="How many follow-ups a request takes.")
    auto_compaction: bool | None = Field(default=None, description="Compact when the context is nearly full.")
    auto_retry: bool | None = Field(default=None, description="Ask again after a provider's passing fault.")


class Compact(InSession):
    """The arguments of `chat_compact`."""

    instructions: str | None = Field(default=None, description="What the summary should take special care of.")


class Compacted(Model):
    """The result of `chat_compact`, which a `compaction_end` event also carries."""

    summary: str
    first_kept_entry_id: str
    tokens_before: int
    estimated_tokens_after: int


class NoteCommand(InSession):
    """The arguments of `chat_note_command`."""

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
    choice: ChosenAction | None = Field(default=None, description="With `choose`: the call, even if its tool failed.")
    position: str | None = Field(default=None, description=_POSITION)
    unsent: list[UnsentMessage] | None = Field(default=None, description="Queued messages, which are handed back.")


class ChatState(Model):
    """The result of `chat_get_state` and `chat_configure`."""

    session_id: str
    session_file: str | None = Field(default=None, description="Only the owner is told.")
    position: str | None = Field(default=None, description=f"{_POSITION} In mid-turn, it is from before the turn.")
    is_busy: bool
    interrupted: bool = Field(description="The host stopped during the last turn. Send a message to go on.")
    client_turn_id: str | None = Field(default=None, description="The running turn's, or else the last one's.")
    message_count: int
    session_name: str | None = None
    model: ModelInfo | None = Field(
        default=None, description="The next request's, if there is one. Only the owner is told."
    )
    thinking_level: ThinkingLevel
    is_compacting: bool
    queues: Queues
    unsent: list[UnsentMessage] | None = Field(default=None, description="Handed back since the last turn began.")
    steering_mode: QueueMode
    follow_up_mode: QueueMode
    auto_compaction: bool
    auto_retry: bool
    event_cursor: str


class ChatMessages(Model):
    """The result of `chat_get_messages`: a session since its last compaction."""

    session_id: str
    messages: list[SessionMessage]
    streaming: AssistantMessage | None = Field(default=None, description="The reply that is arriving, so far.")
    event_cursor: str = Field(description="The events after this cursor continue this snapshot.")


class GetHistory(InSession):
    """The arguments of `chat_get_history`."""

    after: str | None = Field(default=None, description="The `entryId` that ended the page before.")


class PastMessage(Model):
    """A message of a session's history, with its entry and its turn."""

    entry_id: str
    client_turn_id: str | None = None
    ends_turn: bool
    message: SessionMessage


class HistoryPage(Model):
    """The result of `chat_get_history`."""

    messages: list[PastMessage]
    more: bool = Field(description="Another page follows. The fields below are of use only on the last.")
    is_busy: bool
    is_compacting: bool
    streaming: AssistantMessage | None = Field(default=None, description="The reply that is arriving, so far.")
    event_cursor: str = Field(description="The events after this cursor continue the history.")
