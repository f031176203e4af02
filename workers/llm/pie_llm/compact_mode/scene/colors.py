"""Colours by name: the words that describe one, and lighter and darker ones."""

import bisect
import colorsys
from functools import cache

import webcolors  # type: ignore[import-untyped]

NAMES: list[str] = list(webcolors.names())
SHADES = ("lighter", "darker")
_HUE_ENDS = (15, 42, 70, 165, 195, 255, 315, 345)
_HUES = ("red", "orange", "yellow", "green", "cyan", "blue", "purple", "pink", "red")


@cache
def names_of(color: str) -> list[str]:
    """For `#rrggbb`: the everyday word for it, after its CSS name if it has one."""
    hue, saturation, value = colorsys.rgb_to_hsv(*_channels(color))
    family = _HUES[bisect.bisect(_HUE_ENDS, hue * 360)]
    if value < 0.16:
        family = "black"
    elif saturation < 0.15:
        family = "white" if value > 0.88 else "gray"
    elif family in ("red", "orange") and value < 0.72 and (family == "orange" or saturation < 0.8):
        family = "brown"
    elif family == "red" and saturation < 0.45:
        family = "pink"
    exact = [name for name in NAMES if webcolors.name_to_hex(name) == color[:7].lower()]
    return list(dict.fromkeys([*exact, family, *(["grey"] if family == "gray" else [])]))


def shaded(color: str, shade: str) -> str:
    """A third of the way to white or to black."""
    end = 1 if shade == "lighter" else 0
    return "#" + bytes(round((each + (end - each) / 3) * 255) for each in _channels(color)).hex() + color[7:]


def _channels(color: str) -> list[float]:
    return [byte / 255 for byte in bytes.fromhex(color[1:7])]
