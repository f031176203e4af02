"""Where screenshots are kept."""

import contextlib
import secrets
from datetime import UTC, datetime
from pathlib import Path

from pie_contracts import ErrorCode, PieError
from pie_host_storage.atomic import private_folder, writing

KEPT = 48


class RecentScreenshots:
    """The latest screenshots, in the project's private folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def new_path(self) -> Path:
        """The oldest pictures go, to make room for it."""
        with writing(self._folder):
            private_folder(self._folder)
        name = f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}-{secrets.token_hex(2)}.png"
        # One that is dated later than now is from before the clock was set back.
        newest_first = sorted(self._folder.glob("*.png"), key=lambda path: (path.name < name, path), reverse=True)
        for old in newest_first[KEPT - 1 :]:
            with contextlib.suppress(OSError):  # On Windows, a viewer may have it open.
                old.unlink()
        return self._folder / name

    def add(self, picture: bytes) -> Path:
        path = self.new_path()
        with writing(path):
            path.write_bytes(picture)
        return path

    def read(self, name: str) -> bytes:
        try:
            return (self._folder / name).read_bytes()
        except OSError:
            raise PieError(ErrorCode.NOT_FOUND, f"{name} is not among the latest {KEPT} screenshots.") from None
