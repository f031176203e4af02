"""Words on a picture."""

import contextlib
import math
from functools import lru_cache

from PIL import Image, ImageDraw, ImageFont

from pie_contracts.world.components.screen import Font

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
_STYLED: dict[tuple[Font, bool], tuple[str, ...]] = {
    ("sans-serif", True): ("segoeuib.ttf", "Arial Bold.ttf", "DejaVuSans-Bold.ttf", "LiberationSans-Bold.ttf"),
    ("serif", False): ("georgia.ttf", "Georgia.ttf", "DejaVuSerif.ttf", "LiberationSerif-Regular.ttf"),
    ("serif", True): ("georgiab.ttf", "Georgia Bold.ttf", "DejaVuSerif-Bold.ttf", "LiberationSerif-Bold.ttf"),
    ("monospace", False): ("consola.ttf", "Menlo.ttc", "DejaVuSansMono.ttf", "LiberationMono-Regular.ttf"),
    ("monospace", True): ("consolab.ttf", "Courier New Bold.ttf", "DejaVuSansMono-Bold.ttf", "LiberationMono-Bold.ttf"),
}
"""Those that are tried first, by family and whether they are bold."""
_TRUE_SHAPES = 48
"""Below this size, hinting squeezes letters and the spaces between them. So they are drawn larger, and reduced."""


class Lettering:
    """Some words in the font that suits them, broken into lines. Lengths are the picture's pixels."""

    def __init__(
        self, words: str, size: float, room: float = math.inf, *, family: Font | None = None, bold: bool = False
    ) -> None:
        words = words.expandtabs(4).replace("\r", "").strip("\n")
        styled = _STYLED.get((family or "sans-serif", bold), ())
        name, self.lacking = _best_font(words, styled)
        """The characters that no font here has."""
        self.lacks_family = family in ("serif", "monospace") and name not in styled
        self.size = max(size, 4)
        self._zoom = zoom = math.ceil(_TRUE_SHAPES / self.size)
        font = _font(name, self.size * zoom)
        assert font
        self._font, self._leading = font, self.size * 1.25
        self._thickening = self.size / 40 if bold and name not in styled else 0
        self._lines = [line for paragraph in words.split("\n") for line in _wrapped(paragraph, font, room * zoom)]
        self.width, self.height = max(map(font.getlength, self._lines)) / zoom, len(self._lines) * self._leading

    def draw(
        self, picture: Image.Image, left: float, top: float, color: str, across: float = 0.5, *, rimmed: bool = False
    ) -> None:
        """`across` aligns the lines, from 0 for the left to 1. A rim keeps them legible over anything."""
        size, leading, font, zoom = self.size, self._leading, self._font, self._zoom
        if not (-self.width < left < picture.width and -self.height < top < picture.height):
            return
        red, green, blue, alpha = channels(color)
        rim = (0, 0, 0) if 0.3 * red + 0.6 * green + 0.1 * blue > 70 else (255, 255, 255)
        passes = [(rim, size / 16, 0.6)] if rimmed else []
        first, last = max(math.floor(top - size), 0), min(math.ceil(top + self.height + size), picture.height)
        start, end = max(math.floor(left - size), 0), min(math.ceil(left + self.width + size), picture.width)
        for ink, stroke, opacity in [*passes, ((red, green, blue), 0, 1)]:
            mask = Image.new("L", ((end - start) * zoom, (last - first) * zoom))
            pen, thickness = ImageDraw.Draw(mask), (stroke + self._thickening) * zoom
            for index, line in enumerate(self._lines):
                x = left + (self.width - font.getlength(line) / zoom) * across
                if -leading < (y := top + (index + 0.5) * leading) < picture.height + leading:
                    place = (x - start) * zoom, (y - first) * zoom
                    pen.text(place, line, round(alpha * opacity), font, "lm", stroke_width=thickness)
            picture.paste(ink, (start, first, end, last), mask.reduce(zoom))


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


def _best_font(words: str, preferred: tuple[str, ...]) -> tuple[str, list[str]]:
    characters = [character for character in dict.fromkeys(words) if not character.isspace()]
    missing: dict[str, list[str]] = {}
    for name in (*preferred, *_FONTS):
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
