"""Being a peer of a Pie Host: call it with `Client`, or give it tools with `Worker` and `@tool`."""

from pie_sdk.client import Client
from pie_sdk.journal import Journal
from pie_sdk.tools import Call, Tool, tool, tools_of
from pie_sdk.worker import Context, Worker

__all__ = ["Call", "Client", "Context", "Journal", "Tool", "Worker", "tool", "tools_of"]
