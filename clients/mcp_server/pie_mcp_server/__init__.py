"""The MCP server: a host's tools for MCP clients, over stdio or HTTP."""
