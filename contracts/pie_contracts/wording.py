"""Numbers and lists as a sentence has them."""

from collections.abc import Sequence


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listing(parts: Sequence[str], last: str = "and", most: int = 20) -> str:
    if len(parts) > most:
        parts = [*parts[:most], f"{len(parts) - most:,} more"]
    return f" {last} ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def coordinates(point: Sequence[float]) -> str:
    return f"[{', '.join(f'{round(each, 2) + 0.0:g}' for each in point)}]"
