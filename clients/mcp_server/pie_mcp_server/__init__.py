"""The manifest as an MCP server."""
