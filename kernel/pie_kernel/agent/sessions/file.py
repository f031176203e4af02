"""Reading and writing a session's file."""

import codecs
import contextlib
import secrets
import uuid
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Self

from pydantic import ValidationError
from pydantic_core import from_json

from pie_contracts import ErrorCode, JsonObject, PieError
from pie_contracts.agent.messages import UserMessage
from pie_contracts.bus.codec import to_json
from pie_host_storage.append_log import AppendLog
from pie_host_storage.atomic import write_atomically
from pie_host_storage.locks import Lock
from pie_host_storage.state_file import check_json_version
from pie_host_storage.user_files import MIB
from pie_kernel.agent.sessions.entries import (
    VERSION,
    SessionEntry,
    SessionHeader,
    SessionOptions,
    TurnFacts,
    ancestry,
    now,
)
from pie_kernel.calls.unsynced import UNSYNCED

MAX_BYTES = 1024 * MIB
_FULL_BYTES = MAX_BYTES // 2
"""No turn begins after this, so that the last one has room to end in a file that can still be opened."""


class Session:
    """One session's file: an append-only tree of entries, locked while it is open."""

    def __init__(self, path: Path, project: Path) -> None:
        lock = Lock.take(path)
        if not lock:
            raise PieError(ErrorCode.SESSION_LOCKED, f"Another process is writing {path}. Close it there first.")
        self.path = path
        self.entries: dict[str, SessionEntry] = {}
        """In the file's order."""
        self.branch: list[SessionEntry] = []
        """The entries from the root to the leaf."""
        self._non_messages: list[SessionEntry] = []
        self._with_facts: list[SessionEntry] = []
        """These two are the parts of the branch that are searched often, since all of it may be very long."""
        self._named_by: SessionEntry | None = None
        self.damaged_lines: list[int] = []
        self._lock = lock
        self._log = AppendLog(path, UNSYNCED)
        try:
            header = self._load(project)
        except PieError:
            self.close()
            raise
        self.id, self.options = header.id, header.pie or SessionOptions()
        self.forked_at = header.timestamp if header.parent_session else None
        self.stamp = self.options.stamp.model_copy(update={"session": self.id})
        """The stamp of the session's principal. Its turns run under it, whoever sends the message."""
        self._real_path = path.resolve()

    @classmethod
    def create(
        cls,
        folder: Path,
        project: Path,
        session_id: str | None = None,
        parent: str | None = None,
        branch: Sequence[SessionEntry] = (),
        options: SessionOptions | None = None,
    ) -> Self:
        header = SessionHeader(
            version=VERSION, id=session_id or str(uuid.uuid4()), cwd=str(project), parent_session=parent
        )
        header.pie = None if options == SessionOptions() else options
        path = folder / f"{header.timestamp.replace(':', '-').replace('.', '-')}_{header.id}.jsonl"
        copies: list[JsonObject] = [entry.data | {"parentId": entry.parent and entry.parent.id} for entry in branch]
        if last := next((copy for copy in reversed(copies) if isinstance(copy.get("pie"), dict)), None):
            last["pie"] = {"outcome": "completed"} | last["pie"]  # To end in the middle of a turn is no interruption.
        write_atomically(path, "".join(f"{to_json(line)}\n" for line in (header, *copies)).encode(), private=True)
        return cls(path, project)

    def _load(self, project: Path) -> SessionHeader:
        if (size := self.path.stat().st_size) > MAX_BYTES:
            message = f"{self.path} is over {MAX_BYTES // MIB:,} MiB, so it cannot be opened. Start a new session."
            raise PieError(ErrorCode.TOO_LARGE, message)
        if not size:
            self._log.append(to_json(SessionHeader(version=VERSION, id=str(uuid.uuid4()), cwd=str(project))).encode())
        lines = self._log.read()
        start = next((index for index, line in enumerate(lines) if line.removeprefix(codecs.BOM_UTF8).strip()), 0)
        first = lines[start].removeprefix(codecs.BOM_UTF8) if lines else b""
        check_json_version(self.path, first, VERSION)
        try:
            header = SessionHeader.model_validate_json(first)
            start += 1
        except ValidationError:
            if not any(data and "parentId" in data for data in map(read_line, lines)):
                message = f"{self.path}, line 1: this is not a session's header. Give the path of a session file."
                raise PieError(ErrorCode.INVALID_FILE, message) from None
            header = SessionHeader(version=VERSION, id=id_of(self.path), cwd=str(project))
        if header.version == 1:
            message = f"{self.path} is in version 1. Open it once in Pi to update it."
            raise PieError(ErrorCode.UNSUPPORTED_VERSION, message)
        leaf: SessionEntry | None = None
        for number, line in enumerate(lines[start:], start=start + 1):
            if data := read_line(line):
                # An entry whose parent was damaged hangs on the one before it, so that the earlier history stays.
                parent = self.entries.get(str(data["parentId"]), leaf) if data.get("parentId") else None
                leaf = self._add(data, parent)
            elif line.strip():
                self.damaged_lines.append(number)
        if self._log.torn:
            self.damaged_lines.append(len(lines) + 1)
        self._move_to(leaf)
        return header

    def _add(self, data: JsonObject, parent: SessionEntry | None) -> SessionEntry:
        """Of two entries with one id, the first holds."""
        entry = self.entries.setdefault(data["id"], new := SessionEntry(data, parent))
        if entry is new and entry.type == "session_info":
            self._named_by = entry
        return entry

    def _move_to(self, leaf: SessionEntry | None) -> None:
        self.branch, self._non_messages, self._with_facts = [], [], []
        self._extend(ancestry(leaf))

    def _extend(self, entries: list[SessionEntry]) -> None:
        self.branch += entries
        self._non_messages += [entry for entry in entries if entry.type != "message"]
        self._with_facts += [entry for entry in entries if entry.has_facts]

    def require_room(self) -> None:
        with contextlib.suppress(OSError):  # It may have been moved while it is open.
            if self.path.stat().st_size > _FULL_BYTES:
                message = f"This session has reached its limit of {_FULL_BYTES // MIB} MiB. Start another with /new."
                raise PieError(ErrorCode.TOO_LARGE, message)

    def is_in(self, path: Path) -> bool:
        return path.name in (self.path.name, self._real_path.name) and path.resolve() == self._real_path

    @property
    def leaf(self) -> SessionEntry | None:
        return self.branch[-1] if self.branch else None

    @property
    def skipped(self) -> str | None:
        lines = ", ".join(map(str, self.damaged_lines[:20]))
        return f"{self.path}: these lines are damaged and were skipped: {lines}." if lines else None

    def append(self, entry_type: str, **fields: object) -> SessionEntry:
        self._extend([entry := self._write(self.leaf, entry_type, fields)])
        return entry

    def branch_from(self, parent: SessionEntry | None, entry_type: str, **fields: object) -> None:
        """Begin a new branch with this entry."""
        self._move_to(self._write(parent, entry_type, fields))

    def _write(self, parent: SessionEntry | None, entry_type: str, fields: JsonObject) -> SessionEntry:
        while (entry_id := secrets.token_hex(4)) in self.entries:
            pass
        head = {"type": entry_type, "id": entry_id, "parentId": parent and parent.id, "timestamp": now()}
        line = to_json(head | fields).encode()
        if not (data := read_line(line)):
            raise PieError(ErrorCode.TOO_LARGE, "This message is nested too deeply to be stored. Make it flatter.")
        self._log.append(line)
        return self._add(data, parent)

    def latest_first(self, entry_type: str) -> Iterator[SessionEntry]:
        """The branch's entries of a type other than `message`."""
        return (entry for entry in reversed(self._non_messages) if entry.type == entry_type)

    def latest(self, entry_type: str) -> SessionEntry | None:
        return next(self.latest_first(entry_type), None)

    @property
    def name(self) -> str | None:
        return str(name) if (name := self._named_by and self._named_by.data.get("name")) else None

    def last_facts(self, turn: str | None = None) -> tuple[SessionEntry, TurnFacts] | None:
        """The latest entry of this turn, or of any."""
        return next(
            ((e, e.facts) for e in reversed(self._with_facts) if e.facts and turn in (None, e.facts.turn)), None
        )

    def prompt_of(self, turn: str) -> UserMessage | None:
        ours = (entry.message for entry in self.entries.values() if entry.facts and entry.facts.turn == turn)
        return first if isinstance(first := next(ours, None), UserMessage) else None

    def close(self) -> None:
        self._log.close()
        self._lock.release()


def id_of(path: Path) -> str:
    """The id that a file's name gives, after its time."""
    return path.stem.split("_", 1)[-1]


def read_line(line: bytes) -> Any:
    """An entry's data, or None if the line is damaged."""
    try:
        data = from_json(line, allow_inf_nan=False, cache_strings="all")
        if data["type"] == "message" and not (data["message"]["role"] and _is_content(data["message"].get("content"))):
            return None
        return data if isinstance(data["type"], str) and isinstance(data["id"], str) else None
    except (ValueError, TypeError, KeyError):
        return None


def _is_content(content: object) -> bool:
    return content is None or isinstance(content, str | list)
