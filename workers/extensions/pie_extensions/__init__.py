"""The extensions worker: runs the JavaScript that adds tools, hooks, prompts and actions to a project."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from pie_extensions.loader import ExtensionLoader
from pie_extensions.runtime import WORKER, Launcher
from pie_extensions.versions import LAST_GOOD_FILE
from pie_host_javascript.sandbox import SandboxPool
from pie_host_process.tasks import background
from pie_host_project.on_demand import OnDemand
from pie_host_project.sections.extensions import DEFAULT_PATHS
from pie_sdk import Context, Worker


@asynccontextmanager
async def _lifespan(context: Context) -> AsyncIterator[None]:
    sandboxes = SandboxPool(max_idle=0)  # Extensions seldom need a new one.
    async with background() as nursery:
        await nursery.start(ExtensionLoader(Launcher(context, sandboxes, nursery)).watch)
        yield


# The lifespan provides these anew, with the extensions' own.
_own = ExtensionLoader.extensions_list, ExtensionLoader.extensions_reload, ExtensionLoader.pie_extensions_check
_on_demand = OnDemand(folders=list(DEFAULT_PATHS), tables=["extensions"], state_files=[LAST_GOOD_FILE])
worker = Worker(WORKER, _own, lifespan=_lifespan, guest=True, on_demand=_on_demand)
