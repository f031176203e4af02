"""The Python SDK. Call a host with `Client`, give it tools with `Worker` and `@tool`, or embed one with `Runner`."""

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
    from pie_host_storage.journal import Journal
    from pie_sdk.actions import ActionRun, action, serve_actions
    from pie_sdk.call import Call, SyncCall
    from pie_sdk.client import Client
    from pie_sdk.runner import Binding, Conversation, GameCall, Runner
    from pie_sdk.tools import Tool, tool, tools_of
    from pie_sdk.worker import Context, Worker
else:
    _MODULES = {
        "pie_host_storage.journal": ["Journal"],
        "pie_sdk.actions": ["ActionRun", "action", "serve_actions"],
        "pie_sdk.call": ["Call", "SyncCall"],
        "pie_sdk.client": ["Client"],
        "pie_sdk.runner": ["Binding", "Conversation", "GameCall", "Runner"],
        "pie_sdk.tools": ["Tool", "tool", "tools_of"],
        "pie_sdk.worker": ["Context", "Worker"],
    }

    def __getattr__(name: str) -> object:
        """On first use, so that a launcher can start its workers before its own imports."""
        for module, names in _MODULES.items():
            if name in names:
                return getattr(importlib.import_module(module), name)
        raise AttributeError(f"module 'pie_sdk' has no attribute {name!r}")
