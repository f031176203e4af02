"""Files, a shell, the web, and what the project tells the agent."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from pie_files.reading import Reading
from pie_files.roots import Roots
from pie_files.shell import Shell
from pie_sdk import Context, Worker, tools_of

_reading, _shell = Reading(), Shell()


@asynccontextmanager
async def _lifespan(context: Context) -> AsyncIterator[None]:
    _reading.roots = _shell.roots = Roots(context.project, context.state)
    async with _shell.running():
        yield


worker = Worker("files", tools_of(_reading, _shell), lifespan=_lifespan)
