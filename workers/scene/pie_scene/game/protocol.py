"""What the scene worker and a game's process say to each other: pickles on pipes of their own, and a shared page."""

import mmap
import struct
from functools import lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

from pie_contracts import JsonObject
from pie_contracts.bus.wire import Address
from pie_contracts.errors import Failure
from pie_host_world.scene import SceneEdit

BEAT_SECONDS = 0.5
_PAGE = struct.Struct("<q?I1024s256p")
_LEVEL = struct.Struct("<256p")
_CLOCK, _BEATS, _RUNNING = struct.Struct("<q?"), struct.Struct("<I"), struct.Struct("<1024s")


class Start(NamedTuple):
    """Run a game. The frame's body is the level's objects. It is answered once the kernel knows the game."""

    name: str
    level: str
    seed: int
    address: Address
    storage: JsonObject
    saves: bool
    """Its storage is to be kept in the project's state."""


class Change(NamedTuple):
    """Edit the game's scene."""

    edit: SceneEdit[object]


class Stop(NamedTuple):
    """End the game. It is answered once the process is ready for another."""

    cause: str


class LevelRead(NamedTuple):
    """The answer to a `ReadLevel`. The frame's body is the level's objects."""

    number: int
    name: str = ""
    failure: Failure | None = None


Request = Start | Change | Stop | LevelRead | Literal["resume", "objects", "stills", "recording"]


class Reply(NamedTuple):
    """The answer to the request with this number."""

    number: int
    value: object = None
    failure: Failure | None = None


class ReadLevel(NamedTuple):
    """The game is about to load a level."""

    number: int
    name: str


class Ended(NamedTuple):
    """The game has ended by itself."""

    cause: str


class Fatal(NamedTuple):
    """The code that the page names cannot be stopped, so the process is about to exit."""

    failure: Failure


class Running(NamedTuple):
    """JavaScript that is at work."""

    kind: str
    name: str
    handler: str


class StatusPage:
    """Where a game is, in memory that both processes map. It can be read whatever has become of the game."""

    def __init__(self, path: Path, *, create: bool = False) -> None:
        if create:
            path.write_bytes(bytes(_PAGE.size))
        with path.open("r+b") as file:
            self._memory = mmap.mmap(file.fileno(), _PAGE.size)

    def close(self) -> None:
        self._memory.close()

    @property
    def clock(self) -> tuple[int, bool]:
        """The frame, and whether the game is stepped."""
        frame, stepped = _CLOCK.unpack_from(self._memory)
        return frame, stepped

    def set_clock(self, frame: int, stepped: bool) -> None:
        _CLOCK.pack_into(self._memory, 0, frame, stepped)

    @property
    def beats(self) -> int:
        """It rises for as long as the process's event loop turns."""
        beats: int = _BEATS.unpack_from(self._memory, _CLOCK.size)[0]
        return beats

    def beat(self) -> None:
        _BEATS.pack_into(self._memory, _CLOCK.size, self.beats + 1)

    @property
    def running(self) -> Running | None:
        text = _RUNNING.unpack_from(self._memory, _CLOCK.size + _BEATS.size)[0].decode(errors="replace")
        kind, handler, name = [*text.rstrip("\0").split(" ", 2), "", ""][:3]
        return Running(kind, name, handler) if kind else None

    def set_running(self, running: Running | None) -> None:
        self._memory[_CLOCK.size + _BEATS.size : -_LEVEL.size] = _packed(running)

    @property
    def level(self) -> str:
        name: bytes = _LEVEL.unpack_from(self._memory, _PAGE.size - _LEVEL.size)[0]
        return name.decode(errors="replace")

    def set_level(self, name: str) -> None:
        self._memory[-_LEVEL.size :] = _LEVEL.pack(name.encode())


@lru_cache(maxsize=256)
def _packed(running: Running | None) -> bytes:
    return _RUNNING.pack(
        f"{running.kind} {running.handler} {running.name}".encode(errors="replace") if running else b""
    )
