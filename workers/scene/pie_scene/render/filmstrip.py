"""One picture of several frames, each with its number."""

import io
import math
from collections.abc import Sequence

from PIL import Image

from pie_scene.render.drawing.lettering import Lettering

_GAP = 4
_CAPTION = 26


def filmstrip_of(pictures: Sequence[tuple[int, bytes]]) -> bytes:
    """From PNGs of one size, by frame. They are read from left to right, and then down."""
    tiles = [(frame, Image.open(io.BytesIO(png))) for frame, png in pictures]
    columns = 2 if len(tiles) in (2, 4) else 3
    width, height = tiles[0][1].width + _GAP, tiles[0][1].height + _CAPTION
    sheet = Image.new("RGB", (columns * width - _GAP, math.ceil(len(tiles) / columns) * height), "#10141c")
    for at, (frame, tile) in enumerate(tiles):
        left, top = at % columns * width, at // columns * height
        Lettering(f"frame {frame}", 18).draw(sheet, left + 6, top + 2, "#ffffff")
        sheet.paste(tile, (left, top + _CAPTION))
    sheet.save(file := io.BytesIO(), "PNG", compress_level=3)
    return file.getvalue()
