"""The audit log as text, JSONL or CSV. In each, an entry is one line with nothing in it that a terminal would obey."""

import json
import re
import unicodedata
from collections.abc import Callable, Iterable
from datetime import datetime

from pydantic.alias_generators import to_camel

from pie_contracts.bus.codec import to_json
from pie_contracts.host.audit import AuditEntry, AuditFormat

SUFFIXES: dict[AuditFormat, str] = {"text": ".txt", "jsonl": ".jsonl", "csv": ".csv"}

_REPLAYS = {"again": "sent again after a restart", "recall": "not run, only asked what became of the earlier call"}
# Where the list separator is a semicolon, a spreadsheet starts a cell after each one, whatever the quoting.
_FORMULA_START = re.compile(r'(?:^|(?<=;))(?=[\s"]*+[=+\-@\uff1d\uff0b\uff0d\uff20\ufe66\ufe62\ufe63\ufe6b\u2212])')
# Without the byte order mark, Excel reads the file in the machine's legacy code page.
_CSV_HEADER = "\ufeff" + ",".join(map(to_camel, AuditEntry.model_fields)) + "\r\n"


def render(newest_first: Iterable[AuditEntry], form: AuditFormat) -> tuple[str, int]:
    """The document, oldest entry first, and how many entries it has."""
    lines = list(map(_LINES[form], newest_first))
    return (_CSV_HEADER if form == "csv" else "") + "".join(reversed(lines)), len(lines)


def _visible(text: str) -> str:
    """Line breaks, controls and marks that reorder text become JSON's escapes."""
    if text.isprintable():
        return text
    hidden = (each for each in set(text) if not each.isprintable() and unicodedata.category(each) != "Zs")
    return text.translate({ord(each): json.dumps(each)[1:-1] for each in hidden})


def _local_time(entry: AuditEntry) -> str:
    return f"{datetime.fromtimestamp(entry.time):%Y-%m-%d %H:%M:%S}"


def _text_line(entry: AuditEntry) -> str:
    if entry.outcome == "lost":
        return f"[{_local_time(entry)}] lost {entry.count} entries, which could not be written\n"
    fields = {
        "Parameters": None if entry.count else to_json({} if entry.arguments is None else entry.arguments),
        "Result": to_json(entry.result) if entry.outcome == "ok" else None,
        "Calls": entry.count,
        "Failures": entry.failures,
        "Error": f"{entry.error_code} {to_json(entry.error)}" if entry.error else entry.error_code,
        "Duration": None if entry.duration_ms is None else f"{entry.duration_ms:.0f}ms",
        "Tool": entry.name if entry.display_name else None,
        "Caller": f"{entry.caller} ({entry.origin}, {entry.role})",
        "User": entry.user and to_json(entry.user),
        "Risk": entry.risk,
        "Decision": entry.decision,
        "Note": entry.replay and _REPLAYS[entry.replay],
        "Call": entry.call_id,
        "Parent": entry.parent_id,
        "Session": entry.session_id,
        "Turn": entry.client_turn_id,
    }
    outcome = {"ok": "true", "failed": "false"}.get(entry.outcome, entry.outcome)
    details = " ".join(f"{label}: {value}" for label, value in fields.items() if value is not None)
    return _visible(f"[{_local_time(entry)}] {outcome} {entry.display_name or to_json(entry.name)} {details}") + "\n"


def _jsonl_line(entry: AuditEntry) -> str:
    return _visible(to_json(entry)) + "\n"


def _csv_line(entry: AuditEntry) -> str:
    cells = {name: getattr(entry, name) for name in AuditEntry.model_fields} | {"time": _local_time(entry)}
    cells |= {name: to_json(cells[name]) for name in ("arguments", "result") if cells[name] is not None}
    return ",".join("" if cell is None else _csv_cell(str(cell)) for cell in cells.values()) + "\r\n"


def _csv_cell(text: str) -> str:
    return '"' + _FORMULA_START.sub("'", _visible(text)).replace('"', '""') + '"'


_LINES: dict[AuditFormat, Callable[[AuditEntry], str]] = {"text": _text_line, "jsonl": _jsonl_line, "csv": _csv_line}
