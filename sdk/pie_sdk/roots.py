"""The guard that every path a caller asks us to write goes through."""

import os
from pathlib import Path

from pie_contracts import ErrorCode, PieError


def resolve_inside(root: Path, path: str | Path) -> Path:
    """The real location of `path`, which is absolute or relative to `root`. Neither `..` nor a link leads out."""
    real_root = Path(os.path.realpath(root))
    try:
        real = Path(os.path.realpath(real_root / os.path.expanduser(path)))  # noqa: PTH111 - never raises for `~x`
    except (OSError, ValueError) as error:
        raise PieError(ErrorCode.INVALID_ARGUMENTS, f"{str(path)!r} is not a usable path: {error}.") from None
    if not real.is_relative_to(real_root):
        raise PieError(ErrorCode.OUTSIDE_ROOT, f'"{path}" leads outside {root}. Give a path inside that folder.')
    return real
