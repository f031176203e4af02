"""A file that only grows by whole lines."""

import contextlib
import os
from pathlib import Path

from pie_contracts import PieError
from pie_contracts.bus.codec import parse_json
from pie_host_process import filesystem
from pie_host_storage.atomic import write_all, write_atomically, writing
from pie_host_storage.group_sync import GroupSync


class AppendLog:
    """A file of JSON lines with one writer. A line that `append` has returned from outlives a killed process.

    It outlasts a power cut too once `unsynced.wait` has returned.
    """

    def __init__(self, path: Path, unsynced: GroupSync | None = None) -> None:
        self.path = path
        self._unsynced = unsynced
        self._deferred: list[bytes] = []
        self._open()

    def _open(self) -> None:
        with writing(self.path):
            descriptor = os.open(self.path, os.O_RDWR | os.O_CREAT | os.O_APPEND | filesystem.BINARY, 0o600)
        self._file = os.fdopen(descriptor, "r+b", buffering=0)
        self.size = os.fstat(descriptor).st_size
        self.torn = False
        self._separator = b""

    def read(self) -> list[bytes]:
        """Every line but a torn last one. Call it before appending. The file is mended only by the next append."""
        self._file.seek(0)
        *lines, tail = self._file.readall().split(b"\n")
        if tail:
            try:
                parse_json(tail)
            except ValueError:
                self.size -= len(tail)
                self.torn = True
            else:
                lines.append(tail)
                self._separator = b"\n"
        return lines

    def append(self, line: bytes) -> None:
        """If it raises, the file has none of the line."""
        self._write([*self._deferred, line])

    def append_or_defer(self, line: bytes) -> None:
        """Append a record of what has already happened. If the disk refuses it, it is written ahead of the next."""
        try:
            self.append(line)
        except PieError:
            self._deferred.append(line)

    def flush(self) -> None:
        """Write the deferred lines, or raise."""
        if self._deferred:
            self._write(self._deferred)

    def _write(self, lines: list[bytes]) -> None:
        data = self._separator + b"\n".join(lines) + b"\n"
        with writing(self.path):
            if self.torn:
                self._file.truncate(self.size)
            try:
                write_all(self._file, data)
            except OSError:  # The disk may have filled after all but the newline, and that would read as whole.
                self.torn = True
                self._file.truncate(self.size)
                raise
        self.size += len(data)
        self.torn, self._separator, self._deferred = False, b"", []
        if self._unsynced:
            self._unsynced.note(self.path)

    def replace(self, lines: list[bytes]) -> None:
        """Start again with these lines, atomically. Lines that were deferred are dropped, so include them."""
        self._file.close()  # Windows cannot replace an open file.
        try:
            write_atomically(self.path, b"\n".join(lines) + b"\n", private=True)
            self._deferred = []
        finally:
            self._open()
            self.read()

    def close(self) -> None:
        with contextlib.suppress(PieError):
            self.flush()
        self._deferred = []
        self._file.close()
