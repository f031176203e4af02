"""A host's tools, offered to MCP clients. `stdio` and `http` carry the one `server`."""
