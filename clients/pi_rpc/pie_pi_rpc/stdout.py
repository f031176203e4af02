"""JSON lines on stdout. A thread writes them, so a slow reader never stalls the event loop."""

import contextlib

import trio

from pie_contracts import JsonObject, PieError
from pie_contracts.bus.codec import to_json
from pie_host_process.pipe_reader import write_all


class ReaderGoneError(Exception):
    """Nobody reads our stdout any more."""


class StdoutWriter:
    """A buffer of lines, which go out in the order in which they were written."""

    def __init__(self) -> None:
        self._lines: list[str] = []
        self._writing = trio.Lock()

    def write(self, line: JsonObject | str) -> None:
        with contextlib.suppress(PieError):  # A tool may have reported a NaN, which JSON cannot hold.
            self._lines.append(line if isinstance(line, str) else to_json(line))

    async def flush(self) -> None:
        async with self._writing:
            if self._lines:
                data = "\n".join([*self._lines, ""]).encode(errors="replace")
                self._lines = []
                try:
                    await trio.to_thread.run_sync(write_all, 1, data, abandon_on_cancel=True)
                except OSError:
                    raise ReaderGoneError from None
