"""Mounts the outside MCP servers that `pie.toml` names."""

from pie_mcp.manager import running_servers
from pie_sdk import Worker

worker = Worker("mcp", lifespan=running_servers, guest=True)
