"""The gateway: a worker that serves the host over HTTP, server-sent events, a WebSocket and MCP."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from pie_gateway import unity
from pie_gateway.listener import listening
from pie_sdk import Context, Worker


@asynccontextmanager
async def _lifespan(context: Context) -> AsyncIterator[None]:
    async with listening(context), unity.discoverable(context):
        yield


worker = Worker("gateway", unity.ALIASES, lifespan=_lifespan)
