"""Holding a copy of the level."""

import contextlib
import dataclasses
from collections.abc import AsyncIterator

from pie_contracts import PieError
from pie_contracts.bus.wire import AUTHORED
from pie_contracts.world.frames import WorldInfo
from pie_contracts.world.play import CopyWorld
from pie_sdk import Call, Client
from pie_sdk.bus.delegation import Delegate
from pie_sdk.bus.held_calls import holding


def worker_delegate(call: Call, worker: Client) -> Delegate:
    """For the worker's own rpcs, which a model may not call. The mods that they load still call as models."""
    stamp = call.stamp.model_copy(update={"origin": "person", "world": AUTHORED})
    return dataclasses.replace(Delegate.beyond(call, worker), stamp=stamp)


@contextlib.asynccontextmanager
async def world_copy(request: CopyWorld, call: Call, worker: Client) -> AsyncIterator[WorldInfo]:
    """A copy of the level that lasts for the block. If it ends sooner, the block's own calls find out."""
    delegate = worker_delegate(call, worker)
    async with holding(lambda tell: delegate.call("world_copy", request, on_progress=tell)) as info:
        if isinstance(info, PieError):
            raise info
        yield info
