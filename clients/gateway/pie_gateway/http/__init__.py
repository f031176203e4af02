"""The HTTP routes: calls, events, health, OpenAPI, MCP and the files of the workbench."""
