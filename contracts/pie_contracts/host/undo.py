"""Looking at what a call or a turn changed, and taking it back."""

from typing import Literal

from pydantic import Field

from pie_contracts.model import Arguments, Model

MAX_LISTED = 200


class UndoCall(Arguments):
    """The arguments of `call_undo`."""

    call_id: str | None = Field(default=None, description="Without it, your own latest change that still stands.")


class InTurn(Arguments):
    """The arguments of `turn_diff` and `turn_rewind`."""

    client_turn_id: str | None = Field(
        default=None, description="Without it, the session's latest turn whose changes still stand."
    )
    session_id: str | None = Field(default=None, description="By default the turn's own, or else the current one.")


class Difference(Model):
    """The net effect on one thing, in the direction in which it was first made."""

    kind: str = Field(description="`object`, `file`, or the name of a tool that undoes its own work.")
    action: Literal["created", "changed", "deleted"]
    subject: str = Field(description="Its path or name.")
    id: str | None = None
    diff: str | None = None
    absent: bool | None = Field(default=None, description="It is already as it was before, so an undo leaves it alone.")


class Conflict(Model):
    """A later change that an undo would overwrite."""

    subject: str
    message: str = Field(description="What has happened to it since.")
    call_id: str | None = Field(default=None, description="The later call, if the host made the change.")


class NotUndoable(Model):
    """A call whose effects cannot be taken back."""

    call_id: str
    name: str
    detail: str


class Changed(Model):
    """What some calls changed, and what stands in the way of undoing it."""

    total: int = 0
    absent: int = Field(default=0, description="How many things are already as they were before.")
    changes: list[Difference] = Field(default_factory=list, description=f"The first {MAX_LISTED}.")
    conflicts: list[Conflict] = Field(default_factory=list)
    not_undoable: list[NotUndoable] = Field(default_factory=list)


class Diff(Changed):
    """The changes of a turn or a call, as its caller is told of them."""

    summary: str
    session_id: str | None = None
    client_turn_id: str | None = None
    undone: bool = Field(description="These changes have been taken back.")


class PastCall(Model):
    """A call that a worker is asked to show or to undo."""

    call_id: str
    time: float = Field(description="When it was sent, in Unix seconds.")
    group: str = Field(default="person", description="`person`, `model`, or for a turn a name that begins with `turn`.")


class UndoRequest(Model):
    """The body of the steps `diff` and `undo`. A call that never landed is simply not in the worker's journal."""

    calls: list[PastCall]


class UndoPart(Changed):
    """A worker's answer to both steps. If it has conflicts, nothing was changed."""

    reversible: bool = Field(default=True, description="The undo can be undone in its turn.")
