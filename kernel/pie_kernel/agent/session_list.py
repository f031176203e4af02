"""Listing sessions without opening them, since another process may hold them."""

import contextlib
from collections.abc import Collection
from datetime import UTC, datetime
from pathlib import Path

from pydantic import ValidationError

from pie_contracts.messages import AssistantMessage, BashExecution, Summary, UserMessage, shown_text, text_of
from pie_contracts.sessions import SessionInfo, SessionList
from pie_kernel.agent.entries import Entry, SessionHeader, Terms
from pie_kernel.agent.session import id_of, read_line

_GIST_CHARACTERS = 80


def gist(entry: Entry) -> str:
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
    return " ".join(text[: 4 * _GIST_CHARACTERS].split())[:_GIST_CHARACTERS]


def listing(files: list[Path], current: Path | None, busy: Collection[Path], limit: int) -> SessionList:
    dated = []
    for path in files:
        with contextlib.suppress(OSError):
            dated.append((path.stat().st_mtime, path))
    sessions = [
        SessionInfo(
            session_id=id_of(path),
            session_file=str(path),
            principal=_terms(path).stamp.principal,
            title=_title(path),
            updated_at=datetime.fromtimestamp(time, UTC).isoformat(timespec="seconds"),
            current=path == current,
            busy=path in busy,
        )
        for time, path in sorted(dated, reverse=True)[:limit]
    ]
    return SessionList(sessions=sessions, total=len(dated))


def _terms(path: Path) -> Terms:
    with contextlib.suppress(OSError, ValidationError), path.open("rb") as file:
        return SessionHeader.model_validate_json(file.readline()).pie or Terms()
    return Terms()


def _title(path: Path) -> str:
    """Empty if nothing has been said."""
    name = first = ""
    with contextlib.suppress(OSError), path.open("rb") as file:
        for line in file:
            if (not first or b'"session_info"' in line[:40]) and (data := read_line(line)):
                entry = Entry(data, None)
                if entry.type == "session_info":
                    name = gist(entry)
                elif isinstance(entry.message, UserMessage):
                    first = first or gist(entry)
    return name or first
