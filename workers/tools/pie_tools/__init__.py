"""Runs the project's own Python tools."""

import os
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import NoReturn

import trio

from pie_host_process.tasks import background
from pie_host_project.on_demand import OnDemand
from pie_host_project.trust import TOOLS_FOLDER
from pie_sdk import Context, Journal, Worker
from pie_tools.reloader import ToolReloader

_TRIM_SECONDS = 60


async def _keep_trimmed(journal: Journal) -> NoReturn:
    while True:
        journal.trim(journal.last_number)
        await trio.sleep(_TRIM_SECONDS)


@asynccontextmanager
async def _lifespan(context: Context) -> AsyncIterator[None]:
    os.chdir(context.project)
    sys.dont_write_bytecode = True  # A tool may put another of the project's folders on the import path.
    journal = context.open_journal()
    async with background() as nursery:
        nursery.start_soon(_keep_trimmed, journal)
        await nursery.start(ToolReloader(context).follow)
        yield


_own = [ToolReloader.pie_tools_check]  # The lifespan provides it anew, with the project's tools.
worker = Worker("tools", _own, lifespan=_lifespan, guest=True, on_demand=OnDemand(folders=[TOOLS_FOLDER]))
