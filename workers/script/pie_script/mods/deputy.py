"""Calls made by code that belongs to one copy of the level."""

from typing import Any

from pie_contracts import ErrorCode, PieError
from pie_sdk.bus.delegation import Delegate
from pie_sdk.bus.peer import OnProgress

OF_THE_FRAME = frozenset(
    {"scene_query", "scene_object_inspect", "scene_object_edit", "scene_raycast", "scene_runtime", "play_input"}
)
"""In a copy, these reach nothing that lasts."""


class CopyDeputy(Delegate):
    """Its scene calls stay in its own world, so they can go as frame traffic. Any other call takes the whole path."""

    async def call(
        self, name: str, arguments: object = None, *, frame: bool = False, on_progress: OnProgress | None = None
    ) -> Any:
        own = self.stamp.world
        if name in OF_THE_FRAME and isinstance(arguments, dict) and arguments.get("world") not in (None, own):
            raise PieError(ErrorCode.FORBIDDEN, f'It can act only on its own world, "{own}". Leave `world` out.')
        return await super().call(name, arguments, frame=name in OF_THE_FRAME, on_progress=on_progress)
