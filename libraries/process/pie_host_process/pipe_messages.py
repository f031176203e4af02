"""Messages between a parent and a helper process: two lengths, a JSON header, and a body of any bytes.

It imports only the standard library, so that a child starts quickly.
"""

import os
import struct
from collections.abc import Iterator
from typing import BinaryIO

LENGTHS = struct.Struct("<II")

Frame = tuple[bytes, bytes]
"""The header and the body."""


def encode_frame(header: bytes, body: bytes = b"") -> bytes:
    return LENGTHS.pack(len(header), len(body)) + header + body


def read_frames(stream: BinaryIO) -> Iterator[Frame]:
    """Each frame until the stream ends. One that is cut short is dropped."""
    while len(lengths := stream.read(LENGTHS.size)) == LENGTHS.size:
        header_size, body_size = LENGTHS.unpack(lengths)
        header, body = stream.read(header_size), stream.read(body_size)
        if len(header) + len(body) == header_size + body_size:
            yield header, body


class ReplyPipe:
    """A child's way to its parent. It takes over stdout, so that what a library prints goes to stderr instead."""

    def __init__(self) -> None:
        self._stream = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)

    def send(self, header: bytes, body: bytes = b"") -> None:
        self._stream.write(encode_frame(header, body))
        self._stream.flush()
