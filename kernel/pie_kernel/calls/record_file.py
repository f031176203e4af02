"""A file of the latest records of one kind."""

import contextlib
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import ValidationError

from pie_contracts import Model
from pie_contracts.codec import to_json
from pie_sdk.state_file import check_json_version
from pie_sdk.storage import AppendLog

M = TypeVar("M", bound=Model)


class _Header(Model):
    format: str
    version: int = 1
    trimmed: bool = False


class RecordFile(Generic[M]):
    """It holds at least the latest `kept`. They are parsed when first asked for, and a damaged one is skipped."""

    def __init__(self, path: Path, format_name: str, model: type[M], kept: int) -> None:
        self._model = model
        self._kept = kept
        self._log = AppendLog(path)
        self._lines = self._log.read()
        self._records: list[M] = []
        self._parsed = 0
        if self._lines:
            check_json_version(path, self._lines[0], 1)
        try:
            self._header = _Header.model_validate_json(self._lines[0])
        except (IndexError, ValidationError):
            self._header = _Header(format=format_name)
            if self._lines:
                self._rewrite()
            else:
                self._log.append(to_json(self._header).encode())
        else:
            del self._lines[0]

    @property
    def trimmed(self) -> bool:
        return self._header.trimmed

    def append(self, record: M) -> None:
        if len(self._lines) >= 2 * self._kept:
            self._lines, self._records, self._parsed = self._lines[-self._kept :], [], 0
            self._header.trimmed = True
            self._rewrite()
        self._log.append(line := to_json(record).encode())
        self._lines.append(line)

    def _rewrite(self) -> None:
        self._log.replace([to_json(self._header).encode(), *self._lines])

    def records(self) -> list[M]:
        for line in self._lines[self._parsed :]:
            with contextlib.suppress(ValidationError):
                self._records.append(self._model.model_validate_json(line))
        self._parsed = len(self._lines)
        return self._records

    def close(self) -> None:
        self._log.close()
