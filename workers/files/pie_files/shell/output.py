"""A command's output: its end in memory, and the whole of a long one on disk."""

import codecs
import contextlib
import logging
import secrets
from pathlib import Path
from typing import BinaryIO

from pie_contracts.workers.files import MAX_BYTES, MAX_LINES
from pie_files.formats.text import tail
from pie_host_storage.atomic import private_folder

log = logging.getLogger(__name__)

MAX_SAVED_BYTES = 64 * 1024 * 1024
_MAX_SAVED_FILES = 32


class CommandOutput:
    """Collects a command's output as it arrives."""

    def __init__(self, folder: Path) -> None:
        self.path: Path | None = None
        self.truncated = False
        self._folder = folder
        self._file: BinaryIO | None = None
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._end = ""
        self._unsent = ""
        self._newlines = 0
        self._bytes = 0
        self._saved_bytes = 0

    def add(self, data: bytes, *, final: bool = False) -> None:
        # A NUL would make the saved file count as binary, and some providers refuse one.
        if not (text := self._decoder.decode(data, final).replace("\0", "\ufffd")):
            return
        unsaved = text.encode()
        self._bytes += len(unsaved)
        self._newlines += text.count("\n")
        before, self._end = self._end, (self._end + text)[-MAX_BYTES - 1 :]
        self._unsent = (self._unsent + text)[-MAX_BYTES - 1 :]
        try:
            if not self.truncated and (self._bytes > MAX_BYTES or self._lines > MAX_LINES):
                self.truncated = True
                unsaved = before.encode() + unsaved
                self._open()
            if self._file and self._saved_bytes < MAX_SAVED_BYTES:
                self._saved_bytes += self._file.write(unsaved)
        except OSError as error:  # A full disk is no reason to stop the command, which may be making room.
            log.warning("A command's output cannot be saved: %s", error)
            self.close()

    def take_new(self) -> str:
        """What was added since the last time, or its end."""
        new, self._unsent = self._unsent, ""
        return tail(new)

    def end(self) -> str:
        return tail(self._end)

    def note(self) -> str:
        """What was left out, and how to get it."""
        if not self.truncated:
            return ""
        cut = f"This is the end of {self._bytes:,} bytes in {self._lines:,} lines."
        if not self.path:
            return f"{cut} The rest could not be saved."
        saved = "The whole is" if self._saved_bytes == self._bytes else f"The first {self._saved_bytes:,} bytes are"
        return f"{cut} {saved} in {self.path}, for read_file or grep_text."

    def close(self) -> None:
        if self._file:
            self._file.close()
            self._file = None

    @property
    def _lines(self) -> int:
        return self._newlines + (not self._end.endswith("\n"))

    def _open(self) -> None:
        with contextlib.suppress(OSError):
            for old in sorted(self._folder.iterdir(), key=lambda path: path.stat().st_mtime)[: 1 - _MAX_SAVED_FILES]:
                old.unlink()
        path = private_folder(self._folder) / f"bash-{secrets.token_hex(6)}.log"
        self._file, self.path = path.open("xb", buffering=0), path
