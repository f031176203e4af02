"""The typed messages that the kernel, workers and clients exchange, with their limits and encoding. No I/O."""

import importlib
from typing import TYPE_CHECKING

__all__ = [
    "Arguments",
    "Capability",
    "Category",
    "ErrorCode",
    "Event",
    "Facts",
    "JsonObject",
    "LegalAction",
    "Model",
    "Pcm",
    "PieError",
    "Preview",
    "Progress",
    "Risk",
    "Speech",
    "Stamp",
    "TimelineAttention",
    "TimelineItem",
    "TimelineSnapshot",
    "TimelineStatus",
    "Transcript",
    "Turn",
    "Vector3",
]

if TYPE_CHECKING:
    from pie_contracts.agent.characters import LegalAction
    from pie_contracts.agent.chat import Turn
    from pie_contracts.agent.timeline import TimelineAttention, TimelineItem, TimelineSnapshot, TimelineStatus
    from pie_contracts.bus.capability import Capability, Category, Preview, Risk
    from pie_contracts.bus.events import Event
    from pie_contracts.bus.wire import Facts, Progress, Stamp
    from pie_contracts.errors import ErrorCode, PieError
    from pie_contracts.model import Arguments, JsonObject, Model, Vector3
    from pie_contracts.workers.voice import Pcm, Speech, Transcript
else:
    _MODULES = {
        "agent.characters": ["LegalAction"],
        "agent.chat": ["Turn"],
        "agent.timeline": ["TimelineAttention", "TimelineItem", "TimelineSnapshot", "TimelineStatus"],
        "bus.capability": ["Capability", "Category", "Preview", "Risk"],
        "bus.events": ["Event"],
        "bus.wire": ["Facts", "Progress", "Stamp"],
        "errors": ["ErrorCode", "PieError"],
        "model": ["Arguments", "JsonObject", "Model", "Vector3"],
        "workers.voice": ["Pcm", "Speech", "Transcript"],
    }

    def __getattr__(name: str) -> object:
        """On first use: every process imports this package, and a short command has no time to load pydantic."""
        for module, names in _MODULES.items():
            if name in names:
                value = globals()[name] = getattr(importlib.import_module(f"pie_contracts.{module}"), name)
                return value
        raise AttributeError(f"module 'pie_contracts' has no attribute {name!r}")
