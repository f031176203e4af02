"""The audit log's files. Reading them takes no running host."""

import contextlib
import heapq
import re
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase
from itertools import islice
from operator import itemgetter
from pathlib import Path

from pydantic import ValidationError

from pie_contracts.host.audit import AuditEntry, AuditFilter, AuditPage
from pie_host_storage.atomic import private_folder
from pie_host_storage.record_log import LogFormat, RecordLog
from pie_host_storage.state_file import check_json_version
from pie_host_storage.user_files import reading

MAX_FILE_BYTES = 4 * 1024 * 1024
_FORMAT = LogFormat("pie-audit", AuditEntry)
_OPENING = re.compile(rb',"number":(\d{1,18}),"outcome":"(\w+)"')
"""As the kernel writes it for a call, before any nested value."""
_VERBATIM = re.compile(r"[\w.:-]+", re.ASCII)
"""Text that JSON writes as it is."""

_Line = tuple[int, bytes, bytes]
"""An entry's number, its outcome, and its JSON."""


class _StoredEntry(AuditEntry):
    """An entry as it is stored."""

    ends: int | None = None
    """The number of the `unfinished` line that this one replaces."""


def audit_folder(state: Path) -> Path:
    return state / "audit"


class Series:
    """A log in numbered files, of which the newest are kept. None is ever renamed, so a reader needs no lock."""

    def __init__(self, state: Path, name: str, kept_files: int) -> None:
        self._folder = audit_folder(state)
        self._name = name
        self._kept_files = kept_files
        self._log: RecordLog[AuditEntry] | None = None

    def path(self, index: int) -> Path:
        return self._folder / f"{self._name}-{index:06}.jsonl"

    def indexes(self) -> list[int]:
        found = (path.stem.removeprefix(f"{self._name}-") for path in self._folder.glob(f"{self._name}-*.jsonl"))
        return sorted(int(index) for index in found if index.isdecimal())

    def append(self, lines: bytes) -> None:
        """They outlive a killed kernel once this returns. After an error it may be called again."""
        log = self._log or self._open(max(self.indexes(), default=1))
        if log.size >= MAX_FILE_BYTES:
            log = self._open(max(self.indexes(), default=0) + 1)
        log.add(lines)

    def _open(self, index: int) -> RecordLog[AuditEntry]:
        self.close()
        private_folder(self._folder)
        log = RecordLog(self.path(index), _FORMAT)
        for old in self.indexes()[: -self._kept_files]:
            with contextlib.suppress(OSError):  # Windows refuses while it is being read. The next rotation takes it.
                self.path(old).unlink()
        log.read()  # Finds a torn last line.
        self._log = log
        return log

    def close(self) -> None:
        if self._log:
            self._log.close()
            self._log = None

    def newest_first(self) -> Iterator[AuditEntry]:
        return _entries(self.lines(), lambda _: True)

    def lines(self) -> Iterator[_Line]:
        """Newest first. Refuses the whole series if any file is in a newer format."""
        for path in map(self.path, self.indexes()):
            with reading(path), path.open("rb") as file:
                check_json_version(path, file.readline(), _FORMAT.version)
        for path in map(self.path, reversed(self.indexes())):
            lines = []
            with reading(path):  # It may have been rotated away meanwhile.
                lines = path.read_bytes().split(b"\n")
            for line in reversed(lines):
                if (found := _OPENING.search(line)) and line.find(b"{", 1, found.start()) < 0:
                    yield int(found[1]), found[2], line
                elif entry := _parsed(line):
                    yield entry.number, entry.outcome.encode(), line


def _parsed(line: bytes) -> _StoredEntry | None:
    try:
        return _StoredEntry.model_validate_json(line)
    except ValidationError:  # The header, or a line that was torn.
        return None


def _entries(lines: Iterable[_Line], may_match: Callable[[_Line], bool]) -> Iterator[AuditEntry]:
    """Without the `unfinished` ones that have ended since."""
    ended: set[int | None] = set()
    for line in lines:
        number, _, text = line
        if number not in ended and (may_match(line) or b'"ends":' in text) and (entry := _parsed(text)):
            ended.add(entry.ends)
            entry.ends = None
            yield entry


def series_of(state: Path) -> tuple[Series, Series]:
    """The calls that matter, and the routine ones. They rotate apart, so that polling cannot push out a write."""
    return Series(state, "calls", kept_files=10), Series(state, "routine", kept_files=3)


def find_entries(state: Path, wanted: AuditFilter) -> Iterator[AuditEntry]:
    """Newest first."""
    merged = heapq.merge(*(series.lines() for series in series_of(state)), key=itemgetter(0), reverse=True)
    return (entry for entry in _entries(merged, _sieve(wanted)) if _matches(entry, wanted))


def _sieve(wanted: AuditFilter) -> Callable[[_Line], bool]:
    """A test that passes every line which `_matches` would, and is far quicker than parsing one."""
    values = [wanted.caller, wanted.origin, wanted.session_id, wanted.client_turn_id, wanted.decision]
    values += wanted.tool.split("*") if wanted.tool and "[" not in wanted.tool else []
    words = [value.encode() for value in values if value and _VERBATIM.fullmatch(value)]
    # Only a word that is no part of a number, which Python and JSON may spell differently.
    text = wanted.text.lower().encode() if wanted.text and re.fullmatch("[A-Za-z_]{4,}", wanted.text) else b""

    def may_match(line: _Line) -> bool:
        number, outcome, data = line
        return (
            (wanted.before is None or number < wanted.before)
            and not (wanted.failed and outcome == b"ok" and b'"failures":' not in data)
            and all(map(data.__contains__, words))
            and (not text or text in data.lower() or not data.isascii() or b"\\u" in data)
        )

    return may_match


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
