"""Words on a picture."""

import contextlib
import math
from functools import lru_cache

from PIL import Image, ImageDraw, ImageFont

_NO_SUCH_CHARACTER = "\U0010ffff"
_BUILT_IN = ""
_FONTS = (
    _BUILT_IN,
    "DejaVuSans.ttf",
    "segoeui.ttf",
    "NotoSansCJK-Regular.ttc",
    "NotoSansSC-Regular.otf",
    "wqy-microhei.ttc",
    "wqy-zenhei.ttc",
    "DroidSansFallbackFull.ttf",
    "msyh.ttc",
    "simsun.ttc",
    "PingFang.ttc",
    "Hiragino Sans GB.ttc",
    "Arial Unicode.ttf",
)
"""Pillow looks for these in the system's font folders."""


class Lettering:
    """Some words in the font that suits them, broken into lines. Lengths are the picture's pixels."""

    def __init__(self, words: str, size: float, room: float = math.inf) -> None:
        words = words.expandtabs(4).replace("\r", "").strip("\n")
        name, self.lacking = _best_font(words)
        """The characters that no font here has."""
        self.size = max(size, 4)
        font = _font(name, self.size)
        assert font
        self._font, self._leading = font, self.size * 1.25
        self._lines = [line for paragraph in words.split("\n") for line in _wrapped(paragraph, font, room)]
        self.width, self.height = max(map(font.getlength, self._lines)), len(self._lines) * self._leading

    def draw(
        self, picture: Image.Image, left: float, top: float, color: str, across: float = 0.5, *, rimmed: bool = False
    ) -> None:
        """`across` aligns the lines, from 0 for the left to 1. A rim keeps them legible over anything."""
        size, leading, font = self.size, self._leading, self._font
        if not (-self.width < left < picture.width and -self.height < top < picture.height):
            return
        red, green, blue, alpha = channels(color)
        rim = (0, 0, 0) if 0.3 * red + 0.6 * green + 0.1 * blue > 70 else (255, 255, 255)
        passes = [(rim, size / 16, 0.6)] if rimmed else []
        first, last = max(math.floor(top - size), 0), min(math.ceil(top + self.height + size), picture.height)
        for ink, stroke, opacity in [*passes, ((red, green, blue), 0, 1)]:
            mask = Image.new("L", (picture.width, last - first))
            pen = ImageDraw.Draw(mask)
            for index, line in enumerate(self._lines):
                x = left + (self.width - font.getlength(line)) * across
                if -leading < (y := top + (index + 0.5) * leading) < picture.height + leading:
                    pen.text((x, y - first), line, round(alpha * opacity), font, "lm", stroke_width=stroke)
            if inked := mask.getbbox():
                picture.paste(ink, (inked[0], first + inked[1], inked[2], first + inked[3]), mask.crop(inked))


def channels(color: str) -> bytes:
    """Red, green, blue and alpha."""
    return bytes.fromhex(color[1:].ljust(8, "f"))


def _wrapped(paragraph: str, font: ImageFont.FreeTypeFont, room: float) -> list[str]:
    """At a space if there is one, and otherwise anywhere, as Chinese is."""
    if font.getlength(paragraph) <= room:
        return [paragraph]
    lines = [""]
    for character in paragraph:
        if lines[-1] and character != " " and font.getlength(lines[-1] + character) > room:
            head, _, tail = lines[-1].rpartition(" ")
            lines[-1:] = [head, tail] if head else [lines[-1], ""]
        lines[-1] += character
    return lines


def _best_font(words: str) -> tuple[str, list[str]]:
    characters = [character for character in dict.fromkeys(words) if not character.isspace()]
    missing: dict[str, list[str]] = {}
    for name in _FONTS:
        if _font(name, 16):
            absent = _glyph(name, _NO_SUCH_CHARACTER)
            missing[name] = [character for character in characters if _glyph(name, character) == absent]
            if not missing[name]:
                break
    return min(missing.items(), key=lambda pair: len(pair[1]))


@lru_cache(maxsize=4096)
def _glyph(name: str, character: str) -> bytes:
    """Pillow does not say whether a font has a character, but it draws the same box for all that it lacks."""
    image = Image.new("L", (24, 24))
    ImageDraw.Draw(image).text((0, 0), character, 255, _font(name, 16))
    return image.tobytes()


@lru_cache(maxsize=64)
def _font(name: str, size: float) -> ImageFont.FreeTypeFont | None:
    with contextlib.suppress(OSError):
        font = ImageFont.truetype(name, size) if name else ImageFont.load_default(size)
        assert isinstance(font, ImageFont.FreeTypeFont)
        return font
    return None
