"""The echo tool on the official MCP SDK with its defaults. With a port it serves HTTP, and without one stdio."""

import sys

from mcp.server import MCPServer

server = MCPServer("echo", log_level="ERROR")


@server.tool()
async def echo(text: str, position: list[float]) -> dict[str, object]:
    """Give the arguments back."""
    return {"text": text, "position": position}


if len(sys.argv) > 1:
    server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
else:
    server.run("stdio")
