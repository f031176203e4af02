"""A journal names files by their whole paths, which change when the project moves."""

import contextlib
import functools
from pathlib import Path
from typing import Any

from pie_contracts import PieError
from pie_contracts.bus.codec import parse_json, to_json
from pie_host_project.identity.record import read_record
from pie_host_storage.journal import Journal

_PROJECT = "pie project"
"""The mark with the project's path, as the journal's records have it."""


def open_relocated(path: Path, project: Path, state: Path) -> Journal:
    """Open a journal, with its files named by where they are now."""
    journal = Journal(path)
    if not (old := journal.get_mark(_PROJECT) or ((record := read_record(state)) and record.first_path)):
        with contextlib.suppress(PieError):
            journal.set_mark(_PROJECT, str(project))
    elif Path(old) != project:
        relocated = functools.partial(_relocated, old=Path(old), new=project)
        with contextlib.closing(journal):
            journal._archive.edit_lines(relocated)  # First, since the log's mark says that all is done.
            lines = [*map(relocated, journal._log.load_lines())]
            journal._log.rewrite([*lines, to_json({"mark": _PROJECT, "value": str(project)}).encode()])
        journal = Journal(path)
    return journal


def _relocated(line: bytes, old: Path, new: Path) -> bytes:
    def moved(name: str) -> str:
        return str(new / Path(name).relative_to(old)) if Path(name).is_relative_to(old) else name

    if b'"files"' not in line:
        return line
    try:
        entry: Any = parse_json(line)
        record = entry["value"]["record"] if entry.get("mark") == "intent" else entry
        record["files"] = {moved(name): change for name, change in record["files"].items()}
    except (ValueError, KeyError, TypeError, AttributeError):
        return line
    return to_json(entry).encode()
