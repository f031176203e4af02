"""The script worker, put together."""

import contextlib
from collections.abc import AsyncIterator

from pie_host_javascript.compiler import Compiler
from pie_host_javascript.sandbox import Sandboxes
from pie_host_process.tasks import background
from pie_script.check import Check
from pie_script.mods.tools import ModTools
from pie_script.playtests.tools import PlaytestTools
from pie_script.scripts.tools import ScriptTools
from pie_sdk import Context, Worker, tools_of

sandboxes = Sandboxes()
compiler = Compiler(sandboxes)
scripts = ScriptTools(sandboxes, compiler)
mods = ModTools(sandboxes, compiler)
playtests = PlaytestTools(sandboxes, compiler, mods)
check = Check(compiler)


@contextlib.asynccontextmanager
async def _lifespan(context: Context) -> AsyncIterator[None]:
    async with (
        contextlib.aclosing(sandboxes),
        background() as nursery,
        scripts.serving(context),
        mods.serving(context),
        playtests.serving(context),
        check.serving(context),
    ):
        nursery.start_soon(compiler.keep_warm)
        yield


worker = Worker(
    "script", tools_of(scripts, mods, playtests, check, runs_scripts=True, takes_world=True), lifespan=_lifespan
)
