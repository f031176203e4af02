"""Comparing paths as the loosest file system would."""

import os
from collections.abc import Iterable
from pathlib import Path


def real(path: Path) -> Path:
    """Unlike `Path.resolve`, it does not raise for a loop of links."""
    return Path(os.path.realpath(path))


def configured_folders(project: Path, paths: Iterable[str]) -> list[Path]:
    """As pie.toml gives them: absolute, from `~` or from the project, and with either slash."""
    portable = (os.path.expanduser(path.replace("\\", "/")) for path in paths)  # noqa: PTH111 - never raises for `~x`
    return [Path(os.path.normpath(project / path)) for path in portable]


def folded(path: Path) -> list[str]:
    """macOS and Windows ignore case, and Windows also the dots and spaces at the end of a name."""
    return [part.casefold().rstrip(". ") for part in path.parts]


def is_under(path: Path, folders: Iterable[Path]) -> bool:
    parts = folded(path)
    return any(parts[: len(folder.parts)] == folded(folder) for folder in folders)
