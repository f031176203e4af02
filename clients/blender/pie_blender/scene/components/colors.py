"""Between the contract's sRGB colours and Blender's linear ones."""

from collections.abc import Sequence

from mathutils import Color


def to_linear(color: str) -> tuple[float, ...]:
    """Red, green, blue and alpha. The host has made every colour of an edit `#rrggbb` or `#rrggbbaa`."""
    *srgb, alpha = (byte / 255 for byte in bytes.fromhex(f"{color[1:]}ff")[:4])
    return (*Color(srgb).from_srgb_to_scene_linear(), alpha)


def from_linear(linear: Sequence[float], alpha: float = 1) -> str:
    channels = (*Color(linear[:3]).from_scene_linear_to_srgb(), alpha)
    digits = bytes(round(min(1.0, max(0.0, channel)) * 255) for channel in channels).hex()
    return f"#{digits[:6]}{digits[6:].removesuffix('ff')}"
