"""A request's pictures, made to fit any provider. Old ones give way to a note."""

import base64
import io
from dataclasses import dataclass, field

import trio

from pie_contracts.agent.messages import OLD_PICTURE, AssistantMessage, Content, Image, Message, Text
from pie_llm.endpoint import Endpoint

MAX_SIDE = 2000  # Anthropic's, in a request with many.
MAX_CHARACTERS = 1_000_000  # Of base64. Groq and Gemini take 20 MB in a request.
_MAX_PIXELS = 80_000_000
_MAX_CACHED = 64

_OLD = Text(text=OLD_PICTURE)
_REFUSED = Text(text="(An image was left out, because the provider refused it.)")
_UNREADABLE = Text(text="(An image was left out, because it is damaged or too large to read.)")


def count(messages: list[Message]) -> int:
    return sum(block.type == "image" for message in messages for block in message.content)


@dataclass
class PictureResizer:
    """Resizes and converts a request's pictures, and caches the results."""

    _fitted: dict[tuple[int, str, int], Content | None] = field(default_factory=dict)
    """By a picture's hash. None for one that fits as it is."""

    async def fit(self, messages: list[Message], endpoint: Endpoint) -> list[Message]:
        """Messages that need no change stay the same objects."""
        old, fitted = _old_count(messages, endpoint.compat.max_pictures), list(messages)
        for position, message in enumerate(messages):
            if isinstance(message, AssistantMessage) or not count([message]):
                continue
            content: list[Content] = []
            for block in message.content:
                if isinstance(block, Text):
                    content.append(block)
                elif (old := old - 1) >= 0:
                    content.append(_OLD)
                elif message.timestamp <= endpoint.pictures_after:
                    content.append(_REFUSED)
                else:
                    content.append(await self._fit_one(block, endpoint.compat.min_picture_side))
            if content != message.content:
                fitted[position] = message.model_copy(update={"content": content})
        return fitted

    async def _fit_one(self, image: Image, min_side: int) -> Content:
        key = hash(image.data), image.mime_type, min_side
        known = key in self._fitted
        fitted = self._fitted.pop(key) if known else await trio.to_thread.run_sync(_converted, image, min_side)
        self._fitted[key] = fitted
        if len(self._fitted) > _MAX_CACHED:
            del self._fitted[next(iter(self._fitted))]
        return fitted or image


def _old_count(messages: list[Message], limit: int) -> int:
    """Half go at a time, since each removal spoils the provider's cache. Those shown since the last reply go last."""
    old = kept = fresh = 0
    for message in messages:
        if isinstance(message, AssistantMessage):
            fresh = 0
            continue
        shown = count([message])
        kept, fresh = kept + shown, fresh + shown
        if kept > limit:
            keep = min(max(limit // 2, fresh), limit)
            old, kept = old + kept - keep, keep
    return old


def _converted(image: Image, min_side: int) -> Content | None:
    """PNG or JPEG, which are all that xAI and llama.cpp take."""
    from PIL import Image as Pillow
    from PIL import ImageOps

    try:
        data = base64.b64decode(image.data)
        picture: Pillow.Image = Pillow.open(io.BytesIO(data), formats=("PNG", "JPEG", "GIF", "WEBP", "BMP"))
        if picture.width * picture.height > _MAX_PIXELS:
            return _UNREADABLE
        picture.load()
        is_usual = picture.format in ("PNG", "JPEG") and image.mime_type == f"image/{picture.format}".lower()
        has_fitting_sides = min_side <= min(picture.size) and max(picture.size) <= MAX_SIDE
        if is_usual and has_fitting_sides and len(image.data) <= MAX_CHARACTERS:
            return None
        picture = ImageOps.exif_transpose(picture).convert("RGBA")
    except Exception:  # Each format has errors of its own.
        return _UNREADABLE
    scale = min(max(min_side / min(picture.size), 1), MAX_SIDE / max(picture.size))
    while True:
        width, height = (max(round(side * scale), min_side) for side in picture.size)
        resized = picture.resize((width, height), reducing_gap=3)
        on_white = Pillow.alpha_composite(Pillow.new("RGBA", resized.size, "white"), resized).convert("RGB")
        for kind, version in ("png", resized), ("jpeg", on_white):
            version.save(file := io.BytesIO(), kind, quality=85)
            if len(encoded := base64.b64encode(file.getvalue())) <= MAX_CHARACTERS:
                return Image(data=encoded.decode(), mime_type=f"image/{kind}")
        scale *= 0.7
