"""Appending to one series of the log's files."""

import contextlib

from pie_host_project.audit.files import HEADER, Series
from pie_host_storage.append_log import AppendLog
from pie_host_storage.atomic import private_folder

FILE_BYTES = 4 * 1024 * 1024


class Writer:
    def __init__(self, series: Series) -> None:
        self._series = series
        self._index = max(series.indexes(), default=1)
        self._log: AppendLog | None = None
        self._size = 0

    def append(self, lines: bytes) -> None:
        """They outlive a killed kernel once this returns. After an error it may be called again."""
        log = self._log or self._open()
        if self._size >= FILE_BYTES:
            self.close()
            self._index += 1
            log = self._open()
        log.append(lines)
        self._size += len(lines) + 1

    def _open(self) -> AppendLog:
        series = self._series
        private_folder(series.folder)
        with contextlib.ExitStack() as on_failure:
            log = on_failure.enter_context(contextlib.closing(AppendLog(series.path(self._index))))
            for index in series.indexes()[: -series.kept_files]:
                with contextlib.suppress(
                    OSError
                ):  # Windows refuses while it is being read. The next rotation takes it.
                    series.path(index).unlink()
            if not log.read():
                log.append(HEADER)
            self._log, self._size = log, log.path.stat().st_size
            on_failure.pop_all()
        return log

    def close(self) -> None:
        if self._log:
            self._log.close()
            self._log = None
