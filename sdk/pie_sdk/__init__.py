"""Being a peer of a Pie Host: call it with `Client`, or give it tools with `Worker` and `@tool`."""

import importlib
from typing import TYPE_CHECKING

__all__ = ["Call", "Client", "Context", "Journal", "SyncCall", "Tool", "Worker", "tool", "tools_of"]

if TYPE_CHECKING:
    from pie_sdk.call import Call, SyncCall
    from pie_sdk.client import Client
    from pie_sdk.journal import Journal
    from pie_sdk.tools import Tool, tool, tools_of
    from pie_sdk.worker import Context, Worker
else:
    _MODULES = {
        "Call": "call",
        "SyncCall": "call",
        "Client": "client",
        "Journal": "journal",
        "Context": "worker",
        "Worker": "worker",
    }

    def __getattr__(name: str) -> object:
        """On first use, so that a launcher can start its workers through `pie_sdk.system` before its own imports."""
        if name not in __all__:
            raise AttributeError(f"module 'pie_sdk' has no attribute {name!r}")
        return getattr(importlib.import_module(f"pie_sdk.{_MODULES.get(name, 'tools')}"), name)
