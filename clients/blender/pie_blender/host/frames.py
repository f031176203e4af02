"""The authored world's frames, which are read off the wall clock."""

import math
import time
from dataclasses import dataclass
from typing import NoReturn

from ..errors import Json, PieError
from .calls import Call
from .tasks import next_pump

_FRAMES_A_SECOND = 60


@dataclass
class _Participant:
    """A script or a tree that has joined the frames."""

    frame: int
    """The last that it was given, or the one in which it joined."""
    given: bool = False
    woken_for: float = math.inf
    waiter: Call | None = None


class FrameClock:
    """Serves the frame protocol at 60 frames a second, and waits for no participant."""

    def __init__(self) -> None:
        self._began = time.monotonic()
        self._participants: dict[str, _Participant] = {}

    @property
    def in_use(self) -> bool:
        return bool(self._participants)

    def info(self, level: str) -> Json:
        frame = self._now()
        return {"world": "authored", "level": level, "frame": frame, "time": frame / _FRAMES_A_SECOND, "stepped": False}

    async def join(self, call: Call, level: str) -> NoReturn:
        key, info = call.args["participant"], self.info(level)
        self._participants[key] = joined = _Participant(info["frame"])
        try:
            call.progress(info)
            while True:
                await next_pump()
        finally:
            if self._participants.get(key) is joined:
                del self._participants[key]

    async def next(self, call: Call) -> Json:
        who, due, seen = self._find(call), call.args.get("due"), call.args.get("seen")
        if not (who.given and seen is not None and seen < who.frame):
            who.waiter = call
            while self._now() < max(who.frame + 1, min(who.woken_for, math.inf if due is None else due)):
                await next_pump()
                if self._find(call).waiter is not call:
                    raise PieError("CANCELLED", "A later frame_next has taken this one's place.")
            who.frame, who.given = self._now(), True
            if who.woken_for <= who.frame:
                who.woken_for = math.inf
        return {"frame": who.frame, "stepped": False, "events": []}

    def wake(self, call: Call) -> None:
        who = self._find(call)
        who.woken_for = min(who.woken_for, self._now() + 1)

    def _now(self) -> int:
        return int((time.monotonic() - self._began) * _FRAMES_A_SECOND)

    def _find(self, call: Call) -> _Participant:
        if not (found := self._participants.get(call.args["participant"])):
            raise PieError("WORLD_ENDED", "That participant has not joined Blender's frames. Call frame_join first.")
        return found
