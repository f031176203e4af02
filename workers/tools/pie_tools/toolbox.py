"""Keeping the worker's tools the same as the project's files."""

from pathlib import Path
from typing import NoReturn

import trio

from pie_sdk import Context, trust
from pie_sdk.keys import withhold_keys
from pie_sdk.watching import Versions, next_versions, versions_of
from pie_tools.folder import Folder
from pie_tools.guard import Guard
from pie_tools.modules import Modules
from pie_tools.offer import offer_of


class Toolbox:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._root = context.project / trust.TOOLS_FOLDER
        self._trust_file = trust.trust_file(context.state)
        self._guard = Guard(context.state)
        self._modules = Modules(Folder(self._root, {}), self._guard)

    async def follow(self, task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED) -> NoReturn:
        """It has started once the tools that are there now have been provided."""
        versions = versions_of(self._watched())
        await self._provide(versions)
        self._guard.serving = True
        task_status.started()
        while True:
            versions = await next_versions(self._watched, versions)
            await self._provide(versions)

    def _watched(self) -> list[Path]:
        return [self._trust_file, *trust.python_files(self._root)]

    async def _provide(self, versions: Versions) -> None:
        files = {path: version for path, version in versions.items() if path != self._trust_file}
        withhold_keys(self._context.project)
        barred = bool(files) and not trust.is_trusted(self._context.state)
        self._modules = self._modules.successor(Folder(self._root, {} if barred else files))
        offer = offer_of(await self._modules.load_all())
        if barred:
            offer.problems.append(f"Nothing in {trust.TOOLS_FOLDER} was loaded. {trust.ADVICE}")
        self._context.provide(offer.tools, offer.problems)
