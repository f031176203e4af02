"""Appending to one series of the log's files."""

import contextlib

from pie_contracts.host.audit import AuditEntry
from pie_host_project.audit.files import FORMAT, Series
from pie_host_storage.atomic import private_folder
from pie_host_storage.record_log import RecordLog

MAX_FILE_BYTES = 4 * 1024 * 1024


class SeriesWriter:
    """Appends to the newest file of a series, and begins another when it is full."""

    def __init__(self, series: Series) -> None:
        self._series = series
        self._index = max(series.indexes(), default=1)
        self._log: RecordLog[AuditEntry] | None = None

    def append(self, lines: bytes) -> None:
        """They outlive a killed kernel once this returns. After an error it may be called again."""
        log = self._log or self._open()
        if log.size >= MAX_FILE_BYTES:
            self.close()
            self._index += 1
            log = self._open()
        log.add(lines)

    def _open(self) -> RecordLog[AuditEntry]:
        private_folder(self._series.folder)
        log = RecordLog(self._series.path(self._index), FORMAT)
        for index in self._series.indexes()[: -self._series.kept_files]:
            with contextlib.suppress(OSError):  # Windows refuses while it is being read. The next rotation takes it.
                self._series.path(index).unlink()
        log.read()  # Finds a torn last line.
        self._log = log
        return log

    def close(self) -> None:
        if self._log:
            self._log.close()
            self._log = None
