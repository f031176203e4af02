"""Comparing paths as the loosest file system would."""

import os
from collections.abc import Iterable
from pathlib import Path


def real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def folded(path: Path) -> list[str]:
    """macOS and Windows ignore case, and Windows also the dots and spaces at the end of a name."""
    return [part.casefold().rstrip(". ") for part in path.parts]


def is_under(path: Path, folders: Iterable[Path]) -> bool:
    parts = folded(path)
    return any(parts[: len(folder.parts)] == folded(folder) for folder in folders)
