"""The script worker: runs scripts, mods and playtests that are written in JavaScript or TypeScript."""

import contextlib
from collections.abc import AsyncIterator

from pie_contracts.workers.mods import MODS_FOLDER
from pie_contracts.workers.playtest import PLAYTESTS_FOLDER
from pie_host_process.tasks import background
from pie_host_project.on_demand import OnDemand
from pie_script.compile_check import CompileCheck
from pie_script.mod_tools import ModTools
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


_holders = _scripts, _mods, CompileCheck(_resources)
_tools = tools_of(*_holders, runs_scripts=True, takes_world=True)
_tools += tools_of(PlaytestTools(_resources), takes_world=True)  # Its script runs in script_playtest.
worker = Worker("script", _tools, lifespan=_lifespan, on_demand=OnDemand(folders=[MODS_FOLDER, PLAYTESTS_FOLDER]))
