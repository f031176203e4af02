"""The frames of a game that its mods have not paused."""

from collections.abc import Sequence

from pie_contracts.world.frames import Frame
from pie_host_game.frames import Participant
from pie_host_game.game_frames import GameFrames


class UnpausedClock:
    """A `PartClock` that gives no turn while the game is paused, and whose count leaves the paused frames out."""

    def __init__(self, world: GameFrames, order: int) -> None:
        self._world, self._member = world, Participant(world, order)
        self.info, self.wake, self.close = self._member.info, self._member.wake, self._member.close
        self.frame = self._member.frame - world.paused_frames

    async def next(self, due: int | None, *, watch: Sequence[str] = (), poses: bytes = b"") -> Frame:
        """After a pause it may return before `due`."""
        world = self._world
        frame = await self._member.next(due and due + world.paused_frames, watch=watch, poses=poses)
        while world.game.paused:
            frame = await self._member.next(frame.frame + 1)
        self.frame = frame.frame - world.paused_frames
        if world.paused_frames:
            frame.frame = self.frame
        return frame

    def latest(self) -> tuple[int, bool]:
        clock = self._world.clock
        return clock.frame - self._world.paused_frames, clock.stepped
