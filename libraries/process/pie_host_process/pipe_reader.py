"""The lines of a pipe. A thread reads it, so a silent writer stalls nothing, and a hasty one is made to wait."""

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

_KEPT_OF_A_LONG_LINE = 1024
_BYTES_A_LINE = 200
"""What a line takes in a queue besides its text."""


@dataclass(frozen=True)
class Line:
    text: bytes
    too_long: bool = False
    """Then `text` is only its start."""

    def whole(self) -> bytes:
        if self.too_long:
            raise PieError(ErrorCode.TOO_LARGE, f"A line may have {MAX_BODY_BYTES:,} bytes. Send a file's path.")
        return self.text


def split_lines(chunks: Iterable[bytes], most_bytes: int = MAX_BODY_BYTES) -> Iterator[Line]:
    """On LF alone, since U+2028 and its like travel unescaped. One that is too long is given as soon as it is."""
    line, skipping = bytearray(), False
    for chunk in chunks:
        for index, piece in enumerate(chunk.split(b"\n")):
            if index:
                if not skipping:
                    yield Line(bytes(line))
                line, skipping = bytearray(), False
            if not skipping:
                line += piece
                if skipping := len(line) > most_bytes:
                    yield Line(bytes(line[: min(most_bytes, _KEPT_OF_A_LONG_LINE)]), too_long=True)
                    line = bytearray()
    if line:
        yield Line(bytes(line))


def write_all(descriptor: int, data: bytes) -> None:
    """It blocks until the pipe has taken all of it."""
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(descriptor, rest) :]


class Lines:
    """An async iterator. It reads ahead by a message's worth, since a client may write much before it reads."""

    def __init__(self, descriptor: int) -> None:
        self._send, self._receive = trio.open_memory_channel[Line](math.inf)
        self._ahead = 0
        self._taken = threading.Condition()
        token = trio.lowlevel.current_trio_token()
        threading.Thread(target=self._read, args=(descriptor, token), name="lines", daemon=True).start()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Line:
        line = await anext(self._receive)
        with self._taken:
            self._ahead -= len(line.text) + _BYTES_A_LINE
            self._taken.notify()
        return line

    def _read(self, descriptor: int, token: trio.lowlevel.TrioToken) -> None:
        with contextlib.suppress(trio.RunFinishedError):
            with contextlib.suppress(OSError):
                for line in split_lines(iter(partial(os.read, descriptor, 1 << 16), b"")):
                    with self._taken:
                        self._ahead += len(line.text) + _BYTES_A_LINE
                        token.run_sync_soon(self._send.send_nowait, line)
                        self._taken.wait_for(lambda: self._ahead < MAX_BODY_BYTES)
            token.run_sync_soon(self._send.close)
