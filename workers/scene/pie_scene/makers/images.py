"""From a request for a texture or for pixel art to a PNG."""

import io
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageColor

from pie_contracts import ErrorCode, PieError
from pie_contracts.wording import listing
from pie_contracts.world.colors import to_hex
from pie_contracts.world.makers import MakeTexture
from pie_scene.makers.patterns import RECIPES, Canvas, Field, Recipe

_PREVIEW_SIDE = 192
_CLEAR = dict.fromkeys(". ", (0, 0, 0, 0))


class MadeImage(NamedTuple):
    """A file's bytes, and a small picture of it."""

    png: bytes
    width: int
    height: int
    preview: bytes


def make_image(args: MakeTexture) -> MadeImage:
    image = _texture(args, RECIPES[args.pattern]) if args.pattern else _pixel_art(args)
    shown = Image.fromarray(np.tile(np.asarray(image), (2, 2, 1))) if args.pattern else image.copy()
    shown.thumbnail((_PREVIEW_SIDE, _PREVIEW_SIDE), Image.Resampling.BOX)
    preview = Image.alpha_composite(Image.new("RGBA", shown.size, "#8c96a3"), shown.convert("RGBA"))
    return MadeImage(_png(image), image.width, image.height, _png(preview.convert("RGB")))


def _texture(args: MakeTexture, recipe: Recipe) -> Image.Image:
    given = [_channels(color, f"colors[{place}]") for place, color in enumerate(args.colors or [recipe.main])]
    main, second = np.array(given[0], float), np.array(given[1] if given[1:] else _channels(recipe.second, ""), float)
    if args.colors and not given[1:] and recipe.shade:
        second = np.append(main[:3] + recipe.shade * (255 - main[:3] if recipe.shade > 0 else main[:3]), main[3])
    share, light = recipe.draw(Canvas(args.size, args.count or recipe.across, args.seed))
    pixels: Field = main + (second - main) * share[..., None]
    pixels[..., :3] *= 1 + light[..., None]
    image = Image.fromarray(np.clip(np.round(pixels), 0, 255).astype(np.uint8))
    return image.convert("RGB") if main[3] == second[3] == 255 else image


def _pixel_art(args: MakeTexture) -> Image.Image:
    rows, palette = args.rows or [], args.palette or {}
    if long := [key for key in palette if len(key) != 1]:
        raise _wrong(f'palette: each key is one character of `rows`, and "{long[0][:40]}" is not.')
    colors = _CLEAR | {key: _channels(color, f"palette.{key}") for key, color in palette.items()}
    if unknown := sorted(set("".join(rows)) - colors.keys()):
        marks = listing([f'"{mark}"' for mark in unknown])
        raise _wrong(f'palette: give a colour for {marks}, as in {{"{unknown[0]}": "red"}}. "." is clear.')
    if not (width := max(map(len, rows))):
        raise _wrong("rows: they are all empty.")
    pixels = np.array([[colors[mark] for mark in row.ljust(width)] for row in rows], np.uint8)
    scale = max(1, args.size // max(width, len(rows)))
    return Image.fromarray(pixels.repeat(scale, 0).repeat(scale, 1))


def _channels(color: object, field: str) -> tuple[int, ...]:
    is_clear = color in ("transparent", "clear", "none")
    return tuple(ImageColor.getrgb("#00000000" if is_clear else to_hex(color, field).ljust(9, "f")))


def _png(image: Image.Image) -> bytes:
    file = io.BytesIO()
    image.save(file, "PNG")
    return file.getvalue()


def _wrong(problem: str) -> PieError:
    return PieError(ErrorCode.INVALID_ARGUMENTS, problem)
