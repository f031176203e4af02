"""What an image's header says, since a small file can hold billions of pixels."""

import contextlib
import io
from collections.abc import Callable


def pixel_size(data: bytes | memoryview, mime_type: str) -> tuple[int, int] | None:
    """Its width and height. None if it is damaged, or is not a PNG, JPEG, GIF or WebP."""
    # Not `Image.open`, which refuses the largest images without giving their size.
    from PIL import GifImagePlugin, Image, JpegImagePlugin, PngImagePlugin, WebPImagePlugin

    readers: dict[str, Callable[[io.BytesIO], Image.Image]] = {
        "image/png": PngImagePlugin.PngImageFile,
        "image/jpeg": JpegImagePlugin.JpegImageFile,
        "image/gif": GifImagePlugin.GifImageFile,
        "image/webp": WebPImagePlugin.WebPImageFile,
    }
    if reader := readers.get(mime_type):
        with contextlib.suppress(Exception):  # Each format has errors of its own for a damaged header.
            return reader(io.BytesIO(data)).size
    return None
