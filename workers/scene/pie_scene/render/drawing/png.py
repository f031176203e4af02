"""Writing a PNG. Pillow tries every filter on every row, and so takes four times as long for a file as small."""

import struct
import zlib

import numpy as np
from PIL import Image

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_EIGHT_BIT_RGB = bytes([8, 2, 0, 0, 0])
_FROM_THE_ROW_ABOVE = 2


def png_of(picture: Image.Image) -> bytes:
    """Of an RGB image, marked as sRGB."""
    pixels = np.asarray(picture).reshape(picture.height, -1)
    rows = np.empty((picture.height, 1 + pixels.shape[1]), np.uint8)
    rows[:, 0], rows[0, 1:] = _FROM_THE_ROW_ABOVE, pixels[0]
    np.subtract(pixels[1:], pixels[:-1], out=rows[1:, 1:])
    chunks = [
        b"IHDR" + struct.pack(">II", *picture.size) + _EIGHT_BIT_RGB,
        b"sRGB\0",
        b"IDAT" + zlib.compress(rows.data, 3),
        b"IEND",
    ]
    return _SIGNATURE + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks
    )
