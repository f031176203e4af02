"""Being a peer of a Pie Host: call it with `Client`, or give it tools with `Worker` and `@tool`."""

import importlib
from typing import TYPE_CHECKING

__all__ = [
    "ActionRun",
    "Binding",
    "Call",
    "Client",
    "Context",
    "Conversation",
    "GameCall",
    "Journal",
    "Runner",
    "SyncCall",
    "Tool",
    "Worker",
    "action",
    "serve_actions",
    "tool",
    "tools_of",
]

if TYPE_CHECKING:
    from pie_sdk.actions import ActionRun, action, serve_actions
    from pie_sdk.call import Call, SyncCall
    from pie_sdk.client import Client
    from pie_sdk.journal import Journal
    from pie_sdk.runner import Binding, Conversation, GameCall, Runner
    from pie_sdk.tools import Tool, tool, tools_of
    from pie_sdk.worker import Context, Worker
else:
    _MODULES = {
        "ActionRun": "actions",
        "action": "actions",
        "serve_actions": "actions",
        "Call": "call",
        "SyncCall": "call",
        "Client": "client",
        "Journal": "journal",
        "Binding": "runner",
        "Conversation": "runner",
        "GameCall": "runner",
        "Runner": "runner",
        "Context": "worker",
        "Worker": "worker",
    }

    def __getattr__(name: str) -> object:
        """On first use, so that a launcher can start its workers through `pie_sdk.system` before its own imports."""
        if name not in __all__:
            raise AttributeError(f"module 'pie_sdk' has no attribute {name!r}")
        return getattr(importlib.import_module(f"pie_sdk.{_MODULES.get(name, 'tools')}"), name)
