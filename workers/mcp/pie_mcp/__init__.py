"""Mounts the outside MCP servers that `pie.toml` names."""

from pie_mcp.mounts import mounted
from pie_sdk import Worker

worker = Worker("mcp", lifespan=mounted, guest=True)
