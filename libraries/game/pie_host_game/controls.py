"""What a game's code has of the game as a whole: its pause, its level and its storage."""

import functools
from pathlib import Path
from typing import TYPE_CHECKING

from pie_contracts import JsonObject
from pie_contracts.world import storage
from pie_host_javascript.steps import SandboxMessage, read_sent

if TYPE_CHECKING:
    from pie_host_game.running import RunningGame


@functools.cache
def controls_source() -> str:
    """controls.js, for a mod's api and a playtest's ctx to be built on."""
    names = "MAX_KEYS", "MAX_KEY_CHARACTERS", "MAX_CHARACTERS", "MAX_DEPTH"
    limits = ", ".join(f"{name}: {getattr(storage, name)}" for name in names)
    return f"const STORAGE = {{ {limits} }};\n{Path(__file__).with_suffix('.js').read_text('utf-8')}"


class ControlsLink:
    """Keeps the copy in one JavaScript context in step with the game, so that reading it needs no call."""

    def __init__(self, running: "RunningGame") -> None:
        self._frames, self._storage = running.frames, running.storage
        self._unseen = running.storage.follow()
        self._paused, self._level = False, ""

    def news(self) -> JsonObject | None:
        """For its next step: what has changed since its last."""
        frames, keys = self._frames, self._unseen.keys
        if not keys and frames.game.paused is self._paused and frames.level is self._level:
            return None
        self._paused, self._level, self._unseen.keys = frames.game.paused, frames.level, set()
        stored = [(key, self._storage.texts.get(key)) for key in sorted(keys)]
        return {"paused": self._paused, "level": self._level, "stored": stored}

    def receive(self, message: SandboxMessage) -> None:
        """A message of the kind `controls`."""
        paused, stored = read_sent(tuple[bool | None, list[tuple[str, str | None]]], message.data)
        if paused is not None:
            self._paused = self._frames.game.paused = paused
        self._storage.write(dict(stored), by=self._unseen)
