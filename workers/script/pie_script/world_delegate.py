"""Calls made by code that belongs to one copy of the level."""

from typing import Any

from pie_contracts import ErrorCode, PieError
from pie_sdk.bus.delegation import Delegate
from pie_sdk.bus.peer import OnProgress

FRAME_CALLS = frozenset(
    {"scene_query", "scene_object_inspect", "scene_object_edit", "scene_raycast", "scene_overlap"}
    | {"scene_runtime", "play_input"}
)
"""In a copy, these change nothing that outlasts it."""


class WorldDelegate(Delegate):
    """A delegate whose scene calls stay in its own world, and so go as frame traffic. Others take the whole path."""

    async def call(
        self, name: str, arguments: object = None, *, frame: bool = False, on_progress: OnProgress | None = None
    ) -> Any:
        own = self.stamp.world
        if name in FRAME_CALLS and isinstance(arguments, dict) and arguments.get("world") not in (None, own):
            raise PieError(ErrorCode.FORBIDDEN, f'It can act only on its own world, "{own}". Leave `world` out.')
        return await super().call(name, arguments, frame=name in FRAME_CALLS, on_progress=on_progress)
