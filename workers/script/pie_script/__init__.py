"""The script worker: runs scripts, mods and playtests that are written in JavaScript or TypeScript."""

import contextlib
from collections.abc import AsyncIterator

from pie_host_process.tasks import background
from pie_script.compile_check import CompileCheck
from pie_script.mods.tools import ModTools
from pie_script.playtests.tools import PlaytestTools
from pie_script.resources import Resources
from pie_script.scripts.tools import ScriptTools
from pie_sdk import Context, Worker, tools_of

_resources = Resources()
_scripts, _mods = ScriptTools(_resources), ModTools(_resources)


@contextlib.asynccontextmanager
async def _lifespan(context: Context) -> AsyncIterator[None]:
    _resources.context = context
    async with contextlib.aclosing(_resources.sandboxes), _scripts.keeping_results(), background() as nursery:
        _resources.nursery = nursery
        nursery.start_soon(_resources.compiler.run)
        yield


_holders = _scripts, _mods, PlaytestTools(_resources, _mods), CompileCheck(_resources)
worker = Worker("script", tools_of(*_holders, runs_scripts=True, takes_world=True), lifespan=_lifespan)
