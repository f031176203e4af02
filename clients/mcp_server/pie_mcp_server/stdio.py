"""MCP on stdin and stdout."""

import os
from typing import Self, cast

import anyio
import trio
from mcp import types
from mcp.server import ServerRequestContext
from mcp.server.stdio import stdio_server

from pie_contracts import PieError
from pie_host_process import parent_pipe
from pie_host_process.pipe_reader import LineReader, write_all
from pie_host_process.tasks import background
from pie_mcp_server.limits import check_message, refusal_of
from pie_mcp_server.server import ToolServer
from pie_sdk import Client


class _StdioFiles:
    """Both files of the SDK's transport. Its own would take a line of any length, in a read that no signal can stop."""

    def __init__(self) -> None:
        self._lines = LineReader(parent_pipe.take_stdin())
        self._stdout = os.dup(1)
        os.dup2(2, 1)  # Whatever else is printed must not reach the client.
        self._writing = trio.Lock()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> str:
        while True:
            line = await anext(self._lines)
            async with self._writing:  # A client that has stopped reading is given no more answers to hold.
                pass
            try:
                check_message(text := line.whole())
                return text.decode(errors="replace")
            except PieError as error:
                await self.write(f"{refusal_of(line.text, error).model_dump_json(by_alias=True)}\n")

    async def write(self, text: str) -> None:
        async with self._writing:
            await trio.to_thread.run_sync(write_all, self._stdout, text.encode(), abandon_on_cancel=True)

    async def flush(self) -> None:
        """Nothing to do, since writes are not buffered."""


async def serve_stdio(client: Client) -> None:
    """Until the MCP client closes either pipe."""
    pipes = cast(anyio.AsyncFile[str], _StdioFiles())
    try:
        async with background() as nursery, stdio_server(pipes, pipes) as (incoming, outgoing):
            server = ToolServer(client, nursery)

            async def follow_tools(context: ServerRequestContext, _params: types.NotificationParams) -> None:
                await server.follow_tools(context.session.send_tool_list_changed)

            server.mcp.add_notification_handler("notifications/initialized", types.NotificationParams, follow_tools)
            await server.mcp.run(incoming, outgoing, server.handshake)
    except* BrokenPipeError:
        pass
