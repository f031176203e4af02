"""Asking a person before a risky call."""

import re

from pydantic import Field

from pie_contracts.bus.capability import Preview, Risk
from pie_contracts.bus.codec import to_json
from pie_contracts.bus.limits import DIFF_CUT
from pie_contracts.model import Arguments, JsonObject, Model

MAX_REASON_CHARACTERS = 2000
_REORDERING = re.compile("[\u202a-\u202e\u2066-\u2069]")
"""These could make a command read as another."""


class Confirmation(Model):
    """A model wants to make a risky call. The data of a `confirmation_requested` event."""

    confirmation_id: str
    name: str
    display_name: str
    risk: Risk
    arguments: JsonObject
    preview: Preview | None = None
    session_id: str | None = Field(default=None, description="Absent for a call from outside any, as over MCP.")

    @property
    def offers_always(self) -> bool:
        return not (self.preview and self.preview.only_this)

    def shown(self) -> str:
        """What will happen, as plain text."""
        preview = self.preview
        parts = [preview.summary, preview.command, preview.diff] if preview else []
        if not (preview and (preview.command or (preview.diff and not preview.diff.endswith(DIFF_CUT)))):
            parts.append(f"{self.name} {to_json(self.arguments, indent=2)}")
        return _REORDERING.sub(lambda mark: ascii(mark[0]).strip("'"), "\n".join(filter(None, parts)))


class Confirmations(Model):
    """The confirmations that wait for an answer."""

    confirmations: list[Confirmation]


class AttendConfirmations(Arguments):
    """An offer to answer confirmations for as long as the call lasts."""

    session_id: str | None = Field(default=None, description="Answer only for this session.")
    grace_seconds: float = Field(
        default=0, ge=0, le=60, description="How long to be waited for once this call ends, as during a page's reload."
    )


class AnswerConfirmation(Arguments):
    """A person's yes or no."""

    confirmation_id: str = Field(description="From the `confirmation_requested` event.")
    allow: bool = Field(description="True lets the call run.")
    always: bool = Field(
        default=False, description="With `allow`: never ask about this tool again. A preview's `onlyThis` overrules it."
    )
    reason: str | None = Field(
        default=None, max_length=MAX_REASON_CHARACTERS, description="With a no: what the model is told."
    )
