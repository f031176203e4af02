"""Converts between stored sRGB colours and glTF's linear ones."""

from collections.abc import Sequence

from pie_contracts.world.colors import to_hex


def to_linear(color: str) -> list[float]:
    """Red, green, blue and alpha of a stored colour."""
    *channels, alpha = (byte / 255 for byte in bytes.fromhex(color[1:].ljust(8, "f")))
    linear = [value / 12.92 if value <= 0.04045 else ((value + 0.055) / 1.055) ** 2.4 for value in channels]
    return [round(value, 6) for value in (*linear, alpha)]


def from_linear(channels: Sequence[float]) -> str:
    encoded = [value * 12.92 if value <= 0.0031308 else 1.055 * value ** (1 / 2.4) - 0.055 for value in channels]
    return to_hex([min(1.0, max(0.0, value)) for value in encoded])
