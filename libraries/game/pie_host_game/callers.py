"""How a game's code calls tools."""

from dataclasses import dataclass
from typing import Any, Protocol

from pie_contracts import ErrorCode, PieError, Stamp

FRAME_CALLS = frozenset(
    {
        *("scene_query", "scene_object_inspect", "scene_object_edit", "scene_raycast", "scene_overlap"),
        *("scene_runtime", "play_input"),
    }
)
"""In a copy, these change nothing that outlasts it."""


class Caller(Protocol):
    """Makes calls with the rights of one stamp."""

    @property
    def stamp(self) -> Stamp: ...

    async def call(self, name: str, arguments: object = None, *, frame: bool = False) -> Any:
        """A call that is made every `frame` skips hooks, and the audit log only counts it."""


@dataclass
class WorldCaller:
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


def as_model(stamp: Stamp) -> Stamp:
    """For code from a file, which a model or a stranger may have written."""
    return stamp.model_copy(update={"origin": "model"})
