"""A timeline's cursor."""

import base64
from typing import Literal, Self

from pie_contracts import ErrorCode, Model, PieError
from pie_contracts.agent.timeline import TimelineStatus


class Cursor(Model):
    """What a follower has been told. The follower keeps it, as an opaque text."""

    version: Literal[1] = 1
    """Version 1 is left out of the text."""
    session: str
    entry: str | None = None
    """The last entry that the follower has had."""
    streamed: int = 0
    """How many characters it has of the reply that comes next."""
    turn: str | None = None
    """The turn whose end it has yet to hear of."""
    status: TimelineStatus
    attention: list[str]
    events: str

    def encode(self) -> str:
        return base64.urlsafe_b64encode(self.model_dump_json(exclude_defaults=True).encode()).decode()

    @classmethod
    def decode(cls, text: str) -> Self:
        try:
            return cls.model_validate_json(base64.urlsafe_b64decode(text))
        except ValueError:
            advice = "Give the one from the last result, or leave it out to get a snapshot."
            raise PieError(ErrorCode.INVALID_ARGUMENTS, f"That is not a timeline's `cursor`. {advice}") from None
