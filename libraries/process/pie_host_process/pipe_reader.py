"""Reading a pipe's lines in a thread, with backpressure, so that a silent writer never blocks the event loop."""

import contextlib
import math
import os
import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Self

import trio

from pie_contracts import ErrorCode, PieError
from pie_contracts.bus.limits import MAX_BODY_BYTES

_MAX_PREVIEW_BYTES = 1024
_OVERHEAD_BYTES = 200
"""What a line takes in a queue besides its text."""


@dataclass(frozen=True)
class InputLine:
    """One line, without its newline."""

    text: bytes
    too_long: bool = False
    """Then `text` is only its start."""

    def whole(self) -> bytes:
        if self.too_long:
            raise PieError(ErrorCode.TOO_LARGE, f"A line may have {MAX_BODY_BYTES:,} bytes. Send a file's path.")
        return self.text


def split_lines(chunks: Iterable[bytes], max_bytes: int = MAX_BODY_BYTES) -> Iterator[InputLine]:
    """Split on LF alone, since U+2028 travels unescaped. A line over the limit is yielded at once, marked."""
    line, skipping = bytearray(), False
    for chunk in chunks:
        for index, piece in enumerate(chunk.split(b"\n")):
            if index:
                if not skipping:
                    yield InputLine(bytes(line))
                line, skipping = bytearray(), False
            if not skipping:
                line += piece
                if skipping := len(line) > max_bytes:
                    yield InputLine(bytes(line[: min(max_bytes, _MAX_PREVIEW_BYTES)]), too_long=True)
                    line = bytearray()
    if line:
        yield InputLine(bytes(line))


def write_all(descriptor: int, data: bytes) -> None:
    """It blocks until the pipe has taken all of it."""
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(descriptor, rest) :]


class LineReader:
    """Iterates over a pipe's lines. It reads one message's size ahead: a client may write much before it reads."""

    def __init__(self, descriptor: int) -> None:
        self._send, self._receive = trio.open_memory_channel[InputLine](math.inf)
        self._ahead = 0
        self._taken = threading.Condition()
        token = trio.lowlevel.current_trio_token()
        threading.Thread(target=self._read, args=(descriptor, token), name="lines", daemon=True).start()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> InputLine:
        line = await anext(self._receive)
        with self._taken:
            self._ahead -= len(line.text) + _OVERHEAD_BYTES
            self._taken.notify()
        return line

    def _read(self, descriptor: int, token: trio.lowlevel.TrioToken) -> None:
        with contextlib.suppress(trio.RunFinishedError):
            with contextlib.suppress(OSError):
                for line in split_lines(iter(partial(os.read, descriptor, 1 << 16), b"")):
                    with self._taken:
                        self._ahead += len(line.text) + _OVERHEAD_BYTES
                        token.run_sync_soon(self._send.send_nowait, line)
                        self._taken.wait_for(lambda: self._ahead < MAX_BODY_BYTES)
            token.run_sync_soon(self._send.close)
