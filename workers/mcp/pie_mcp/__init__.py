"""Mounts outside MCP servers."""

from pie_sdk import Worker

worker = Worker("mcp", guest=True)
