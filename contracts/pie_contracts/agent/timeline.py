"""A session as a player sees it: no thinking, no added context, and `displayContent` in the place of the text."""

from typing import Literal

from pydantic import Field

from pie_contracts.agent.chat import InSession, Turn
from pie_contracts.agent.questions import Ending, QuestionRequest
from pie_contracts.host.confirmations import Confirmation
from pie_contracts.model import Model

MAX_TURNS = 50
MAX_ITEMS = 500
MAX_TEXT = 12_000
MAX_TOOL_TEXT = 4_000
MAX_SUMMARY = 512

ItemStatus = Literal["running", "succeeded", "failed", "aborted"]
Phase = Literal["idle", "thinking", "replying", "tool", "asking", "retrying", "finishing", "compacting"]


class TimelineItem(Model):
    """A message or a tool call. Times are Unix milliseconds."""

    schema_version: int = 1
    session_id: str
    client_turn_id: str | None = Field(default=None, description="A turn that another program wrote has none.")
    item_id: str = Field(description="The same in every change and snapshot.")
    kind: Literal["user", "assistant", "tool"]
    status: ItemStatus
    started_at: int
    updated_at: int
    completed_at: int | None = None
    text: str = ""
    summary: str = Field(default="", description="One line.")
    tool_call_id: str | None = None
    tool_name: str | None = None
    args_json: str | None = None
    result_text: str | None = None
    details_json: str | None = None
    is_error: bool = False
    is_truncated: bool = Field(default=False, description="One of its texts was cut.")


class TimelineStatus(Model):
    """What the agent is doing now."""

    phase: Phase = "idle"
    client_turn_id: str | None = Field(default=None, description="The running turn's.")
    position: str | None = Field(default=None, description="As chat_get_state gives it, for a saved game.")


class TimelineAttention(Model):
    """Something waits for the player's answer or, with an `outcome`, no longer does."""

    attention_id: str = Field(description="The same as the `questionId` or `confirmationId`.")
    title: str = ""
    question: QuestionRequest | None = None
    confirmation: Confirmation | None = None
    outcome: Literal["answered", "cancelled"] | None = None
    reason: Ending | None = Field(default=None, description="Why it was cancelled.")


class TimelineSnapshot(Model):
    """A session's latest turns and its status, from which a follower starts."""

    session_id: str
    title: str = Field(description="The session's name, or else the start of what the player first said.")
    items: list[TimelineItem] = Field(description="The oldest first.")
    has_earlier: bool = Field(description="There were more than a snapshot holds.")
    status: TimelineStatus
    attention: list[TimelineAttention]


class TimelineDelta(Model):
    """More text for a reply that is arriving."""

    item_id: str
    text: str = Field(description="What is new in a reply's text.")


class TimelineChange(Model):
    """It has the one field that its `type` names. Ignore types that you do not know."""

    type: Literal["snapshot", "item", "delta", "title", "status", "attention", "turn"]
    snapshot: TimelineSnapshot | None = Field(default=None, description="It replaces all that you have.")
    item: TimelineItem | None = Field(default=None, description="It replaces the one with its id, or else comes last.")
    delta: TimelineDelta | None = None
    title: str | None = None
    status: TimelineStatus | None = None
    attention: TimelineAttention | None = None
    turn: Turn | None = Field(default=None, description="It has finished, and the session takes another.")


class ReadTimeline(InSession):
    """The arguments of `timeline_read`."""

    cursor: str | None = Field(default=None, description="From the last result. Without it, you get a snapshot.")
    wait_seconds: float = Field(default=0, ge=0, le=3600, description="How long to wait if nothing has changed.")


class TimelineChanges(Model):
    """The result of `timeline_read`."""

    session_id: str
    changes: list[TimelineChange]
    cursor: str = Field(description="It stays good when the kernel restarts.")
