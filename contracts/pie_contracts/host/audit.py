"""The audit log's entries, and asking for them."""

from typing import Any, Literal

from pydantic import Field

from pie_contracts.bus.capability import Risk
from pie_contracts.bus.wire import Origin
from pie_contracts.model import Arguments, Model

Decision = Literal[
    "confirmed", "always", "allowed", "declined", "unattended", "denied", "disabled", "forbidden", "blocked"
]
"""What policy made of a call: a yes now, a standing yes, `--confirm allow`; a no, nobody to ask, `--confirm deny`; or
a tool that this caller may not use, or that a hook blocked. A call that needed no decision has none."""

AuditFormat = Literal["text", "jsonl", "csv"]


class AuditEntry(Model):
    """One call, or a sum of frequent calls."""

    number: int = Field(description="Its place in the log. Numbers rise, with gaps.")
    time: float = Field(description="When the call began, in Unix seconds.")
    outcome: Literal["ok", "failed", "unfinished", "summed", "lost"] = Field(
        description="`unfinished` is still running, or the kernel died first. `lost` entries could not be written."
    )
    call_id: str | None = None
    parent_id: str | None = None
    name: str = ""
    display_name: str | None = None
    caller: str | None = None
    role: str | None = None
    user: str | None = None
    origin: Origin | None = None
    session_id: str | None = None
    client_turn_id: str | None = None
    risk: Risk | None = None
    decision: Decision | None = None
    replay: Literal["again", "recall"] | None = Field(
        default=None, description="After a kernel died: it was sent `again`, or a `recall` asked what became of it."
    )
    arguments: Any = None
    result: Any = None
    error_code: str | None = Field(default=None, description="In a sum, that of the latest failure.")
    error: str | None = None
    duration_ms: float | None = Field(default=None, description="In a sum, the total.")
    count: int | None = Field(default=None, description="How many calls were summed or lost.")
    failures: int | None = Field(default=None, description="How many of the summed calls failed.")


class AuditFilter(Arguments):
    """Which entries are wanted. Each field that is given must match."""

    tool: str | None = Field(default=None, description="A capability's name. `*` stands for any text.")
    caller: str | None = None
    origin: Origin | None = None
    session_id: str | None = None
    client_turn_id: str | None = None
    decision: Decision | None = None
    failed: bool | None = Field(
        default=None, description="True for only what failed or has no end, false for the rest."
    )
    since: float | None = Field(default=None, description="Unix seconds.")
    until: float | None = Field(default=None, description="Unix seconds.")
    text: str | None = Field(default=None, description="Text that one of the entry's values has, in any case.")
    sums: bool = Field(default=True, description="False leaves out the sums of frequent calls.")
    before: int | None = Field(default=None, description="Only entries with a lower number.")


class ReadAudit(AuditFilter):
    """The arguments of `audit_read`."""

    limit: int = Field(default=50, ge=1, le=500, description="How many of the newest.")


class AuditPage(Model):
    """The result of `audit_read`."""

    entries: list[AuditEntry] = Field(description="Oldest first.")
    before: int | None = Field(default=None, description="If there are older entries, send this to get them.")


class ExportAudit(AuditFilter):
    """The arguments of `audit_export`."""

    format: AuditFormat = "text"
    download: bool = Field(default=False, description="Give the text itself whenever a message can hold it.")


class ExportedAudit(Model):
    """The result of `audit_export`."""

    count: int
    text: str | None = None
    path: str | None = Field(default=None, description="Instead of a large text. The next such export replaces it.")
