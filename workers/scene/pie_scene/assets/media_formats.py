"""Whether a file is an image or a sound that the renderer and a browser can both read."""

import io
import re
import struct
from pathlib import Path

from pie_contracts.world.media import MediaKind

MAX_MEDIA_BYTES = 64 * 2**20
MAX_IMAGE_SIDE = 8192

_IMAGE_TYPES = ("image/png", "image/jpeg", "image/webp", "image/gif")
_COMPRESSED_SOUND = re.compile(rb"OggS\0|fLaC|ID3[\2-\4]|\xff[\xe2\xe3\xf2\xf3\xfa\xfb]|.{4}ftyp", re.DOTALL)
_WAV_ENCODINGS = (1, 3, 6, 7, 0xFFFE)
"""Whole numbers, floats, A-law, mu-law, and the extensible form of those."""


def flaw_in(path: Path, kind: MediaKind) -> str | None:
    """Why it cannot be used, as a clause."""
    try:
        if path.stat().st_size > MAX_MEDIA_BYTES:
            return f"it is over the limit of {MAX_MEDIA_BYTES >> 20} MiB"
        data = path.read_bytes()
    except OSError as error:
        return str(error.strerror).lower()
    if not data:
        return "it is empty"
    if data.startswith(b"version https://git-lfs"):
        return "it is only a Git LFS pointer, which `git lfs pull` replaces with the file"
    return _image_flaw(data) if kind == "image" else _sound_flaw(data)


def _image_flaw(data: bytes) -> str | None:
    from PIL import Image

    from pie_host_storage.images import pixel_size

    if not (size := next(filter(None, (pixel_size(data, mime_type) for mime_type in _IMAGE_TYPES)), None)):
        return "it is not a PNG, JPEG, WebP or GIF"
    if max(size) > MAX_IMAGE_SIDE:
        return f"it is {size[0]}x{size[1]} pixels, and the limit for a side is {MAX_IMAGE_SIDE}"
    try:
        Image.open(io.BytesIO(data)).load()
    except Exception:  # Each format has errors of its own.
        return "it is damaged or cut short"
    return None


def _sound_flaw(data: bytes) -> str | None:
    if (data[:4], data[8:12]) != (b"RIFF", b"WAVE"):
        return None if _COMPRESSED_SOUND.match(data) else "it is not a WAV, Ogg, MP3, FLAC or M4A"
    # Not `wave`, which reads no floats.
    at, encoding = 12, None
    while at + 10 <= len(data):
        name, size, first = struct.unpack_from("<4sIH", data, at)
        if name == b"fmt ":
            encoding = first
        elif name == b"data" and encoding is not None:
            return None if encoding in _WAV_ENCODINGS else "browsers cannot play its encoding. Save it as 16-bit PCM"
        at += 8 + size + size % 2
    return "it is damaged, or has no samples"
