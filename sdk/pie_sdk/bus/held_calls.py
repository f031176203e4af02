"""Calls that hold a place in a world for as long as they last."""

import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable

import trio

from pie_contracts import PieError, Progress
from pie_contracts.world.frames import WORLD_ENDED, WorldInfo
from pie_host_process.tasks import Changes, background
from pie_sdk.bus.peer import OnProgress


@contextlib.asynccontextmanager
async def holding(
    call: Callable[[OnProgress], Awaitable[object]], on_new_provider: Callable[[], None] = lambda: None
) -> AsyncIterator[WorldInfo | PieError]:
    """Keep the call open for the block, which is given its first progress, or else its refusal.

    If the call ends sooner, the block's own calls find out.
    """
    outcomes: list[WorldInfo | PieError] = []
    changes, scope = Changes(), trio.CancelScope()

    def on_progress(progress: Progress) -> None:
        if outcomes:  # The call was sent again, and the place that it has now is not the one that the block knows.
            scope.cancel()
            on_new_provider()
        else:
            outcomes.append(WorldInfo.model_validate(progress.data))
            changes.announce()

    async def hold() -> None:
        try:
            with scope:
                await call(on_progress)
        except PieError as error:
            outcomes.append(error)
        else:
            outcomes.append(PieError(WORLD_ENDED, "The world's provider ended the call without describing the world."))
        changes.announce()

    async with background() as nursery:
        nursery.start_soon(hold)
        await changes.until(lambda: outcomes)
        yield outcomes[0]
