"""A file of records of one kind."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import Field, ValidationError

from pie_contracts import Model
from pie_contracts.bus.codec import to_json
from pie_host_storage.append_log import AppendLog
from pie_host_storage.archive import Index
from pie_host_storage.state_file import check_json_version
from pie_kernel.calls.unsynced import UNSYNCED

M = TypeVar("M", bound=Model)


class Header(Model):
    format: str
    version: int = 1
    trimmed: bool = False
    dropped: int = Field(default=0, description="How many records have gone to the archive.")
    archive: Index | None = None
    forgotten: float | None = Field(default=None, description="Release 0.1 dropped the records before this time.")


class RecordFile(Generic[M]):
    """Its owner trims it. Each record is parsed when first asked for, and a damaged one is skipped."""

    def __init__(self, path: Path, format_name: str, model: type[M]) -> None:
        self._model = model
        self._log = AppendLog(path, UNSYNCED)
        self._lines = self._log.read()
        self._parsed: dict[int, M | None] = {}
        if self._lines:
            check_json_version(path, self._lines[0], 1)
        try:
            self.header = Header.model_validate_json(self._lines[0])
        except (IndexError, ValidationError):
            self.header = Header(format=format_name)
            if self._lines:
                self.replace(self.header, self._lines)
            else:
                self._log.append(to_json(self.header).encode())
        else:
            del self._lines[0]

    @property
    def lines(self) -> Sequence[bytes]:
        return self._lines

    def append(self, record: M) -> None:
        self._log.append(line := to_json(record).encode())
        self._lines.append(line)

    def replace(self, header: Header, lines: Sequence[bytes]) -> None:
        self._log.replace([to_json(header).encode(), *lines])
        self.header, self._lines, self._parsed = header, list(lines), {}

    def places_of(self, word: str, start: int = 0) -> list[int]:
        """Which records have this as a key or a value. None is parsed to find out."""
        quoted = to_json(word).encode()
        return [place for place, line in enumerate(self._lines[start:], start) if line.find(quoted) >= 0]

    def records(self, places: Iterable[int] | None = None) -> Iterator[M]:
        """Those at these places, or all, oldest first."""
        for place in range(len(self._lines)) if places is None else places:
            if place not in self._parsed:
                self._parsed[place] = None
                with contextlib.suppress(ValidationError):
                    self._parsed[place] = self._model.model_validate_json(self._lines[place])
            if record := self._parsed[place]:
                yield record

    def close(self) -> None:
        self._log.close()
