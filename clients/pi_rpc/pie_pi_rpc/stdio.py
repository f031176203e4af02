"""JSON lines on stdin and stdout. Threads do the I/O, so a slow reader never stalls the event loop."""

import contextlib
import math
import os
import threading

import trio

from pie_contracts import PieError
from pie_contracts.codec import to_json
from pie_contracts.limits import MAX_BODY_BYTES
from pie_contracts.model import JsonObject


def read_lines() -> trio.MemoryReceiveChannel[bytes | None]:
    """Split on LF alone, since U+2028 and its like travel unescaped. None stands for a line that was too long."""
    send, receive = trio.open_memory_channel[bytes | None](math.inf)
    token = trio.lowlevel.current_trio_token()

    def read() -> None:
        line, size = bytearray(), 0
        with contextlib.suppress(OSError):
            while data := os.read(0, 1 << 16):
                for index, piece in enumerate(data.split(b"\n")):
                    if index:
                        token.run_sync_soon(send.send_nowait, bytes(line) if size <= MAX_BODY_BYTES else None)
                        line, size = bytearray(), 0
                    if (size := size + len(piece)) <= MAX_BODY_BYTES:
                        line += piece
        if size:
            token.run_sync_soon(send.send_nowait, bytes(line) if size <= MAX_BODY_BYTES else None)
        token.run_sync_soon(send.close)

    def run() -> None:
        with contextlib.suppress(trio.RunFinishedError):
            read()

    threading.Thread(target=run, name="stdin", daemon=True).start()
    return receive


class ReaderGoneError(Exception):
    """Nobody reads our stdout any more."""


class Output:
    """Lines go out in the order in which they were written."""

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
                await trio.to_thread.run_sync(_write_all, data, abandon_on_cancel=True)


def _write_all(data: bytes) -> None:
    rest = memoryview(data)
    try:
        while rest:
            rest = rest[os.write(1, rest) :]
    except OSError:
        raise ReaderGoneError from None
