"""The one numbered stream that tells every client what happens."""

from pydantic import Field

from pie_contracts.bus.wire import OWNER
from pie_contracts.model import Arguments, JsonObject, Model

RESYNC = "resync"
"""The type of the event that stands in for events that are no longer kept. Take a fresh snapshot."""

ROLE_EVENTS = frozenset(
    {
        "attention_requested",
        "attention_resolved",
        "confirmation_requested",
        "confirmation_resolved",
        "question_requested",
        "question_resolved",
        "recording_timed_out",
    }
)
"""The types that an audience other than the owner is given. The rest may hold thinking, paths or a model's address."""


class Event(Model):
    """Something that happened in the host."""

    type: str = Field(min_length=1, max_length=64)
    data: JsonObject = Field(default_factory=dict)
    cursor: str = Field(default="", description="`EPOCH:NUMBER`. The kernel fills this in.")
    audience: str = Field(default=OWNER, description="The principal that sees it, if its type is for roles.")
    session_id: str | None = None
    client_turn_id: str | None = None
    merge_key: str | None = Field(
        default=None,
        description="A reader that is behind gets neighbours with the same key as one, their `data.text` joined.",
    )


class ReadEvents(Arguments):
    """The arguments of `events_read`."""

    cursor: str | None = Field(
        default=None, description="Read what came after this. Without it, only learn the present cursor."
    )
    session_id: str | None = Field(default=None, description="Leave out the events of other sessions.")
    types: list[str] | None = Field(default=None, description="Only events of these types, and `resync`.")
    wait_seconds: float = Field(default=0, ge=0, le=3600, description="How long to wait if there is nothing new.")


class EventBatch(Model):
    """The result of `events_read`, with the cursor to read on from."""

    events: list[Event]
    cursor: str
    more: bool = Field(default=False, description="There were too many for one batch.")
