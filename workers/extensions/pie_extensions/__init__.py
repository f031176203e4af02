"""Runs the project's extensions."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from pie_extensions.roster import Roster
from pie_extensions.runtime import WORKER, Launcher
from pie_host_javascript.sandbox import Sandboxes
from pie_host_process.tasks import background
from pie_sdk import Context, Worker


@asynccontextmanager
async def _lifespan(context: Context) -> AsyncIterator[None]:
    sandboxes = Sandboxes()
    await sandboxes.aclose()  # A closed pool keeps no process for the next sandbox, and extensions seldom need one.
    async with background() as nursery:
        await nursery.start(Roster(context, Launcher(context, sandboxes, nursery), nursery).follow)
        yield


worker = Worker(WORKER, lifespan=_lifespan, guest=True)
