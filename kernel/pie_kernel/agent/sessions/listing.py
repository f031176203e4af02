"""Listing sessions without opening them, since another process may hold them."""

import contextlib
import functools
import os
import threading
from collections.abc import Collection
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

from pydantic import ValidationError

from pie_contracts.agent.messages import AssistantMessage, BashExecution, Summary, UserMessage, shown_text, text_of
from pie_contracts.agent.sessions import SessionInfo, SessionList
from pie_kernel.agent.sessions.entries import SessionEntry, SessionHeader, SessionOptions
from pie_kernel.agent.sessions.file import MAX_BYTES, id_of, read_line

_MAX_PREVIEW_CHARACTERS = 80
_TAIL_BYTES = 128
_MAX_HEADER_BYTES = 1 << 20


def one_line(text: str, length: int = _MAX_PREVIEW_CHARACTERS) -> str:
    return " ".join(text[: 4 * length].split())[:length]


def preview_of(entry: SessionEntry) -> str:
    match message := entry.message:
        case None:
            text = str(entry.data.get("name") or entry.data.get("modelId") or entry.data.get("thinkingLevel") or "")
        case BashExecution():
            text = message.command
        case Summary():
            text = message.summary
        case AssistantMessage():
            text = text_of(message) or ", ".join(call.name for call in message.tool_calls)
        case UserMessage():
            text = shown_text(message)
        case _:
            text = text_of(message)
    return one_line(text)


def listing(files: list[Path], current: Path | None, busy: Collection[Path], limit: int) -> SessionList:
    dated = []
    for path in files:
        with contextlib.suppress(OSError):
            dated.append((path.stat().st_mtime, path))
    sessions = [
        SessionInfo(
            session_id=id_of(path),
            session_file=str(path),
            principal=_options_of(path).stamp.principal,
            title=_title(path),
            updated_at=datetime.fromtimestamp(time, UTC).isoformat(timespec="seconds"),
            current=path == current,
            busy=path in busy,
        )
        for time, path in sorted(dated, reverse=True)[:limit]
    ]
    return SessionList(sessions=sessions, total=len(dated))


def _options_of(path: Path) -> SessionOptions:
    with contextlib.suppress(OSError, ValidationError), path.open("rb") as file:
        return SessionHeader.model_validate_json(file.readline(_MAX_HEADER_BYTES)).pie or SessionOptions()
    return SessionOptions()


def _title(path: Path) -> str:
    """Its name, or else the start of its first message. Empty if it has neither."""
    try:
        with path.open("rb") as file:
            status = os.fstat(file.fileno())
            return _title_reader(path, status.st_ino).read_on(file) if status.st_size <= MAX_BYTES else "(too large)"
    except OSError:
        return ""


class _TitleReader:
    """Reads one file's title. A name may be on any line, but a session only grows, so no line is read twice."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._rewind()

    def _rewind(self) -> None:
        self._offset, self._tail, self._name, self._first = 0, b"", "", ""

    def read_on(self, file: BinaryIO) -> str:
        with self._lock:
            file.seek(self._offset - len(self._tail))
            if file.read(len(self._tail)) != self._tail:  # Someone has edited it.
                self._rewind()
                file.seek(0)
            for line in file:
                self._note(line)
                if line.endswith(b"\n"):
                    self._offset, self._tail = self._offset + len(line), line[-_TAIL_BYTES:]
            return self._name or self._first

    def _note(self, line: bytes) -> None:
        if (not self._first or b'"session_info"' in line[:40]) and (data := read_line(line)):
            entry = SessionEntry(data, None)
            if entry.type == "session_info":
                self._name = preview_of(entry)
            elif isinstance(entry.message, UserMessage):
                self._first = self._first or preview_of(entry)


@functools.lru_cache(maxsize=10_000)
def _title_reader(path: Path, inode: int) -> _TitleReader:
    return _TitleReader()
