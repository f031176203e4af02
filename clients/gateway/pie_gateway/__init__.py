"""The gateway: a worker that serves the host over HTTP, server-sent events, a WebSocket and MCP."""

from pie_gateway import unity
from pie_gateway.listener import listening
from pie_sdk import Worker

worker = Worker("gateway", unity.ALIASES, lifespan=listening)
