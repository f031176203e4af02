"""How a game's code calls tools."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Protocol

from pie_contracts import ErrorCode, JsonObject, PieError, Stamp
from pie_contracts.bus.wire import OWNER

FRAME_CALLS = frozenset(
    {
        *("scene_query", "scene_object_inspect", "scene_object_edit", "scene_raycast", "scene_overlap"),
        *("scene_sound_play", "scene_sound_change"),
        *("scene_runtime", "play_input"),
    }
)
"""In a copy, these change nothing that outlasts it."""
CALLS_AT_ONCE = frozenset(
    {"scene_object_inspect", "scene_raycast", "scene_overlap", "scene_sound_play", "scene_sound_change"}
)
"""Those that a mod may make in the middle of a step."""


class Caller(Protocol):
    """Makes calls with the rights of one stamp."""

    @property
    def stamp(self) -> Stamp: ...

    async def call(self, name: str, arguments: object = None, *, frame: bool = False) -> Any:
        """A call that is made every `frame` skips hooks, and the audit log only counts it."""


class LocalCaller(ABC):
    """A caller in the process of its world."""

    @abstractmethod
    def call_at_once(self, name: str, arguments: JsonObject) -> Any:
        """For one of `CALLS_AT_ONCE`."""


@dataclass
class WorldCaller(LocalCaller):
    """For code that belongs to one copy of the level. Its scene calls stay there, and so go as frame traffic."""

    _caller: Caller

    @property
    def stamp(self) -> Stamp:
        return self._caller.stamp

    async def call(self, name: str, arguments: object = None, *, frame: bool = False) -> Any:
        own = self._caller.stamp.world
        if name in FRAME_CALLS and isinstance(arguments, dict) and arguments.get("world") not in (None, own):
            raise PieError(ErrorCode.FORBIDDEN, f'It can act only on its own world, "{own}". Leave `world` out.')
        return await self._caller.call(name, arguments, frame=name in FRAME_CALLS)

    def call_at_once(self, name: str, arguments: JsonObject) -> Any:
        if name not in CALLS_AT_ONCE or not isinstance(self._caller, LocalCaller):
            raise not_at_once(name)
        return self._caller.call_at_once(name, arguments)


def not_at_once(name: str) -> PieError:
    return PieError(ErrorCode.UNSUPPORTED, f'Here {name} cannot answer at once. Await api.call("{name}", ...).')


def importing(stamp: Stamp) -> Stamp:
    """For code that is in no file, and imports some. A guest could read any JSON of the project in that way."""
    if stamp.role != OWNER:
        advice = "Give its `path`, or paste in what it needs."
        raise PieError(ErrorCode.FORBIDDEN, f"With a role, only code that is in a file may import. {advice}")
    return as_model(stamp)


def as_model(stamp: Stamp) -> Stamp:
    """For code from a file, which a model or a stranger may have written."""
    return stamp.model_copy(update={"origin": "model"})
