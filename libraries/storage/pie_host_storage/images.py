"""Reading images: a header alone, since a small file can hold billions of pixels, or the pixels."""

import contextlib
import io
from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from PIL.Image import Image as Picture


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


def upright_rgba(image: "Picture") -> "Picture":
    """As a browser shows it: a photo is turned as its camera was, and 16 bits of grey become 8."""
    from PIL import ImageOps

    image = ImageOps.exif_transpose(image)
    return (image.point(lambda grey: grey / 257) if image.mode == "I;16" else image).convert("RGBA")
