"""A world's time, and the wait for its next frame.

`now` is as of the last `next` or `catch_up`: trees that wait are given no frames, so it may be far behind. `wake`, from
another task, has the waiting `next` return no later than `due`, which is in the world's seconds. None is never.
"""

import math

import trio

from pie_contracts.world.frames import FRAMES_A_SECOND, WorldInfo
from pie_host_process.tasks import Changes
from pie_host_trees.engine.schedule import frame_at
from pie_sdk import Client
from pie_sdk.clock import Clock


class WallTime:
    """The authored world's time. It outlasts the provider of frames, so it asks for one only when one is due."""

    def __init__(self) -> None:
        self.now, self.stepped = 0.0, False
        self._zero = trio.current_time()
        self._due = math.inf
        self._changes = Changes()

    async def next(self, clock: Clock, due: float | None) -> None:
        self._due = math.inf if due is None else due
        while trio.current_time() < self._zero + self._due:
            with trio.move_on_at(self._zero + self._due):
                await self._changes.next()
        await clock.next(0)
        await self.catch_up()

    async def wake(self, due: float | None) -> None:
        if due is not None and due < self._due:
            self._due = due
            self._changes.announce()

    async def catch_up(self) -> None:
        self.now = trio.current_time() - self._zero


class FrameTime:
    """A copy's time, which is its count of frames."""

    def __init__(self, client: Client, clock: Clock) -> None:
        self.now, self.stepped = clock.info.time, clock.info.stepped
        self._client = client
        self._clock = clock
        self._asked_for = -math.inf
        """The frame that `next` is waiting for. Minus infinity while it is not waiting, or has been woken."""
        self._waking = trio.Lock()

    async def next(self, clock: Clock, due: float | None) -> None:
        wanted = None if due is None else frame_at(due)
        self._asked_for = math.inf if wanted is None else wanted
        frame = await clock.next(wanted)
        self._asked_for = -math.inf
        self.now, self.stepped = max(self.now, frame.frame / FRAMES_A_SECOND), frame.stepped

    async def wake(self, due: float | None) -> None:
        async with self._waking:  # A stepped world must not go on while another caller's wake is on its way.
            if due is not None and max(frame_at(due), self._clock.frame + 1) < self._asked_for:
                self._asked_for = -math.inf
                with trio.CancelScope(shield=True):
                    await self._clock.wake()

    async def catch_up(self) -> None:
        request = {"world": self._clock.info.world}
        info = WorldInfo.model_validate(await self._client.call("world_info", request, frame=True))
        self.now, self.stepped = max(self.now, info.time), info.stepped


TimeSource = WallTime | FrameTime
