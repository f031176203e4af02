"""Holding a copy of the level."""

import contextlib
import dataclasses
from collections.abc import AsyncIterator

import trio

from pie_contracts import PieError, Progress
from pie_contracts.frames import WorldInfo
from pie_contracts.play import CopyWorld
from pie_contracts.wire import AUTHORED
from pie_sdk import Call, Client
from pie_sdk.deputy import Deputy
from pie_sdk.tasks import background


@contextlib.asynccontextmanager
async def world_copy(request: CopyWorld, call: Call, worker: Client) -> AsyncIterator[WorldInfo]:
    """It lasts for the block. If it ends sooner, the block's own calls find out."""
    # A model may not call an rpc. This one is the worker's own doing, and the mods that it loads call as models.
    stamp = call.stamp.model_copy(update={"origin": "person", "world": AUTHORED})
    deputy = dataclasses.replace(Deputy.beyond(call, worker), stamp=stamp)
    outcomes: list[WorldInfo | PieError] = []
    answered = trio.Event()

    def on_progress(progress: Progress) -> None:
        outcomes.append(WorldInfo.model_validate(progress.data))
        answered.set()

    async def hold() -> None:
        try:
            await deputy.call("world_copy", request, on_progress=on_progress)
        except PieError as error:
            outcomes.append(error)
            answered.set()

    async with background() as nursery:
        nursery.start_soon(hold)
        await answered.wait()
        if isinstance(outcomes[0], PieError):
            raise outcomes[0]
        yield outcomes[0]
