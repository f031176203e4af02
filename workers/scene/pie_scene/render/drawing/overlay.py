"""On-screen text."""

import contextlib
import math
from functools import lru_cache

from PIL import Image, ImageDraw, ImageFont

from pie_contracts.world.components import ScreenText

_SCREEN_HEIGHT = 720
_MARGIN = 20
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


def draw_texts(picture: Image.Image, texts: list[ScreenText]) -> list[str]:
    """Returns the characters that no font here has."""
    lacking: dict[str, None] = {}
    for text in texts:
        if words := text.text.expandtabs(4).replace("\r", "").strip("\n"):
            name, missing = _best_font(words)
            lacking |= dict.fromkeys(missing)
            _draw(picture, text, words, name)
    return list(lacking)


def _draw(picture: Image.Image, text: ScreenText, words: str, font_name: str) -> None:
    scale = picture.height / _SCREEN_HEIGHT
    size = max(text.size * scale, 4)
    font = _font(font_name, size)
    assert font
    margin, padding, leading = _MARGIN * scale, size * 0.3 if text.background else 0, size * 1.25
    room = picture.width - 2 * (margin + padding)
    lines = [line for paragraph in words.split("\n") for line in _wrapped(paragraph, font, room)]
    width, height = max(map(font.getlength, lines)) + 2 * padding, len(lines) * leading + padding
    across = 0 if "left" in text.anchor else 1 if "right" in text.anchor else 0.5
    down = 0 if "top" in text.anchor else 1 if "bottom" in text.anchor else 0.5
    left = margin + (picture.width - 2 * margin - width) * across + text.offset[0] * scale
    top = margin + (picture.height - 2 * margin - height) * down + text.offset[1] * scale
    if not (-width < left < picture.width and -height < top < picture.height):
        return
    pen = ImageDraw.Draw(picture, "RGBA")
    if text.background:
        pen.rounded_rectangle((left, top, left + width, top + height), padding, text.background)
    red, green, blue, alpha = bytes.fromhex(text.color[1:].ljust(8, "f"))
    rim = (0, 0, 0) if 0.3 * red + 0.6 * green + 0.1 * blue > 70 else (255, 255, 255)
    # Without a background, a rim keeps it legible over any scene.
    passes = [] if text.background else [(rim, size / 16, 0.6)]
    first, last = max(math.floor(top - size), 0), min(math.ceil(top + height + size), picture.height)
    for color, stroke, opacity in [*passes, ((red, green, blue), 0, 1)]:
        mask = Image.new("L", (picture.width, last - first))
        for index, line in enumerate(lines):
            x = left + padding + (width - 2 * padding - font.getlength(line)) * across
            if -leading < (y := top + padding / 2 + (index + 0.5) * leading) < picture.height + leading:
                ImageDraw.Draw(mask).text((x, y - first), line, round(alpha * opacity), font, "lm", stroke_width=stroke)
        if inked := mask.getbbox():
            picture.paste(color, (inked[0], first + inked[1], inked[2], first + inked[3]), mask.crop(inked))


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
