"""Where the audit log is kept, and reading it. No host need be running."""

import contextlib
import heapq
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path

from pydantic import ValidationError

from pie_contracts import ErrorCode, PieError
from pie_contracts.host.audit import AuditEntry, AuditFilter, AuditPage
from pie_host_storage.record_log import LogFormat
from pie_host_storage.state_file import check_json_version

FORMAT = LogFormat("pie-audit", AuditEntry)


class _Line(AuditEntry):
    """An entry as it is stored."""

    ends: int | None = None
    """The number of the `unfinished` line that this one replaces."""


def audit_folder(state: Path) -> Path:
    return state / "audit"


@dataclass(frozen=True)
class Series:
    """Numbered files. None is ever renamed, so a reader needs no lock."""

    folder: Path
    name: str
    kept_files: int

    def path(self, index: int) -> Path:
        return self.folder / f"{self.name}-{index:06}.jsonl"

    def indexes(self) -> list[int]:
        found = (path.stem.removeprefix(f"{self.name}-") for path in self.folder.glob(f"{self.name}-*.jsonl"))
        return sorted(int(index) for index in found if index.isdecimal())

    def newest_first(self) -> Iterator[AuditEntry]:
        """Refuses the whole series if any file is in a newer format."""
        for path in map(self.path, self.indexes()):
            with _reading(path), path.open("rb") as file:
                check_json_version(path, file.readline(), FORMAT.version)
        ended: set[int | None] = set()
        for path in map(self.path, reversed(self.indexes())):
            lines = []
            with _reading(path):
                lines = path.read_bytes().split(b"\n")
            for line in reversed(lines):
                try:
                    entry = _Line.model_validate_json(line)
                except ValidationError:  # The header, or a line that was torn.
                    continue
                if entry.number not in ended:
                    ended.add(entry.ends)
                    entry.ends = None
                    yield entry


@contextlib.contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        pass  # It was rotated away meanwhile.
    except OSError as error:
        raise PieError(ErrorCode.INVALID_FILE, f"Cannot read {path}: {error.strerror}.") from None


def series_of(state: Path) -> tuple[Series, Series]:
    """The calls that matter, and the routine ones. They rotate apart, so that polling cannot push out a write."""
    return Series(audit_folder(state), "calls", kept_files=10), Series(audit_folder(state), "routine", kept_files=3)


def find_entries(state: Path, wanted: AuditFilter) -> Iterator[AuditEntry]:
    """Newest first."""
    merged = heapq.merge(*(series.newest_first() for series in series_of(state)), key=lambda entry: -entry.number)
    return (entry for entry in merged if _matches(entry, wanted))


def read_page(state: Path, wanted: AuditFilter, limit: int) -> AuditPage:
    entries = list(islice(find_entries(state, wanted), limit + 1))
    return AuditPage(entries=entries[:limit][::-1], before=entries[limit - 1].number if entries[limit:] else None)


def _matches(entry: AuditEntry, wanted: AuditFilter) -> bool:
    return (
        (wanted.before is None or entry.number < wanted.before)
        and (wanted.tool is None or fnmatchcase(entry.name, wanted.tool))
        and wanted.caller in (None, entry.caller)
        and wanted.origin in (None, entry.origin)
        and wanted.session_id in (None, entry.session_id)
        and wanted.client_turn_id in (None, entry.client_turn_id)
        and wanted.decision in (None, entry.decision)
        and wanted.failed in (None, entry.outcome not in ("ok", "summed") or bool(entry.failures))
        and (wanted.since is None or entry.time >= wanted.since)
        and (wanted.until is None or entry.time <= wanted.until)
        and (wanted.sums or entry.outcome != "summed")
        and (not wanted.text or _mentions(list(vars(entry).values()), wanted.text.casefold()))
    )


def _mentions(value: object, text: str) -> bool:
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list):
        return any(_mentions(item, text) for item in value)
    return value is not None and text in str(value).casefold()
