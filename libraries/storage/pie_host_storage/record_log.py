"""The one format of the host's own logs: a header that names a format and its version, then a record to a line."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from pydantic import TypeAdapter, ValidationError

from pie_contracts import JsonObject
from pie_contracts.bus.codec import parse_json, to_json
from pie_host_storage.append_log import AppendLog
from pie_host_storage.group_sync import GroupSync
from pie_host_storage.state_file import check_json_version

log = logging.getLogger(__name__)

R = TypeVar("R")


@dataclass(frozen=True)
class LogFormat(Generic[R]):
    """What a log holds. To change it, add a migration, which raises its version."""

    name: str
    record: type[R]
    migrations: Sequence[Callable[[Any], Any]] = ()
    """Each turns a record's JSON into the next version's. The first reads version 1."""

    @property
    def version(self) -> int:
        return len(self.migrations) + 1


class RecordLog(AppendLog, Generic[R]):
    """A typed, versioned `AppendLog`. Load it before writing to it.

    A record may be given as its line, which saves encoding it again.
    """

    def __init__(self, path: Path, log_format: LogFormat[R], unsynced: GroupSync | None = None) -> None:
        super().__init__(path, unsynced)
        self._format = log_format
        self.header: JsonObject = {}
        """As it was loaded or last rewritten. Empty if it is damaged or missing: such a file is read as version 1."""

    def load_lines(self) -> list[bytes]:
        """The records, unparsed. An older file is migrated, and a newer one is refused untouched."""
        lines = self.read()
        first = check_json_version(self.path, lines[0] if lines else b"", self._format.version)
        if "format" in first:
            self.header = first
            del lines[0]
        if migrations := self._format.migrations[first.get("version", 1) - 1 :]:
            lines = [_migrated(line, migrations) for line in lines]
            self.rewrite(lines)
        return lines

    def parse(self, lines: Iterable[bytes]) -> Iterator[tuple[R, bytes]]:
        """Each record with its line. A damaged one is skipped."""
        validate = TypeAdapter(self._format.record).validate_json
        for number, line in enumerate(lines, start=2 if self.header else 1):
            try:
                yield validate(line), line
            except ValidationError:
                if line:
                    log.warning("%s, line %d is damaged and was skipped.", self.path, number)

    def load(self) -> list[R]:
        """The records, oldest first."""
        return [record for record, _ in self.parse(self.load_lines())]

    def add(self, *records: R | bytes, defer: bool = False) -> None:
        """Append all of them or, if it raises, none. With `defer` it never raises: see `append_or_defer`."""
        lines = records if self.size or self._deferred else (self._header(), *records)
        (self.append_or_defer if defer else self.append)(b"\n".join(map(_line_of, lines)))

    def rewrite(self, records: Iterable[R | bytes], **header_fields: object) -> None:
        """Start again with these records, atomically."""
        header = self._header() | header_fields
        self.replace([*map(_line_of, (header, *records))])
        self.header = header

    def _header(self) -> JsonObject:
        return self.header | {"format": self._format.name, "version": self._format.version}


def _line_of(record: object) -> bytes:
    return record if isinstance(record, bytes) else to_json(record).encode()


def _migrated(line: bytes, migrations: Iterable[Callable[[Any], Any]]) -> bytes:
    """A damaged line is left as it is."""
    try:
        record = parse_json(line)
    except ValueError:
        return line
    for migrate in migrations:
        record = migrate(record)
    return _line_of(record)
