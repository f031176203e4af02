"""A message on the pipe to a sandbox's process: two lengths, JSON, and packed poses."""

import struct

LENGTHS = struct.Struct("<II")


def framed(text: bytes, poses: bytes = b"") -> bytes:
    return LENGTHS.pack(len(text), len(poses)) + text + poses
