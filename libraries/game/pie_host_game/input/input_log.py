"""What a player has sent to a game, frame by frame."""

from pie_contracts import JsonObject
from pie_contracts.world.keys import key_named
from pie_contracts.world.play import PlayInput

_MAX_ROWS = 50_000
"""As a playtest, many more would be too large a file."""


class InputLog:
    """Arguments of `play_input`, each with the frame in which it arrived."""

    def __init__(self) -> None:
        self.rows: list[tuple[int, JsonObject]] = []

    @property
    def is_full(self) -> bool:
        return len(self.rows) >= _MAX_ROWS

    def add(self, frame: int, given: PlayInput) -> None:
        row = given.model_dump(exclude_defaults=True, exclude={"world"})
        for field in row.keys() & {"down", "up", "tap"}:
            row[field] = [*map(key_named, row[field])]
        if row and not self.is_full:
            self.rows.append((frame, row))
