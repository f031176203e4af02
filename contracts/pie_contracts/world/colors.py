"""Converts each form of a colour that an edit accepts to the one that is stored."""

import contextlib
import re

from pie_contracts.bus.codec import parse_json
from pie_contracts.errors import ErrorCode, PieError, did_you_mean

_FORMS = 'Give a CSS name, "#rrggbb", or [r, g, b] with each from 0 to 1.'
_CSS4_NAMES = {"rebeccapurple": "#663399"}
"""webcolors has only the names of CSS 3."""


def to_hex(color: object, field: str = "color") -> str:
    """`#rrggbb` in sRGB, with `aa` after it unless it is opaque. `field` names the colour in an error."""
    if isinstance(color, str) and color.lstrip().startswith(("[", "{")):
        # Text is a valid colour to the schema, so JSON inside it arrives as it was sent.
        with contextlib.suppress(ValueError):
            color = parse_json(color)
    digits = _digits_of_text(color, field) if isinstance(color, str) else _digits_of_channels(color, field)
    return f"#{digits[:6]}{digits[6:].removesuffix('ff')}"


def _digits_of_text(text: str, field: str) -> str:
    word = "".join(text.lower().split())
    if re.fullmatch(r"#[0-9a-f]{3,4}", word):
        return "".join(digit * 2 for digit in word[1:])
    if re.fullmatch(r"#?([0-9a-f]{2}){3,4}", word):
        return word.removeprefix("#")
    # Here, because it takes longer to import than a level takes to load.
    import webcolors  # type: ignore[import-untyped]

    try:
        return str(_CSS4_NAMES.get(word) or webcolors.name_to_hex(word))[1:]
    except ValueError:
        hint = did_you_mean(word, webcolors.names())
        raise PieError(ErrorCode.INVALID_ARGUMENTS, f'{field}: "{text[:80]}" is not a colour.{hint} {_FORMS}') from None


def _digits_of_channels(color: object, field: str) -> str:
    if isinstance(color, dict):
        if color.keys() - {"a"} != set("rgb"):
            raise PieError(ErrorCode.INVALID_ARGUMENTS, f"{field}: an object needs r, g and b, and may have a.")
        color = [color[key] for key in "rgba" if key in color]
    channels = color if isinstance(color, list) else []
    if len(channels) not in (3, 4) or not all(type(value) in (int, float) and 0 <= value <= 1 for value in channels):
        raise PieError(ErrorCode.INVALID_ARGUMENTS, f"{field}: {str(color)[:80]} is not a colour. {_FORMS}")
    return bytes(round(value * 255) for value in channels).hex()
