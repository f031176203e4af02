"""Keeping the servers that run in step with `pie.toml` and the user's trust."""

import importlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import trio

from pie_contracts import PieError
from pie_host_process.tasks import Changes, background
from pie_host_project import trust
from pie_host_project.sections.mcp import McpServer
from pie_host_project.settings import read_project_file
from pie_host_storage.watching import Versions, next_versions, versions_of
from pie_mcp.launch import Launch, launch_of
from pie_sdk import Context, tool
from pie_sdk.tools import Tool

if TYPE_CHECKING:
    from pie_mcp.server import ManagedServer

_FIRST_CONNECTION_SECONDS = 5
_POLL_SECONDS = 0.25


@asynccontextmanager
async def running_servers(context: Context) -> AsyncIterator[None]:
    async with background() as nursery:
        await ServerManager(context, nursery).start()
        yield


class ServerManager:
    """Starts and stops the servers, and provides the tools of all of them."""

    def __init__(self, context: Context, nursery: trio.Nursery) -> None:
        self._context = context
        self._nursery = nursery
        self._settings: dict[str, McpServer] = {}
        """From the last `pie.toml` that could be read."""
        self._servers: dict[str, ManagedServer] = {}
        self._problems: list[str] = []
        self._followed: Versions = {}
        self._changes = Changes()

    def _files(self) -> list[Path]:
        return [self._context.project / "pie.toml", trust.trust_file(self._context.state)]

    async def start(self) -> None:
        await self._reload(versions_of(self._files()))
        self._nursery.start_soon(self._follow)
        with trio.move_on_after(_FIRST_CONNECTION_SECONDS):
            await self._changes.until(lambda: all(server.tried for server in self._servers.values()))

    async def _follow(self) -> None:
        while True:
            await self._reload(await next_versions(self._files, self._followed))

    @tool(kind="rpc", hook="check", read_only=True, summed=True, timeout=120)
    async def pie_mcp_check(self) -> None:
        """Wait until each MCP server has connected, or has a problem."""
        while versions_of(self._files()) != self._followed or not all(
            each.tried or each.trouble for each in self._servers.values()
        ):
            with trio.move_on_after(1):
                await self._changes.next()

    async def _reload(self, versions: Versions) -> None:
        wanted = self._read()
        # One that is to be started anew finishes its calls first. One that is no longer wanted stops at once.
        while self._servers.keys() <= wanted.keys() and any(
            old.running_calls and old.launch != wanted[name] for name, old in self._servers.items()
        ):
            await trio.sleep(_POLL_SECONDS)
            wanted = self._read()
        leaving = [self._servers.pop(name) for name, old in [*self._servers.items()] if old.launch != wanted.get(name)]
        for name, server in self._servers.items():
            server.settings = self._settings[name]
        for server in leaving:
            server.stop()
        self._publish()
        for server in leaving:  # Its successor may need its port or its lock.
            await server.stopped.wait()
        for name, launch in wanted.items():
            if name not in self._servers:
                await self._start(name, launch)
        self._followed = versions
        self._changes.announce()

    def _read(self) -> dict[str, Launch]:
        """The servers that should be running."""
        self._problems = []
        try:
            self._settings = read_project_file(self._context.project).mcp.servers
        except PieError as error:
            self._problems.append(f"{error.message} The MCP servers stay as they were.")
        enabled = {name: settings for name, settings in self._settings.items() if settings.enabled}
        if enabled and not trust.is_trusted(self._context.state):
            self._problems.append(f"No MCP server is running ({', '.join(enabled)}). {trust.ADVICE}")
            return {}
        wanted = {}
        for name, settings in enabled.items():
            try:
                wanted[name] = launch_of(settings, self._context.project)
            except ValueError as error:
                self._problems.append(f'The MCP server "{name}" was not started: {error}')
        return wanted

    async def _start(self, name: str, launch: Launch) -> None:
        # The MCP SDK takes a second to import. Most hosts never need it, and pings must be answered meanwhile.
        module = await trio.to_thread.run_sync(importlib.import_module, "pie_mcp.server")
        server = self._servers[name] = module.ManagedServer(name, launch, self._settings[name], self._publish)
        self._nursery.start_soon(server.run)

    def _publish(self) -> None:
        tools: list[Tool] = [self.pie_mcp_check]
        problems = list(self._problems)
        for _, server in sorted(self._servers.items()):
            declared = server.declared(neighbours=self._settings)
            tools += declared.tools
            problems += declared.problems
        self._context.provide(tools, problems)
        self._changes.announce()
