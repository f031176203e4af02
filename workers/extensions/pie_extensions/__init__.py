"""The extensions worker: runs the JavaScript that adds tools, hooks, prompts and actions to a project."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from pie_extensions.loader import ExtensionLoader
from pie_extensions.runtime import WORKER, Launcher
from pie_host_javascript.sandbox import SandboxPool
from pie_host_process.tasks import background
from pie_sdk import Context, Worker


@asynccontextmanager
async def _lifespan(context: Context) -> AsyncIterator[None]:
    sandboxes = SandboxPool(max_idle=0)  # Extensions seldom need a new one.
    async with background() as nursery:
        await nursery.start(ExtensionLoader(Launcher(context, sandboxes, nursery)).watch)
        yield


worker = Worker(WORKER, lifespan=_lifespan, guest=True)
