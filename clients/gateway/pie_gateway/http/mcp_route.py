"""/mcp. The MCP SDK takes a second and 35 MB to load, so that waits for the first request."""

import importlib
from typing import TYPE_CHECKING

import trio
from starlette.types import ASGIApp, Receive, Scope, Send

from pie_sdk import Client

if TYPE_CHECKING:
    from pie_mcp_server.http import HttpServer


class McpRoute:
    """Middleware that serves /mcp, and passes every other path on to `others`. The MCP server runs in `nursery`."""

    def __init__(self, others: ASGIApp, client: Client, nursery: trio.Nursery) -> None:
        self._others = others
        self._client = client
        self._nursery = nursery
        self._server: HttpServer | None = None
        self._loading = trio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        ours = scope["type"] == "http" and scope["path"] in ("/mcp", "/mcp/")
        app = (self._server or await self._load()) if ours else self._others
        await app(scope, receive, send)

    def end_streams(self) -> None:
        if self._server:
            self._server.end_streams()

    async def _load(self) -> "HttpServer":
        async with self._loading:
            self._server = server = self._server or await self._nursery.start(self._run)
        return server

    async def _run(self, task_status: trio.TaskStatus["HttpServer"]) -> None:
        # In a thread, so that /health and the supervisor's pings are answered meanwhile.
        module = await trio.to_thread.run_sync(importlib.import_module, "pie_mcp_server.http")
        async with module.HttpServer.running(self._client) as server:
            task_status.started(server)
            await trio.sleep_forever()
