"""MCP on stdin and stdout."""

import anyio
import trio
from mcp import types
from mcp.server import ServerRequestContext
from mcp.server.stdio import stdio_server

from pie_mcp_server.server import ToolServer
from pie_sdk import Client
from pie_sdk.tasks import background


class _Stdin(anyio.AsyncFile[str]):
    """The SDK's own read cannot be cancelled, so a signal would not stop us until the client wrote a line."""

    def __init__(self) -> None:
        # Not sys.stdin: Python aborts at exit if an abandoned thread is still reading that.
        super().__init__(open(0, encoding="utf-8", errors="replace", closefd=False))  # noqa: SIM115

    async def readline(self) -> str:
        return await trio.to_thread.run_sync(self.wrapped.readline, abandon_on_cancel=True)


async def serve_stdio(client: Client) -> None:
    """Until the MCP client closes either pipe."""
    try:
        async with background() as nursery, stdio_server(_Stdin()) as (incoming, outgoing):
            server = ToolServer(client, nursery)

            async def follow_tools(context: ServerRequestContext, _params: types.NotificationParams) -> None:
                await server.follow_tools(context.session.send_tool_list_changed)

            server.mcp.add_notification_handler("notifications/initialized", types.NotificationParams, follow_tools)
            await server.mcp.run(incoming, outgoing, server.handshake)
    except* BrokenPipeError:
        pass
