"""Running playtests side by side."""

from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from pie_contracts import ErrorCode, PieError
from pie_contracts.workers.playtest import PlaytestResult
from pie_host_process.tasks import Changes, background


@dataclass
class Run:
    """One file with one seed. When it ends, it has a result, or the error that kept it from a verdict."""

    path: Path
    name: str
    """Its path from the project."""
    seed: int
    result: PlaytestResult | None = None
    error: PieError | None = None

    @property
    def ended(self) -> bool:
        return bool(self.result or self.error)


async def run_all(
    runs: Sequence[Run], jobs: int, play: Callable[[Run], Awaitable[PlaytestResult]], on_end: Callable[[Run], None]
) -> None:
    """At most `jobs` at once, and fewer if the host has no room for so many copies of the level."""
    waiting, lanes, changes = deque(runs), min(jobs, len(runs)), Changes()

    async def lane() -> None:
        nonlocal lanes
        while waiting:
            run = waiting.popleft()
            try:
                run.result = await play(run)
            except PieError as error:
                if error.code == ErrorCode.TOO_LARGE and lanes > 1:  # Another lane takes it, once that has room.
                    waiting.appendleft(run)
                    break
                run.error = error
            on_end(run)
        lanes -= 1
        changes.announce()

    async with background() as nursery:
        for _ in range(lanes):
            nursery.start_soon(lane)
        await changes.until(lambda: not lanes)
