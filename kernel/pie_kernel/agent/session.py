"""One session: an append-only tree in Pi's version 3 JSONL. Our own facts ride in a `pie` field on its entries."""

import secrets
import uuid
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, ValidationError

from pie_contracts import ErrorCode, Model, PieError
from pie_contracts.chat import Outcome
from pie_contracts.codec import to_json
from pie_contracts.messages import AssistantMessage, Message, Stored
from pie_contracts.model import JsonObject
from pie_sdk.storage import AppendLog, Lock, check_version, write_atomically

VERSION = 3


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


class SessionHeader(Stored):
    type: Literal["session"] = "session"
    version: int = 1
    id: str
    timestamp: str = Field(default_factory=_now)
    cwd: str


class Facts(Model):
    turn: str = Field(description="The clientTurnId.")
    outcome: Outcome | None = Field(default=None, description="On the entry that ends the turn.")
    error_code: str | None = None
    interrupted: bool | None = None


class Entry(Stored):
    type: str
    id: str
    parent_id: str | None = None
    timestamp: str = Field(default_factory=_now)
    message: Annotated[Message | JsonObject | None, Field(union_mode="left_to_right")] = None
    pie: Facts | None = None

    def wire(self) -> JsonObject:
        return {"type": self.type, "id": self.id, "parentId": None} | super().wire()


class Session:
    def __init__(self, path: Path) -> None:
        lock = Lock.take(path)
        if not lock:
            raise PieError(ErrorCode.SESSION_LOCKED, f"Another process is writing {path}. Close it there first.")
        self.path = path
        self.branch: list[Entry] = []
        """The entries from the root to the leaf."""
        self.damaged_lines: list[int] = []
        self._ids: set[str] = set()
        self._lock = lock
        self._log = AppendLog(path)
        try:
            self.id = self._load()
        except PieError:
            self.close()
            raise

    @classmethod
    def create(cls, folder: Path, project: Path) -> Self:
        header = SessionHeader(version=VERSION, id=str(uuid.uuid4()), cwd=str(project))
        path = folder / f"{header.timestamp.replace(':', '-').replace('.', '-')}_{header.id}.jsonl"
        write_atomically(path, to_json(header).encode() + b"\n", private=True)
        return cls(path)

    def _load(self) -> str:
        lines = self._log.read()
        try:
            header = SessionHeader.model_validate_json(lines[0])
        except (IndexError, ValidationError):
            raise PieError(ErrorCode.INVALID_FILE, f"{self.path}, line 1: this is not a session's header.") from None
        check_version(self.path, header.version, VERSION)
        parents: dict[str, tuple[Entry, str | None]] = {}
        leaf: str | None = None
        for number, line in enumerate(lines[1:], start=2):
            try:
                entry = Entry.model_validate_json(line)
            except ValidationError:
                if line.strip():
                    self.damaged_lines.append(number)
                continue
            if entry.id not in parents:
                # An entry whose parent was damaged hangs on the one before it, so that the earlier history stays.
                parents[entry.id] = (
                    entry,
                    entry.parent_id if entry.parent_id in parents or not entry.parent_id else leaf,
                )
                leaf = entry.id
        self._ids = set(parents)
        while leaf:
            entry, leaf = parents[leaf]
            self.branch.append(entry)
        self.branch.reverse()
        return header.id

    def append(self, entry_type: str, **fields: object) -> Entry:
        while (entry_id := secrets.token_hex(4)) in self._ids:
            pass
        parent_id = self.branch[-1].id if self.branch else None
        entry = Entry.model_validate({"type": entry_type, "id": entry_id, "parentId": parent_id} | fields)
        self._log.append(to_json(entry).encode())
        self._ids.add(entry_id)
        self.branch.append(entry)
        return entry

    def messages(self) -> list[Message]:
        return [entry.message for entry in self.branch if isinstance(entry.message, Model)]

    def last_facts(self, turn: str | None = None) -> tuple[Entry, Facts] | None:
        """The latest entry of this turn, or of any."""
        return next(((e, e.pie) for e in reversed(self.branch) if e.pie and turn in (None, e.pie.turn)), None)

    def last_model(self) -> tuple[str, str] | None:
        replies = (entry.message for entry in reversed(self.branch) if isinstance(entry.message, AssistantMessage))
        return next(((reply.provider, reply.model) for reply in replies if reply.model), None)

    async def sync(self) -> None:
        await self._log.sync()

    def close(self) -> None:
        self._log.close()
        self._lock.release()
