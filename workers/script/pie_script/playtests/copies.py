"""Holding a copy of the level."""

import contextlib
import dataclasses
from collections.abc import AsyncIterator

from pie_contracts import PieError
from pie_contracts.frames import WorldInfo
from pie_contracts.play import CopyWorld
from pie_contracts.wire import AUTHORED
from pie_sdk import Call, Client
from pie_sdk.deputy import Deputy
from pie_sdk.standing import holding


@contextlib.asynccontextmanager
async def world_copy(request: CopyWorld, call: Call, worker: Client) -> AsyncIterator[WorldInfo]:
    """It lasts for the block. If it ends sooner, the block's own calls find out."""
    # A model may not call an rpc. This one is the worker's own doing, and the mods that it loads call as models.
    stamp = call.stamp.model_copy(update={"origin": "person", "world": AUTHORED})
    deputy = dataclasses.replace(Deputy.beyond(call, worker), stamp=stamp)
    async with holding(lambda tell: deputy.call("world_copy", request, on_progress=tell)) as info:
        if isinstance(info, PieError):
            raise info
        yield info
