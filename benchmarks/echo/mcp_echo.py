"""The echo tool on the official MCP SDK: `mcp_echo.py trio|asyncio [PORT]`. With no port it serves stdio."""

import sys
from typing import Any

import anyio
import hypercorn.trio
import trio
from mcp.server import MCPServer

server = MCPServer("echo", log_level="ERROR")


@server.tool()
async def echo(text: str, position: list[float]) -> dict[str, object]:
    """Give the arguments back."""
    return {"text": text, "position": position}


if len(sys.argv) == 2:
    anyio.run(server.run_stdio_async, backend=sys.argv[1])
elif sys.argv[1] == "asyncio":
    server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[2]))
else:
    app: Any = server.streamable_http_app()
    trio.run(
        hypercorn.trio.serve, app, hypercorn.Config.from_mapping(bind=f"127.0.0.1:{sys.argv[2]}", loglevel="ERROR")
    )
