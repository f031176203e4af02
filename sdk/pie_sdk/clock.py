"""Taking part in a world's frames."""

import contextlib
from collections.abc import AsyncIterator, Sequence

import trio

from pie_contracts import ErrorCode, PieError
from pie_contracts.bus.wire import AUTHORED
from pie_contracts.world.frames import (
    FRAMES_A_SECOND,
    WORLD_ENDED,
    Frame,
    JoinFrames,
    NextFrame,
    Participant,
    WorldInfo,
)
from pie_host_process.tasks import Changes
from pie_sdk.bus.held_calls import holding
from pie_sdk.bus.peer import new_call_id
from pie_sdk.client import Client


class Clock:
    """A world's frames, from `joined`. Without the authored world's provider it keeps wall time."""

    def __init__(self, client: Client, world: str) -> None:
        self.info = WorldInfo(world=world, level="", frame=0, time=0, stepped=False)
        """As it was on joining."""
        self.frame = 0
        self._frame_began = trio.current_time()
        self._client = client
        self._who = Participant(world=world, participant=new_call_id())
        self._wall_zero: float | None = None
        self._asking = trio.CancelScope()
        self._woken = False
        self._changes = Changes()

    async def next(self, due: int | None, *, watch: Sequence[str] = (), poses: bytes = b"") -> Frame:
        """Finish this frame, and wait for frame `due`, or for events or `wake`. Raises `WORLD_ENDED`.

        Cancelling it loses no frame or event, but leaves it unknown whether `watch` and `poses` arrived.
        """
        frame = None
        if self._wall_zero is None:
            request = NextFrame(**dict(self._who), due=due, seen=self.frame, watch=list(watch) or None, poses=poses)
            try:
                with trio.CancelScope() as self._asking:
                    frame = Frame.model_validate(await self._client.call("frame_next", request, frame=True))
            except PieError as error:
                self._lose_provider(error)
        if frame is None or self._wall_zero is not None:
            frame = await self._by_the_wall(due)
        self.frame, self._frame_began = frame.frame, trio.current_time()
        return frame

    async def wake(self) -> None:
        """From another task: make the waiting `next`, or else the coming one, return on the next frame."""
        self._woken = True  # In case the provider is lost before it answers.
        self._changes.announce()
        if self._wall_zero is None:
            try:
                await self._client.call("frame_wake", self._who, frame=True)
            except PieError:
                # In a copy, `next` finds out too. Here it may be waiting on a provider whose place an engine has taken.
                if self.info.world == AUTHORED:
                    self._keep_wall_time()
                    self._asking.cancel()

    def _lose_provider(self, error: PieError) -> None:
        if error.code in (ErrorCode.INVALID_ARGUMENTS, ErrorCode.TOO_LARGE):
            raise error
        if self.info.world == AUTHORED:
            self._keep_wall_time()
        elif error.code == WORLD_ENDED:
            raise error
        else:
            raise PieError(WORLD_ENDED, f'The world "{self.info.world}" is not running. {error.message}')

    def _keep_wall_time(self) -> None:
        if self._wall_zero is None:
            self._wall_zero = self._frame_began - self.frame / FRAMES_A_SECOND

    async def _by_the_wall(self, due: int | None) -> Frame:
        assert self._wall_zero is not None
        with trio.move_on_at(float("inf") if due is None else self._wall_zero + due / FRAMES_A_SECOND):
            await self._changes.until(lambda: self._woken)
        self._woken = False
        await trio.sleep_until(self._wall_zero + (self.frame + 1) / FRAMES_A_SECOND)
        return Frame(frame=max(self.frame + 1, int((trio.current_time() - self._wall_zero) * FRAMES_A_SECOND + 1e-6)))


@contextlib.asynccontextmanager
async def joined(
    client: Client, world: str, order: int, *, events: bool = False, part: str | None = None
) -> AsyncIterator[Clock]:
    """A stepped world stands still whenever the block is not waiting in `Clock.next`.

    With `part`, the block runs that part of the game, and a copy ends if the block does.
    """
    clock = Clock(client, world)
    request = JoinFrames(**dict(clock._who), order=order, events=events, part=part)

    def on_new_provider() -> None:
        if world == AUTHORED:  # Its frames have other numbers. In a copy, `next` fails.
            clock._keep_wall_time()

    async with holding(lambda tell: client.call("frame_join", request, on_progress=tell), on_new_provider) as info:
        if isinstance(info, PieError):
            clock._lose_provider(info)
        else:
            clock.info, clock.frame = info, info.frame
        yield clock
