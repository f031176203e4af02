"""The lines of a session file, in Pi's version 3. Our own facts ride in a `pie` field on its entries."""

from datetime import UTC, datetime
from functools import cache, cached_property
from typing import Literal, Self

from pydantic import Field, TypeAdapter, ValidationError

from pie_contracts import JsonObject, Model, Stamp
from pie_contracts.agent.characters import ChosenAction
from pie_contracts.agent.chat import Outcome
from pie_contracts.agent.messages import SessionMessage, Stored
from pie_contracts.bus.wire import OWNER

VERSION = 3

_ROLE_OF_TYPE = {"compaction": "compactionSummary", "branch_summary": "branchSummary", "custom_message": "custom"}
_FIELDS_OF_A_MESSAGE = ("summary", "tokensBefore", "fromId", "customType", "content", "display")


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


class SessionOptions(Model):
    """Whose a session is, and which world it prefers. They are fixed when it is made."""

    role: str = OWNER
    user: str | None = None
    prefer_play: bool = False

    @classmethod
    def of(cls, maker: Stamp, *, prefer_play: bool = False) -> Self:
        return cls(role=maker.role, user=maker.user, prefer_play=prefer_play)

    @property
    def stamp(self) -> Stamp:
        return Stamp(role=self.role, user=self.user)


class SessionHeader(Stored):
    """A session file's first line."""

    type: Literal["session"] = "session"
    version: int = 1
    id: str
    timestamp: str = Field(default_factory=now)
    cwd: str
    parent_session: str | None = None
    pie: SessionOptions | None = None


class TurnFacts(Model):
    """The `pie` field of an entry: which turn it belongs to, and how that ended."""

    turn: str = Field(description="The clientTurnId.")
    outcome: Outcome | None = Field(default=None, description="On the entry that ends the turn.")
    error_code: str | None = None
    interrupted: bool | None = None
    queued: str | None = Field(default=None, description="The id that the message had in a queue.")
    choice: ChosenAction | None = None
    begins: int | None = Field(default=None, description="How many of a reply's calls begin here, if not one.")


@cache
def _messages() -> TypeAdapter[SessionMessage]:
    return TypeAdapter(SessionMessage)


class SessionEntry:
    """One line of a session. Its message is validated only when asked for, so a long session opens quickly."""

    def __init__(self, data: JsonObject, parent: "SessionEntry | None") -> None:
        self.data = data
        self.type: str = data["type"]
        self.id: str = data["id"]
        self.parent = parent
        self.has_facts = "pie" in data
        self.is_in_context = self.type == "message" or self.type in _ROLE_OF_TYPE
        """It is part of the conversation, and not a setting or a label."""

    @property
    def role(self) -> object:
        """Its message's role, without the cost of validating the message."""
        return self.data["message"]["role"] if self.type == "message" else None

    @cached_property
    def message(self) -> SessionMessage | None:
        """None if it has no message, or one that is not valid."""
        try:
            if self.type == "message":
                return _messages().validate_python(self.data.get("message"))
            if self.type in _ROLE_OF_TYPE:
                fields = {key: self.data[key] for key in _FIELDS_OF_A_MESSAGE if key in self.data}
                timestamp = int(datetime.fromisoformat(self.data["timestamp"]).timestamp() * 1000)
                return _messages().validate_python(fields | {"role": _ROLE_OF_TYPE[self.type], "timestamp": timestamp})
        except (ValueError, KeyError, TypeError):
            pass
        return None

    @cached_property
    def facts(self) -> TurnFacts | None:
        try:
            return TurnFacts.model_validate(self.data["pie"]) if self.has_facts else None
        except ValidationError:
            return None

    @property
    def begins(self) -> int:
        """For a reply or a tool's result: how many of the reply's remaining calls began when it was written."""
        return 1 if not self.facts or self.facts.begins is None else self.facts.begins


def ancestry(leaf: SessionEntry | None) -> list[SessionEntry]:
    """The entries from the root to this one."""
    entries = []
    while leaf:
        entries.append(leaf)
        leaf = leaf.parent
    return entries[::-1]
