"""The HTTP face of a host: a supervised peer in a process of its own."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from pie_gateway import unity
from pie_gateway.server import listening
from pie_sdk import Context, Worker


@asynccontextmanager
async def _lifespan(context: Context) -> AsyncIterator[None]:
    async with listening(context), unity.discoverable(context):
        yield


worker = Worker("gateway", unity.ALIASES, lifespan=_lifespan)
