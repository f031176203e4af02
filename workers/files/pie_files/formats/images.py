"""An image file as a content block that providers accept."""

import base64
import re

from pie_contracts import ErrorCode, PieError
from pie_contracts.agent.messages import Image
from pie_files.files.checks import check_size
from pie_host_storage.images import pixel_size

_IMAGES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"(?s)RIFF....WEBP",
}
MAX_IMAGE_BYTES = 3_750_000  # Providers refuse more than 5 MB of base64, and then every later request too.
_MAX_IMAGE_SIDE = 8000  # Likewise.


def image_type(head: bytes) -> str | None:
    return next((mime_type for mime_type, magic in _IMAGES.items() if re.match(magic, head)), None)


def image(data: bytes, mime_type: str, name: str) -> Image:
    advice = "Make a smaller copy and read that."
    check_size(name, len(data), MAX_IMAGE_BYTES, advice)
    if (side := max(pixel_size(data, mime_type) or [0])) > _MAX_IMAGE_SIDE:
        message = f"{name} has {side:,} pixels on a side, and the limit is {_MAX_IMAGE_SIDE:,}. {advice}"
        raise PieError(ErrorCode.TOO_LARGE, message)
    return Image(data=base64.b64encode(data).decode(), mime_type=mime_type)
