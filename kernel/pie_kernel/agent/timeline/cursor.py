"""What a follower has been told. The follower keeps it, as a text that it need not understand."""

import base64
from typing import Literal, Self

from pie_contracts import ErrorCode, Model, PieError
from pie_contracts.agent.timeline import TimelineStatus


class Cursor(Model):
    version: Literal[1] = 1
    """The first is not written."""
    session: str
    entry: str | None = None
    """The last one that it has had."""
    streamed: int = 0
    """How many characters it has of the reply that comes next."""
    turn: str | None = None
    """The one whose end it has yet to hear of."""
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
