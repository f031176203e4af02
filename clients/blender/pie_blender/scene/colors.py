"""Between the contract's sRGB colours and Blender's linear ones."""

import json
import re
from collections.abc import Sequence
from typing import Any

import webcolors  # type: ignore[import-untyped]
from mathutils import Color

from ..errors import did_you_mean, invalid


def to_hex(color: object, field: str) -> str:
    """`#rrggbb`, and `aa` unless it is opaque."""
    channels = _channels(color)
    if channels is None:
        hint = did_you_mean(color, webcolors.names()) if isinstance(color, str) else ""
        forms = 'It can be a CSS name, "#rrggbb", or [r, g, b] from 0 to 1.'
        raise invalid(f"{field}: {json.dumps(color)[:80]} is not a colour.{hint} {forms}")
    return f"#{channels[:3].hex()}{channels[3:].hex().removesuffix('ff')}"


def to_linear(color: str) -> tuple[float, ...]:
    """With alpha."""
    *srgb, alpha = (byte / 255 for byte in bytes.fromhex(f"{color[1:]}ff")[:4])
    return (*Color(srgb).from_srgb_to_scene_linear(), alpha)


def from_linear(linear: Sequence[float], alpha: float = 1) -> str:
    channels = (*Color(linear[:3]).from_scene_linear_to_srgb(), alpha)
    return to_hex([min(1.0, max(0.0, channel)) for channel in channels], "color")


def _channels(color: Any) -> bytes | None:
    try:
        match color:
            case str() if color.lstrip().startswith(("[", "{")):
                return _channels(json.loads(color))
            case str() if short := re.fullmatch(r"#([0-9a-fA-F]{3,4})", color.strip()):
                return bytes(int(digit, 16) * 17 for digit in short[1])
            case str() if full := re.fullmatch(r"#?((?:[0-9a-fA-F]{2}){3,4})", color.strip()):
                return bytes.fromhex(full[1])
            case str():
                return bytes(webcolors.name_to_rgb("".join(color.split())))
            case dict() if set(color) | {"a"} == set("rgba"):
                return _channels([color[key] for key in "rgba" if key in color])
            case [_, _, _] | [_, _, _, _] if all(type(part) in (int, float) and 0 <= part <= 1 for part in color):
                return bytes(round(part * 255) for part in color)
    except ValueError:
        pass
    return None
