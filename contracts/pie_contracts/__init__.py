"""The typed messages that the kernel, workers and clients exchange, with their limits and encoding. No I/O."""

import importlib
from typing import TYPE_CHECKING

from pie_contracts.bus.capability import Capability, Category, Preview, Risk
from pie_contracts.bus.events import Event
from pie_contracts.bus.wire import Facts, Progress, Stamp
from pie_contracts.errors import ErrorCode, PieError
from pie_contracts.model import Arguments, Model, Vector3

__all__ = [
    "Arguments",
    "Capability",
    "Category",
    "ErrorCode",
    "Event",
    "Facts",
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
    from pie_contracts.workers.voice import Pcm, Speech, Transcript
else:
    _MODULES = {
        "LegalAction": "agent.characters",
        "Turn": "agent.chat",
        "TimelineAttention": "agent.timeline",
        "TimelineItem": "agent.timeline",
        "TimelineSnapshot": "agent.timeline",
        "TimelineStatus": "agent.timeline",
        "Pcm": "workers.voice",
        "Speech": "workers.voice",
        "Transcript": "workers.voice",
    }

    def __getattr__(name: str) -> object:
        """On first use, since only a game needs these and every process imports this package."""
        if name not in _MODULES:
            raise AttributeError(f"module 'pie_contracts' has no attribute {name!r}")
        return getattr(importlib.import_module(f"pie_contracts.{_MODULES[name]}"), name)
