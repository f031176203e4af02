"""Keeping the worker's tools the same as the project's files."""

from pathlib import Path
from typing import NoReturn

import trio

from pie_contracts.bus.hooks import CheckAnswer
from pie_host_process.tasks import Changes
from pie_host_project import trust
from pie_host_project.secrets.keys import withhold_keys
from pie_host_storage.watching import Versions, next_versions, versions_of
from pie_sdk import Context, tool
from pie_tools.declarations import collect_tools
from pie_tools.folder import ToolsFolder
from pie_tools.load_guard import LoadGuard
from pie_tools.modules import Modules


class ToolReloader:
    """Watches pie/tools and the project's trust, and provides the tools again after each change."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._root = context.project / trust.TOOLS_FOLDER
        self._trust_file = trust.trust_file(context.state)
        self._guard = LoadGuard(context.state)
        self._modules = Modules(ToolsFolder(self._root, {}), self._guard)
        self._provided: Versions = {}
        self._changes = Changes()

    async def follow(self, task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED) -> NoReturn:
        """It has started once the tools that are there now have been provided."""
        versions = versions_of(self._watched())
        await self._provide(versions)
        self._guard.serving = True
        task_status.started()
        while True:
            versions = await next_versions(self._watched, versions)
            await self._provide(versions)

    @tool(kind="rpc", hook="check", read_only=True, summed=True, timeout=120)
    async def pie_tools_check(self) -> CheckAnswer:
        """Wait until the files in pie/tools have been loaded, and say which of them do not compile."""
        while versions_of(self._watched()) != self._provided:
            with trio.move_on_after(1):  # A file that is put back as it was causes no load.
                await self._changes.next()
        if trust.is_trusted(self._context.state):  # Then the worker's own problems have them all.
            return CheckAnswer()
        sources = ToolsFolder(self._root, versions_of(trust.python_files(self._root))).sources.values()
        return CheckAnswer(problems=[source.problem for source in sources if source.problem])

    def _watched(self) -> list[Path]:
        return [self._trust_file, *trust.python_files(self._root)]

    async def _provide(self, versions: Versions) -> None:
        files = {path: version for path, version in versions.items() if path != self._trust_file}
        withhold_keys(self._context.project)
        untrusted = bool(files) and not trust.is_trusted(self._context.state)
        self._modules = self._modules.successor(ToolsFolder(self._root, {} if untrusted else files))
        found = collect_tools(await self._modules.load_all())
        if untrusted:
            found.problems.append(f"Nothing in {trust.TOOLS_FOLDER} was loaded. {trust.ADVICE}")
        own = self.pie_tools_check
        tools = [each for each in found.tools if each.capability.name != own.capability.name]
        self._context.provide([own, *tools], found.problems)
        self._provided = versions
        self._changes.announce()
