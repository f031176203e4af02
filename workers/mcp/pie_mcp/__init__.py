"""Mounts the outside MCP servers that `pie.toml` names."""

from pie_host_project.on_demand import OnDemand
from pie_mcp.manager import ServerManager, running_servers
from pie_sdk import Worker

_own = [ServerManager.pie_mcp_check]  # The lifespan provides it anew, with the servers' tools.
worker = Worker("mcp", _own, lifespan=running_servers, guest=True, on_demand=OnDemand(tables=["mcp"]))
